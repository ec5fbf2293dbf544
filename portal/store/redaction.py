"""Takes one person's address, and words of theirs, out of values that otherwise stay."""

import re
from collections.abc import Iterable
from dataclasses import replace

from portal.workflow.values import File, Value

ERASED = "█████"

_ONLY_AN_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+")


class Redactor:
    def __init__(self, address: str, quotes: Iterable[str] = ()) -> None:
        self.address = address
        # Neither canada@example.org nor ada@example.org.uk is ada@example.org.
        whole_address = rf"(?<![\w.+-]){_however_escaped(address)}(?!\w|\\?[.-]\w)"
        longest_first = sorted(quotes, key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(_however_escaped, longest_first), whole_address]), re.IGNORECASE)

    def finds(self, value: Value) -> bool:
        return bool(self.apply(value) != value)

    def apply(self, value: Value) -> Value:
        match value:
            case str() if value.lower().endswith(f"'{self.address}") and _ONLY_AN_ADDRESS.fullmatch(value):
                return value  # o'brien@example.org is someone else
            case str():
                return self._pattern.sub(ERASED, value)
            case File():
                return replace(value, name=self.apply(value.name))
            case list() | tuple():
                return type(value)(self.apply(entry) for entry in value)
            case dict():
                return {self.apply(name): self.apply(entry) for name, entry in value.items()}
        return value


def _however_escaped(text: str) -> str:
    """A document's Markdown has a backslash before each sign and each line break that a person typed."""
    words = ("".join(sign if sign.isalnum() else rf"\\?{re.escape(sign)}" for sign in word) for word in text.split())
    return r"\\?\s+".join(words)
