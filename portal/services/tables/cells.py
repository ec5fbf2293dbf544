"""Reads cells as people and spreadsheets write them, into the one spelling that a table stores."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from portal.errors import Refusal
from portal.fields.date import read_date
from portal.fields.numbers import NOT_WHOLE, read_decimal
from portal.fields.parsing import Mistake, clean_line, clean_text
from portal.i18n import Message, fold
from portal.services.tables.changing import MOST_COLUMNS
from portal.services.tables.readers import TableReader
from portal.workflow import limits
from portal.workflow.tables import KEY_LENGTH, Cells, column_name, is_label, spell_cell

CELL_LENGTH = 2_000
LABEL_LENGTH = 200
MOST_FAULTS = 20

_TRUTH = {
    **dict.fromkeys(("true", "vrai", "yes", "oui", "y", "o", "x", "1"), "true"),
    **dict.fromkeys(("false", "faux", "no", "non", "n", "0"), "false"),
}
_PLAIN_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_PADDED = re.compile(r"[-+]?0[0-9]")
# More digits in a row, or a plus sign, make a code or a telephone number.
_CODE = re.compile(r"[0-9]{9}|^\+")
_DATED = re.compile(r"[^ ,./-]+[ ,./-]+[^ ,./-]+[ ,./-]+[^ ,./-]")
_MIDNIGHT = re.compile(r"[ T]0?0:00(:00)?$")
_THOUSAND_OR_FRACTION = re.compile(r"\D*[1-9][0-9]{0,2}([.,])[0-9]{3}\D*")
_DECIMAL_MARK = re.compile(r"([.,])([0-9]{1,2}|[0-9]{4,})\D*$")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|[A-Z]{3,7}[!?]|#{3,})")
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?E\+[0-9]{2}")


@dataclass(frozen=True)
class TypedRow:
    """A row as it was typed. `number` is its row in a file, if it comes from one."""

    key: str
    cells: Mapping[str, str]
    number: int | None = None


@dataclass(frozen=True)
class CellFault:
    row: int | str  # its number in a file, or else its key
    column: str
    advice: Message

    @property
    def message(self) -> Message:
        where = Message("Row %(row)s, column “%(column)s”: %(advice)s")
        return where.with_values(row=self.row, column=self.column, advice=self.advice)


class WrongCells(Refusal):
    def __init__(self, faults: Sequence[CellFault]) -> None:
        super().__init__(faults[0].message)
        self.faults = faults[:MOST_FAULTS]


def clean_column_names(headings: Sequence[str]) -> list[str]:
    """Name columns from their headings. Raises a Refusal if no workflow could read one, or two are alike."""
    if len(headings) > MOST_COLUMNS + 1:
        raise Refusal(Message("A table has at most %(limit)s columns.", limit=MOST_COLUMNS))
    names = [column_name(clean_line(heading)) for heading in headings]
    for heading, name in zip(headings, names, strict=True):
        if not 0 < len(name) <= limits.NAME_LENGTH:
            advice = Message("“%(name)s” cannot name a column. Use letters and digits, %(limit)s at most.")
            raise Refusal(advice.with_values(name=clean_line(heading)[:80], limit=limits.NAME_LENGTH))
        if names.count(name) > 1:
            raise Refusal(Message("Two columns are named “%(name)s”.", name=name))
    return names


def possible_types(column: str, stored: str | None, readers: Sequence[TableReader]) -> tuple[str, ...] | None:
    """List the types to try for a column's cells, in order. None leaves a new column's to be guessed."""
    declared = {reader.types[column] for reader in readers if column in reader.types}
    if is_label(column) or declared == {"text"}:
        return ("text",)
    if stored == "integer" and "integer" not in declared:
        return ("integer", "decimal")
    return (stored,) if stored else None


def read_rows(
    rows: Sequence[TypedRow], types: Mapping[str, tuple[str, ...] | None], point: str = "."
) -> tuple[dict[str, Cells], dict[str, str]]:
    """Give the rows by key, and each column's type. Raises WrongCells.

    `point` is the decimal mark that their source uses, for a column whose own cells do not show it.
    """
    keys, faults = _read_keys(rows)
    read: list[Cells] = [{} for _ in rows]
    found = {}
    for column, candidates in types.items():
        clean = clean_line if is_label(column) else clean_text
        texts = [clean(row.cells.get(column, "")) for row in rows]
        found[column], spelt = _read_column(column, list(dict.fromkeys(filter(None, texts))), candidates, point)
        for row, key, text, cells in zip(rows, keys, texts, read, strict=True):
            if text and isinstance(cell := spelt[text], str):
                cells[column] = cell
            elif text and isinstance(cell, Message):
                faults.append(CellFault(row.number or key, column, cell))
    if faults:
        raise WrongCells(sorted(faults, key=lambda fault: fault.row))
    return dict(zip(keys, read, strict=True)), found


def refuse_negative_places(rows: Sequence[TypedRow], read: Mapping[str, Cells], readers: Sequence[TableReader]) -> None:
    """Raise WrongCells if a column that gives a number of places has less than none. `read` is from `read_rows`."""
    columns = sorted({column for reader in readers for column in reader.places})
    advice = Message("A number of places cannot be negative. Write 0 to close this row.")
    if faults := [
        CellFault(row.number or key, column, advice)
        for row, (key, cells) in zip(rows, read.items(), strict=True)
        for column in columns
        if cells.get(column, "").startswith("-")
    ]:
        raise WrongCells(faults)


def _read_keys(rows: Sequence[TypedRow]) -> tuple[list[str], list[CellFault]]:
    keys, faults, places = [clean_line(row.key) for row in rows], [], dict[str, int | str]()
    for row, key in zip(rows, keys, strict=True):
        place, advice = row.number or key[:KEY_LENGTH], None
        if not key:
            advice = Message("Every row needs a key.")
        elif len(key) > KEY_LENGTH:
            advice = Message("A key has at most %(limit)s characters.", limit=KEY_LENGTH)
        elif key in places:
            advice = Message("The key “%(key)s” is already in row %(row)s.", key=key, row=places[key])
        elif row.number:
            advice = _damage(key)
        places.setdefault(key, place)
        faults += [CellFault(place, "key", advice)] if advice else []
    return keys, faults


def _damage(text: str) -> Message | None:
    """Say what a spreadsheet has put in place of a cell's value."""
    if _SPREADSHEET_ERROR.fullmatch(text):
        return Message("“%(value)s” is a spreadsheet’s error, not a value.", value=text[:80])
    if _ROUNDED.fullmatch(text):
        return Message("The spreadsheet has rounded this to “%(value)s”. Format the column as text.", value=text[:80])
    return None


