"""The `tables` key: the tables that a workflow reads, the types of their columns, and sample rows."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from portal.fields.base import Field
from portal.i18n import Message, languages
from portal.workflow.keys import (
    NODE,
    NULL,
    SCALAR,
    TEXT,
    WORD,
    Input,
    Key,
    Names,
    Syntax,
    any_of,
    group,
    list_of,
    list_schema,
    map_of,
    mapping,
    one_of,
    short_or_long,
)
from portal.workflow.menus import Surroundings
from portal.workflow.model import Workflow
from portal.workflow.names import expressions_in
from portal.workflow.nodes import Keys, Node
from portal.workflow.problems import Problem, Problems, invalid
from portal.workflow.tables import (
    COLUMN_TYPES,
    KEY_LENGTH,
    LISTED_ROWS,
    DeclaredTable,
    StoredRow,
    column_name,
    is_label,
    read_cell,
    tables_listed_in,
)
from portal.workflow.text import Text

_MONEY = "money"  # a decimal that is shown in euros
_TYPE_LABELS = {name: each.label for name, each in COLUMN_TYPES.items()} | {_MONEY: Message("Amount")}
_NAME = Key(
    "name",
    WORD.but(names=Names.TABLES),
    "As the site names it.",
    Message("Name of the table"),
    hint=Message("If the site has this table, its columns are filled in for you."),
)


def _cell(name: str, column: dict[str, Any], language: str) -> Key:
    """Declare a sample row's cell, from its column as the file writes it."""
    yes_or_no = WORD.but(input=Input.MENU, choices={"true": Message("Yes"), "false": Message("No")})
    syntax = {"text": WORD, "boolean": yes_or_no}.get(column["type"], WORD.but(input=Input.FIGURE))
    label = column.get("label") or Text.from_name(name).render(language)
    if isinstance(label, dict):
        label = label.get(language) or next(iter(label.values()))
    return Key(name, syntax, "", Message("%(name)s", name=label))


def _sample_rows(at: Surroundings) -> Syntax[Any]:
    """Declare a row with one key for each of this table's columns."""
    labels = [
        Key(f"label_{code}", WORD, "", Message("%(label)s (%(number)s)", label=Message("Label"), number=code))
        for code in dict.fromkeys((*languages(), "en", "fr"))
    ]
    columns = [
        _cell(name, column if isinstance(column, dict) else {"type": column}, at.language)
        for name, column in (at.holder.get("columns") or {}).items()
    ]
    shared = Key("label", WORD, "", Message("Label in every language"), is_rare=True)
    return list_of(group(Key("key", WORD, "", Message("Key"), is_required=True), *labels, shared, *columns))


_LABEL = Key("label", TEXT, "What people call it. Without one, its name is shown.", Message("Label"))
_TYPE = Key(
    "type",
    one_of(*COLUMN_TYPES, _MONEY).but(choices=_TYPE_LABELS),
    "What its cells hold.",
    Message("What it holds"),
    is_required=True,
)
_COLUMN = short_or_long(_TYPE.syntax.then(lambda held: {"type": held, "label": None}), group(_LABEL, _TYPE))
_COLUMNS = Key(
    "columns",
    map_of(_COLUMN.but(input=None, short_for="type")),
    "The columns that are read, besides key and label.",
    Message("Columns"),
    adding=Message("Add a column"),
    hint=Message("Those that the workflow reads. Every row also has a key and a label."),
)
_SAMPLE = Key(
    "sample",
    NODE.but(schema=list_schema({"type": "object", "additionalProperties": any_of(SCALAR, NULL)}), fitted=_sample_rows),
    "Rows for the check, scenarios and Try.",
    Message("Sample rows"),
    adding=Message("Add a sample row"),
    hint=Message("The preview, Try and the checks use these. A published form uses the site’s own table."),
)
_WEBHOOK = Key(
    "webhook",
    WORD.but(names=Names.WEBHOOKS),
    "The endpoint that holds the rows, as the operator has named it.",
    Message("Service that holds the rows"),
    is_rare=True,
    hint=Message("Leave blank for a table that is kept on this site."),
)


