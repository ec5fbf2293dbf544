"""A whole number."""

from decimal import Decimal
from math import ceil, floor

from portal.fields.base import Field
from portal.fields.bound import BoundField
from portal.fields.decimal import Number
from portal.fields.line import SHORT
from portal.fields.numbers import NOT_WHOLE, WHOLE_EXAMPLE, read_decimal
from portal.fields.parsing import Mistake
from portal.i18n import Message
from portal.workflow.values import Value


class Integer(Number):
    name, label = "integer", Message("Whole number")
    attributes = SHORT | {"inputmode": "numeric"}

    def parse(self, bound: BoundField, text: str) -> Value:
        try:
            return super().parse(bound, text)
        except Mistake as mistake:
            if mistake.message is not NOT_WHOLE:
                raise
            raise Mistake(NOT_WHOLE.with_values(example=str(self._example(bound)))) from None

    def _example(self, bound: BoundField) -> int:
        """Give a number that the field would take."""
        least, most = self.limits(bound)
        example: int = WHOLE_EXAMPLE if most is None else min(WHOLE_EXAMPLE, floor(most))
        return example if least is None else max(example, ceil(least))

    def parse_in(self, language: str, field: Field, text: str) -> int:
        value = read_decimal(text, language, places=0)
        # "1.000" has no fraction, but whoever typed it may well have meant a thousand.
        if value % 1 or value.as_tuple().exponent == -3:
            raise Mistake(NOT_WHOLE)
        return int(value)

    def fit(self, field: Field, value: Decimal) -> int | Decimal:
        return value if value % 1 else int(value)

    def smallest(self, field: Field) -> int:
        return 1
