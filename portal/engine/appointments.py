"""The command that moves or cancels an appointment. It replaces the answer, so that the places and the dates follow."""

from dataclasses import dataclass
from typing import Literal

from portal.engine import correction
from portal.engine.changes import Event
from portal.engine.commands import Command
from portal.engine.run import Run
from portal.engine.state import CaseState
from portal.errors import Stale
from portal.fields.appointment import as_cancelled, bookings_in, pool_of
from portal.i18n import Message
from portal.workflow.values import RowCopy, Value

CHANGED = Message("Nothing was done: this appointment has changed since the page was shown. Look at it again first.")


@dataclass(frozen=True)
class ChangeAppointment(Command):
    how: Literal["moved", "cancelled", "called_off"]
    question: str  # as `step.field` or `step.group.field`
    pool: str  # of the slot that it has, or last had
    to: RowCopy | None = None
    was_cancelled: bool = False
    needs_running_case = False

    def apply(self, run: Run) -> None:
        run.events.append(Event(f"appointment.{self.how}"))
        step, *path = self.question.split(".")
        field, number = run.workflow.place_fields.get(self.question), run.latest_answers().get(step)
        values = run.answer(number).values if number else None
        answers = []
        if field and field.kind.reads_calendar:
            answers = [each for each in bookings_in(values, path, field) if pool_of(field, each) == self.pool]
        old = next((each for each in answers if each["cancelled"] == self.was_cancelled), None)
        if number and old and run.case.state not in (CaseState.CANCELLED, CaseState.FAILED):
            correction.correct(run, number, _replaced(values, old, self.to or as_cancelled(old)))
        elif self.to:
            # Without `to` the slot is given back all the same, since an erased case has no answer left to mark.
            raise Stale(CHANGED)


def _replaced(values: Value, old: RowCopy, new: RowCopy) -> Value:
    if values is old:
        return new
    if isinstance(values, list):
        return [_replaced(each, old, new) for each in values]
    if isinstance(values, dict) and not isinstance(values, RowCopy):
        return {name: _replaced(each, old, new) for name, each in values.items()}
    return values
