"""Plays a staff move on a copy of its case, and says in plain words what would follow."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass

from portal.engine.commands import Command
from portal.services.casework.case_file import CaseFile
from portal.services.casework.consequences import answers, result, versions, work
from portal.services.casework.consequences.answers import decisions_on
from portal.services.casework.consequences.played import Consequence, play

__all__ = ["Consequences", "consequences_of", "decisions_on"]

# In the order of their sentences.
_DESCRIPTIONS = (
    result.describe_result,
    result.describe_team,
    versions.describe_migration,
    answers.describe_corrections,
    answers.describe_recomputed,
    answers.describe_signatures,
    answers.describe_other_routes,
    result.describe_places,
    work.describe_tasks,
    work.describe_clock,
    work.describe_deadlines,
    work.describe_mail,
)


@dataclass(frozen=True)
class Consequences:
    lines: tuple[Consequence, ...] = ()

    @property
    def digest(self) -> str:
        """Name these very sentences, so that a page can say which ones it showed."""
        return hashlib.sha256("\n".join(line.sentence for line in self.lines).encode()).hexdigest()[:16]

    @property
    def has_warning(self) -> bool:
        return any(line.is_warning for line in self.lines)

    def go_beyond(self, tokens: Collection[int]) -> bool:
        """Say whether there is more to know than what was asked for these tokens."""
        return self.has_warning or any(line.tokens is None or line.tokens - set(tokens) for line in self.lines)


def consequences_of(file: CaseFile, command: Command, language: str) -> Consequences:
    """List what a move would do, warnings first, or raise the Refusal that it would meet. Nothing is stored."""
    move = play(file, command, language)
    lines = dict.fromkeys(line for describe in _DESCRIPTIONS for line in describe(move))
    return Consequences(tuple(sorted(lines, key=lambda line: not line.is_warning)))