def _read_column(
    column: str, texts: list[str], candidates: tuple[str, ...] | None, point: str
) -> tuple[str, dict[str, str | Message]]:
    """Give the first type that takes every text, or else the last, with each text's spelling or what is wrong."""
    marks = {found[1] for text in texts if (found := _DECIMAL_MARK.search(text))}
    shown = marks.pop() if len(marks) == 1 else None
    *earlier, last = candidates or (*_likely_types(texts), "text")
    for column_type in earlier:
        with suppress(Mistake):
            # Where a fraction is allowed too, 1,234 must not be taken for a whole number unasked.
            if column_type != "integer" or not any(
                _THOUSAND_OR_FRACTION.fullmatch(each) for each in texts if not shown
            ):
                return column_type, {text: _spell(text, column_type, shown, point) for text in texts}
    longest, spelt = LABEL_LENGTH if is_label(column) else CELL_LENGTH, dict[str, str | Message]()
    for text in texts:
        try:
            if len(text) > longest:
                raise Mistake(Message("Use %(limit)s characters at most.", limit=longest))
            spelt[text] = _damage(text) or _spell(text, last, shown, point)
        except Mistake as mistake:
            wrong = Message("“%(value)s” cannot be used. %(advice)s")
            spelt[text] = wrong.with_values(value=clean_line(text)[:40], advice=mistake.message)
    return last, spelt


def _likely_types(texts: list[str]) -> tuple[str, ...]:
    if not texts or any(_CODE.search(text.partition(",")[0].partition(".")[0]) for text in texts):
        return ()
    if all(fold(text) in ("true", "false", "vrai", "faux") for text in texts):
        return ("boolean",)
    if all(_DATED.match(text) for text in texts):
        return ("date", "decimal")
    return ("decimal",) if any(_DECIMAL_MARK.search(text) for text in texts) else ("integer", "decimal")


def _spell(text: str, column_type: str, shown_point: str | None, point: str) -> str:
    if column_type == "text":
        return text
    if column_type == "date":
        return read_date(_MIDNIGHT.sub("", text)).isoformat()
    if column_type == "boolean":
        if (truth := _TRUTH.get(fold(text))) is None:
            raise Mistake(Message("Write yes or no."))
        return truth
    if _PLAIN_WHOLE.fullmatch(text):
        return text
    if _PADDED.match(text):
        raise Mistake(Message("A number has no leading zero. If it is a code, give this column the type text."))
    mark = shown_point or point
    unsure = _THOUSAND_OR_FRACTION.fullmatch(text)
    if column_type == "decimal" and not shown_point and unsure and unsure[1] != point:
        advice = Message("This could mean two numbers. Write no thousands separator, and “%(mark)s” before decimals.")
        raise Mistake(advice.with_values(mark=point))
    number = read_decimal(text, "fr" if mark == "," else "en", places=0 if column_type == "integer" else None)
    if column_type == "integer" and number % 1:
        raise Mistake(NOT_WHOLE)
    return spell_cell(int(number) if column_type == "integer" else number)
