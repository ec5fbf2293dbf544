"""Reads any expression back as a sentence, in the author's own labels and the reader's language."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from functools import lru_cache

from portal.analysis.sentences.patterns import FILTER, Holes, Loop, is_test, match, outline
from portal.analysis.sentences.phrases import CALCULATIONS, HOLES, TESTS, TRUTHS, Phrase
from portal.analysis.sentences.terms import ANYTHING, Term, Terms
from portal.i18n import Message
from portal.workflow.expressions import CONSTANTS, Expression, parse_expression
from portal.workflow.model import Step, Workflow
from portal.workflow.problems import InvalidWorkflow
from portal.workflow.text import PLACEHOLDER, format_value

# "de le" is written "du", except in an author's label.
_FRENCH_ARTICLES = {"de le ": "du ", "de les ": "des ", "à le ": "au ", "à les ": "aux "}
_LABEL_OR_ARTICLE = re.compile(r"«[^»]*»|\b(?:de|à) les? ")


@lru_cache(maxsize=16)
def _terms_of(workflow: Workflow, language: str) -> Terms:
    return Terms(workflow, language)


def reader_for(workflow: Workflow, language: str, step: Step | None = None) -> "Reader":
    """Make a reader for the expressions of one step, or of the whole workflow."""
    reader = Reader(_terms_of(workflow, language))
    return reader.with_items(step.for_each) if step and step.for_each else reader


@dataclass(frozen=True)
class Reader:
    terms: Terms
    names: Mapping[str, Term] = field(default_factory=dict)  # `item`, `row`, `option` and loop variables
    loops: int = 0
    _open_formulas: tuple[Expression, ...] = ()
    _known: dict[ast.expr, Term] = field(default_factory=dict)

    def with_names(self, **names: Term) -> "Reader":
        return replace(self, names={**self.names, **names}, _known={})

    def with_items(self, items: Expression) -> "Reader":
        entry = self.term(items.tree).entry or ANYTHING
        return self.with_names(item=replace(entry, label=self.say(Message("Current item")), is_name=True))

    @property
    def variable(self) -> str:
        """Name the variable of a loop that would begin here."""
        name = "each" if not self.loops else f"each{self.loops + 1}"
        while name in self.terms.workflow.steps:
            name += "_"
        return name

    def in_loop(self, rows: Term, variable: str = "") -> "Reader":
        entry = rows.entry or ANYTHING
        entry = replace(entry, label=self.say(Message("the row")), is_name=False)
        if self.loops:
            entry = entry.within(self.say(Message("other row")))
        return replace(self.with_names(**{variable or self.variable: entry}), loops=self.loops + 1)

    def say(self, message: Message | str, **values: str) -> str:
        if isinstance(message, str):
            return message % values
        words = message.with_values(**message.values, **values).in_language(self.terms.language)
        if values and self.terms.language.startswith("fr"):
            return _LABEL_OR_ARTICLE.sub(lambda found: _FRENCH_ARTICLES.get(found[0], found[0]), words)
        return words

    def words(self, term: Term) -> str:
        return self.say(Message("“%(label)s”", label=term.label)) if term.is_name else term.label

    def value(self, tree: ast.expr) -> str:
        return self.words(self.term(tree))

    def text(self, written: str) -> str:
        """Put a label in place of each `{{ expression }}` of a text."""

        def label(found: re.Match[str]) -> str:
            with suppress(InvalidWorkflow):
                return f"[{self.term(parse_expression(found[1]).tree).label}]"
            return found[0]

        return PLACEHOLDER.sub(label, written)

    def condition(self, tree: ast.expr) -> str:
        if found := self.find(TESTS, tree):
            return self._phrase(*found).label
        match tree:
            case ast.BoolOp(sign, values):
                link = self.say(Message("and") if isinstance(sign, ast.And) else Message("or"))
                return f" {link} ".join(map(self._clause, values))
            case ast.UnaryOp(ast.Not(), inner) if is_test(inner) or isinstance(inner, ast.BoolOp):
                return self.say(Message("it is not true that %(test)s"), test=self._clause(inner))
            case ast.Compare(left, signs, others):
                pairs = zip([left, *others], signs, others, strict=False)
                return self.condition(ast.BoolOp(ast.And(), [ast.Compare(a, [sign], [b]) for a, sign, b in pairs]))
            case ast.Name("true" | "false" as word):
                return self.say(Message("always") if word == "true" else Message("never"))
        found = self.find(TRUTHS, tree)
        assert found, "the last test matches anything"
        return self._phrase(*found).label

    def _clause(self, tree: ast.expr) -> str:
        match tree:
            case ast.BoolOp() | ast.Call(ast.Name("any" | "all")) | ast.Compare(_, [_, _, *_]):
                return f"({self.condition(tree)})"
        return self.condition(tree)

    def matches(self, phrases: Sequence[Phrase], tree: ast.expr) -> Iterator[tuple[Phrase, Holes]]:
        wanted = {outline(tree), ast.Name}  # a lone hole matches anything
        for phrase in phrases:
            for pattern in phrase.patterns if wanted & phrase.outlines else ():
                if (holes := match(pattern, tree, self.variable)) is not None:
                    yield phrase, holes

    def find(self, phrases: Sequence[Phrase], tree: ast.expr) -> tuple[Phrase, Holes] | None:
        """Find the first phrase that matches and suits, or else the last that matches."""
        found = None
        for found in self.matches(phrases, tree):
            phrase, holes = found
            if not holes or phrase.suits(self.term(holes[phrase.holes[0]])):
                break
        return found

    def term(self, tree: ast.expr, expected: Term = ANYTHING) -> Term:
        """Describe any part of an expression. `expected` says how to read a constant."""
        match tree:
            case ast.Constant(value):
                return self._constant(value, expected)
            case ast.List(entries) | ast.Tuple(entries):
                terms = [self.term(each, expected.entry or expected) for each in entries]
                words = ", ".join(map(self.words, terms)) or self.say(Message("an empty list"))
                entry = Term("", terms[0].stores) if terms else None
                return Term(words, list, entry=entry, is_name=False, is_compound=len(terms) > 1)
        if tree not in self._known:
            self._known[tree] = self._describe(tree)
        return self._known[tree]

    def _constant(self, value: object, expected: Term) -> Term:
        if str(value) in expected.options:
            return Term(expected.options[str(value)], str)
        if not isinstance(value, str):
            return Term(format_value(value, self.terms.language), Decimal, is_name=False)
        if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            with suppress(ValueError):
                return Term(format_value(date.fromisoformat(value), self.terms.language), date, is_name=False)
        return Term(value, str)

    def _describe(self, tree: ast.expr) -> Term:
        match tree:
            case ast.Name("null"):
                return Term(self.say(Message("nothing")), is_name=False)
            case ast.Name(name) if name in CONSTANTS:
                return Term(format_value(CONSTANTS[name], self.terms.language), bool)
            case ast.Name(name):
                return self.names.get(name) or self.terms.named(name)
            case ast.Attribute(owner, name) | ast.Subscript(owner, ast.Constant(str(name))):
                if part := self.term(owner).parts.get(name):
                    return self.typed(part)
                if self.term(owner).stores is not date or not self.find(CALCULATIONS, tree):
                    unknown, is_row = self.terms.unknown(name), isinstance(owner, ast.Name) and owner.id in self.names
                    return unknown if is_row else unknown.within(self.term(owner).label)
            case ast.Subscript(owner, place):
                return self._entry(self.term(owner), place)
            case _ if is_test(tree):
                return Term(self.condition(tree), bool, is_name=False, is_compound=True)
        if found := self.find(CALCULATIONS, tree):
            return self._phrase(*found)
        return self._unusual(tree)

    def typed(self, term: Term) -> Term:
        """Give a computed answer the type of its formula."""
        if not term.formula or term.formula in self._open_formulas or len(self._open_formulas) > 2:
            return term
        inner = Reader(self.terms, _open_formulas=(*self._open_formulas, term.formula))
        return replace(inner.term(term.formula.tree), label=term.label, is_name=True, is_compound=False)

    def _entry(self, rows: Term, place: ast.expr) -> Term:
        match place:
            case ast.Constant(int(number)):
                words = self.say(Message("row %(number)s of %(rows)s"), number=str(number + 1), rows=self.words(rows))
            case ast.UnaryOp(ast.USub(), ast.Constant(1)):
                words = self.say(Message("the last row of %(rows)s"), rows=self.words(rows))
            case _:
                words = self.say(Message("the entry %(key)s of %(rows)s"), key=self.value(place), rows=self.words(rows))
        return replace((rows.entry or ANYTHING).within(words), label=words, is_name=False)

    def _phrase(self, phrase: Phrase, holes: Holes) -> Term:
        terms: dict[str, Term] = {}
        first = ANYTHING
        for name in (name for name in phrase.holes if name in holes):
            hole = HOLES[name]
            reader = self.in_loop(first) if hole.is_for_each_row else self
            if hole.is_condition:
                terms[name] = Term(reader.condition(holes[name]), bool, is_name=False)
            else:
                terms[name] = reader.term(holes[name], hole.expects(first))
            first = terms[phrase.holes[0]]
        words = {name.lower(): self._operand(phrase, name, holes[name], term) for name, term in terms.items()}
        if FILTER in terms:
            words["rows"] = self.say(Message("%(rows)s where %(test)s"), rows=words["rows"], test=words["filter"])
        result = (
            terms[phrase.gives] if isinstance(phrase.gives, str) else Term("", phrase.gives, entry=terms.get("CELL"))
        )
        is_compound = FILTER in terms or not isinstance(phrase.patterns[0], ast.Call | ast.Attribute | ast.UnaryOp)
        sentence = phrase.for_one if phrase.for_one and words["count"] == "1" else phrase.sentence
        return replace(result, label=self.say(sentence, **words), is_name=False, is_compound=is_compound)

    def _operand(self, phrase: Phrase, name: str, tree: ast.expr, term: Term) -> str:
        """Bracket a calculation inside another, unless it is a chain such as a + b + c."""
        own = phrase.patterns[0]
        is_chain = type(getattr(own, "op", own)) is type(getattr(tree, "op", None)) and (
            isinstance(own, ast.BoolOp) or name == phrase.holes[0]
        )
        is_plain = is_chain or (phrase.gives is bool and isinstance(tree, ast.BinOp | ast.List | ast.Tuple))
        is_compound = term.is_compound or (
            isinstance(own, ast.BinOp) and any(isinstance(x, Loop) for x in ast.walk(tree))
        )
        return f"({term.label})" if is_compound and not is_plain else self.words(term)

    def _unusual(self, tree: ast.expr) -> Term:
        """Describe several loops in one list, and a function with an unusual number of arguments."""
        if isinstance(tree, ast.Call):
            arguments, name = [self.term(each) for each in tree.args], ast.unparse(tree.func)
            listed = ", ".join(map(self.words, arguments))
            if phrase := next((each for each in CALCULATIONS if each.spellings == f"{name}(ROWS)"), None):
                return Term(self.say(phrase.sentence, rows=f"({listed})"), is_name=False)
            return Term(f"{name}({listed})", is_name=False)
        assert isinstance(tree, ast.ListComp | ast.GeneratorExp)
        reader, lists = self, []
        for loop in tree.generators:
            rows = reader.term(loop.iter)
            words, reader = reader.words(rows), reader.in_loop(rows, ast.unparse(loop.target))
            for test in loop.ifs:
                words = self.say(Message("%(rows)s where %(test)s"), rows=words, test=reader.condition(test))
            lists.append(words)
        cell = reader.term(tree.elt)
        words = self.say(Message("each %(cell)s in %(rows)s"), cell=reader.words(cell), rows=", ".join(lists))
        return Term(words, list, entry=cell, is_name=False, is_compound=True)
