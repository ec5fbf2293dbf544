"""Tables as a workflow declares them, and what a form or the engine may ask of their rows."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time
from decimal import Decimal
from typing import TYPE_CHECKING, Protocol, TypeAlias

from portal.durations import Calendar
from portal.errors import Unavailable
from portal.i18n import Message, fold, languages
from portal.workflow.calendars import Availability, DeclaredCalendar
from portal.workflow.expressions import Expression
from portal.workflow.values import RowCopy, Value, plain

if TYPE_CHECKING:
    from portal.workflow.text import Text


@dataclass(frozen=True)
class ColumnType:
    name: str
    label: Message
    example: str


_TYPES = (
    ColumnType("text", Message("Text"), "North"),
    ColumnType("integer", Message("Whole number"), "12"),
    ColumnType("decimal", Message("Decimal number"), "12.50"),
    ColumnType("date", Message("Date"), "2027-03-31"),
    ColumnType("boolean", Message("Yes or no"), "true"),
)
COLUMN_TYPES = {each.name: each for each in _TYPES}
POOL_KIND = "table"
KEY_LENGTH = 100
# The most rows of a table that is read as a list, since each case keeps them all.
LISTED_ROWS = 1_000

# By column, the cells that are not blank, each as `plain` writes it: 60.50, 2027-03-31, true.
Cells: TypeAlias = dict[str, str]
# A column, and the values of which a row must have one.
Filter: TypeAlias = tuple[str, Sequence[Value]]

_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
_LABEL = re.compile(r"label(_[a-z]{2})?")


def column_name(heading: str) -> str:
    """Name a column from its heading, so that neither case, accents nor spaces matter."""
    return re.sub(r"[\W_]+", "_", fold(heading)).strip("_")


def is_label(column: str) -> bool:
    return bool(_LABEL.fullmatch(column))


def read_cell(text: str | None, column_type: str) -> Value:
    """Give a stored cell's value. Raises ValueError if it is of another type."""
    if text is None or column_type == "text":
        return text
    if column_type == "date":
        return date.fromisoformat(text)
    if column_type == "boolean":
        return bool(("false", "true").index(text.lower()))
    if not _NUMBER.fullmatch(text):
        raise ValueError(text)
    return int(text) if column_type == "integer" else Decimal(text)


def spell_cell(value: Value) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(plain(value))


def search_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))


@dataclass(frozen=True)
class StoredRow:
    key: str
    cells: Cells
    # By column, the table's revision in which the cell last changed. Under "key", the one that added the row.
    changed_in: Mapping[str, int] = field(default_factory=dict)
    position: int = 0

    @property
    def labels(self) -> list[str]:
        return [text for column, text in self.cells.items() if is_label(column)]

    @property
    def words(self) -> str:
        """Give what a search looks in: the key and the labels, and never a column that a form may hide."""
        return " ".join(search_words(" ".join((self.key, *self.labels))))

    def label(self, language: str) -> str:
        own = self.cells.get(f"label_{language}") or self.cells.get("label")
        return own or next(iter(self.labels), self.key)

    def has_changed(self, columns: Iterable[str], since: int) -> bool:
        """Say whether the row is newer than a revision, or its label or one of these columns is."""
        watched = {"key", *map(column_name, columns)}
        return any(last > since for name, last in self.changed_in.items() if name in watched or is_label(name))


@dataclass(frozen=True, eq=False)
class DeclaredTable:
    name: str
    line: int
    columns: dict[str, str]
    sample: list[StoredRow]
    webhook: str | None = None  # the endpoint that holds the rows, if Portal does not
    amounts: frozenset[str] = frozenset()  # the decimal columns that are shown in euros
    label: "Text | None" = None
    column_labels: Mapping[str, "Text"] = field(default_factory=dict)

    def copy(self, row: StoredRow, language: str) -> RowCopy:
        """Copy what the workflow declares of a row."""
        values: dict[str, Value] = {"key": row.key, "label": row.label(language)}
        for name, column_type in self.columns.items():
            try:
                values[name] = read_cell(row.cells.get(column_name(name)), column_type)
            except ValueError:
                values[name] = None  # Only a version that is no longer live can disagree with its table.
        if self.webhook:
            values["verified"] = True
        labels = {each: label for each in languages() if (label := row.label(each)) != values["label"]}
        return RowCopy(values, self.name, labels)


class ServiceDown(Unavailable):
    """The endpoint that holds a table's rows gave no usable answer."""


class TableSource(Protocol):
    """Where rows come from. For a table behind a webhook, each method may raise ServiceDown."""

    def revision(self, table: DeclaredTable) -> int:
        """Give a number that rises with each change. No row that is read afterwards is older."""

    def find(self, table: DeclaredTable, key: str) -> StoredRow | None: ...

    def first(self, table: DeclaredTable, limit: int, narrowed: Filter | None = None) -> list[StoredRow] | None:
        """List the rows in order, or give None if there are more. It may give some that do not pass the filter."""

    def search(self, table: DeclaredTable, text: str, filters: Sequence[Filter]) -> Iterator[StoredRow]:
        """Yield the rows that have each word, best first. It may give some that do not pass the filters."""

    def places_left(self, pools: Sequence[str]) -> Mapping[str, int]:
        """Count the places left in these pools. One that is left out has all its places."""
        return {}

    def availability(self, calendar: DeclaredCalendar, today: date) -> Availability:
        """Give the slots that a calendar offers. By default they are its sample's, at nine in the morning."""
        return Availability(calendar.name, calendar.sample, Calendar(), Calendar().moment(today, time(9)))


class SampleTables(TableSource):
    """The rows that the file itself gives, for the check, scenarios and the designer."""

    def revision(self, table: DeclaredTable) -> int:
        return 0

    def find(self, table: DeclaredTable, key: str) -> StoredRow | None:
        return next((row for row in table.sample if row.key == key), None)

    def first(self, table: DeclaredTable, limit: int, narrowed: Filter | None = None) -> list[StoredRow] | None:
        return table.sample if len(table.sample) <= limit else None

    def search(self, table: DeclaredTable, text: str, filters: Sequence[Filter]) -> Iterator[StoredRow]:
        return (row for row in table.sample if all(word in row.words for word in search_words(text)))


SAMPLES = SampleTables()


def pools_of_table(table: str) -> str:
    """Give what the names of a table's pools begin with."""
    return f"{POOL_KIND}:{table}:"


def tables_listed_in(expressions: Iterable[Expression]) -> set[str]:
    """Name the tables that are read as `tables.NAME`."""
    return {
        node.attr
        for expression in expressions
        for node in ast.walk(expression.tree)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "tables"
    }
