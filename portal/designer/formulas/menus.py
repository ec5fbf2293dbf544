"""A condition or a formula as its inputs stand, however unfinished: the menus to draw, and the tree that they give.

A value is a menu beside a box. Choosing a calculation in the menu opens one more value for each of its holes.
"""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from portal.analysis.sentences import phrases
from portal.analysis.sentences.patterns import FILTER, fill
from portal.analysis.sentences.phrases import HOLES, Hole, Phrase
from portal.analysis.sentences.terms import Term
from portal.caching import cached_property
from portal.designer.formulas.constants import read_constant
from portal.designer.formulas.vocabulary import Vocabulary
from portal.errors import Refusal
from portal.i18n import Message
from portal.workflow.expressions import parse_expression

MOST_CLAUSES = 10
DEEPEST = 8
ANYTHING = Term("")

# A menu's value is an entry's source, or one of these followed by an option's value or a phrase's code.
OPTION, CALCULATION = "=", "+"
SEVERAL = "()"  # in place of a clause's subject: conditions that go together

# "Is answered" suits anything, so it comes last and is never what a new clause starts with.
TESTS = sorted(
    (each for each in (*phrases.TESTS, *phrases.TRUTHS[::-1]) if each.menu),
    key=lambda each: (each.holes[0] == "THING", each.holes[0] not in ("FLAG", "SINGLE")),
)
CALCULATIONS = {CALCULATION + each.code: each for each in phrases.CALCULATIONS if each.menu}
LINKS = {"and": Message("All of these hold"), "or": Message("At least one of these holds")}
LINKS["none"] = Message("None of these holds")


@dataclass(frozen=True)
class Place:
    """Where a part of the formula stands."""

    name: str  # with which its inputs' names begin
    vocabulary: Vocabulary
    expected: Term = ANYTHING
    hole: Hole | None = None  # if it is the first of a phrase, which takes only some types
    depth: int = 0
    is_subject: bool = False

    @property
    def menu_name(self) -> str:
        return self.name if self.is_subject else f"{self.name}.pick"

    @property
    def takes_typing(self) -> bool:
        return not self.is_subject and self.expected.stores in (str, Decimal, date, object)

    def accepts(self, term: Term) -> bool:
        if self.hole and not self.hole.suits(term):
            return term.stores is object and self.expected.stores is not date
        return self.expected.stores is object or term.stores in (self.expected.stores, object)

    def offers(self, phrase: Phrase) -> bool:
        gives = {"NUMBER": Decimal, "ROWS": list}.get(str(phrase.gives), phrase.gives)
        is_wanted = not isinstance(gives, type) or self.expected.stores in (object, gives)
        lists = (entry for entry in self.vocabulary.entries.values() if entry.term.entry)
        return is_wanted and self.depth < DEEPEST and ("ROWS" not in phrase.holes or any(lists))

    def inside(self, name: str, phrase: Phrase, hole_name: str, first: Term) -> "Place":
        hole, is_first = HOLES[hole_name], hole_name == phrase.holes[0]
        vocabulary = self.vocabulary.in_loop(first) if hole.is_for_each_row else self.vocabulary
        is_result = hole_name == phrase.gives or (hole_name == "SAME" and phrase.gives == "THING")
        is_known = is_result and self.expected.stores is not object
        expected = self.expected if is_known and hole_name != "NUMBER" else hole.expects(first)
        return Place(f"{self.name}.{name}", vocabulary, expected, hole if is_first else None, self.depth + 1)

    def clause(self, row: int) -> "Place":
        return Place(f"{self.name}.{row}", self.vocabulary, depth=self.depth + 1)

    @property
    def subject(self) -> "Place":
        return Place(f"{self.name}.subject", self.vocabulary, depth=self.depth, is_subject=True)

    def tests_of(self, subject: Term | None) -> dict[str, Phrase]:
        """List the tests that suit a subject. Before one is chosen, those of a number serve."""
        found: dict[str, Phrase] = {}
        for test in TESTS:
            # While a vote goes on, the share of the answers so far says nothing.
            is_early = test.code in ("majority", "unanimous") and "remaining" in self.vocabulary.entries
            if test.suits(subject or Term("", Decimal)) and not is_early:
                found.setdefault(test.code, test)
        return found


def value_name(number: int) -> str:
    """Name the inputs of a test's holes after its subject."""
    return "value" if number == 1 else f"value{number}"


@dataclass(frozen=True)
class Part:
    place: Place
    inputs: Mapping[str, str]
    label: Message | None = None

    is_condition = False

    def _part(self, name: str, phrase: Phrase, hole: str, first: Term) -> "Operand | Clauses":
        kind = Clauses if HOLES[hole].is_condition else Operand
        return kind(self.place.inside(name, phrase, hole, first), self.inputs, HOLES[hole].label)

    def _filled(self, phrase: Phrase, parts: "list[Operand | Clauses]") -> ast.expr:
        given = zip(phrase.holes, parts, strict=True)
        holes = {hole: part.tree for hole, part in given if not (hole == FILTER and part.is_blank)}
        return fill(phrase.patterns[0], holes, self.place.vocabulary.reader.variable)


