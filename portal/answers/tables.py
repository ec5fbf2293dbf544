"""Lays the answers of every version of a workflow out as tables: one of cases, and one for each thing that repeats."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from types import NoneType
from typing import TypeAlias

from portal.answers.showing import show_values
from portal.caching import cached_property
from portal.fields.base import Field, answer_fields
from portal.fields.choice import options_field
from portal.i18n import Message
from portal.workflow.expressions import Expression
from portal.workflow.model import Step, Workflow
from portal.workflow.text import Text, format_value, join_entries
from portal.workflow.values import Value

Cell: TypeAlias = str | int | Decimal | date | tuple["Cell", ...] | None
Path: TypeAlias = tuple[str, ...]

_THEIR_OWN_CELLS = frozenset({NoneType, int, Decimal, date})


@dataclass
class Column:
    """By version, `specs` holds the field that it stands for, and `row_specs` those of any rows that it copies."""

    label: str
    specs: dict[int, Field] = field(default_factory=dict)
    row_specs: dict[int, Mapping[str, Field]] = field(default_factory=dict)
    text_writers: dict[int, Callable[[str], str]] = field(default_factory=dict)


@dataclass
class Table:
    """Its columns, and the tables inside it, are found at a path from one of its records."""

    title: str
    language: str
    columns: dict[Path, Column] = field(default_factory=dict)
    inner: dict[Path, "Table"] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        uses = Counter(column.label for column in self.columns.values())
        return [
            column.label if uses[column.label] == 1 else f"{column.label} ({'.'.join(path)})"
            for path, column in self.columns.items()
        ]

    def cells(self, record: Value, version: int) -> list[Cell]:
        cells: list[Cell] = []
        for path, column in self.columns.items():
            value = record
            for name in path:
                value = value.get(name) if isinstance(value, dict) else None
            if type(value) is str and (write := column.text_writers.get(version)):
                cells.append(write(value))
            elif type(value) in _THEIR_OWN_CELLS:
                cells.append(value)
            else:
                # An answer can be one value in one version, and rows in another.
                is_repeated = isinstance(value, list) and path in self.inner
                cells.append(None if is_repeated else self._cell(value, column, version))
        return cells

    def inner_records(self, record: Value) -> Iterator[tuple["Table", list[Value]]]:
        for path, table in self.inner.items():
            found = _at(record, path)
            yield table, [entry for entry in found if isinstance(entry, dict)] if isinstance(found, list) else []

    @cached_property
    def flat_labels(self) -> list[str]:
        inner = (f"{table.title} – {label}" for table in self.inner.values() for label in table.flat_labels)
        return [*self.labels, *inner]

    def flat_cells(self, record: Value, version: int) -> list[Cell]:
        """Give the cells for a file with one table: a cell that repeats is a tuple, with a value for each row."""
        cells = self.cells(record, version)
        for table, records in self.inner_records(record):
            write = table.flat_cells if table.inner else table.cells
            rows = [write(each, version) for each in records]
            cells += zip(*rows, strict=True) if rows else [None] * len(table.flat_labels)
        return cells

    def _cell(self, value: Value, column: Column, version: int) -> Cell:
        spec = column.specs.get(version)
        match value:
            case datetime():
                return value.isoformat()
            case dict():
                return "\n".join(f"{name}: {format_value(entry, self.language)}" for name, entry in value.items())
            case [*entries] if any(isinstance(entry, dict) for entry in entries):
                rows = (self._row(entry, column.row_specs.get(version, {})) for entry in entries)
                return "\n".join(f"[{number}] {row}" for number, row in enumerate(rows, 1))
            case [*entries] if not (spec and spec.options):
                return join_entries(filter(None, (format_value(entry, self.language) for entry in entries)))
        return spec.format(value, self.language) if spec else format_value(value, self.language)

    def _row(self, row: Value, specs: Mapping[str, Field]) -> str:
        if not isinstance(row, dict):
            return format_value(row, self.language)
        shown = (each for each in show_values(specs, row, self.language) if each.text or each.rows)
        return "; ".join(f"{each.label}: {each.text or format_value(row[each.name], self.language)}" for each in shown)


def table_of(versions: Mapping[int, Workflow], language: str) -> Table:
    """Lay out a workflow's columns, in the newest version's order and words, then those of older ones."""
    table = Table(versions[max(versions)].title.render(language), language)
    for number in sorted(versions, reverse=True):
        for step in versions[number].steps.values():
            _Placer(table, number, versions[number]).add_step(step)
    return table


@dataclass(frozen=True)
class _Placer:
    """Adds one version's columns to a table, under a path and the words that lead to it."""

    table: Table
    version: int
    workflow: Workflow
    path: Path = ()
    words: tuple[str, ...] = ()

    def add_step(self, step: Step) -> None:
        title, is_start = step.title.render(self.table.language), step.name == self.workflow.start
        if step.for_each:
            placer = self._rows(step.name, title)
            placer._add_column("item", Message("Concerns"))
        else:
            placer = self._under(step.name, None if is_start else title)
        placer._add_fields(step.fields.values())
        outputs = step.work.outputs()
        for name, output in (outputs or {}).items():
            if output.label:
                spec = options_field(name, output.options) if output.options else None
                placer._add_column(name, output.label, spec, output.formula)
        if outputs is None or (is_start and not step.task and not outputs):
            # Only a program knows which names it gives, so they share a cell.
            placer.table.columns.setdefault(placer.path, Column(title))

    def _add_fields(self, fields: Iterable[Field]) -> None:
        for each in answer_fields(fields):
            label = (each.label or Text.from_name(each.name)).render(self.table.language)
            if each.kind.has_rows:
                self._rows(each.name, label)._add_fields(each.fields)
            elif parts := each.kind.parts(each):
                self._under(each.name, label)._add_fields(parts)
            else:
                self._add_column(each.name, Text.literal(label), each, each.value)

    def _under(self, name: str, words: str | None) -> "_Placer":
        return replace(self, path=(*self.path, name), words=(*self.words, words) if words else self.words)

    def _rows(self, name: str, words: str) -> "_Placer":
        new = Table(" – ".join((*self.words, words)), self.table.language)
        return _Placer(self.table.inner.setdefault((*self.path, name), new), self.version, self.workflow)

    def _add_column(
        self, name: str, label: Text | Message, spec: Field | None = None, formula: Expression | None = None
    ) -> None:
        language = self.table.language
        words = label.render(language) if isinstance(label, Text) else label.in_language(language)
        column = self.table.columns.setdefault((*self.path, name), Column(" – ".join((*self.words, words))))
        if spec:
            column.specs[self.version], column.text_writers[self.version] = spec, _text_writer(spec, language)
        if formula:
            column.row_specs[self.version] = _row_fields(self.workflow, formula.tree, set())


