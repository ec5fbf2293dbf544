"""Finds a Word file's placeholders, however Word has cut them up, and marks each in the file's XML.

Afterwards a placeholder is one run, and what an `if` or a `for_each` encloses is inside one ENCLOSURE element. Both
carry the placeholder's number. Stored answers name values by those numbers, so the numbering must never change.
"""

import ast
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise, takewhile

from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement

from portal.errors import Refusal
from portal.i18n import Message
from portal.workflow.expressions import parse_expression
from portal.workflow.problems import InvalidWorkflow, Problem, Problems, invalid
from portal.workflow.templates import END_OF_CELL, Passage, Placeholder, Verb, at_place, read_placeholder
from portal.workflow.word.package import STORIES, Element, open_package, stories

MOST_PLACEHOLDERS = 2_000
MOST_NESTING = 10

ENCLOSURE = "portal-enclosure"
NUMBER = "portal-number"
DROPS_IF_BLANK = "portal-drops-if-blank"  # on a paragraph or a row that held an `if`, a `for_each` or their end
PARAGRAPH, RUN, TEXT, TABLE, ROW, CELL, TEXT_BOX = (
    qn(f"w:{name}") for name in ("p", "r", "t", "tbl", "tr", "tc", "txbxContent")
)

_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_CHARACTERS = {qn("w:tab"): " ", qn("w:br"): " ", qn("w:cr"): " ", qn("w:noBreakHyphen"): "-"}
_VISIBLE = tuple(qn(f"w:{name}") for name in ("drawing", "pict", "sym", "br", "sectPr", "fldChar", "fldSimple"))
_DISCARDED = (
    *("del", "moveFrom", "moveFromRangeStart", "moveFromRangeEnd", "moveToRangeStart", "moveToRangeEnd"),
    *("rPrChange", "pPrChange", "tblPrChange", "trPrChange", "tcPrChange", "sectPrChange", "tblGridChange"),
    *("commentRangeStart", "commentRangeEnd", "commentReference", "proofErr", "sdtPr", "sdtEndPr", "smartTagPr"),
)
_UNWRAPPED = ("ins", "moveTo", "smartTag", "sdt", "sdtContent")
_BRACES = re.compile(r"\{\{((?:(?!\{\{).)*?)\}\}", re.DOTALL)
_OPENER = re.compile(r"\s*(if|for_each)\b", re.IGNORECASE)
_UNKNOWN = parse_expression("null")  # stands for an expression that cannot be checked
_OPENERS = (Verb.IF, Verb.FOR_EACH)
_ENCLOSING = (*_OPENERS, Verb.ELSE, Verb.END)


