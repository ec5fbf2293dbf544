"""Reminds people of their appointments."""

from datetime import datetime
from functools import partial

from portal import current
from portal.services.appointments.booking import tell
from portal.services.mail.appointment_letters import AppointmentReminder
from portal.store import calendars, cases, finder
from portal.store.database import atomically
from portal.sweeps.registry import passing_over_failure, sweep


@sweep()
def remind_of_appointments() -> None:
    for due in finder.find(calendars.REMINDERS, current.now()):
        if row := calendars.appointment_by_id(due.id):
            with passing_over_failure(f"the appointment number {row.id}"):
                atomically(partial(_remind, row.case_id, row.id, due.remind_at))


def _remind(case_id: int, appointment_id: int, seen: datetime) -> None:
    if (case := cases.locked_case(case_id)) and calendars.claim_reminder(appointment_id, seen):
        # It may have moved to another desk at the same time, which leaves its reminder as it was.
        row = calendars.appointment_by_id(appointment_id, locked=True)
        if row and row.starts_at > current.now():
            tell(case, AppointmentReminder, row)
