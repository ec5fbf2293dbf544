"""CSV and XLSX that Excel opens rightly in the reader's language, written without holding the rows in memory."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import TypeAlias

from portal.delivery.sheet_rows import NumberFormats, SheetRows, fill_workbook

Cell: TypeAlias = str | int | Decimal | date | datetime | tuple["Cell", ...] | None

MEDIA_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
CHUNK_BYTES = 64_000
SHEET_ROWS = 1_048_576

_TEXTS = (str, tuple)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_SIGN_AFTER_A_SPLIT = re.compile(r'[;,\r\n][ \t"]*+[-=+@]')
_CALL = re.compile(r"\w\(|\|")
# Text that Excel would turn into a number or a date, and so change: 01000, 1/2, 1E5, a long account number.
_CONVERTED = re.compile(r"(?!(0|[1-9][0-9]{0,10})$)[0-9][0-9 .,/:%eE-]*")


@dataclass(frozen=True)
class Heading:
    title: str
    columns: Sequence[str]
    is_optional: bool = False  # it has a sheet only if it has rows


def write_csv(heading: Heading, rows: Iterable[Sequence[Cell]], language: str) -> Iterator[bytes]:
    """Write CSV, in UTF-8 with a BOM. Where decimals take a comma, Excel expects semicolons between cells."""
    from babel.numbers import get_decimal_symbol

    point = "," if get_decimal_symbol(language) == "," else "."
    separator = ";" if point == "," else ","
    pending, size = ["\ufeff"], 0
    for row in chain([heading.columns], rows):
        # A lone empty cell is quoted, or its row would be a blank line.
        pending.append(line := (separator.join(_csv_cells(row, point, separator)) or '""') + "\r\n")
        if (size := size + len(line)) > CHUNK_BYTES:
            yield "".join(pending).encode()
            pending, size = [], 0
    yield "".join(pending).encode()


def _csv_cells(row: Sequence[Cell], point: str, separator: str) -> list[str]:
    """Write and quote cells. The csv module would take as long again, since it copies each letter twice."""
    cells = []
    for cell in row:
        if cell is None:
            text = ""
        elif isinstance(cell, _TEXTS):
            text = cell if isinstance(cell, str) else _written(cell, point)
            may_split = "\n" in text or "," in text or ";" in text or "\r" in text
            if text and (may_split or not text[0].isalpha()):
                text = f"\t{text}" if _CONVERTED.fullmatch(text) else disarm_formulas(text)
            if '"' in text or (may_split and ("\n" in text or separator in text or "\r" in text)):
                text = '"' + text.replace('"', '""') + '"'
        else:
            text = _written(cell, point)
        cells.append(text)
    return cells


def _written(cell: Cell, point: str) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Decimal):
        return format(cell, "f").replace(".", point)
    if isinstance(cell, int):
        return format(cell, "d")
    if isinstance(cell, tuple):
        return "\n".join([f"[{n}] {text}" for n, each in enumerate(cell, 1) if (text := _written(each, point))])
    if isinstance(cell, datetime):
        return cell.isoformat(" ", "seconds")[:19]
    return cell.isoformat() if cell else ""


def disarm_formulas(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet could see a formula begin."""
    # In the other language's Excel the other separator splits the cell, as does a line break, and what follows
    # must be text too. A dash is left alone where nothing could be called, so that a list stays a list.
    if _SIGN_AFTER_A_SPLIT.search(text):
        signs = "[-=+@]" if _CALL.search(text) else "="
        text = re.sub(f'(?<=[;,\\r\\n])(?=[ \\t"]*{signs})', "'", text)
    return f"'{text}" if _FORMULA.match(text) else text


def restore_csv_text(written: str) -> str:
    """Take out the apostrophes that `disarm_formulas` put in."""
    if "'" not in written:
        return written
    text = re.sub(r"""(^|[;,\r\n])'(?=[\s"]*[-=+@＝＋－＠])""", r"\1", written)
    return text if disarm_formulas(text) == written else written


def write_xlsx(headings: Sequence[Heading], rows: Iterable[tuple[int, Sequence[Cell]]]) -> Iterator[bytes]:
    """Write tables as a workbook.

    Each row comes with the place of its table in `headings`. A zip is only whole at its end, so it waits on disk.
    """
    with tempfile.TemporaryDirectory() as folder, ExitStack() as files:
        formats, sheets = NumberFormats(), list[tuple[str, SheetRows]]()

        def add_sheet(heading: Heading) -> SheetRows:
            sheet = files.enter_context(closing(SheetRows(Path(folder, str(len(sheets))), formats, heading.columns)))
            sheets.append((heading.title, sheet))
            return sheet

        latest = {table: add_sheet(each) for table, each in enumerate(headings) if not each.is_optional}
        for table, row in rows:
            if not (sheet := latest.get(table)) or sheet.count == SHEET_ROWS:
                sheet = latest[table] = add_sheet(headings[table])
            sheet.append(row)
        files.close()
        empty, filled = Path(folder, "empty.xlsx"), Path(folder, "export.xlsx")
        _write_empty_workbook(empty, sheets, formats)
        fill_workbook(empty, [sheet for _, sheet in sheets], filled)
        with filled.open("rb") as written:
            while chunk := written.read(CHUNK_BYTES):
                yield chunk


def _write_empty_workbook(file: Path, sheets: Sequence[tuple[str, SheetRows]], formats: NumberFormats) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"tmpdir": file.parent}) as workbook:
        header = {"bold": True, "text_wrap": True, "valign": "top", "bottom": 1}
        styles = [workbook.add_format(each) for each in (header, *({"num_format": each} for each in formats))]
        for title, rows in sheets:
            sheet = workbook.add_worksheet(_sheet_name(title, {each.name.lower() for each in workbook.worksheets()}))
            sheet.freeze_panes(1, 1)
            sheet.set_column(0, len(rows.columns) - 1, 20)
            sheet.autofilter(0, 0, rows.count - 1, len(rows.columns) - 1)
            # A style is kept only if a cell has it. The real rows replace these.
            for row, style in enumerate(styles):
                sheet.write_blank(row, 0, None, style)


def _sheet_name(title: str, taken: set[str]) -> str:
    stem = name = re.sub(r"[\[\]:*?/\\\s']+", " ", title)[:26].strip() or "_"
    number = 1
    while name.lower() in {*taken, "history"}:
        number += 1
        name = f"{stem} {number}"
    return name