class MarkedFile:
    """A Word file whose placeholders are marked. Only one with no `problems` can be filled.

    Raises InvalidWorkflow if the file cannot be read to its end. Each problem has `line` as its own.
    """

    def __init__(self, content: bytes, line: int = 1) -> None:
        try:
            self.document = open_package(content)
        except Refusal as refusal:
            raise invalid(line, refusal.message) from None
        self.stories, self.line = stories(self.document), line
        self.placeholders: list[Placeholder] = []
        self.problems, self._has_lost_a_list = Problems(), False
        for story in self.stories:
            _accept_changes(story.element)
            for paragraph, place in list(_paragraphs(story.element, STORIES[story.content_type])):
                self._mark(paragraph, place)
        for story in self.stories:
            for runs in self._pairs(story.element):
                self._enclose(runs)
        if self._has_lost_a_list:
            self.placeholders = list(map(_without_item, self.placeholders))

    def placeholder(self, element: Element) -> Placeholder:
        return self.placeholders[int(element.get(NUMBER))]

    def outline(self) -> Passage:
        """Give the placeholders of the whole file, among the words of its main text."""
        main, *others = (self._parts(story.element) for story in self.stories)
        return Passage((*main, *(part for story in others for part in story)))

    def _parts(self, element: Element) -> Iterator[str | Placeholder | Passage]:
        for child in element:
            if child.tag == ENCLOSURE:
                yield Passage(tuple(self._parts(child)), self.placeholder(child))
            elif child.get(NUMBER):
                yield self.placeholder(child)
            elif child.tag != qn("w:pPr"):
                yield from filter(None, ["\n" if child.tag == TEXT_BOX else _characters(child)])
                yield from self._parts(child)
                yield from {PARAGRAPH: "\n", CELL: END_OF_CELL, ROW: "\n"}.get(child.tag, "")

    def _mark(self, paragraph: Element, place: Message) -> None:
        """Make each placeholder a run of its own, with the format of its first brace."""
        runs = [run for run in paragraph.iter(RUN) if next(run.iterancestors(PARAGRAPH)) is paragraph]
        text = "".join(_characters(child) for run in runs for child in run)
        if "{{" in (rest := _BRACES.sub(" ", text)):
            self.problems.append(self._problem(place, Message("This text opens {{ and does not close it.")))
        if re.search(r"\{%.*%\}", rest):
            advice = Message("Write {{ if … }} or {{ for_each … }}, and then {{ end }}.")
            self.problems.append(self._problem(place, advice))
        if not (found := list(_BRACES.finditer(text))):
            return
        if len(self.placeholders) + len(found) > MOST_PLACEHOLDERS:
            raise invalid(self.line, Message("A template has at most %(most)s placeholders.", most=MOST_PLACEHOLDERS))
        starts = {each.start(): each for each in found}
        cuts, inside_until = {edge for each in found for edge in each.span()}, 0
        for position, piece in _cut(runs, cuts):
            if match := starts.get(position):
                inside_until = match.end()
                self._read(match[1], piece, place)
            elif position < inside_until:
                piece.getparent().remove(piece)

    def _read(self, typed: str, run: Element, place: Message) -> None:
        try:
            placeholder = read_placeholder(typed, len(self.placeholders), place, self.line)
        except InvalidWorkflow as error:
            self.problems.append(self._problem(place, error.problems[0].message))
            if not (opener := _OPENER.match(typed)):
                return
            # It still pairs with its end, which is then no second problem.
            placeholder = Placeholder(len(self.placeholders), Verb(opener[1].lower()), place, _UNKNOWN)
        self.placeholders.append(placeholder)
        run.set(NUMBER, str(placeholder.number))
        if placeholder.verb in _ENCLOSING:
            run.text = ""

    def _pairs(self, root: Element) -> list[list[Element]]:
        """List the runs of each opener with its `else` and its `end`, outermost first."""
        pairs: list[list[Element]] = []
        unclosed: list[list[Element]] = []
        for run in (run for run in root.iter(RUN) if run.get(NUMBER)):
            found = self.placeholder(run)
            if found.verb in _OPENERS:
                pairs.append([run])
                unclosed.append(pairs[-1])
                if len(unclosed) > MOST_NESTING:
                    self._report(run, Message("The expression is nested too deeply."))
                    raise InvalidWorkflow(self.problems)
            elif found.verb is Verb.END:
                if unclosed:
                    unclosed.pop().append(run)
                else:
                    self._report(run, Message("This {{ end }} has no {{ if … }} or {{ for_each … }} before it."))
            elif found.verb is Verb.ELSE:
                if not unclosed or (opener := self.placeholder(unclosed[-1][-1])).verb is not Verb.IF:
                    self._report(run, Message("This {{ else }} has no {{ if … }} before it."))
                    continue
                self.placeholders[found.number] = replace(found, expression=opener.expression)
                unclosed[-1].append(run)
        for runs in unclosed:
            self._report(runs[0], Message("This has no {{ end }} after it."))
        return [runs for runs in pairs if runs not in unclosed]

    def _enclose(self, runs: list[Element]) -> None:
        """Wrap the runs, the paragraphs or the rows that lie between an opener and its end."""
        units = _siblings_holding(runs)
        parent, is_inline = units[0].getparent(), not any(each.tag in (PARAGRAPH, TABLE, ROW, CELL) for each in units)
        fills_paragraph = parent.tag == PARAGRAPH and _is_at_edge(runs[0], True) and _is_at_edge(runs[-1], False)
        if len(runs) == 2 and (units[0].tag == CELL or fills_paragraph):
            units = [parent, parent]
        elif not _can_enclose(runs, units, is_inline):
            advice = Message("Put this, its {{ else }} and its {{ end }} in one paragraph, or each in one of its own.")
            self._report(runs[0], advice)
            return
        for run, (first, last) in zip(runs, pairwise(units), strict=False):
            between = [first] if first is last else [first, *_between(first, last)]
            if first is not last and last is units[-1]:
                between.append(last)
            first.addprevious(enclosure := first.makeelement(ENCLOSURE, {NUMBER: run.get(NUMBER)}))
            enclosure.extend(between)
        for run, unit in zip(runs, [*units, units[-1]], strict=False):
            for holder in (next(run.iterancestors(PARAGRAPH)), *([unit] if unit.tag == ROW else [])):
                holder.set(DROPS_IF_BLANK, "yes")
            run.getparent().remove(run)

    def _problem(self, place: Message, message: Message) -> Problem:
        return Problem(self.line, at_place(place, message))

    def _report(self, run: Element, message: Message) -> None:
        self.problems.append(self._problem(self.placeholder(run).place, message))
        self._has_lost_a_list |= self.placeholder(run).verb is Verb.FOR_EACH


def _without_item(placeholder: Placeholder) -> Placeholder:
    """Leave `item` unchecked, for a file in which it is not clear what a `for_each` encloses."""
    nodes = ast.walk(placeholder.expression.tree) if placeholder.expression else ()
    reads_item = any(isinstance(node, ast.Name) and node.id == "item" for node in nodes)
    return replace(placeholder, expression=_UNKNOWN) if reads_item else placeholder


def is_blank(element: Element) -> bool:
    return not any(each.tag != TEXT or (each.text or "").strip() for each in element.iter(TEXT, *_VISIBLE))


