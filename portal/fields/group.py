"""Rows that each hold the same fields."""

from typing import Any, TypeVar

from portal.fields import keys, limits
from portal.fields.base import Field, FieldType, shapes_of
from portal.fields.bound import BoundField, Fieldset
from portal.fields.parsing import WRONG_TYPE, Mistake, Source
from portal.i18n import Message
from portal.workflow.evaluation import Scope
from portal.workflow.keys import TEXT, Key
from portal.workflow.names import Shape
from portal.workflow.text import format_value
from portal.workflow.values import Answers, Value

_Row = TypeVar("_Row", bound=Fieldset[Any])

TOO_MANY = Message("Too many entries: the limit is %(limit)s.")
_ROW_LABEL = Key("row_label", TEXT, "What one row of a group is called.", Message("Title of each row"), is_rare=True)


class Group(FieldType):
    name, label, control, stores = "group", Message("Repeating group"), "group", list
    own_keys = (keys.REQUIRED, _ROW_LABEL, *keys.bounds(Message("In rows.")), keys.FIELDS)
    missing = Message("Add at least one entry.")
    is_container = has_rows = True

    def load(self, bound: BoundField, value: Value) -> None:
        rows = value if isinstance(value, list) else [] if value is None else [value]
        if not all(isinstance(row, dict) for row in rows):
            raise Mistake(WRONG_TYPE)
        padding: list[Answers] = [{}] * (_least(bound) - len(rows)) if bound.context.source is Source.PAGE else []
        bound.parts = [
            read_row(bound, bound.open(bound.spec.fields, f"{bound.name}.{number}."), number, row)
            for number, row in enumerate([*rows, *padding][: limits.ROWS + 1])
        ]

    def read(self, bound: BoundField) -> list[Answers] | None:
        """Drop a row that is left blank, unless it is needed to reach the minimum."""
        blank = [row for row in bound.parts if row.is_blank and not _is_left_incomplete(bound, row)]
        spare = blank[max(0, _least(bound) - (len(bound.parts) - len(blank))) :]
        for row in spare:
            row.clear_mistakes()
        given = [row.answers for row in bound.parts if row not in spare]
        if len(bound.parts) > limits.ROWS:
            raise Mistake(TOO_MANY.with_values(limit=most_rows(bound)))
        if len(given) > most_rows(bound):
            bound.refuse(TOO_MANY.with_values(limit=most_rows(bound)))
        if given and len(given) < (least := bound.limit(bound.spec.min, int) or 0):
            bound.refuse(Message("Add more entries: at least %(limit)s are needed.", limit=least))
        return given or None

    def is_required(self, bound: BoundField) -> bool:
        return super().is_required(bound) and bound.limit(bound.spec.min, int) != 0

    def details(self, bound: BoundField) -> str:
        return " ".join(str(row.number) for row in bound.parts)

    def format(self, field: Field, value: Value, language: str, scope: Scope | None) -> str:
        return format_value(value, language)

    def shape(self, field: Field) -> Shape:
        return Shape(entry=Shape(shapes_of(field.fields)))

    def samples(self, bound: BoundField, literals: list[Value]) -> list[Value]:
        """Give two numbers of empty rows, whose answers the check picks when they are read."""
        least, most = bound.limit(bound.spec.min, int) or 1, most_rows(bound)
        fewest = max(1, least) if least < 20 else 1
        return [[{}] * count for count in (fewest, fewest + 1) if count <= most]


def read_row(bound: BoundField, row: _Row, number: int, given: Answers) -> _Row:
    # A parent's row may have more in it than the child asks.
    answers = dict(given) if bound.context.source is Source.PARENT else {}
    row.number = number
    return row.read(bound.scope.with_row(bound.spec.name, answers), answers, given, bound.is_shown)


def most_rows(bound: BoundField) -> int:
    most = bound.limit(bound.spec.max, int)
    return limits.ROWS if most is None else max(0, min(most, limits.ROWS))


def _least(bound: BoundField) -> int:
    return min(bound.limit(bound.spec.min, int) or 1, limits.ROWS) if bound.is_required else 0


def _is_left_incomplete(bound: BoundField, row: Fieldset[BoundField]) -> bool:
    """Say whether a scenario has left out what a real row would have had to hold."""
    return bound.context.source is Source.SCENARIO and any(each.mistake for each in row.walk())
