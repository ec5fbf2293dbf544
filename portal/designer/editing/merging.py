"""Brings together two people's changes to the same text, line by line."""

from dataclasses import dataclass
from difflib import SequenceMatcher


@dataclass(frozen=True)
class _Change:
    start: int
    end: int
    lines: list[str]

    def touches(self, other: "_Change") -> bool:
        if self.start == self.end or other.start == other.end:
            return self.start <= other.end and other.start <= self.end
        return self.start < other.end and other.start < self.end


def merge(base: str, mine: str, theirs: str) -> str | None:
    """Both sets of changes, or None if they touch the same lines."""
    lines = base.splitlines(keepends=True)
    my_changes = _changes(lines, mine)
    their_changes = [change for change in _changes(lines, theirs) if change not in my_changes]
    if any(one.touches(other) for one in my_changes for other in their_changes):
        return None
    for change in sorted(my_changes + their_changes, key=lambda change: -change.start):
        lines[change.start : change.end] = change.lines
    return "".join(lines)


def _changes(before: list[str], text: str) -> list[_Change]:
    after = text.splitlines(keepends=True)
    steps = SequenceMatcher(None, before, after).get_opcodes()
    return [_Change(start, end, after[first:last]) for kind, start, end, first, last in steps if kind != "equal"]
