"""An amount in one currency."""

import re
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal

from portal.fields import keys
from portal.fields.base import Field
from portal.fields.bound import BoundField
from portal.fields.decimal import Number
from portal.fields.numbers import currency_sign, read_decimal, spell_number
from portal.fields.parsing import Mistake
from portal.i18n import Message
from portal.money import decimal_places
from portal.workflow.evaluation import Scope
from portal.workflow.keys import SCALAR, STRING, Key, for_example
from portal.workflow.nodes import Node
from portal.workflow.text import format_value, reading_locale


def _read_currency(node: Node) -> str:
    if not re.fullmatch("[A-Z]{3}", node.string()):
        raise node.error(Message("Write a currency’s code here, such as EUR."))
    return node.string()


_CODE = STRING.but(read=_read_currency, schema=SCALAR | {"pattern": "^[A-Z]{3}$"})
CURRENCY = Key("currency", _CODE, "Such as EUR.", Message("Currency"), hint=for_example("EUR"), is_rare=True)


class Money(Number):
    name, label, control = "money", Message("Amount of money"), "money"
    own_keys = (keys.REQUIRED, *keys.bounds(), CURRENCY, *keys.FIRST_VALUE)

    def parse_in(self, language: str, field: Field, text: str) -> Decimal:
        places = _places(field)
        value = read_decimal(text, language, _currency(field), places)
        if -int(value.as_tuple().exponent) > places:
            example = spell_number(round(Decimal("1234.5"), places), language)
            raise Mistake(Message("This amount has too many decimals. Write it like %(example)s.", example=example))
        return round(value, places)

    def fit(self, field: Field, value: int | Decimal) -> Decimal:
        return Decimal(value).quantize(self.smallest(field), ROUND_HALF_UP)

    def smallest(self, field: Field) -> Decimal:
        return Decimal(10) ** -_places(field)

    def format(self, field: Field, value: int | Decimal, language: str, scope: Scope | None) -> str:
        from babel.numbers import format_currency

        with suppress(ArithmeticError):
            return format_currency(value, _currency(field), locale=reading_locale(language))
        return f"{format_value(value, language)} {_currency(field)}"

    def sign(self, bound: BoundField) -> str:
        return currency_sign(_currency(bound.spec), bound.context.language)


def _places(field: Field) -> int:
    return decimal_places(_currency(field))


def _currency(field: Field) -> str:
    return field.settings["currency"] or "EUR"