def unwrap(element: Element) -> None:
    """Put an element's children in its place."""
    for child in list(element):
        element.addprevious(child)
    element.getparent().remove(element)


def _accept_changes(root: Element) -> None:
    """Leave the text as Word shows it with all changes accepted, and with no comments or content controls."""
    for mark in list(root.iter(qn("w:del"), qn("w:moveFrom"))):
        properties, holder = mark.getparent(), mark.getparent().getparent()
        if properties.tag == qn("w:trPr"):
            holder.getparent().remove(holder)
        elif properties.tag == qn("w:rPr") and holder.tag == qn("w:pPr"):
            _join_with_next(holder.getparent())
    # A text box is saved twice, the second time for Word 2007.
    copies = [each for each in root.iter(_FALLBACK) if each.getparent()[0].find(f".//{TEXT_BOX}") is not None]
    for element in (*copies, *root.iter(*(qn(f"w:{name}") for name in _DISCARDED))):
        element.getparent().remove(element)
    for element in list(root.iter(*(qn(f"w:{name}") for name in _UNWRAPPED))):
        unwrap(element)


def _join_with_next(paragraph: Element) -> None:
    if (following := next(paragraph.itersiblings(PARAGRAPH, TABLE), None)) is not None and following.tag == PARAGRAPH:
        start = int(following.pPr is not None)
        following[start:start] = [child for child in paragraph if child.tag != qn("w:pPr")]
        paragraph.getparent().remove(paragraph)


def _paragraphs(container: Element, place: Message) -> Iterator[tuple[Element, Message]]:
    """Yield each paragraph with words that say where it is."""
    counts = {PARAGRAPH: 0, TABLE: 0}
    for child in _nearest(container, PARAGRAPH, TABLE):
        counts[child.tag] += 1
        if child.tag == PARAGRAPH:
            here = Message("%(place)s, paragraph %(number)s", place=place, number=counts[PARAGRAPH])
            yield child, place if container.tag == CELL else here
            for box in _nearest(child, TEXT_BOX):
                yield from _paragraphs(box, Message("%(place)s, text box", place=here))
            continue
        for row_number, row in enumerate(_nearest(child, ROW), 1):
            for number, cell in enumerate(_nearest(row, CELL), 1):
                where = {"place": place, "table": counts[TABLE], "row": row_number, "cell": number}
                yield from _paragraphs(cell, Message("%(place)s, table %(table)s, row %(row)s, cell %(cell)s", **where))


def _nearest(element: Element, *tags: str) -> Iterator[Element]:
    for child in element:
        yield from [child] if child.tag in tags else _nearest(child, *tags)


def _characters(element: Element) -> str:
    return (element.text or "") if element.tag == TEXT else _CHARACTERS.get(element.tag, "")


def _cut(runs: list[Element], cuts: set[int]) -> list[tuple[int, Element]]:
    """Split runs at these positions of their text, and around all else. List those with text, by position."""
    pieces, position = [], 0
    for run in runs:
        for child in [child for child in run if child.tag != qn("w:rPr")]:
            text = _characters(child)
            edges = [0, *(n for n in range(1, len(text)) if position + n in cuts), len(text)]
            for start, end in pairwise(edges):
                run.addprevious(piece := OxmlElement("w:r"))
                piece.extend([] if run.rPr is None else [deepcopy(run.rPr)])
                piece.append(_text_element(text[start:end]) if child.tag == TEXT else child)
                if text:
                    pieces.append((position + start, piece))
            position += len(text)
        run.getparent().remove(run)
    return pieces


def _text_element(text: str) -> Element:
    element: Element = OxmlElement("w:t", {qn("xml:space"): "preserve"})
    element.text = text
    return element


def _siblings_holding(runs: list[Element]) -> list[Element]:
    """Find the innermost element that holds all the runs, and give for each run the child that holds it."""
    lines = [[*reversed(list(run.iterancestors())), run] for run in runs]
    return next(list(level) for level in zip(*lines, strict=False) if any(each is not level[0] for each in level))


def _between(first: Element, last: Element) -> list[Element]:
    return list(takewhile(lambda each: each is not last, first.itersiblings()))


def _is_at_edge(run: Element, at_start: bool) -> bool:
    """Say whether no text stands before a run in its paragraph, or after it."""
    line = [run, *takewhile(lambda each: each.tag != PARAGRAPH, run.iterancestors())]
    beside = (other for each in line for other in each.itersiblings(preceding=at_start))
    return all(other.tag == qn("w:pPr") or is_blank(other) for other in beside)


def _can_enclose(runs: list[Element], units: list[Element], is_inline: bool) -> bool:
    boxes = [next(run.iterancestors(TEXT_BOX), None) for run in runs]
    if any(box is not boxes[0] for box in boxes) or any(one is other for one, other in pairwise(units)):
        return False
    if any(unit.tag in (CELL, TABLE, ENCLOSURE) for unit in units):
        return False
    at_edges = (_is_at_edge(run, run is not runs[-1]) for run in runs)
    return is_inline or units[0].tag == ROW or all(at_edges)
