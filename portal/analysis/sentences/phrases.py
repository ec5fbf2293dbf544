"""The forms that an expression can take. Each gives both its sentence and its entry in the designer's menus.

Of several phrases that match, the first whose first hole has a suitable type is used, so special cases come first.
"""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from portal.analysis.sentences.patterns import outline
from portal.analysis.sentences.terms import ANYTHING, Term
from portal.caching import cached_property
from portal.i18n import Message

_NUMBER = Term("", Decimal)


def _outcome_of(rows: Term) -> Term:
    return (rows.entry or ANYTHING).parts.get("outcome", ANYTHING)


@dataclass(frozen=True)
class Hole:
    label: Message
    # What it expects, given the phrase's first hole. A constant is read and shown as a value of that term.
    expects: Callable[[Term], Term] = lambda first: ANYTHING
    suits: Callable[[Term], bool] = lambda term: True  # asked only of a phrase's first hole
    is_condition: bool = False
    is_for_each_row: bool = False


def _of_type(label: Message, *types: type) -> Hole:
    return Hole(label, lambda first: Term("", types[0]), lambda term: term.stores in types and not term.options)


HOLES = {
    "THING": Hole(Message("Value")),
    "SINGLE": Hole(Message("Value"), suits=lambda term: term.stores in (str, Decimal, date, object)),
    "SAME": Hole(Message("Other value"), lambda first: first),
    "FLAG": _of_type(Message("Value"), bool, object),
    "TEXT": _of_type(Message("Text"), str),
    "NUMBER": _of_type(Message("First number"), Decimal, object),
    "OTHER": Hole(Message("Other number"), lambda first: _NUMBER),
    "COUNT": Hole(Message("How many"), lambda first: _NUMBER),
    "DAY": _of_type(Message("Date"), date),
    "MOMENT": _of_type(Message("Date"), date, str),
    "START": _of_type(Message("Earlier date"), date),
    "ROWS": _of_type(Message("List"), list),
    "CHOSEN": Hole(Message("List"), suits=lambda term: bool(term.entry and not term.entry.parts)),
    "GROUP": Hole(Message("List"), suits=lambda term: bool(term.entry and term.entry.parts)),
    "VOTES": Hole(Message("List"), suits=lambda term: bool(_outcome_of(term).options)),
    "ENTRY": Hole(Message("Value"), lambda first: first.entry or ANYTHING),
    "OUTCOME": Hole(Message("Outcome"), _outcome_of),
    "CELL": Hole(Message("Column"), is_for_each_row=True),
    "AMOUNT": Hole(Message("Column"), lambda first: _NUMBER, is_for_each_row=True),
    "SECOND": Hole(Message("Second column"), is_for_each_row=True),
    "FILTER": Hole(Message("Only the rows where"), is_condition=True, is_for_each_row=True),
    "RULE": Hole(Message("Condition"), is_condition=True, is_for_each_row=True),
    "TEST": Hole(Message("Condition"), is_condition=True),
}


@dataclass(frozen=True, eq=False)
class Phrase:
    code: str  # its value in a menu; two tests share one if their subjects cannot be mistaken
    spellings: str  # patterns that mean the same, parted by semicolons. The first is the one that is written.
    sentence: Message | str
    menu: Message | None = None  # with None it is read, and not offered
    gives: type | str = bool  # or the name of the hole that the result resembles
    order: str = ""  # its first hole, if that is not the first to be written
    for_one: Message | None = None  # its sentence when COUNT is 1

    @cached_property
    def patterns(self) -> list[ast.expr]:
        return [ast.parse(each.strip(), mode="eval").body for each in self.spellings.split(";")]

    @cached_property
    def outlines(self) -> set[object]:
        return set(map(outline, self.patterns))

    @cached_property
    def holes(self) -> list[str]:
        names = [node for node in ast.walk(self.patterns[0]) if isinstance(node, ast.Name) and node.id.isupper()]
        written = (node.id for node in sorted(names, key=lambda node: node.col_offset))
        return list(dict.fromkeys([*self.order.split(), *written]))

    def suits(self, first: Term) -> bool:
        return HOLES[self.holes[0]].suits(first)


_TALLY = "sum(row.outcome == OUTCOME for row in VOTES)"
_NO_REPEAT = "all(sum({} for twin in GROUP) == 1 for row in GROUP)"

