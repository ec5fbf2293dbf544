"""Adds to a case's trail without moving the case."""

from dataclasses import dataclass
from typing import Any

from portal.engine.changes import Event
from portal.engine.commands import Command
from portal.engine.run import Run


@dataclass(frozen=True)
class Annotate(Command):
    """What it says is personal: signed with the trail, and removed by an erasure."""

    type: str
    personal: dict[str, Any]
    needs_running_case = False

    def apply(self, run: Run) -> None:
        run.events.append(Event(self.type, personal=dict(self.personal)))
