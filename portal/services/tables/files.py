"""Finds a table in a CSV file or a workbook, as people save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from portal.decoding import decode_text
from portal.delivery.spreadsheets import restore_csv_text
from portal.delivery.workbooks import read_workbook
from portal.errors import Refusal
from portal.fields.parsing import clean_line
from portal.i18n import Message
from portal.services.tables.cells import TypedRow, clean_column_names
from portal.services.tables.changing import MOST_ROWS
from portal.workflow.tables import column_name

FILE_BYTES = 30_000_000
UNPACKED_BYTES = 100_000_000
_ROWS_ABOVE_HEADER = 50
_SEPARATORS = ",;\t|"
_NO_HEADER = Message(
    "No column is named “key”. The first row of the table must name its columns: key, label, then any others."
)

# A row's number, and its cells that are not blank by their place.
_Line = tuple[int, dict[int, str]]


@dataclass(frozen=True)
class TableFile:
    columns: list[str]
    rows: list[TypedRow]
    point: str  # the decimal mark of whatever saved it


def read_table_file(content: bytes, name: str) -> TableFile:
    """Read a file's table, or refuse with the cause. Among a workbook's tables, it takes the sheet of this `name`."""
    if len(content) > FILE_BYTES:
        raise Refusal(Message("This file is larger than %(limit)s MB.", limit=FILE_BYTES // 1_000_000))
    if content.startswith(b"PK\x03\x04"):
        return _read_lines(_sheet_of(content, name), ".")
    try:
        if content.startswith(b"\xd0\xcf\x11\xe0"):
            raise UnicodeError("an old workbook, or one with a password")
        text = decode_text(content) if content else ""
    except UnicodeError:
        raise Refusal(Message("This file cannot be read. Save it as CSV, or as .xlsx without a password.")) from None
    separator = max(_SEPARATORS, key=lambda each: _width_of_header(text, each))
    # Excel separates cells with semicolons where decimals take a comma.
    return _read_lines(_csv_lines(text, separator), "," if separator == ";" else ".")


def _sheet_of(content: bytes, name: str) -> Iterable[_Line]:
    sheets = read_workbook(content, UNPACKED_BYTES)
    tables = {title: sheet for title, sheet in sheets.items() if _find_header(iter(sheet.items()))}
    named = [sheet for title, sheet in tables.items() if column_name(title) == column_name(name)]
    if len(tables) > 1 and not named:
        several = Message("Several sheets hold a table (%(sheets)s). Name the right one “%(name)s”.")
        raise Refusal(several.with_values(sheets=", ".join(tables), name=name))
    return next(iter(named or tables.values()), {}).items()


def _csv_lines(text: str, separator: str) -> Iterator[_Line]:
    number = 0
    try:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
        for number, cells in enumerate(reader, 1):
            if filled := {place: restore_csv_text(cell) for place, cell in enumerate(cells) if cell.strip()}:
                yield number, filled
    except csv.Error:
        raise Refusal(Message("Row %(row)s cannot be read: check its quotation marks.", row=number + 1)) from None


def _width_of_header(text: str, separator: str) -> int:
    with suppress(Refusal):
        return len(_find_header(_csv_lines(text, separator)) or ())
    return 0


def _find_header(lines: Iterator[_Line]) -> dict[int, str] | None:
    """Read on to the row that names the columns, past any title."""
    rows = (cells for _, cells in islice(lines, _ROWS_ABOVE_HEADER))
    return next((cells for cells in rows if any(_names_key(each) for each in cells.values())), None)


def _names_key(heading: str) -> bool:
    return column_name(heading[:20]) in ("key", "cle")


def _name_columns(headings: list[str]) -> list[str]:
    names = clean_column_names(headings)
    if "key" in names:
        return names
    return clean_column_names([re.sub("^libelle(?=$|_..$)", "label", re.sub("^cle$", "key", each)) for each in names])


def _read_lines(given: Iterable[_Line], point: str) -> TableFile:
    lines = iter(given)
    if not (header := _find_header(lines)):
        raise Refusal(_NO_HEADER)
    names = dict(zip(header, _name_columns(list(header.values())), strict=True))
    rows: list[TypedRow] = []
    for number, cells in lines:
        if stray := [cell for place, cell in cells.items() if place not in names]:
            advice = Message("Row %(row)s has “%(value)s” in a column with no name. Name the column, or remove it.")
            raise Refusal(advice.with_values(row=number, value=clean_line(stray[0])[:40]))
        if len(rows) == MOST_ROWS:
            raise Refusal(Message("A table has at most %(limit)s rows.", limit=MOST_ROWS))
        if cells != header:
            named = {names[place]: cell for place, cell in cells.items()}
            rows.append(TypedRow(named.pop("key", ""), named, number))
    return TableFile([name for name in names.values() if name != "key"], rows, point)