# fmt: off
TESTS = (
    Phrase("blank", "THING == null; THING is null", Message("%(thing)s is not answered"), Message("is not answered")),
    Phrase("given", "THING != null; THING is not null", Message("%(thing)s is answered"), Message("is answered")),
    Phrase("majority", f"{_TALLY} > len(VOTES) / 2; {_TALLY} * 2 > len(VOTES); 2 * {_TALLY} > len(VOTES)",
           Message("a majority of the answers to %(votes)s are %(outcome)s"), Message("has a majority for"),
           order="VOTES"),
    Phrase("unanimous", f"0 < {_TALLY} == len(VOTES)",
           Message("all the answers to %(votes)s are %(outcome)s"), Message("is unanimous for"), order="VOTES"),
    Phrase("votes", f"{_TALLY} >= COUNT",
           Message("at least %(count)s of the answers to %(votes)s are %(outcome)s"),
           Message("has enough answers for"), order="VOTES"),
    Phrase("settled", f"not 0 < COUNT - {_TALLY} <= remaining; {_TALLY} >= COUNT or {_TALLY} + remaining < COUNT",
           Message("%(outcome)s has reached %(count)s in %(votes)s, or no longer can"), order="VOTES"),
    Phrase("not-past", "DAY >= today()", Message("%(day)s is not in the past"), Message("is not in the past")),
    Phrase("not-future", "DAY <= today()", Message("%(day)s is not in the future"), Message("is not in the future")),
    Phrase("past", "DAY < today()", Message("%(day)s is in the past"), Message("is in the past")),
    Phrase("future", "DAY > today()", Message("%(day)s is in the future"), Message("is in the future")),
    Phrase("==", "SINGLE == SAME; SINGLE is SAME", Message("%(single)s is %(same)s"), Message("is")),
    Phrase("!=", "SINGLE != SAME; SINGLE is not SAME", Message("%(single)s is not %(same)s"), Message("is not")),
    Phrase(">", "MOMENT > SAME", Message("%(moment)s is after %(same)s"), Message("is after")),
    Phrase(">=", "MOMENT >= SAME", Message("%(moment)s is not before %(same)s"), Message("is not before")),
    Phrase("<", "MOMENT < SAME", Message("%(moment)s is before %(same)s"), Message("is before")),
    Phrase("<=", "MOMENT <= SAME", Message("%(moment)s is not after %(same)s"), Message("is not after")),
    Phrase(">", "NUMBER > SAME", Message("%(number)s is more than %(same)s"), Message("is more than")),
    Phrase(">=", "NUMBER >= SAME", Message("%(number)s is at least %(same)s"), Message("is at least")),
    Phrase("<", "NUMBER < SAME", Message("%(number)s is less than %(same)s"), Message("is less than")),
    Phrase("<=", "NUMBER <= SAME", Message("%(number)s is at most %(same)s"), Message("is at most")),
    Phrase("has", "ENTRY in CHOSEN", Message("%(chosen)s includes %(entry)s"), Message("includes"), order="CHOSEN"),
    Phrase("lacks", "ENTRY not in CHOSEN",
           Message("%(chosen)s does not include %(entry)s"), Message("does not include"), order="CHOSEN"),
    Phrase("has", "SAME in TEXT", Message("%(text)s contains %(same)s"), Message("contains"), order="TEXT"),
    Phrase("in", "THING in SAME", Message("%(thing)s is among %(same)s")),
    Phrase("out", "THING not in SAME", Message("%(thing)s is not among %(same)s")),
    Phrase("unique", _NO_REPEAT.format("CELL(row) == CELL(twin)"),
           Message("no two rows of %(group)s have the same %(cell)s"), Message("never repeats a column"),
           order="GROUP"),
    Phrase("unique-pair", _NO_REPEAT.format("CELL(row) == CELL(twin) and SECOND(row) == SECOND(twin)"),
           Message("no two rows of %(group)s have the same %(cell)s and the same %(second)s"),
           Message("never repeats a pair of columns"), order="GROUP"),
    Phrase("every", "all(RULE(row) for row in ROWS if FILTER(row))",
           Message("in every row of %(rows)s, %(rule)s"), Message("has, in every row"), order="ROWS"),
    Phrase("some", "any(RULE(row) for row in ROWS if FILTER(row))",
           Message("in at least one row of %(rows)s, %(rule)s"), Message("has, in at least one row"), order="ROWS"),
    Phrase("all", "all(ROWS)", Message("every entry of %(rows)s holds")),
    Phrase("any", "any(ROWS)", Message("at least one entry of %(rows)s holds")),
)
# These match any expression at all, so they are tried last.
TRUTHS = (
    Phrase("no", "not FLAG", Message("%(flag)s is “No”"), Message("is “No”")),
    Phrase("empty", "not THING", Message("%(thing)s is blank or zero")),
    Phrase("yes", "FLAG", Message("%(flag)s is “Yes”"), Message("is “Yes”")),
    Phrase("filled", "THING", Message("%(thing)s is neither blank nor zero")),
)

_CELLS = "CELL(row) for row in ROWS if FILTER(row)"