def _read_table(given: Keys) -> DeclaredTable:
    declared, webhook = _COLUMNS.read(given) or {}, _WEBHOOK.read(given)
    columns = {name: column["type"] for name, column in declared.items()}
    labels = {name: column["label"] or Text.from_name(name) for name, column in declared.items()}
    for name in columns:
        if name == "key" or is_label(name) or (webhook and name == "verified"):
            special = Message("Every row has “%(name)s”. Leave it out of the columns.", name=name)
            raise invalid(given["columns"].key_lines[name], special)
    amounts = frozenset(name for name, column_type in columns.items() if column_type == _MONEY)
    columns = columns | dict.fromkeys(amounts, "decimal")
    rows: dict[str, StoredRow] = {}
    for node in given["sample"].listed() if "sample" in given else ():
        if (row := _read_row(node, columns)).key in rows:
            raise node.error(Message("“%(value)s” is listed twice.", value=row.key))
        if len(rows) == LISTED_ROWS:
            raise node.error(Message("A sample has at most %(limit)s rows.", limit=LISTED_ROWS))
        rows[row.key] = row
    return DeclaredTable(
        "", given.node.line, columns, list(rows.values()), webhook, amounts, _LABEL.read(given), labels
    )


def _read_row(node: Node, columns: dict[str, str]) -> StoredRow:
    given = node.keys(["key", "label", *(f"label_{each}" for each in ("en", "fr", *languages())), *columns])
    cells = {}
    for name, cell in given.given.items():
        if name != "key" and not cell.is_null and cell.value:
            cells[column_name(name)] = text = cell.string().strip()
            try:
                read_cell(text, columns.get(name, "text"))
            except ValueError:
                wrong = Message("Write a value such as %(example)s here.", example=COLUMN_TYPES[columns[name]].example)
                raise cell.error(wrong) from None
    if len(key := given["key"].string().strip()) > KEY_LENGTH:
        raise node.error(Message("A key has at most %(limit)s characters.", limit=KEY_LENGTH))
    return StoredRow(key, cells)


TABLES = Key(
    "tables",
    map_of(mapping(_read_table, _LABEL, _COLUMNS, _SAMPLE, _WEBHOOK)).then(
        lambda tables: {name: replace(table, name=name) for name, table in tables.items()}
    ),
    "The tables that the workflow reads, by name.",
    Message("Tables"),
    default={},
    adding=Message("Add a table"),
    entry_name=_NAME,
)


def link_tables(workflow: Workflow) -> None:
    """Give each field the table that it names. Raises InvalidWorkflow."""
    problems = Problems(_wrong_lists(workflow))
    for step in workflow.steps.values():
        for field in _every_field(step.task.form if step.task else ()):
            with problems.gathering(step.name):
                field.kind.link(field, workflow.tables)
    problems.raise_if_any()


def _every_field(fields: Iterable[Field]) -> Iterator[Field]:
    for field in fields:
        yield field
        yield from _every_field(field.fields)


def _wrong_lists(workflow: Workflow) -> Iterator[Problem]:
    for expression in expressions_in(workflow) if workflow.can_list_tables else ():
        nodes = list(ast.walk(expression.tree))
        owners = [node.value for node in nodes if isinstance(node, ast.Attribute)]
        if any(isinstance(node, ast.Name) and node.id == "tables" and node not in owners for node in nodes):
            yield Problem(expression.line, Message("“tables” cannot stand alone: write tables.NAME."))
        for name in tables_listed_in([expression]):
            if name in workflow.tables and workflow.tables[name].webhook:
                remote = Message("The rows of “%(name)s” come from a webhook, so only a lookup reads them.", name=name)
                yield Problem(expression.line, remote)
