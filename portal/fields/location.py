"""A place: a point, an address in words, or both."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import cache

from portal.fields import keys
from portal.fields.base import Field
from portal.fields.bound import BoundField
from portal.fields.decimal import Number
from portal.fields.line import NO_SPELLING
from portal.fields.numbers import spell_number
from portal.fields.parsing import Mistake, plain_digits
from portal.fields.structured import Structured
from portal.fields.text import ShortText
from portal.i18n import Message, languages
from portal.workflow.evaluation import Scope
from portal.workflow.keys import STRING, Key, for_example
from portal.workflow.nodes import Node
from portal.workflow.text import Text, format_value
from portal.workflow.values import Answers, Value

# About 10 cm on the ground.
_PRECISION = Decimal("0.000001")
_DEGREES = re.compile(r"([+\-−]?)([0-9]{1,3}(?:[.,][0-9]{1,20})?) ?°? ?([A-Z]?)")
# Each needs decimals, or "12, 14" would be a point and not two house numbers.
_HALF = r"[+\-−]?[0-9]{1,3}[.,][0-9]+ ?°? ?[NSEWO]?"
_PAIR = re.compile(rf"\(?({_HALF}) ?[,; ] ?({_HALF})\)?")


class Degrees(Number):
    """A latitude or a longitude. It has no thousands, so either decimal mark is safe in any language."""

    attributes = NO_SPELLING | {"autocomplete": "off"}

    def __init__(self, most: int, positive: str, negative: str, example: str) -> None:
        self.most, self.positive, self.negative, self.example = most, positive, negative, example

    def parse_in(self, language: str, field: Field, text: str) -> Decimal:
        return self.read_degrees(text)

    def read_degrees(self, text: str) -> Decimal:
        if found := _DEGREES.fullmatch(plain_digits(text).upper()):
            sign, size, side = found[1], Decimal(found[2].replace(",", ".")), found[3]
            if size <= self.most and side in self.positive + self.negative and not (sign and side):
                size = size.quantize(_PRECISION) if len(found[2].replace(",", ".").partition(".")[2]) > 6 else size
                return -size if sign in ("-", "−") or (side and side in self.negative) else size
        wrong = Message("Enter degrees between -%(most)s and %(most)s, such as %(example)s.")
        raise Mistake(wrong.with_values(most=self.most, example=self.example))

    def format(self, field: Field, value: Value, language: str, scope: Scope | None) -> str:
        return spell_number(value, language)

    def samples(self, bound: BoundField, literals: list[Value]) -> list[Value]:
        return [each for each in super().samples(bound, literals) if abs(each) <= self.most]


_LATITUDE, _LONGITUDE = Degrees(90, "N", "S", "48.8566"), Degrees(180, "E", "WO", "2.3522")


def read_point(text: str) -> tuple[Decimal, Decimal] | None:
    """Read a latitude and a longitude from one text, as a map application copies them."""
    with suppress(Mistake):
        if found := _PAIR.fullmatch(text.upper()):
            return _LATITUDE.read_degrees(found[1].strip()), _LONGITUDE.read_degrees(found[2].strip())
    return None


def _read_centre(node: Node) -> tuple[Decimal, Decimal]:
    if not (point := read_point(node.string())):
        raise node.error(Message("Write a latitude and a longitude here, such as 48.8566, 2.3522."))
    return point


class Location(Structured):
    name, label, control = "location", Message("Place on a map"), "location"
    own_keys = (
        keys.REQUIRED,
        keys.PREFILL,
        Key(
            "centre",
            STRING.but(read=_read_centre),
            "Where the map opens: a latitude and a longitude.",
            Message("Centre of the map"),
            hint=for_example("48.8566, 2.3522"),
        ),
    )
    missing = Message("Give the place: its address, or its latitude and longitude.")
    is_on_maps = True

    def parts(self, field: Field) -> tuple[Field, ...]:
        return _parts(languages())

    def load(self, bound: BoundField, value: Value) -> None:
        super().load(bound, {"address": value} if isinstance(value, str) else value)

    def read(self, bound: BoundField) -> Answers | None:
        place = super().read(bound)
        if not place or any(part.mistake for part in bound.parts[0].questions):
            return place
        if (place["latitude"] is None) != (place["longitude"] is None):
            raise Mistake(Message("Enter both the latitude and the longitude, or neither."))
        if place["latitude"] is None and (point := read_point(place["address"] or "")):
            return {"address": None, "latitude": point[0], "longitude": point[1]}
        return place

    def point(self, value: Value) -> tuple[Decimal, Decimal] | None:
        match value:
            case {"latitude": Decimal() | int() as latitude, "longitude": Decimal() | int() as longitude}:
                return Decimal(latitude), Decimal(longitude)
        return None

    def format(self, field: Field, value: Answers, language: str, scope: Scope | None) -> str:
        # With points in every language, so that it can be pasted into a map application.
        point = ", ".join(f"{n:f}" for n in self.point(value) or ())
        address = format_value(value.get("address"), language)
        return f"{address} ({point})" if address and point else address or point

    def quote(self, field: Field, value: Answers, language: str) -> str:
        return format_value(value.get("address"), language) or self.format(field, value, language, None)

    def search_texts(self, field: Field, value: Value) -> list[str]:
        return [value["address"]] if isinstance(value, dict) and isinstance(value.get("address"), str) else []


@cache
def _parts(site_languages: tuple[str, ...]) -> tuple[Field, ...]:
    """Make the parts, anew if a site has added a language."""
    return (
        Field("address", ShortText(), 0, Text.from_message(Message("Address or landmark")), required=False),
        Field("latitude", _LATITUDE, 0, Text.from_message(Message("Latitude")), required=False),
        Field("longitude", _LONGITUDE, 0, Text.from_message(Message("Longitude")), required=False),
    )