def _text_writer(spec: Field, language: str) -> Callable[[str], str]:
    """Give what puts a field's text into words. Those of its options are worked out once."""
    options = {value: spec.format(value, language) for value in spec.options or ()}
    return lambda text: options.get(text) or spec.format(text, language)


def _row_fields(workflow: Workflow, node: ast.AST, followed: set[tuple[str, str]]) -> Mapping[str, Field]:
    """Find the fields of the rows that a formula copies, filters or adds up, from a group or a `for_each`."""
    sources: Iterable[ast.AST] = ()
    match node:
        case ast.ListComp(ast.Name(), [ast.comprehension(iter=rows)]):
            sources = [rows]
        case ast.BinOp() | ast.BoolOp():
            sources = ast.iter_child_nodes(node)
        case ast.Name(name) if step := workflow.steps.get(name):
            return {**step.fields, "outcome": options_field("outcome", step.work.options_of("outcome"))}
        case ast.Attribute(ast.Name(name), part) if (step := workflow.steps.get(name)) and len(followed) < 20:
            if (group := step.fields.get(part)) and group.fields:
                return {each.name: each for each in answer_fields(group.fields)}
            formula = group.value if group else step.work.formulas.get(part)
            sources = [formula.tree] if formula and (name, part) not in followed else []
            followed.add((name, part))
    return next(filter(None, (_row_fields(workflow, each, followed) for each in sources)), {})


def _at(record: Value, path: Path) -> Value:
    for name in path:
        record = record.get(name) if isinstance(record, dict) else None
    return record
