"""Writes the rows of a worksheet as XML, on disk, and puts them into a workbook that xlsxwriter has made without them.

xlsxwriter's own way with cells takes several times as long as all the rest of an export.
"""

import re
import shutil
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

CELL_CHARACTERS = 32_767
HEADER_STYLE = 1

_EXACT_DIGITS = 15
_TOO_LONG = 10**_EXACT_DIGITS
_NUMBERS = (int, Decimal)
_MOST_PLACES = 6
_DECIMALS = ["0." + "0" * places for places in range(_MOST_PLACES + 1)]
_COLUMNS = 16_384
# Excel shows its built-in formats 14 and 22 in the reader's own way of writing dates.
_DAY, _MOMENT = 14, 22
_DAY_ZERO = date(1899, 12, 30).toordinal()
_FIRST_DAY = 61  # 1 March 1900. Excel's calendar is wrong before that.
_UNWRITABLE = re.compile("_(?=x[0-9a-fA-F]{4}_)|[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_DIMENSION = re.compile(b'<dimension ref="[^"]*"/>')


class NumberFormats(dict[int | str, str]):
    """Gives each format's attribute for a cell. A workbook numbers its styles in the order of their first use."""

    def __missing__(self, number_format: int | str) -> str:
        attribute = self[number_format] = f' s="{HEADER_STYLE + 1 + len(self)}"'
        return attribute


class SheetRows:
    """A sheet's rows, of which the first is its header."""

    def __init__(self, file: Path, formats: NumberFormats, header: Sequence[str]) -> None:
        from xlsxwriter.utility import xl_col_to_name

        self.file, self.formats, self.count = file, formats, 1
        self.columns: list[str] = [xl_col_to_name(place) for place in range(min(len(header), _COLUMNS))]
        self._output = file.open("w", encoding="utf-8", newline="")
        labels = zip(self.columns, header, strict=False)
        cells = (f'<c r="{column}1" s="{HEADER_STYLE}"{_text(label)}' for column, label in labels)
        self._output.write(f'<row r="1">{"".join(cells)}</row>')

    def append(self, row: Sequence[object]) -> None:
        self.count += 1
        number, cells = str(self.count), []
        for column, cell in zip(self.columns, row, strict=False):
            if isinstance(cell, str):
                if cell:
                    cells.append(f'<c r="{column}{number}"{_text(cell)}')
            elif type(cell) is int and -_TOO_LONG < cell < _TOO_LONG:
                cells.append(f'<c r="{column}{number}"><v>{cell}</v></c>')
            elif cell is not None:
                written = self._date(cell) if isinstance(cell, date) else self._number(cell)
                cells.append(f'<c r="{column}{number}"{written or _text(str(cell))}')
        self._output.write(f'<row r="{number}">{"".join(cells)}</row>')

    def close(self) -> None:
        self._output.close()

    def _number(self, cell: object) -> str | None:
        """Write the rest of a cell that Excel can hold as a number."""
        if not isinstance(cell, _NUMBERS):
            return None
        plain = format(exact := Decimal(cell), "f")
        if len(plain) > _EXACT_DIGITS and not _fits_excel(exact):
            return None
        places = len(plain.partition(".")[2])
        style = self.formats[_DECIMALS[min(places, _MOST_PLACES)]] if places else ""
        return f"{style}><v>{float(plain):.16G}</v></c>"

    def _date(self, cell: date) -> str | None:
        """Write the rest of a cell that Excel can hold as a date."""
        if (day := cell.toordinal() - _DAY_ZERO) < _FIRST_DAY:
            return None
        if not isinstance(cell, datetime):
            return f"{self.formats[_DAY]}><v>{day}</v></c>"
        seconds = cell.hour * 3600 + cell.minute * 60 + cell.second + cell.microsecond / 1e6
        return f"{self.formats[_MOMENT]}><v>{day + seconds / 86_400:.16G}</v></c>"


def _fits_excel(number: Decimal) -> bool:
    """Say whether Excel's digits hold a number whole, or at least to the thousandth, as they do a third."""
    return len(number.normalize().as_tuple().digits) <= _EXACT_DIGITS or number.adjusted() < _EXACT_DIGITS - 3


def _text(text: str) -> str:
    """Write the rest of a cell that holds text, which is never taken for a formula."""
    if len(text) > CELL_CHARACTERS // 2:
        text = _shortened(text)
    if "_x" in text or not text.isprintable():
        text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if "&" in text or "<" in text or ">" in text:
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if text != text.strip():
        return f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
    return f' t="inlineStr"><is><t>{text}</t></is></c>'


def _shortened(text: str) -> str:
    """Cut a text to what a cell holds. Excel counts in UTF-16, where an emoji is two characters."""
    units = text.encode("utf-16-le")
    if len(units) <= 2 * CELL_CHARACTERS:
        return text
    return units[: 2 * (CELL_CHARACTERS - 1)].decode("utf-16-le", "ignore") + "…"


def fill_workbook(empty: Path, sheets: Sequence[SheetRows], filled: Path) -> None:
    """Copy a workbook, with these rows in place of those of its sheets."""
    parts: Mapping[str, SheetRows] = {f"xl/worksheets/sheet{n}.xml": rows for n, rows in enumerate(sheets, 1)}
    with ZipFile(empty) as source, ZipFile(filled, "w", ZIP_DEFLATED, compresslevel=3) as target:
        for name in source.namelist():
            content, rows = source.read(name), parts.get(name)
            is_huge = rows is not None and rows.file.stat().st_size > 0.9 * ZIP64_LIMIT
            with target.open(name, "w", force_zip64=is_huge) as part:
                if rows:
                    before, content = re.split(b"<sheetData/>|<sheetData>.*</sheetData>", content, flags=re.DOTALL)
                    extent = f'<dimension ref="A1:{rows.columns[-1]}{rows.count}"/>'
                    part.write(_DIMENSION.sub(extent.encode(), before) + b"<sheetData>")
                    with rows.file.open("rb") as written:
                        shutil.copyfileobj(written, part)
                    part.write(b"</sheetData>")
                part.write(content)
