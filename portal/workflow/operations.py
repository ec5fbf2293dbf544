"""What the operators and functions of expressions do to values."""

import ast
import decimal
import operator
import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from portal.durations import add_months
from portal.i18n import Message
from portal.money import decimal_places
from portal.workflow import limits
from portal.workflow.values import RowCopy, Value

EXACT = decimal.Context(
    prec=limits.NUMBER_DIGITS,
    rounding=decimal.ROUND_HALF_UP,
    Emax=limits.NUMBER_DIGITS,
    Emin=-limits.NUMBER_DIGITS,
    traps=[decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow],
)


class ExpressionError(Exception):
    def __init__(self, message: Message) -> None:
        super().__init__(str(message))
        self.message = message


def describe(value: Value) -> str:
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, RowCopy):
        return describe(value["key"])
    if isinstance(value, list | dict):
        return "[…]" if isinstance(value, list) else "{…}"
    return f'"{value[:60]}"' if isinstance(value, str) else str(value)


def number(value: Value) -> int | Decimal:
    """Require a number. To treat a missing answer as 0 could send a case down the wrong branch."""
    if isinstance(value, int | Decimal):
        return value
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]{1,30})?", value):
        return Decimal(value)
    raise ExpressionError(Message("%(value)s is not a number.", value=describe(value)))


def entries(value: Value) -> list[Value]:
    if value is None or isinstance(value, list):
        return value or []
    raise ExpressionError(Message("%(value)s is not a list.", value=describe(value)))


def time_of_day(value: Value) -> time | None:
    """Read a time of day, which answers and expressions hold as a text such as "09:30"."""
    found = isinstance(value, str) and re.fullmatch("([01]?[0-9]|2[0-3]):([0-5][0-9])", value)
    return time(int(found[1]), int(found[2])) if found else None


def calendar_part(whole: Value, name: Value) -> Value:
    """Give a part of a day, of a time of day or of both together, or None if it has no such part."""
    at = whole.time() if isinstance(whole, datetime) else time_of_day(whole)
    parts: dict[str, Value] = {"hour": at.hour, "minute": at.minute, "time": f"{at:%H:%M}"} if at else {}
    if isinstance(whole, date):
        parts |= {"year": whole.year, "month": whole.month, "day": whole.day, "weekday": whole.isoweekday()}
        parts["date"] = _day(whole)
    return parts.get(name) if isinstance(name, str) else None


def _day(value: date) -> date:
    return value.date() if isinstance(value, datetime) else value


def _whole(value: Value) -> int:
    if number(value) != int(number(value)):
        raise ExpressionError(Message("%(value)s is not a whole number.", value=describe(value)))
    return int(number(value))


def _add_months(day: Value, months: Value) -> Value:
    if not isinstance(day := _like(day, date.min), date):
        raise ExpressionError(Message("%(value)s is not a date.", value=describe(day)))
    return add_months(day, _whole(months))


def _add_minutes(moment: Value, minutes: Value) -> Value:
    """Count on the wall clock. A time of day alone goes round at midnight."""
    later = timedelta(minutes=_whole(minutes))
    if isinstance(moment, datetime):
        return moment + later
    if not (at := time_of_day(moment)):
        raise ExpressionError(Message("%(value)s is not a time of day.", value=describe(moment)))
    return f"{datetime.combine(date(2000, 1, 1), at) + later:%H:%M}"


def _numeric(combine: Callable[[Decimal, Decimal], Decimal]) -> Callable[[Value, Value], Value]:
    def apply(left: Value, right: Value) -> Value:
        result = combine(Decimal(number(left)), Decimal(number(right)))
        return int(result) if isinstance(left, int) and isinstance(right, int) else result

    return apply


def _add(left: Value, right: Value) -> Value:
    if isinstance(left, date) and (at := time_of_day(right)):
        return datetime.combine(left, at)
    if isinstance(left, date):
        return left + timedelta(days=int(number(right)))
    if isinstance(right, date):
        return _add(right, left)
    if type(left) is type(right) and type(left) in (str, list):
        return left + right
    return _numeric(EXACT.add)(left, right)


def _subtract(left: Value, right: Value) -> Value:
    if isinstance(left, date) and isinstance(right, date):
        return (_like(left, right) - _like(right, left)).days
    if isinstance(left, date):
        return _add(left, -number(right))
    if (end := time_of_day(left)) and (start := time_of_day(right)):
        return 60 * (end.hour - start.hour) + end.minute - start.minute
    return _numeric(EXACT.subtract)(left, right)


