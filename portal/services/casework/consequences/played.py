"""Plays a move on a copy of its case."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial, reduce

from portal import current
from portal.engine.changes import Changes
from portal.engine.commands import Command
from portal.engine.memory import MemoryCase
from portal.engine.run import Run
from portal.engine.state import Token
from portal.fields.base import Field
from portal.i18n import Message
from portal.services.casework.case_file import CaseFile
from portal.services.shared.places import shared_as_seen_by
from portal.services.tables.reading import SiteTables
from portal.store.records import incident_from
from portal.store.staff import addresses_with_role

MOST_NAMED = 8


@dataclass(frozen=True)
class Consequence:
    sentence: str
    is_warning: bool = False
    # The tokens that it is about, if it is about nothing else. One that only repeats what was asked has an empty set.
    tokens: frozenset[int] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class PlayedMove:
    """A move that has run on a copy of its case, with the wording that all its consequences share."""

    file: CaseFile
    command: Command
    before: MemoryCase
    after: MemoryCase
    changes: Changes
    language: str

    def say(self, message: Message, about: Iterable[Token] | None = None, is_warning: bool = False) -> Consequence:
        numbers = None if about is None else frozenset(token.number for token in about)
        return Consequence(message.in_language(self.language), is_warning, numbers)

    def list_names(self, names: Iterable[str]) -> str:
        listed = list(dict.fromkeys(names))
        if len(listed) <= MOST_NAMED + 1:
            return ", ".join(listed)
        more = Message(
            "%(names)s and %(count)s others", names=self.list_names(listed[:MOST_NAMED]), count=len(listed) - MOST_NAMED
        )
        return more.in_language(self.language)

    def quote(self, words: str) -> str:
        return Message("“%(words)s”", words=words).in_language(self.language)

    def title(self, step: str, token: Token | None = None) -> str:
        found = self.after.workflow.steps.get(step) or self.file.step(step)
        return found.title.render(self.language, self.after.scope(token) if token else None)

    def people(self, tokens: Iterable[Token]) -> str:
        names = (name for token in tokens for name in (*token.recipients, *map(self.role, filter(None, [token.role]))))
        return self.list_names(names) or Message("nobody").in_language(self.language)

    def role(self, role: str) -> str:
        return Message("the role “%(role)s”", role=role).in_language(self.language)

    def by_title(self, tokens: Iterable[Token]) -> Iterable[tuple[str, list[Token]]]:
        """Group tokens by step, so that a wide for_each is one sentence."""
        steps = defaultdict(list)
        for token in tokens:
            steps[token.step].append(token)
        return [(self.title(step, each[0] if len(each) == 1 else None), each) for step, each in steps.items()]

    def label(self, field: Field) -> str:
        return field.label.render(self.language) if field.label else field.name


def copy_of(file: CaseFile) -> MemoryCase:
    past, incidents = file.history, map(incident_from, file.open_incidents)
    copy = MemoryCase(file.workflow, current.now(), file.site.calendar)
    copy.tables = SiteTables(file.site)
    copy.load(file.case.for_engine(), past.tokens.values(), past.answers.values(), incidents)
    copy.find_members = partial(addresses_with_role, file.site.id)
    copy.shared = shared_as_seen_by(file.case)
    return copy


def run_on(case: MemoryCase) -> Run:
    """Give the engine's view of a copy, for its functions that only read."""
    return Run(case.workflow, case, case.now, case.calendar)


def play(file: CaseFile, command: Command, language: str) -> PlayedMove:
    """Run a move on a copy, or raise the Refusal that it would meet."""
    before = copy_of(file)
    after = before.fork()
    changes = after.run(command)
    # A deadline that the move puts in the past fires at the next sweep, so it is part of the move.
    moved = [new.deadline for old, new in changes.updated if new.timers != old.timers]
    if (clock := after.case.clock) and clock.deadline != file.case.clock_due:
        moved.append(clock.deadline)
    if any(deadline and deadline <= after.now for deadline in moved):
        changes = reduce(Changes.followed_by, after.advance_to(after.now), changes)
    return PlayedMove(file, command, before, after, changes, language)
