"""A postal address."""

from functools import cache

from portal.fields.base import Field
from portal.fields.structured import Structured
from portal.fields.text import ShortText
from portal.i18n import Message, languages
from portal.workflow.evaluation import Scope
from portal.workflow.text import Text, format_value
from portal.workflow.values import Answers


class Address(Structured):
    name, label = "address", Message("Postal address")

    def parts(self, field: Field) -> tuple[Field, ...]:
        return _lines(languages())

    def format(self, field: Field, value: Answers, language: str, scope: Scope | None) -> str:
        street, extra, postcode, city, country = (
            format_value(value.get(part.name), language) for part in self.parts(field)
        )
        return "\n".join(filter(None, (street, extra, f"{postcode} {city}".strip(), country)))

    def quote(self, field: Field, value: Answers, language: str) -> str:
        return self.format(field, value, language, None).replace("\n", ", ")


@cache
def _lines(site_languages: tuple[str, ...]) -> tuple[Field, ...]:
    """Make the parts, anew if a site has added a language."""

    def line(name: str, label: Message, autocomplete: str, required: bool = True) -> Field:
        return Field(name, ShortText(), 0, Text.from_message(label), required=required, autocomplete=autocomplete)

    return (
        line("street", Message("Number and street"), "address-line1"),
        line("extra", Message("Flat, building or other details"), "address-line2", required=False),
        line("postcode", Message("Postcode"), "postal-code"),
        line("city", Message("Town or city"), "address-level2"),
        line("country", Message("Country"), "country-name", required=False),
    )
