"""Reminds the experts whose opinion is nearly due, or overdue."""

from contextlib import suppress

from portal import current
from portal.errors import NotFound
from portal.services.correspondence.opinions import send_due_reminders
from portal.store import finder
from portal.store.correspondence import OPINION_REMINDERS
from portal.sweeps.registry import passing_over_failure, sweep


@sweep()
def remind_experts() -> None:
    for row in finder.find(OPINION_REMINDERS, current.now()):
        with passing_over_failure(f"the opinions of case number {row.id}"), suppress(NotFound):
            send_due_reminders(row.id)