CALCULATIONS = (
    Phrase("today", "today()", Message("today"), gives=date),
    Phrase("days-after", "DAY + COUNT", Message("%(day)s plus %(count)s days"), Message("A date plus days"), date,
           for_one=Message("the day after %(day)s")),
    Phrase("days-between", "DAY - START", Message("the number of days from %(start)s to %(day)s"),
           Message("The days between two dates"), Decimal, order="START"),
    Phrase("days-before", "DAY - COUNT", Message("%(day)s less %(count)s days"), Message("A date less days"), date,
           for_one=Message("the day before %(day)s")),
    Phrase("months", "add_months(DAY, COUNT)",
           Message("%(day)s plus %(count)s months"), Message("A date plus months"), date,
           for_one=Message("%(day)s plus one month")),
    Phrase("minutes", "add_minutes(MOMENT, COUNT)", Message("%(moment)s plus %(count)s min"),
           Message("A time plus minutes"), "MOMENT"),
    Phrase("year", "DAY.year", Message("the year of %(day)s"), Message("The year of a date"), Decimal),
    Phrase("month", "DAY.month", Message("the month of %(day)s"), Message("The month of a date"), Decimal),
    Phrase("day", "DAY.day", Message("the day of the month of %(day)s"), gives=Decimal),
    Phrase("weekday", "DAY.weekday", Message("the weekday of %(day)s"),
           Message("The weekday, Monday being 1"), Decimal),
    Phrase("plus", "NUMBER + OTHER", "%(number)s + %(other)s", Message("A number plus another (+)"), "NUMBER"),
    Phrase("minus", "NUMBER - OTHER", "%(number)s − %(other)s", Message("A number less another (−)"), Decimal),
    Phrase("times", "NUMBER * OTHER", "%(number)s × %(other)s", Message("A number times another (×)"), Decimal),
    Phrase("percent", "NUMBER * OTHER / 100", Message("%(other)s per cent of %(number)s"),
           Message("A percentage"), Decimal),
    Phrase("divided", "NUMBER / OTHER", "%(number)s ÷ %(other)s", Message("A number divided by another (÷)"), Decimal),
    Phrase("quotient", "NUMBER // OTHER", Message("the whole part of %(number)s ÷ %(other)s"), gives=Decimal),
    Phrase("remainder", "NUMBER % OTHER", Message("the remainder of %(number)s ÷ %(other)s"), gives=Decimal),
    Phrase("negative", "-NUMBER", "−%(number)s", gives=Decimal),
    Phrase("positive", "+NUMBER", "%(number)s", gives=Decimal),
    Phrase("round", "round(NUMBER)", Message("%(number)s to the nearest whole"), Message("A rounded number"), Decimal),
    Phrase("decimals", "round(NUMBER, COUNT)",
           Message("%(number)s to %(count)s decimals"), Message("A number rounded to some decimals"), Decimal,
           for_one=Message("%(number)s to one decimal")),
    Phrase("abs", "abs(NUMBER)", Message("%(number)s without its sign"), gives=Decimal),
    Phrase("euros", "money(NUMBER)", Message("%(number)s in euros"), gives=Decimal),
    Phrase("money", "money(NUMBER, THING)", Message("%(number)s in %(thing)s"), gives=Decimal),
    Phrase("lesser", "min(THING, SAME)",
           Message("the lesser of %(thing)s and %(same)s"), Message("The lesser of two values"), "THING"),
    Phrase("greater", "max(THING, SAME)",
           Message("the greater of %(thing)s and %(same)s"), Message("The greater of two values"), "THING"),
    Phrase("or", "THING or SAME",
           Message("%(thing)s, or failing that %(same)s"),
           Message("An answer, or another value if it is blank"), "THING"),
    Phrase("if", "THING if TEST else SAME",
           Message("%(thing)s if %(test)s, otherwise %(same)s"),
           Message("One value or another, by a condition"), "THING"),
    Phrase("and", "TEST and THING", Message("%(thing)s if %(test)s"), gives="THING", order="THING"),
    Phrase("count", "len([row for row in ROWS if FILTER(row)]); sum(FILTER(row) for row in ROWS)",
           Message("the number of rows of %(rows)s"), Message("The number of some rows"), Decimal),
    Phrase("sum", "sum(AMOUNT(row) for row in ROWS if FILTER(row))",
           Message("the sum of %(amount)s in %(rows)s"), Message("A sum over some rows"), Decimal, order="ROWS"),
    Phrase("lowest", f"min({_CELLS})",
           Message("the lowest %(cell)s in %(rows)s"), Message("The lowest value in some rows"), "CELL", order="ROWS"),
    Phrase("highest", f"max({_CELLS})",
           Message("the highest %(cell)s in %(rows)s"),
           Message("The highest value in some rows"), "CELL", order="ROWS"),
    Phrase("rows", "[row for row in ROWS if FILTER(row)]",
           Message("the rows of %(rows)s"), Message("Some rows of a list"), "ROWS"),
    Phrase("column", f"[{_CELLS}]", Message("each %(cell)s in %(rows)s"),
           Message("A column of a list"), list, order="ROWS"),
    Phrase("length", "len(TEXT)", Message("the length of %(text)s"), gives=Decimal),
    Phrase("size", "len(THING)", Message("the number of entries in %(thing)s"), gives=Decimal),
    Phrase("total", "sum(ROWS)", Message("the sum of %(rows)s"), gives=Decimal),
    Phrase("least", "min(ROWS)", Message("the lowest of %(rows)s"), gives=object),
    Phrase("most", "max(ROWS)", Message("the highest of %(rows)s"), gives=object),
)
# fmt: on
