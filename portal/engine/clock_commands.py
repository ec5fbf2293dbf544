"""The commands on a case's clock, and on the day from which it counts."""

from dataclasses import dataclass, replace
from datetime import date, datetime

from portal.engine import clock, joins, movement
from portal.engine.changes import Event
from portal.engine.commands import Command
from portal.engine.run import Run
from portal.engine.state import CaseClock, ClockState
from portal.errors import Refusal, Stale
from portal.i18n import Message

_CHANGED = Message("This deadline has changed.")


def _running_clock(run: Run, seen: datetime) -> CaseClock:
    found = run.case.clock
    if not found or found.deadline != seen:
        raise Stale(_CHANGED)
    return found


@dataclass(frozen=True)
class ExpireClock(Command):
    """Let the clock run out, if it is still running towards the moment that was read."""

    seen: datetime
    is_early: bool = False  # the checker and `portal cases fire` do not wait for that moment

    def apply(self, run: Run) -> None:
        running, declared = _running_clock(run, self.seen), run.workflow.clock
        if self.seen > run.now and not self.is_early:
            raise Stale(Message("This deadline is not due yet."))
        clock.record(run, "clock.expired", replace(running, state=ClockState.EXPIRED, due=min(running.due, run.now)))
        if not (declared and declared.then and (branches := run.branches())):
            return
        # The step reads what every branch has gathered so far.
        source = joins.merged(branches).but(late_for={})
        for token in branches if declared.withdraws else ():
            run.withdraw(token)
        run.ready.append(movement.visit(run, declared.then, source).number)


@dataclass(frozen=True)
class MoveClock(Command):
    """Give a running clock another due date."""

    seen: datetime
    to: datetime

    def apply(self, run: Run) -> None:
        running = _running_clock(run, self.seen)
        if self.to <= run.now:
            raise Refusal(Message("The new deadline must be in the future."))
        clock.record(run, "clock.moved", replace(running, due=self.to))


@dataclass(frozen=True)
class CorrectReceived(Command):
    """Correct the day on which the request arrived. A clock that counts from it moves by as much."""

    to: date
    needs_running_case = False

    def apply(self, run: Run) -> None:
        if self.to > run.calendar.today(run[1].created_at):
            raise Refusal(Message("A request cannot have arrived after the day on which it was entered."))
        run.case = replace(run.case, received=self.to)
        run.events.append(Event("case.received", {"day": self.to.isoformat()}))
        clock.recount(run)
