"""Adds to a case's trail without moving the case."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from portal.engine.changes import Event
from portal.engine.commands import Command
from portal.engine.run import Run
from portal.errors import Refusal
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.commands import Performed, perform
from portal.store import overview
from portal.store.records import StoredCase

NOTE = "note.added"
NOTE_LENGTH = 4000


@dataclass(frozen=True)
class Annotate(Command):
    """What it says is personal: signed with the trail, and removed by an erasure."""

    type: str
    personal: dict[str, Any]
    needs_running_case = False

    def apply(self, run: Run) -> None:
        run.events.append(Event(self.type, personal=dict(self.personal)))


class _Repeated(Exception):
    pass


def add_note(case: StoredCase, note: str, actor: Actor) -> None:
    """For staff alone. The same note twice running, as from a double click, is kept once."""
    if not note:
        raise Refusal(Message("Write the note first."))
    if len(note) > NOTE_LENGTH:
        raise Refusal(Message("Shorten this to %(most)s characters.", most=NOTE_LENGTH))

    def refuse_repeat(performed: Performed) -> None:
        last = performed.case.event_count
        if overview.personal_details(case.id, last) == overview.personal_details(case.id, last - 1):
            raise _Repeated

    with suppress(_Repeated):
        perform(case.id, Annotate(NOTE, {"note": note}), actor, also=refuse_repeat)
