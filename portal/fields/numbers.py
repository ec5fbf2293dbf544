"""Reads and spells numbers, with either decimal mark and any thousands separator."""

import re
from decimal import Decimal
from functools import cache

from portal.fields import limits
from portal.fields.parsing import Mistake, plain_digits
from portal.i18n import Message

WHOLE_EXAMPLE = 1200
NOT_WHOLE = Message("Enter a whole number in digits alone, such as %(example)s.", example=str(WHOLE_EXAMPLE))

_SIGN = r"[€$£¥₹]|euros?|eur|usd|gbp|chf|cad"
_AMOUNT = re.compile(
    rf"(?P<minus>[+-]?) ?(?P<before>{_SIGN})? ?(?P<inner_minus>-?)(?P<digits>[0-9.,][0-9., ']*?) ?(?P<after>{_SIGN})?"
)
_SIGN_AS_MARK = re.compile(r"([0-9]) ?€ ?([0-9]{2})$")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([ ',.])[0-9]{3}(\1[0-9]{3})*")


@cache
def _marks(language: str) -> tuple[str, str]:
    from babel import numbers

    return numbers.get_decimal_symbol(language), numbers.get_group_symbol(language)


@cache
def currency_sign(currency: str, language: str) -> str:
    from babel.numbers import get_currency_symbol

    return get_currency_symbol(currency, language)


def spell_number(value: int | Decimal, language: str) -> str:
    """Write a number as it would be typed: without separators, so that it reads back as the same number."""
    return format(Decimal(value), "f").replace(".", _marks(language)[0])


def read_decimal(typed: str, language: str, currency: str | None = None, places: int | None = None) -> Decimal:
    """Read a number. `places` is how many decimals the field takes, so that advice offers nothing that it refuses."""
    text = _SIGN_AS_MARK.sub(r"\1,\2€", plain_digits(typed).lower().replace("’", "'"))
    found = _AMOUNT.fullmatch(text) if len(text) < 60 else None
    if not found or (found["minus"] and found["inner_minus"]):
        raise _not_a_number(language, places)
    if currency and not all(_is_sign_of(currency, sign) for sign in found.group("before", "after") if sign):
        raise Mistake(Message("Enter the amount in %(currency)s.", currency=currency))
    whole, fraction = _split(found["digits"], language, places)
    if len(whole + fraction) > limits.NUMBER_DIGITS:
        raise Mistake(Message("Enter a number with at most %(limit)s digits.", limit=limits.NUMBER_DIGITS))
    value = Decimal(f"{whole or 0}.{fraction}")
    return -value if value and "-" in found.group("minus", "inner_minus") else value


def _split(digits: str, language: str, places: int | None) -> tuple[str, str]:
    """Separate the digits before and after the decimal mark."""
    decimal_mark, thousands_mark = _marks(language)
    if grouped := _THOUSANDS.fullmatch(digits):
        separator = grouped[1]
        if grouped[2] or separator in (" ", "'", thousands_mark):
            return digits.replace(separator, ""), ""
        if separator != decimal_mark:
            if places == 0:
                raise Mistake(NOT_WHOLE)
            large, small = digits.replace(separator, ""), Decimal(digits.replace(separator, "."))
            fitting = spell_number(small if places is None else round(small, places), language)
            raise Mistake(
                Message("This could mean two numbers. Write either %(large)s or %(small)s.", large=large, small=fitting)
            )
    whole, mark, fraction = digits, "", ""
    if marked := re.fullmatch(r"(.*)([.,])([0-9]*)", digits):
        whole, mark, fraction = marked.groups()
    if (grouped := _THOUSANDS.fullmatch(whole)) and grouped[1] != mark:
        whole = whole.replace(grouped[1], "")
    if not (whole + fraction).isdigit():
        raise _not_a_number(language, places)
    return whole, fraction


def _is_sign_of(currency: str, sign: str) -> bool:
    return sign.upper().startswith(currency) or sign in currency_sign(currency, "en")


def _not_a_number(language: str, places: int | None) -> Mistake:
    if places == 0:
        return Mistake(NOT_WHOLE)
    example = spell_number(Decimal("1234.50"), language)
    return Mistake(Message("Enter a number in digits, such as 25 or %(example)s.", example=example))
