"""Puts a file's rows in place of a table's, after showing what that would change, and writes a table out."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from portal import current
from portal.delivery.spreadsheets import Cell, Heading, disarm_formulas, write_csv, write_xlsx
from portal.errors import Refusal
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.sites import Site, record_site_event
from portal.services.tables.cells import CellFault, WrongCells, possible_types, read_rows, refuse_negative_places
from portal.services.tables.changing import TableChange, TableEdit, change_table, plan_change, require_table_name
from portal.services.tables.files import TableFile, read_table_file
from portal.services.tables.readers import TableReader, readers_of
from portal.services.tables.reading import find_table
from portal.store import tables as store
from portal.store.database import atomically, end_reading
from portal.store.tables import StoredTable
from portal.workflow.problems import suggesting
from portal.workflow.tables import Cells, StoredRow, is_label, read_cell


def preview_import(site: Site, name: str, content: bytes, types: Mapping[str, str] | None = None) -> TableChange:
    """Work out what importing a file would change. Its `before.revision` binds the import to what was shown."""
    require_table_name(name)
    file = read_table_file(content, name)
    table = store.table_by_name(site.id, name) or StoredTable(0, site.id, name, {}, 0, 0, current.now())
    return plan_change(table, _edit_from(file, table, types or {}))


def rows_emptied_by(site: Site, name: str, content: bytes) -> int:
    """Count the rows that a table would lose to a file that has only a header."""
    table = store.table_by_name(site.id, name)
    end_reading()  # The caller may wait for a person's answer.
    return table.row_count if table and table.row_count and not read_table_file(content, name).rows else 0


def import_table(
    site: Site,
    name: str,
    content: bytes,
    actor: Actor,
    *,
    revision: int | None = None,
    types: Mapping[str, str] | None = None,
) -> TableChange:
    """Replace all of a table, or make it. `types` sets those of some columns. A Refusal means that nothing changed."""
    require_table_name(name)
    file = read_table_file(content, name)
    # Reading the cells takes longest, so it is done before the lock, and again only if the table has moved on.
    seen = store.table_by_name(site.id, name) or StoredTable(0, site.id, name, {}, 0, 0, current.now())
    prepared = _edit_from(file, seen, types or {}) if revision in (None, seen.revision) else None

    def edit(table: StoredTable) -> TableEdit:
        return prepared if prepared and table.revision == seen.revision else _edit_from(file, table, types or {})

    return change_table(site, name, edit, actor, revision=revision, may_create=True, event="table.imported")


def _edit_from(file: TableFile, table: StoredTable, wanted: Mapping[str, str]) -> TableEdit:
    readers = readers_of(table)
    file = _with_columns_named(file, table, readers)
    for column in wanted.keys() - {"key", *file.columns}:
        unknown = Message("The file has no column “%(column)s”.", column=column[:80])
        raise Refusal(suggesting(unknown, column, file.columns))
    candidates = {each: possible_types(each, table.types.get(each), readers) for each in file.columns}
    candidates |= {
        each: (column_type,) for each, column_type in wanted.items() if each in candidates and not is_label(each)
    }
    rows, types = read_rows(file.rows, candidates, file.point)
    refuse_negative_places(file.rows, rows, readers)
    _refuse_lost_zeros(file, table, rows)
    _refuse_totals(file, table, rows)
    return TableEdit(rows, types=types, is_whole=True)


def _with_columns_named(file: TableFile, table: StoredTable, readers: Sequence[TableReader]) -> TableFile:
    """Take a heading that is a column's label for that column, since the label is what staff see in the pages."""
    headings = {heading: column for reader in readers for heading, column in reader.headings.items()}
    names = {each: each for each in file.columns}
    for heading in file.columns:
        if heading not in table.types and (column := headings.get(heading)) and column not in names.values():
            names[heading] = column
    if list(names.values()) == file.columns:
        return file
    rows = [replace(row, cells={names[heading]: text for heading, text in row.cells.items()}) for row in file.rows]
    return replace(file, columns=list(names.values()), rows=rows)


def _refuse_totals(file: TableFile, table: StoredTable, rows: Mapping[str, Cells]) -> None:
    """Refuse a new last row with no label, under rows that have one: it is a total or a note."""
    labelled = [any(map(is_label, cells)) for cells in rows.values()]
    if any(labelled) and not labelled[-1] and not store.rows_by_keys(table.id, [key := list(rows)[-1]]):
        advice = Message("This last row has no label. Give it one, or remove it if it is a total or a note.")
        raise WrongCells([CellFault(file.rows[-1].number or key, next(filter(is_label, file.columns)), advice)])


def _refuse_lost_zeros(file: TableFile, table: StoredTable, rows: Mapping[str, object]) -> None:
    """Refuse a key such as 1000 in place of 01000: opening a CSV file in a spreadsheet does that."""
    keys = store.keys_beginning(table.id, "0")
    padded = {key.lstrip("0"): key for key in keys if key.isdecimal() and key not in rows}
    known = store.rows_by_keys(table.id, [key for key in padded if key in rows])
    advice = Message("The key “%(key)s” has lost its leading zeros. Format the column as text.")
    if faults := [
        CellFault(row.number or key, "key", advice.with_values(key=padded[key]))
        for row, key in zip(file.rows, rows, strict=True)
        if key in padded and key not in known
    ]:
        raise WrongCells(faults)


def export_table(site: Site, name: str, file_format: str, language: str | None, actor: Actor) -> Iterator[bytes]:
    """Write a table for the Excel of a language, or with no language as plain CSV. Either can be imported again."""
    table = find_table(site, name)
    atomically(lambda: record_site_event(site, "table.exported", actor, table=name, format=file_format))
    heading, stored = Heading(name, ["key", *table.types]), store.all_rows(table.id)
    if file_format == "xlsx":
        return write_xlsx([heading], ((0, _cells(row, table)) for row in stored))
    if language:
        return write_csv(heading, (_cells(row, table) for row in stored), language)
    written = io.StringIO()
    writer = csv.writer(written, lineterminator="\n")
    writer.writerow(heading.columns)
    for row in stored:
        texts = ((row.cells.get(column, ""), column_type) for column, column_type in table.types.items())
        writer.writerow(
            disarm_formulas(text) if column_type == "text" else text
            for text, column_type in ((row.key, "text"), *texts)
        )
    return iter([written.getvalue().encode()])


def _cells(row: StoredRow, table: StoredTable) -> list[Cell]:
    texts = ((row.cells.get(column), column_type) for column, column_type in table.types.items())
    return [
        row.key,
        *(text if column_type == "boolean" else read_cell(text, column_type) for text, column_type in texts),
    ]
