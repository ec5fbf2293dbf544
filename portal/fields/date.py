"""A date, typed day first in every language."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from functools import cache

from portal.fields import keys
from portal.fields.base import Field
from portal.fields.bound import BoundField
from portal.fields.line import SHORT, Ordered
from portal.fields.parsing import Mistake, plain_digits
from portal.fields.sampling import within
from portal.i18n import Message, fold, languages
from portal.workflow.expressions import Expression, parse_expression
from portal.workflow.nodes import Node
from portal.workflow.text import format_value
from portal.workflow.values import Value

_YEARS = range(1800, 2200)
_ORDINAL = re.compile(r"(?<=[0-9])(er|st|nd|rd|th)\b")


def _read_bound(node: Node) -> Expression:
    """Read an expression, but do not take a plain date for arithmetic."""
    if not re.fullmatch(r"[\d\s/.-]+", node.string()):
        return keys.read_bound(node)
    with suppress(ValueError):
        return parse_expression(repr(date.fromisoformat(node.string()).isoformat()), node.line)
    raise node.error(Message("Write a date as 2027-03-31."))


_BOUNDS = keys.bounds(Message("A date such as 2027-03-31."), keys.BOUND.but(read=_read_bound))


class Date(Ordered):
    name, label, stores = "date", Message("Date"), date
    own_keys = (keys.REQUIRED, *_BOUNDS, *keys.FIRST_VALUE)
    attributes = SHORT | {"spellcheck": "false"}

    def parse(self, bound: BoundField, text: str) -> date:
        return read_date(text)

    def comparable(self, bound: BoundField, limit: str) -> date:
        """Accept a bound such as 9999-12-31, whose year nobody may type. A moment stands for its day."""
        with suppress(ValueError):
            return date.fromisoformat(limit.partition(" ")[0])
        return read_date(limit)

    def spell(self, bound: BoundField, value: Value) -> list[str]:
        return [_spell(value)] if isinstance(value, date) else super().spell(bound, value)

    def spell_default(self, bound: BoundField) -> list[str]:
        with suppress(Mistake, IndexError):
            return [_spell(read_date(bound.spec.default[0]))]
        return []

    def advice(self, bound: BoundField) -> Message:
        return Message("Day, month and year, such as 31/03/2027.")

    def search_texts(self, field: Field, value: Value) -> Iterable[str]:
        if not isinstance(value, date):
            return super().search_texts(field, value)
        short = f"{value.day}/{value.month}/{value.year}"
        return [value.isoformat(), _spell(value), short, *(format_value(value, language) for language in languages())]

    def samples(self, bound: BoundField, literals: list[Value]) -> list[Value]:
        limits = self.limits(bound)
        days = {int(each) for each in literals if isinstance(each, int | Decimal) and -36_500 < each < 36_500}
        boundaries = [bound.scope.today + timedelta(days=count) for count in sorted({0, *days})]
        for each in (*literals, *limits):
            with suppress(ValueError):
                boundaries += [day] if 1 < (day := date.fromisoformat(str(each))).year < 9998 else []
        near = (boundary + timedelta(days=shift) for boundary in boundaries for shift in (0, 1, -1))
        return within(dict.fromkeys([*near, max(boundaries) + timedelta(days=365)]), *limits)


def _spell(day: date) -> str:
    return f"{day.day:02}/{day.month:02}/{day.year:04}"


def read_date(typed: str) -> date:
    parts = re.split(r"[ ,./-]+", _ORDINAL.sub("", fold(plain_digits(typed))).strip(" ."))
    weekday = _weekdays().get(parts.pop(0)) if len(parts) == 4 and parts[0] in _weekdays() else None
    if len(parts) == 1 and re.fullmatch("[0-9]{8}", digits := parts[0]):
        # No month is 18 or more, so the two orders cannot be confused.
        is_day_first = int(digits[4:]) in _YEARS
        parts = [digits[:2], digits[2:4], digits[4:]] if is_day_first else [digits[:4], digits[4:6], digits[6:]]
    if len(parts) == 3:
        if parts[0] in _months():
            parts[:2] = parts[1], parts[0]
        elif len(parts[0]) == 4:
            parts.reverse()
        parts[1] = _months().get(parts[1], parts[1])
    if len(parts) != 3 or not all(re.fullmatch("[0-9]{1,4}", part) for part in parts):
        raise Mistake(Message("Enter the day, the month and the year, such as 31/03/2027."))
    day, month, year = map(int, parts)
    if year not in _YEARS:
        raise Mistake(Message("Check the year, and write all four of its digits, such as 2027."))
    with suppress(ValueError):
        if weekday in (None, date(year, month, day).weekday()):
            return date(year, month, day)
        raise Mistake(Message("This date falls on another day of the week. Check both."))
    raise Mistake(Message("This date does not exist. Put the day first, then the month, such as 31/03/2027."))


@cache
def _weekdays() -> dict[str, int]:
    from babel.dates import get_day_names

    return {
        fold(name).rstrip("."): number
        for language in languages()
        for width in ("wide", "abbreviated")
        for number, name in get_day_names(width, locale=language).items()
    }


@cache
def _months() -> dict[str, str]:
    from babel.dates import get_month_names

    return {
        fold(name).rstrip("."): str(number)
        for language in languages()
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, locale=language).items()
    }
