"""The live versions that read a table, and what they need of it."""

from dataclasses import dataclass

from portal.errors import Refusal
from portal.fields.rows import table_of
from portal.i18n import Message, languages
from portal.services import workflows
from portal.store import workflows as versions
from portal.store.tables import StoredTable
from portal.workflow.model import Workflow
from portal.workflow.tables import LISTED_ROWS, DeclaredTable, column_name


@dataclass(frozen=True)
class TableReader:
    """A workflow's newest version, or one with a running case."""

    key: str
    number: int
    types: dict[str, str]  # by the table's own names for its columns
    reads_every_row: bool
    places: set[str]  # the columns that give a number of places
    headings: dict[str, str]  # from a column's label in any language, as a name, to the column


def readers_of(table: StoredTable) -> list[TableReader]:
    found = []
    for version in map(workflows.version_by_id, versions.version_ids_of_tenant(table.tenant_id)):
        workflow = version.outline
        declared = workflow.tables.get(table.name)
        if declared and not declared.webhook and versions.is_in_use(version.workflow_id, version.id):
            types = {column_name(name): kind for name, kind in declared.columns.items()}
            is_listed, places = table.name in workflow.listed_tables, _place_columns(workflow, table.name)
            found.append(TableReader(workflow.key, version.number, types, is_listed, places, _headings(declared)))
    return found


def _place_columns(workflow: Workflow, table: str) -> set[str]:
    choosing = (each for each in workflow.place_fields.values() if each.kind.reads_table)
    return {column_name(each.settings["places"]) for each in choosing if table_of(each).name == table}


def _headings(declared: DeclaredTable) -> dict[str, str]:
    labels = declared.column_labels.items()
    return {
        column_name(label.render(language)): column_name(name) for name, label in labels for language in languages()
    }


def can_read(declared: str, stored: str) -> bool:
    """Say whether every cell that a column of the stored type can hold is also one of the declared type."""
    return declared in (stored, "text") or (declared, stored) == ("decimal", "integer")


def require_readable(before: StoredTable, after: StoredTable) -> None:
    """Refuse a change to a table that a live version could not follow."""
    grows_too_long = after.row_count > max(before.row_count, LISTED_ROWS)
    for reader in readers_of(after) if before.types != after.types or grows_too_long else ():
        who = {"key": reader.key, "number": reader.number}
        for column, declared in reader.types.items():
            if column not in after.types and column in before.types:
                needed = Message("The column “%(column)s” must stay: version %(number)s of “%(key)s” reads it.")
                raise Refusal(needed.with_values(column=column, **who))
            if not can_read(declared, after.types.get(column, declared)):
                typed = Message("The column “%(column)s” must keep its type: version %(number)s of “%(key)s” reads it.")
                raise Refusal(typed.with_values(column=column, **who))
        if reader.reads_every_row and grows_too_long:
            listed = Message("Version %(number)s of “%(key)s” reads this table as a list, of %(limit)s rows at most.")
            raise Refusal(listed.with_values(limit=LISTED_ROWS, **who))
