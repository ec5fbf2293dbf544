"""Reads a workbook's cells as tidy text, within bounds."""

import io
import re
import unicodedata
import warnings
import zipfile
from datetime import datetime, time
from decimal import Decimal
from typing import Any, TypeAlias

from portal.errors import Refusal
from portal.i18n import Message

UNPACKED_BYTES = 20_000_000
# Blank ones too. LibreOffice ends a sheet with an empty row at the millionth line, and a row costs ten cells.
CELLS = 100_000_000

# The cells that are not blank, by the number of their row, then by their place in it.
Sheet: TypeAlias = dict[int, dict[int, str]]


def read_workbook(content: bytes, unpacked_bytes: int = UNPACKED_BYTES) -> dict[str, Sheet]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _read(content, unpacked_bytes)
    except Refusal:
        raise
    except Exception:
        # openpyxl has no error of its own: a damaged file raises whatever its zip or XML reader met.
        raise Refusal(Message("This workbook cannot be read. Open it and save it again as .xlsx.")) from None


def _read(content: bytes, unpacked_bytes: int) -> dict[str, Sheet]:
    import openpyxl

    too_large = Refusal(Message("This workbook is too large. Delete the sheets, rows and columns that are not used."))
    # zipfile never unpacks more than a member declares, so the declared sizes are a true bound.
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > unpacked_bytes:
            raise too_large
    workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    sheets: dict[str, Sheet] = {}
    cells = 0
    for worksheet in workbook.worksheets:
        # Some programs declare a wrong size, and openpyxl would stop there.
        worksheet.reset_dimensions()
        sheet = sheets[worksheet.title] = {}
        for number, row in enumerate(worksheet.iter_rows(), start=1):
            if (cells := cells + 10 + len(row)) > CELLS:
                raise too_large
            if texts := {n: text for n, cell in enumerate(row) if cell.value is not None and (text := _as_shown(cell))}:
                sheet[number] = texts
    return sheets


def _as_shown(cell: Any) -> str:
    """Keep the zeros that a format such as 00000 shows: a postcode is often a number in that format."""
    is_padded = type(cell.value) is int and cell.value >= 0 and re.fullmatch("00+", cell.number_format or "")
    return str(cell.value).zfill(len(cell.number_format)) if is_padded else _as_text(cell.value)


def _as_text(value: object) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float():
            return format(Decimal(f"{value:.15g}"), "f")
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case time():
            return value.isoformat("minutes")
    text = re.sub("_x000D_|[\u200b\ufeff]", "", str(value))
    return unicodedata.normalize("NFC", re.sub("\r\n?", "\n", text)).strip()
