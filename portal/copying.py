"""A quick copy with changes, for the frozen dataclasses that every request copies many times."""

from typing import Any, Self


class Copyable:
    def but(self, **changes: Any) -> Self:
        """Copy with changes. `dataclasses.replace` takes five times as long, since it sets each field in turn."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **changes)
        assert len(vars(copy)) == len(vars(self)), changes
        return copy
