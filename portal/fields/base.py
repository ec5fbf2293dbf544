"""A field as the file describes it, and what each type of field must say about itself."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Protocol

from portal.fields import keys
from portal.fields.parsing import WRONG_TYPE, Mistake, Source
from portal.i18n import Message
from portal.workflow.evaluation import Scope
from portal.workflow.expressions import Expression
from portal.workflow.keys import Key
from portal.workflow.names import Shape
from portal.workflow.nodes import Keys
from portal.workflow.patterns import Pattern
from portal.workflow.tables import DeclaredTable
from portal.workflow.text import Text, format_value
from portal.workflow.values import File, RowCopy, Value, plain

if TYPE_CHECKING:
    from portal.fields.bound import BoundField
    from portal.fields.places import Claim


@dataclass(frozen=True, eq=False)
class Field:
    name: str  # empty for guidance, a section or a page that was given none
    kind: "FieldType"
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
    default: tuple[str, ...] = ()  # as a person would type or tick it
    prefill: Expression | None = None
    from_query: bool = False
    autocomplete: str | None = None
    max_size: int | None = None
    value: Expression | None = None
    fields: tuple["Field", ...] = ()
    # The keys that only its own type reads, by name.
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def type(self) -> str:
        return self.kind.name

    @property
    def shape(self) -> Shape | None:
        return self.kind.shape(self)

    def format(self, value: Value, language: str, scope: Scope | None = None) -> str:
        """Put any value into words. It may be older than the field, after a migration, or come from a program."""
        own_type = Decimal if type(value) is int else type(value)
        if issubclass(own_type, self.kind.stores):
            return self.kind.format(self, value, language, scope)
        return format_value(value, language)


class FieldType(Protocol):
    """Subclass it and list the subclass in registry.py. mypy refuses one that lacks an attribute or a method."""

    name: str
    label: Message  # in the designer's menu
    own_keys: tuple[Key, ...]  # in the designer's order
    control: str  # the macro of templates/forms/controls.html that draws it
    stores: type  # what an expression finds in the answer; Decimal stands for any number

    missing: Message = Message("Answer this question.")
    is_asked: bool = True  # if not, whatever is sent under its name is ignored
    holds_answer: bool = True
    is_container: bool = False  # its inputs are those of the fields inside it
    has_rows: bool = False
    is_page: bool = False
    is_email: bool = False
    is_free_text: bool = False
    takes_files: bool = False
    reads_table: bool = False
    reads_calendar: bool = False
    is_on_maps: bool = False
    can_be_given_ahead: bool = True  # by an earlier case or an invitation, rather than by the person each time
    job: str | None = None  # the kind of work that is queued whenever a form with such a field is answered

    @abstractmethod
    def read(self, bound: "BoundField") -> Value:
        """Return the value to store, or None if it was left blank. Raises Mistake."""

    @abstractmethod
    def format(self, field: Field, value: Value, language: str, scope: Scope | None) -> str:
        """Put a value of the type that it `stores` into words."""

    @abstractmethod
    def samples(self, bound: "BoundField", literals: list[Value]) -> list[Value]:
        """List the answers that `portal check` tries, given the constants that conditions compare this one with."""

    @property
    def keys(self) -> tuple[Key, ...]:
        name = keys.NAME.but(is_required=self.holds_answer)
        reuse = [keys.REUSE] * (self.holds_answer and self.is_asked and self.can_be_given_ahead)
        return (name, keys.LABEL, keys.TYPE, *self.own_keys, keys.HINT, keys.WHEN, *reuse)

    @property
    def holds_fields(self) -> bool:
        return keys.FIELDS in self.own_keys

    def check_keys(self, given: Keys) -> None:
        """Refuse keys that are each right, and wrong together."""
        return

    def link(self, field: Field, tables: Mapping[str, DeclaredTable]) -> None:
        """Put in a field's settings what they name, once the whole file is read. Raises InvalidWorkflow."""
        return

    def conditions(self, field: Field) -> list[Expression]:
        """List the expressions among its settings that limit what the answer can be."""
        return []

    def starting_keys(self) -> dict[str, Any]:
        """Give what a new field of this type cannot be without, as the file writes it."""
        return {"fields": []} if self.holds_fields else {}

    def load(self, bound: "BoundField", value: Value) -> None:
        """Fill the inputs from an earlier answer, a prefill or a program's value. Raises Mistake for a wrong type."""
        bound.raw_data = [] if value is None else self.spell(bound, value)

    def spell(self, bound: "BoundField", value: Value) -> list[str]:
        """Write what a person would have typed to give this value."""
        if isinstance(value, str) or bound.context.source is Source.PAGE:
            return [format_value(value, bound.context.language)]
        if bound.context.source is Source.PARENT or not isinstance(value, int | Decimal | date):
            raise Mistake(WRONG_TYPE)
        return [("yes" if value else "no") if isinstance(value, bool) else str(plain(value))]

    def quote(self, field: Field, value: Value, language: str) -> str | None:
        """Put a value of the type that it `stores` into a sentence, if it does not read there as it is stored."""
        return None

    def spell_default(self, bound: "BoundField") -> list[str]:
        return list(bound.spec.default)

    def translate(self, bound: "BoundField") -> None:
        """Rewrite what was typed in one language for a page in another."""
        return

    def blank(self) -> Value:
        """Give what is stored when an optional question is left blank."""
        return None

    def is_required(self, bound: "BoundField") -> bool:
        return self.is_asked and self.holds_answer and bound.is_required_by_author

    def options(self, bound: "BoundField") -> dict[str, str]:
        """Map each value that may be chosen to its words."""
        return {}

    def advice(self, bound: "BoundField") -> Message | None:
        """Give what the type itself needs said before the input."""
        return None

    def details(self, bound: "BoundField") -> object:
        """Give what is drawn, besides the label and the hint, that other answers can change."""
        return bound.options

    def takes_places(self, field: Field) -> bool:
        return False

    def claims(self, field: Field, value: Value) -> "Iterable[Claim]":
        """List the places that an answer asks for. The value may be of any type."""
        return ()

    def sample_pools(self, field: Field) -> "Mapping[str, Claim]":
        """Give the pools that a scenario may fill, by the names that it writes."""
        return {}

    def point(self, value: Value) -> tuple[Decimal, Decimal] | None:
        """Give the latitude and longitude of an answer that `is_on_maps`. The value may be of any type."""
        return None

    def parts(self, field: Field) -> Sequence[Field]:
        """List the named parts of a structured answer. Each has a column in exports."""
        return ()

    def further_parts(self, field: Field) -> Sequence[Field]:
        """Give the parts that the designer's formulas offer, and that exports leave out."""
        return ()

    def shape(self, field: Field) -> Shape | None:
        """Say which parts of the answer an expression may name. None allows any."""
        return Shape(shapes_of(parts)) if (parts := self.parts(field)) else None

    def search_texts(self, field: Field, value: Value) -> Iterable[str]:
        """List the texts by which staff may look for this answer. The value may be of any type."""
        return search_texts({each.name: each for each in (*self.parts(field), *answer_fields(field.fields))}, value)

    def are_samples_exhaustive(self, field: Field, literals: list[Value]) -> bool:
        """Say whether the samples meet every result that comparing the answer with these constants can have."""
        return False

    def are_samples_guessed(self, field: Field) -> bool:
        """Say whether a sample may be one that no real form would store."""
        return bool(field.pattern or field.options_from) or any(
            each.kind.are_samples_guessed(each) for each in field.fields
        )


def answer_fields(fields: Iterable[Field]) -> Iterator[Field]:
    """Yield the fields that hold an answer. Pages and sections only lay them out; a group is one answer, of rows."""
    for each in fields:
        if each.kind.holds_answer:
            yield each
        else:
            yield from answer_fields(each.fields)


def has_points(fields: Iterable[Field]) -> bool:
    return any(each.kind.is_on_maps or has_points(each.fields) for each in fields)


def shapes_of(fields: Iterable[Field]) -> dict[str, Shape | None]:
    return {each.name: each.shape for each in answer_fields(fields)}


def search_texts(fields: Mapping[str, Field], value: Value) -> Iterator[str]:
    """Yield the texts by which a step's answers, or any part of them, may be looked for."""
    if isinstance(value, list):
        yield from (text for entry in value for text in search_texts(fields, entry))
    elif isinstance(value, RowCopy):
        return  # Only the lookup in which it was chosen knows that it says something about the case.
    elif isinstance(value, dict):
        for name, entry in value.items():
            if name in fields:
                yield from fields[name].kind.search_texts(fields[name], entry)
            elif name != "outcome":
                yield from search_texts({}, entry)
    elif value is not None and not isinstance(value, bool):
        yield value.name if isinstance(value, File) else str(plain(value))