def _floor_divide(left: Decimal, right: Decimal) -> Decimal:
    return EXACT.divide(left, right).to_integral_value(decimal.ROUND_FLOOR)


ARITHMETIC: dict[type[ast.AST], Callable[[Value, Value], Value]] = {
    ast.Add: _add,
    ast.Sub: _subtract,
    ast.Mult: _numeric(EXACT.multiply),
    ast.Div: lambda left, right: EXACT.divide(number(left), number(right)),
    ast.FloorDiv: _numeric(_floor_divide),
    ast.Mod: _numeric(lambda left, right: EXACT.subtract(left, EXACT.multiply(_floor_divide(left, right), right))),
}


def _like(value: Value, other: Value) -> Value:
    """Read text as the other side's type: the option "2" equals 2, and "2027-03-31" is a date.

    Beside a day, a moment is its day. Beside a time of day, "9:00" is "09:00".
    """
    if isinstance(value, datetime) and type(other) is date:
        return value.date()
    if time_of_day(other) and (at := calendar_part(value, "time")):
        return at
    try:
        if isinstance(value, str) and isinstance(other, datetime) and len(value) > 10:
            return datetime.fromisoformat(value)
        if isinstance(value, str) and isinstance(other, int | Decimal) and not isinstance(other, bool):
            return number(value)
        if isinstance(value, str) and type(other) is date:
            return date.fromisoformat(value)
    except (ExpressionError, ValueError):
        pass
    return value


def _equal(left: Value, right: Value) -> bool:
    return bool(_like(left, right) == _like(right, left))


def _ordering(compare: Callable[[Value, Value], bool]) -> Callable[[Value, Value], bool]:
    def apply(left: Value, right: Value) -> bool:
        if left is None or right is None:
            return False
        try:
            return compare(_like(left, right), _like(right, left))
        except TypeError:
            unlike = Message("%(left)s cannot be compared with %(right)s.", left=describe(left), right=describe(right))
            raise ExpressionError(unlike) from None

    return apply


def _within(part: Value, whole: Value) -> bool:
    if isinstance(whole, str):
        return isinstance(part, str) and part in whole
    return any(_equal(part, entry) for entry in entries(whole))


COMPARISONS: dict[type[ast.AST], Callable[[Value, Value], bool]] = {
    ast.Eq: _equal,
    ast.Is: _equal,
    ast.NotEq: lambda left, right: not _equal(left, right),
    ast.IsNot: lambda left, right: not _equal(left, right),
    ast.Lt: _ordering(operator.lt),
    ast.LtE: _ordering(operator.le),
    ast.Gt: _ordering(operator.gt),
    ast.GtE: _ordering(operator.ge),
    ast.In: _within,
    ast.NotIn: lambda left, right: not _within(left, right),
}


def _given(*arguments: Value) -> list[Value]:
    return [entry for entry in (entries(arguments[0]) if len(arguments) == 1 else arguments) if entry is not None]


def _comparable(*arguments: Value) -> list[Value]:
    """List the values that were given, with each text read as the others are, as in a comparison."""
    values = _given(*arguments)
    typed = next((value for value in values if not isinstance(value, str)), None)
    return [_like(value, typed) for value in values]


def _sum(values: Value) -> Value:
    total: Value = 0
    for value in _given(values):
        total = _numeric(EXACT.add)(total, value)
    return total


def _round(value: Value, places: Value = 0) -> Value:
    rounded = EXACT.quantize(Decimal(number(value)), EXACT.scaleb(1, -number(places)))
    return rounded if number(places) > 0 else int(rounded)


def _money(value: Value, currency: Value = "EUR") -> Value:
    """Round to the currency's smallest unit. A text that quotes the call adds the sign."""
    if not isinstance(currency, str) or not re.fullmatch("[A-Z]{3}", currency):
        raise ExpressionError(Message("Write a currency’s code here, such as EUR."))
    return None if value is None else _round(value, decimal_places(currency))


# `today` is given the scope's date by the evaluator.
FUNCTIONS: dict[str, Callable[..., Value]] = {
    "len": lambda value: len(value if isinstance(value, str) else entries(value)),
    "sum": _sum,
    "min": lambda *arguments: min(_comparable(*arguments), default=None),
    "max": lambda *arguments: max(_comparable(*arguments), default=None),
    "any": lambda values: any(entries(values)),
    "all": lambda values: all(entries(values)),
    "round": _round,
    "money": _money,
    "abs": lambda value: abs(value) if isinstance(value, int) else EXACT.abs(number(value)),
    "add_months": _add_months,
    "add_minutes": _add_minutes,
    "today": lambda day: day,
}
