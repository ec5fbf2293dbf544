"""Deletes cases once their workflow's `retention` has passed since they ended, unless they are held."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice

from portal import current
from portal.engine.changes import Event
from portal.errors import NotFound, Stale
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.answering.uploads import delete_orphans
from portal.services.shared.places import leave_lists
from portal.services.sites import Site, record_site_event
from portal.services.subscriptions import tell_subscribers
from portal.services.workflows import Published, version_by_id
from portal.store import calendars, cases, payments, retention, seals
from portal.store.changes import append_event
from portal.store.database import atomically, flush_old_pages
from portal.store.history import history
from portal.store.records import StoredCase
from portal.store.verification import HELD, RELEASED, flaw_in

MOST_HOLDS_LISTED = 200
NEXT_LISTED = 5


def past_retention(site: Site, form: Published) -> Iterator[StoredCase]:
    """Find the cases past the newest version's retention period, held ones included."""
    if period := form.workflow.retention:
        now = current.now()
        for case in retention.ended_by(form.id, now - period.shortest):
            if case.ended_at and site.calendar.after(case.ended_at, period) <= now:
                yield case


def outlook(site: Site, form: Published) -> tuple[list[tuple[StoredCase, datetime]], bool]:
    """List the next cases to go, each with its date, and whether there are others after them."""
    if not (period := form.workflow.retention):
        return [], False
    free = (case for case in retention.ended_by(form.id, current.now()) if not case.is_held)
    first = list(islice(free, NEXT_LISTED + 1))
    dated = [(case, site.calendar.after(case.ended_at, period)) for case in first if case.ended_at]
    return dated[:NEXT_LISTED], len(dated) > NEXT_LISTED


def apply_retention(
    site: Site, form: Published, actor: Actor, dry_run: bool = False
) -> Generator[tuple[StoredCase, Message | None], None, None]:
    """Apply retention, one transaction a case. Yield each case that is due, with the reason if it is kept."""
    deleted = 0
    try:
        for case in past_retention(site, form):
            if dry_run or case.is_held:
                yield case, _reason_to_keep(case, form)
                continue
            reason = atomically(partial(_delete, case.id, form))
            deleted += not reason
            yield case, reason
    finally:
        if deleted:
            key = form.workflow.key
            atomically(lambda: record_site_event(site, "cases.deleted", actor, workflow=key, count=deleted))
            delete_orphans()
            flush_old_pages()


def _delete(case_id: int, form: Published) -> Message | None:
    if not (case := cases.locked_case(case_id)):
        return Message("This case no longer exists.")
    if not (reason := _reason_to_keep(case, form)):
        seals.add_tombstone(current.settings().keyring, case, current.now())
        leave_lists(case)
        retention.delete_case(case.id)
    return reason


def _reason_to_keep(case: StoredCase, form: Published) -> Message | None:
    if case.is_held:
        return Message("Kept: it is under a legal hold.")
    if any(row.is_held and row.ends_at > current.now() for row in calendars.appointments_of(case.id)):
        return Message("Kept: it has an appointment to come.")
    # Else, whoever can write to the database could have any case deleted under a genuine tombstone.
    if flaw_in(current.settings().keyring, history(case)) or version_by_id(case.version_id).workflow_id != form.id:
        return Message("Kept: its trail does not verify.")
    if payments.is_unsettled(case.id):
        return Message("Kept: a payment or a refund is not settled.")
    if cases.live_tokens(case.id):  # the steps that follow a cancellation
        return Message("Kept: it is still in progress.")
    if retention.has_pending_jobs(case.id):
        return Message("Kept: a message about it has yet to leave.")
    return None


def held_cases(site: Site) -> list[StoredCase]:
    return retention.held_cases(site.id, MOST_HOLDS_LISTED)


def set_hold(site: Site, case_id: int, is_held: bool, actor: Actor) -> None:
    """Put a case under a legal hold, or lift it. Neither retention nor an erasure touches a held case."""

    def work() -> None:
        if not (case := cases.locked_case(case_id)):
            raise NotFound(Message("This case no longer exists."))
        if case.is_held == is_held:
            raise Stale(Message("This case is already held.") if is_held else Message("This case is not held."))
        retention.set_held(case.id, is_held)
        event = Event(HELD if is_held else RELEASED, {"via": actor.via}, actor.personal)
        case = append_event(current.settings().keyring, replace(case, is_held=is_held), event, current.now())
        tell_subscribers(case, [event])
        record_site_event(site, event.type, actor, reference=case.reference)

    atomically(work)
