"""Declares a key of the workflow file, once.

The loader, the JSON Schema, the designer's controls, renaming and the list of texts to translate all read these
declarations, so a new key needs no other edit.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

from portal.i18n import Message
from portal.workflow.expressions import read_expression
from portal.workflow.nodes import Keys, Node
from portal.workflow.text import Text, read_text

if TYPE_CHECKING:
    from portal.workflow.menus import Surroundings

T = TypeVar("T")
U = TypeVar("U")
Schema = dict[str, Any]
Path = tuple[str | int, ...]

_ADD = Message("Add")


class Holds(Enum):
    """What is written under a key, for the tools that translate a file or rename things in it."""

    LITERAL = auto()
    TEXT = auto()  # translated, with {{ expressions }} inside
    TEMPLATE = auto()  # the same in every language, with {{ expressions }} inside
    EXPRESSION = auto()
    STEP = auto()  # a step's name
    ANSWER = auto()  # `step` or `step.field`
    FIELD = auto()  # the name of a field of this step, or in a scenario of the first


class Input(Enum):
    """The control that edits a key in the designer.

    A mapping needs none: each of its keys gets its own. Nor does a list or a map, whose entries do.
    """

    LINE = auto()
    FORMULA = auto()  # an expression that gives a value
    BOUND = auto()  # a number or a date as people type it, or else an expression
    FIGURE = auto()  # a number or a date as people type it
    FLAG = auto()
    MENU = auto()  # of the syntax's `choices`
    TICKS = auto()  # some of the syntax's `choices`
    TEXT = auto()
    LONG_TEXT = auto()
    DURATION = auto()
    CONDITION = auto()
    OPTIONS = auto()
    OUTCOMES = auto()
    OUTCOME = auto()  # one of this step's
    REQUIRED = auto()  # always, never, or with some of this step's outcomes
    PEOPLE = auto()
    STEP = auto()
    STEPS = auto()
    ANSWERS = auto()  # some earlier steps, or their fields
    EMAIL_ANSWER = auto()
    ITEMS = auto()  # a list that is written out, or an expression that gives one
    PAGE = auto()  # a mapping that is edited on a page of its own


class Names(Enum):
    """What a site has that a file can name, for the designer to offer."""

    TABLES = auto()
    CALENDARS = auto()
    PAYMENT_PROVIDERS = auto()
    WEBHOOKS = auto()
    ACTIONS = auto()
    WORKFLOWS = auto()
    MAILS = auto()


@dataclass(frozen=True, eq=False)
class Syntax(Generic[T]):
    """How a value is written. Many keys share one."""

    read: Callable[[Node], T]
    schema: Schema
    holds: Holds = Holds.LITERAL
    input: Input | None = None
    _: KW_ONLY
    # If it may be a mapping: its keys, or a function from the mapping to its keys, or the syntax of each of its values.
    keys: "tuple[Key, ...] | Callable[[Mapping[str, Any]], Iterable[Key]]" = ()
    values: "Syntax[Any] | None" = None
    is_list: bool = False  # the rest then describes each entry
    entry: "Syntax[Any] | None" = None  # of a list
    short_for: str = ""  # the key whose value may be written in place of the whole mapping
    choices: Mapping[str, Message | str] = field(default_factory=dict)  # "" stands for leaving the key out
    # The rest is for the designer alone.
    stands_for: Mapping[str, Any] = field(default_factory=dict)  # words that may be written in place of these mappings
    otherwise: Message | None = None  # the last of a menu of `choices`, which reveals `input`
    names: Names | None = None
    fitted: "Callable[[Surroundings], Syntax[Any]] | None" = None  # the syntax at one place: see menus.py

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def then(self, convert: Callable[[T], U]) -> "Syntax[U]":
        """Give the same syntax, with each value converted once it is read."""
        return cast("Syntax[U]", self.but(read=lambda node: convert(self.read(node))))

    def keys_of(self, data: Mapping[str, Any]) -> "dict[str, Key]":
        return {key.name: key for key in (self.keys(data) if callable(self.keys) else self.keys)}


@dataclass(frozen=True, eq=False)
class Key:
    """One key. The designer derives its control from its syntax, and needs a label for it."""

    name: str
    syntax: Syntax[Any]
    description: str  # for the JSON Schema
    label: Message | None = None
    _: KW_ONLY
    hint: Message | None = None
    default: Any = None  # what is read when the key is left out
    is_required: bool = False
    is_rare: bool = False  # its control is folded away until it has a value
    fold: Message | None = None  # the heading of that fold, if not “More settings”
    # For a list or a map: the link that adds an entry, the label of an entry that is one value, and a map's names.
    adding: Message = _ADD
    value_label: Message | None = None
    entry_name: "Key | None" = None
    instead_of: str = ""  # the key beside it that goes when it gets an entry
    attribute: str = ""  # the name that `read_keys` gives its value, if not the key's own

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def read(self, given: Keys) -> Any:
        return self.syntax.read(given[self.name]) if self.is_required or self.name in given else self.default


def for_example(example: str) -> Message:
    return Message("For example: %(example)s", example=example)


def names(keys: Iterable[Key]) -> list[str]:
    return list(dict.fromkeys(key.name for key in keys))


def read_keys(given: Keys, keys: Iterable[Key]) -> dict[str, Any]:
    """Read each key, or take its default, as the keyword arguments of a dataclass."""
    return {key.attribute or key.name: key.read(given) for key in keys}


def walk(data: Any, syntax: Syntax[Any], path: Path = ()) -> Iterator[tuple[Path, Any, Holds]]:
    """Yield each value of plain YAML data with what it holds. A text comes whole, with all its languages."""
    if (parts := _parts(data, syntax)) is not None:
        for name, inner in parts.items():
            yield from walk(data[name], inner, (*path, name))
    elif data:
        yield path, data, syntax.holds


def holds_at(data: Any, syntax: Syntax[Any], path: Path) -> Holds:
    """Find what is held at one place of plain YAML data."""
    for name in path:
        if (parts := _parts(data, syntax)) is None:
            break
        data, syntax = data[name], parts.get(name, NODE)
    return syntax.holds


def _parts(data: Any, syntax: Syntax[Any]) -> dict[Any, Syntax[Any]] | None:
    """Give the syntax of each entry of a list or a mapping, or None for what is read as one value."""
    if isinstance(data, list):
        # Where one expression is expected, a list stands for its entries' texts.
        is_literal = syntax.holds is Holds.EXPRESSION and not syntax.is_list
        return dict.fromkeys(range(len(data)), NODE if is_literal else syntax)
    if not isinstance(data, dict):
        return None
    if syntax.values:
        return dict.fromkeys(data, syntax.values)
    keys = syntax.keys_of(data)
    return {name: keys[name].syntax for name in data if name in keys} or None


def ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def any_of(*choices: Schema) -> Schema:
    return {"anyOf": list(choices)}


def enum(words: Iterable[str]) -> Schema:
    return {"enum": list(words)}


def list_schema(entry: Schema) -> Schema:
    """Describe a list, whose lone entry may be written without brackets."""
    return any_of({"type": ["array", "null"], "items": entry}, entry)


def object_schema(keys: Iterable[Key]) -> Schema:
    """Describe a mapping. A name that is declared several times may have any of its shapes."""
    by_name: dict[str, list[Key]] = {}
    for key in keys:
        if all(key.syntax.schema != other.syntax.schema for other in by_name.setdefault(key.name, [])):
            by_name[key.name].append(key)
    properties = {}
    for name, (first, *others) in by_name.items():
        shape = any_of(*(key.syntax.schema for key in (first, *others))) if others else first.syntax.schema
        # Draft 7, which editors know best, ignores whatever stands beside a $ref.
        properties[name] = {**({"allOf": [shape]} if "$ref" in shape else shape), "description": first.description}
    required = [name for name, declared in by_name.items() if declared[0].is_required]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def list_of(entry: Syntax[T]) -> Syntax[tuple[T, ...]]:
    def read(node: Node) -> tuple[T, ...]:
        return tuple(map(entry.read, node.listed()))

    schema = list_schema(entry.schema)
    return Syntax(read, schema, entry.holds, keys=entry.keys, values=entry.values, is_list=True, entry=entry)


def map_of(value: Syntax[T]) -> Syntax[dict[str, T]]:
    """Declare a mapping from names that the author chooses."""

    def read(node: Node) -> dict[str, T]:
        return {name.name(): value.read(entry) for name, entry in node.entries()}

    return Syntax(read, {"type": "object", "additionalProperties": value.schema}, values=value)


def mapping(read: Callable[[Keys], T], *keys: Key) -> Syntax[T]:
    """Declare a mapping with these keys and no others."""
    allowed = names(keys)
    return Syntax(lambda node: read(node.keys(allowed)), object_schema(keys), keys=keys)


def record(build: Callable[..., T], *keys: Key) -> Syntax[T]:
    """Declare a mapping with these keys, whose values go to `build` as keyword arguments."""
    return mapping(lambda given: build(**read_keys(given, keys)), *keys)


def group(*keys: Key) -> Syntax[dict[str, Any]]:
    """Declare a mapping with these keys, read as keyword arguments for whatever holds it."""
    return mapping(lambda given: read_keys(given, keys), *keys)


def short_or_long(short: Syntax[Any], long: Syntax[Any]) -> Syntax[Any]:
    """Declare a value that may be written on its own, or as a mapping that says more."""

    def read(node: Node) -> Any:
        return (long if node.is_mapping else short).read(node)

    return short.but(read=read, schema=any_of(short.schema, long.schema), keys=long.keys)


def one_of(*words: str, **labelled: Message) -> Syntax[str]:
    allowed = [*words, *labelled]
    return Syntax(lambda node: node.one_of(allowed), enum(allowed), input=Input.MENU, choices=labelled)


def whole_number(least: int, most: int) -> Syntax[int]:
    schema = {"type": "integer", "minimum": least, "maximum": most}
    return Syntax(lambda node: node.integer(least, most), schema, input=Input.LINE)


def _read_flag_or_list(node: Node) -> bool | tuple[str, ...]:
    return tuple(entry.string() for entry in node.listed()) if node.is_list else node.boolean()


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


# An editor reads `01` as a number and `true` as a boolean, where Portal keeps the spelling.
SCALAR: Schema = {"type": ["string", "number", "boolean"]}
COUNT: Schema = {"type": "integer", "minimum": 1}
NULL: Schema = {"type": "null"}
DEFINITIONS: dict[str, Schema] = {
    "text": any_of(SCALAR, {"type": "object", "additionalProperties": SCALAR}),
    "expression": any_of(SCALAR, NULL, {"type": "array", "items": SCALAR}),
    "duration": {"type": "string", "pattern": r"^[0-9]+\s*([smhdwjSHDWJ]|[A-Za-z][A-Za-zéÉ\s]+)$"},
    "options": any_of(list_schema(SCALAR), {"type": "object", "additionalProperties": any_of(ref("text"), NULL)}),
}

NODE = Syntax(lambda node: node, SCALAR)  # read later, when more is known
STRING = Syntax(Node.string, SCALAR, input=Input.LINE)
WORD = Syntax(Node.word, SCALAR, input=Input.LINE)
FLAG = Syntax(Node.boolean, {"type": "boolean"}, input=Input.FLAG)
FLAG_OR_LIST = Syntax(_read_flag_or_list, any_of(FLAG.schema, {"type": "array", "items": SCALAR}))
DURATION = Syntax(Node.duration, ref("duration"), input=Input.DURATION)
TEXT = Syntax(read_text, ref("text"), Holds.TEXT, Input.TEXT)
LONG_TEXT = TEXT.but(input=Input.LONG_TEXT)
EXPRESSION = Syntax(read_expression, ref("expression"), Holds.EXPRESSION, Input.FORMULA)
CONDITION = EXPRESSION.but(input=Input.CONDITION)
STEP_NAME = Syntax(Node.string, SCALAR, Holds.STEP, Input.STEP)
OPTIONS = Syntax(read_options, ref("options"), input=Input.OPTIONS, values=TEXT)
