"""The fields of a form, as the file describes them."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from portal import plugins
from portal.i18n import Message
from portal.workflow import limits
from portal.workflow.expressions import Expression, parse_expression, read_expression
from portal.workflow.nodes import Keys, Node
from portal.workflow.patterns import Pattern, read_pattern
from portal.workflow.problems import Problems, invalid
from portal.workflow.text import Text, read_text


@dataclass(frozen=True)
class FieldType:
    """`holds` is the kind of value that it stores, or "nothing"; `keys` are what an author may add."""

    holds: str
    keys: tuple[str, ...]


COMMON_KEYS = ("name", "type", "label", "hint", "when")
_ASKED = ("required", "default", "prefill", "from_query", "autocomplete")
_BOUNDED = (*_ASKED, "min", "max")
_TEXT = (*_BOUNDED, "pattern", "message")
_OPTIONS = ("options", "options_from")

FIELD_TYPES = {
    "text": FieldType("text", _TEXT),
    "textarea": FieldType("text", _TEXT),
    "email": FieldType("text", (*_TEXT, "domains")),
    "phone": FieldType("text", _ASKED),
    "url": FieldType("text", _TEXT),
    "iban": FieldType("text", _ASKED),
    "siret": FieldType("text", _ASKED),
    "time": FieldType("time", _BOUNDED),
    "integer": FieldType("number", _BOUNDED),
    "decimal": FieldType("number", _BOUNDED),
    "money": FieldType("number", (*_BOUNDED, "currency")),
    "rating": FieldType("number", _BOUNDED),
    "date": FieldType("date", _BOUNDED),
    "boolean": FieldType("boolean", _ASKED),
    "consent": FieldType("boolean", ("required",)),
    "choice": FieldType("option", (*_ASKED, *_OPTIONS)),
    "choices": FieldType("options", (*_BOUNDED, *_OPTIONS)),
    "address": FieldType("address", ("required", "prefill", "autocomplete")),
    "file": FieldType("file", ("required", "multiple", "max", "accept", "max_size")),
    "computed": FieldType("computed", ("value", "currency")),
    "group": FieldType("rows", ("required", "fields", "min", "max", "row_label")),
    "guidance": FieldType("nothing", ("text",)),
    "section": FieldType("nothing", ("fields",)),
    "page": FieldType("nothing", ("fields",)),
}
_PLUGIN_TYPE = FieldType("text", _TEXT)
_MANDATORY = {"computed": "value", "group": "fields", "guidance": "text", "section": "fields", "page": "fields"}


@dataclass(frozen=True, eq=False)
class Field:
    name: str  # empty for guidance, a section or a page that was given none
    type: str
    line: int
    label: Text | None  # None only where `name` is empty too
    required: bool | tuple[str, ...] = True  # or the outcomes that require it
    hint: Text | None = None
    when: Expression | None = None
    min: Expression | None = None
    max: Expression | None = None
    options: dict[str, Text] = field(default_factory=dict)
    options_from: Expression | None = None
    pattern: Pattern | None = None
    message: Text | None = None
    default: tuple[str, ...] = ()  # as a person would type or tick it
    prefill: Expression | None = None
    from_query: bool = False
    autocomplete: str | None = None
    domains: tuple[str, ...] = ()
    currency: str | None = None
    multiple: bool = False
    accept: tuple[str, ...] = ()
    max_size: int | None = None
    value: Expression | None = None
    text: Text | None = None
    row_label: Text | None = None
    fields: tuple["Field", ...] = ()

    @property
    def holds(self) -> str:
        return FIELD_TYPES.get(self.type, _PLUGIN_TYPE).holds


def answer_fields(fields: Iterable[Field]) -> Iterator[Field]:
    """Pages and sections only lay fields out; a group is one answer, made of rows."""
    for each in fields:
        if each.holds == "nothing":
            yield from answer_fields(each.fields)
        else:
            yield each


def read_form(node: Node, inside: tuple[str, ...] = ()) -> tuple[Field, ...]:
    problems, fields = Problems(), []
    for entry in node.listed():
        with problems.gathering():
            fields.append(_read_field(entry, inside))
    problems.raise_if_any()
    lines: dict[str, int] = {}
    for each in answer_fields(fields):
        if each.name in lines:
            raise invalid(
                each.line, Message("“%(key)s” is already given on line %(line)s.", key=each.name, line=lines[each.name])
            )
        lines[each.name] = each.line
    if len(lines) > limits.FIELDS_PER_STEP:
        raise node.error(Message("A form has at most %(limit)s fields.", limit=limits.FIELDS_PER_STEP))
    if len({each.type == "page" for each in fields}) > 1:
        stray = next(each for each in fields if each.type != "page")
        raise invalid(stray.line, Message("In a form with pages, every field goes inside a page."))
    return tuple(fields)


def _read_field(node: Node, inside: tuple[str, ...]) -> Field:
    keys = node.keys([*COMMON_KEYS, *_READERS, "required", "min", "max", "fields"])
    type_name = keys.optional("type", lambda given: given.one_of([*FIELD_TYPES, *plugins.field_types])) or "text"
    kind = FIELD_TYPES.get(type_name, _PLUGIN_TYPE)
    keys.refuse(
        keys.given.keys() - {*COMMON_KEYS, *kind.keys},
        lambda key: Message("A field of type %(type)s cannot have “%(key)s”.", type=type_name, key=key),
    )
    if (type_name == "page" and inside) or (type_name == "group" and "group" in inside):
        raise node.error(Message("A %(type)s cannot go inside a %(outer)s.", type=type_name, outer=inside[-1]))
    if needed := _MANDATORY.get(
        type_name, "options" if "options" in kind.keys and "options_from" not in keys else None
    ):
        keys[needed]
    name = keys["name"].name() if kind.holds != "nothing" or "name" in keys else ""
    return Field(
        name,
        type_name,
        node.line,
        keys.optional("label", read_text) or (Text.from_name(name) if name else None),
        required=_read_required(keys),
        hint=keys.optional("hint", read_text),
        when=keys.optional("when", read_expression),
        min=keys.optional("min", lambda bound: _read_bound(bound, kind)),
        max=keys.optional("max", lambda bound: _read_bound(bound, kind)),
        fields=read_form(keys["fields"], (*inside, type_name)) if "fields" in keys else (),
        **{key: read(keys[key]) for key, read in _READERS.items() if key in keys},
    )


def _read_required(keys: Keys) -> bool | tuple[str, ...]:
    if "required" in keys and keys["required"].is_list:
        return keys.each("required", Node.string)
    return keys.flag("required", default=True)


def _read_bound(node: Node, kind: FieldType) -> Expression:
    """A bound is an expression, but a plain date or time is not read as arithmetic."""
    written = node.string()
    if kind.holds == "time" and re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d", written):
        return parse_expression(repr(written.zfill(5)), node.line)
    if kind.holds == "date" and re.fullmatch(r"[\d\s/.-]+", written):
        try:
            return parse_expression(repr(date.fromisoformat(written).isoformat()), node.line)
        except ValueError:
            raise node.error(Message("Write a date as 2027-03-31.")) from None
    if re.fullmatch(r"[\d\s,]*,[\d\s,]*", written):
        raise node.error(Message("Write a number with a point and no separators, as 1234.50."))
    return read_expression(node)


def read_options(node: Node, label: Callable[[str], Text] = Text.literal) -> dict[str, Text]:
    pairs = list(node.entries()) if node.is_mapping else [(entry, None) for entry in node.listed()]
    options: dict[str, Text] = {}
    for key, text in pairs:
        if (value := key.string().strip()) in options:
            raise key.error(Message("“%(value)s” is listed twice.", value=value))
        options[value] = read_text(text) if text and not text.is_null else label(value)
    if not options:
        raise node.error(Message("This list cannot be empty."))
    return options


def _read_size(node: Node) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]{1,3})?) ?([kmg])[bo]", node.string().lower())):
        raise node.error(Message("Write a size here, such as 500 kB or 20 MB."))
    return int(Decimal(found[1]) * 1000 ** (1 + "kmg".index(found[2])))


def _read_currency(node: Node) -> str:
    if not re.fullmatch("[A-Z]{3}", node.string()):
        raise node.error(Message("Write a currency’s code here, such as EUR."))
    return node.string()


_READERS: dict[str, Callable[[Node], Any]] = {
    "options": read_options,
    "options_from": read_expression,
    "pattern": read_pattern,
    "message": read_text,
    "default": lambda node: tuple(entry.string() for entry in node.listed()),
    "prefill": read_expression,
    "from_query": Node.boolean,
    "autocomplete": Node.word,
    "domains": lambda node: tuple(entry.string().lower().lstrip("@") for entry in node.listed()),
    "currency": _read_currency,
    "multiple": Node.boolean,
    "accept": lambda node: tuple(entry.string().lower().lstrip(".") for entry in node.listed()),
    "max_size": _read_size,
    "value": read_expression,
    "text": read_text,
    "row_label": read_text,
}
