"""Cuts lists into pages. A list is read with one row too many, which shows without counting that a page follows."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Row = TypeVar("Row")
Place = TypeVar("Place")


def cut_page(rows: Sequence[Row], size: int, place_of: Callable[[Row], Place]) -> tuple[Sequence[Row], Place | None]:
    """Give a page, and the place of its last row if others follow."""
    return rows[:size], place_of(rows[size - 1]) if len(rows) > size else None
