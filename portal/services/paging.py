"""Lists are read with one row more than a page holds, which tells whether there is a next page without counting."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Row = TypeVar("Row")
Place = TypeVar("Place")


def cut_page(rows: Sequence[Row], size: int, place_of: Callable[[Row], Place]) -> tuple[Sequence[Row], Place | None]:
    """A page, and the place of its last row if others follow."""
    return rows[:size], place_of(rows[size - 1]) if len(rows) > size else None