class Operand(Part):
    """One value: typed, chosen or calculated."""

    @cached_property
    def choice(self) -> str:
        """Give what its menu holds. What is left over from another calculation counts as nothing."""
        chosen, place = self.inputs.get(self.place.menu_name, ""), self.place
        if entry := place.vocabulary.entries.get(chosen):
            return chosen if place.accepts(entry.term) else ""
        if phrase := CALCULATIONS.get(chosen):
            return chosen if place.offers(phrase) else ""
        return chosen if chosen[:1] == OPTION and chosen[1:] in place.expected.options else ""

    @property
    def typed(self) -> str:
        return self.inputs.get(self.place.name, "") if self.place.takes_typing else ""

    @property
    def is_blank(self) -> bool:
        return not self.choice and not self.typed

    @property
    def menu(self) -> dict[str, dict[str, str]]:
        """Give the lines of its menu, under their headings."""
        place, say = self.place, self.place.vocabulary.reader.say
        menu = {"": {OPTION + value: label for value, label in place.expected.options.items()}}
        for entry in place.vocabulary.entries.values():
            if place.accepts(entry.term):
                menu.setdefault(entry.heading, {})[entry.source] = entry.label
        offered = {code: say(each.menu or "") for code, each in CALCULATIONS.items() if place.offers(each)}
        menu.setdefault(say(Message("Calculations")), {}).update(offered)
        return menu

    @cached_property
    def parts(self) -> "list[Operand | Clauses]":
        if not (phrase := CALCULATIONS.get(self.choice)):
            return []
        first = self._part("0", phrase, phrase.holes[0], ANYTHING)
        assert isinstance(first, Operand)
        return [first, *(self._part(str(n), phrase, hole, first.term) for n, hole in enumerate(phrase.holes) if n)]

    @cached_property
    def term(self) -> Term:
        with suppress(Refusal):
            return self.place.vocabulary.reader.term(self.tree)
        gives = CALCULATIONS[self.choice].gives if self.parts else object
        return Term("", gives if isinstance(gives, type) else object)

    @cached_property
    def tree(self) -> ast.expr:
        """Build its expression. Raises a Refusal if something is missing."""
        if self.parts:
            return self._filled(CALCULATIONS[self.choice], self.parts)
        if self.choice[:1] == OPTION:
            return ast.Constant(self.choice[1:])
        return parse_expression(self.choice).tree if self.choice else read_constant(self.typed, self.place.expected)


class Clause(Part):
    """A subject, a test and what the test needs; or several conditions that go together."""

    @cached_property
    def subject(self) -> Operand:
        return Operand(self.place.subject, self.inputs)

    @cached_property
    def several(self) -> "Clauses | None":
        is_chosen = self.may_be_several and self.inputs.get(self.subject.place.name) == SEVERAL
        return Clauses(self.place, self.inputs) if is_chosen else None

    @property
    def may_be_several(self) -> bool:
        return self.place.depth < DEEPEST

    @property
    def is_blank(self) -> bool:
        return not self.several and self.subject.is_blank

    @cached_property
    def tests(self) -> dict[str, Phrase]:
        return self.place.tests_of(None if self.is_blank else self.subject.term)

    @cached_property
    def test(self) -> Phrase | None:
        """Give the chosen test. "Is" stands for the subject's usual one, since a new row starts with it."""
        code = self.inputs.get(f"{self.place.name}.test", "==")
        return self.tests.get(code) or (next(iter(self.tests.values())) if code == "==" else None)

    @cached_property
    def parts(self) -> "list[Operand | Clauses]":
        if not (test := self.test):
            return []
        return [self._part(value_name(n), test, hole, self.subject.term) for n, hole in enumerate(test.holes) if n]

    @property
    def tree(self) -> ast.expr:
        if self.several:
            return self.several.tree
        if not self.test:
            raise Refusal(Message("Choose a comparison."))
        return self._filled(self.test, [self.subject, *self.parts])


class Clauses(Part):
    """A condition."""

    is_condition = True
    links = LINKS

    @cached_property
    def given(self) -> list[tuple[int, Clause]]:
        return [(number, row) for number, row in self._every_row() if not row.is_blank]

    def _every_row(self) -> Iterator[tuple[int, Clause]]:
        return ((number, Clause(self.place.clause(number), self.inputs)) for number in range(MOST_CLAUSES))

    @property
    def rows(self) -> list[Clause]:
        """List the clauses, and a spare one."""
        last = max((number for number, _ in self.given), default=-1)
        spare = [
            row for number, row in self._every_row() if row.is_blank and (number > last or last == MOST_CLAUSES - 1)
        ]
        return [*(row for _, row in self.given), *spare[:1]]

    @property
    def link(self) -> str:
        return link if (link := self.inputs.get(f"{self.place.name}.link")) in LINKS else "and"

    @property
    def is_blank(self) -> bool:
        return not any(self.inputs.get(row.subject.place.name) for _, row in self._every_row())

    @property
    def tree(self) -> ast.expr:
        if any(row.is_blank and self.inputs.get(row.subject.place.name) for _, row in self._every_row()):
            raise Refusal(Message("An answer that was chosen here is no longer offered."))
        if not (trees := [row.tree for _, row in self.given]):
            raise Refusal(Message("Choose what the condition is about."))
        whole = ast.BoolOp(ast.And() if self.link == "and" else ast.Or(), trees) if trees[1:] else trees[0]
        return ast.UnaryOp(ast.Not(), whole) if self.link == "none" else whole
