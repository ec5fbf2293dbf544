"""What staff and programs do to a table by hand: its rows, its columns, who edits it, and deleting it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from portal.errors import NotFound, Refusal, Stale
from portal.fields.parsing import clean_line
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.identity.staff import Staff, clean_roles
from portal.services.sites import Site, record_site_event
from portal.services.tables.cells import (
    CellFault,
    TypedRow,
    WrongCells,
    clean_column_names,
    possible_types,
    read_rows,
    refuse_negative_places,
)
from portal.services.tables.changing import TableChange, TableChanged, TableEdit, change_table
from portal.services.tables.readers import readers_of
from portal.services.tables.reading import find_table
from portal.store import tables as store
from portal.store.database import atomically
from portal.store.tables import StoredTable
from portal.workflow.problems import suggesting
from portal.workflow.tables import StoredRow, column_name, is_label


class RowChanged(Stale):
    """Someone else has changed the row. `row` is as it stands, or None if it has been removed."""

    def __init__(self, row: StoredRow | None) -> None:
        changed = Message("Nothing was saved: this has just been changed elsewhere. Check it, and save again.")
        super().__init__(changed if row else Message("Nothing was saved: this row has just been removed."))
        self.row = row


def editable_tables(site: Site, staff: Staff) -> list[StoredTable]:
    return [table for table in store.tables_of(site.id) if staff.may_edit_table(table.id)]


def find_row(table: StoredTable, key: str) -> StoredRow:
    if not (row := store.rows_by_keys(table.id, [clean_line(key)]).get(key)):
        raise NotFound(Message("This table has no row “%(key)s”.", key=clean_line(key)[:100]))
    return row


def create_table(site: Site, name: str, actor: Actor) -> None:
    """Make an empty table. A name that differs from another's only by its capitals is taken for a slip."""
    name = next((each.name for each in store.tables_of(site.id) if each.name.casefold() == name.casefold()), name)
    try:
        change_table(site, name, TableEdit(types={"label": "text"}), actor, revision=0, may_create=True)
    except TableChanged:
        raise Refusal(Message("There is already a table “%(name)s”.", name=name)) from None


def edit_of_rows(table: StoredTable, rows: Sequence[TypedRow], point: str = ".") -> TableEdit:
    """Read some rows. A column that a row leaves out keeps its cell. Raises WrongCells."""
    rows = [replace(row, cells={column_name(name): text for name, text in row.cells.items()}) for row in rows]
    for row in rows:
        for column in row.cells.keys() - table.types.keys():
            unknown = suggesting(Message("The table has no such column."), column, table.types)
            raise WrongCells([CellFault(row.key[:100], column[:80], unknown)])
    readers = readers_of(table)
    candidates = {column: possible_types(column, kind, readers) for column, kind in table.types.items()}
    read, types = read_rows(rows, candidates, point)
    refuse_negative_places(rows, read, readers)
    stored = store.rows_by_keys(table.id, list(read))
    for row, (key, cells) in zip(rows, read.items(), strict=True):
        if key in stored:
            cells |= {column: text for column, text in stored[key].cells.items() if column not in row.cells}
    return TableEdit(read, types=types)


def add_row(site: Site, name: str, row: TypedRow, point: str, actor: Actor) -> TableChange:
    def edit(table: StoredTable) -> TableEdit:
        wanted = edit_of_rows(table, [row], point)
        for key, stored in store.rows_by_keys(table.id, list(wanted.rows)).items():
            if stored.cells != wanted.rows[key]:  # or else it is a double click
                raise WrongCells([CellFault(key, "key", Message("Another row has this key."))])
        return wanted

    return change_table(site, name, edit, actor)


def update_row(site: Site, name: str, row: TypedRow, point: str, shown: int, actor: Actor) -> TableChange:
    """Change a row, unless it has changed since the revision that was shown. Raises RowChanged."""

    def edit(table: StoredTable) -> TableEdit:
        if not (stored := store.rows_by_keys(table.id, [row.key]).get(row.key)):
            raise RowChanged(None)
        wanted = edit_of_rows(table, [row], point)
        if stored.has_changed(table.types, shown) and stored.cells != wanted.rows[row.key]:
            raise RowChanged(stored)
        return wanted

    return change_table(site, name, edit, actor)


def remove_row(site: Site, name: str, key: str, shown: int, actor: Actor) -> TableChange:
    """Remove a row, unless it has changed since the revision that was shown. Raises RowChanged."""

    def edit(table: StoredTable) -> TableEdit:
        if (stored := store.rows_by_keys(table.id, [key]).get(key)) and stored.has_changed(table.types, shown):
            raise RowChanged(stored)
        return TableEdit(removed=[key])

    return change_table(site, name, edit, actor)


def edit_of_types(table: StoredTable, types: Mapping[str, str], point: str = ".") -> TableEdit:
    """Give a table these columns. Each cell of one that changes type is read again. Raises WrongCells."""
    types = {column: "text" if is_label(column) else kind for column, kind in types.items()}
    retyped = {column: (kind,) for column, kind in types.items() if table.types.get(column, kind) != kind}
    stored = store.all_rows(table.id) if retyped else []
    read, _ = read_rows([TypedRow(row.key, row.cells) for row in stored], retyped, point)
    return TableEdit({row.key: row.cells | read[row.key] for row in stored}, types=types)


def set_columns(site: Site, name: str, columns: Sequence[tuple[str, str]], revision: int, actor: Actor) -> TableChange:
    """Give a table these columns, each a heading and a type, if it is still at the revision that was shown."""
    names = clean_column_names(["key", *(heading for heading, _ in columns)])[1:]
    types = dict(zip(names, (kind for _, kind in columns), strict=True))
    return change_table(site, name, lambda table: edit_of_types(table, types), actor, revision=revision)


def set_editors(site: Site, name: str, roles: Collection[str], shown: Collection[str], actor: Actor) -> None:
    """Say which roles may edit a table, unless they are no longer those that were shown."""
    wanted = set(clean_roles(roles))

    def work() -> None:
        store.lock_tables(site.id, [name])
        table = find_table(site, name)
        if (held := set(store.editors_of(table.id))) == wanted:
            return
        if held != set(shown):
            raise Stale(Message("Someone else has just changed this. Check it, and save again."))
        store.set_editors(table.id, wanted)
        added, removed = sorted(wanted - held), sorted(held - wanted)
        record_site_event(site, "rights.changed", actor, table=name, added=added, removed=removed)

    atomically(work)


def delete_table(site: Site, name: str, revision: int, actor: Actor) -> None:
    """Delete a table that no live version reads. Cases keep their copies."""

    def empty(table: StoredTable) -> TableEdit:
        if readers := readers_of(table):
            needed = Message("This table must stay: version %(number)s of “%(key)s” reads it.")
            raise Refusal(needed.with_values(number=readers[0].number, key=readers[0].key))
        return TableEdit(types={}, is_whole=True)

    def work() -> None:
        # Its rows go the usual way first, so that whatever depends on them has its say.
        store.delete_table(change_table(site, name, empty, actor, revision=revision).after.id)
        record_site_event(site, "table.deleted", actor, table=name)

    atomically(work)
