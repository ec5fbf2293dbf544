"""Changes to a calendar. One that takes its desk from an appointment waits until staff have seen whose it is."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from portal import current
from portal.errors import Stale, WrongEntry
from portal.i18n import Message
from portal.loader.calendars import NAME, WRONG_NAME, calendar_faults, write_calendar
from portal.services import outbox
from portal.services.actors import Actor
from portal.services.appointments.booking import revise
from portal.services.appointments.reading import StoredCalendar, calendar_named, find_calendar
from portal.services.identity.staff import Staff, clean_roles
from portal.services.sites import Site, record_site_event
from portal.store import calendars as store
from portal.store.calendars import Booking, StoredAppointment
from portal.store.database import atomically
from portal.store.outbox import Job
from portal.store.sharing import lock_shared
from portal.store.sites import lock_tenant
from portal.workflow.calendars import DeskCalendar
from portal.workflow.model import Workflow


@dataclass(frozen=True)
class Settlement:
    """What staff chose for the appointments that a change affects."""

    calls_off: bool
    shown: str | None = None  # the digest of those that they saw. None stands for whichever they are.


class AppointmentsAffected(Stale):
    def __init__(self, rows: list[StoredAppointment]) -> None:
        super().__init__(Message("Nothing was changed yet. Appointments affected: %(count)s.", count=len(rows)))
        self.rows = sorted(rows, key=lambda row: row.starts_at)
        self.digest = hashlib.sha256(repr([(row.id, row.revision) for row in rows]).encode()).hexdigest()[:16]


def may_edit(staff: Staff, calendar: StoredCalendar) -> bool:
    return staff.is_admin or not staff.roles.isdisjoint(calendar.editors)


def create_calendar(site: Site, name: str, rules: DeskCalendar, actor: Actor) -> None:
    if not NAME.fullmatch(name):
        raise WrongEntry("calendar", WRONG_NAME)

    def work() -> None:
        lock_tenant(site.id)
        if calendar_named(site, name, locked=True):
            raise WrongEntry("calendar", Message("There is already a calendar “%(name)s”.", name=name))
        store.add_calendar(site.id, name, write_calendar(rules))
        record_site_event(site, "calendar.created", actor, name=name)

    atomically(work)


def create_sample_calendars(site: Site, workflow: Workflow, actor: Actor) -> None:
    """Make the calendars that a workflow declares and the site lacks, from its samples."""
    for name, declared in workflow.calendars.items():
        if not calendar_named(site, name):
            create_calendar(site, name, declared.sample, actor)


def change_calendar(
    site: Site, name: str, edit: Callable[[DeskCalendar], DeskCalendar], actor: Actor, settled: Settlement | None = None
) -> int:
    """Apply an edit to a calendar as it is under the lock, and count the appointments that were called off."""

    def work() -> int:
        lock_tenant(site.id)
        lock_shared(site.id)
        stored = find_calendar(site, name, locked=True)
        if (rules := edit(stored.rules)) == stored.rules:
            return 0
        for key, fault in calendar_faults(rules):
            raise WrongEntry(key, fault)
        affected = AppointmentsAffected(_affected(site, stored, rules))
        if affected.rows and not (settled and settled.shown in (None, affected.digest)):
            raise affected
        store.update_calendar(stored.id, definition=write_calendar(rules))
        called_off = affected.rows if settled and settled.calls_off else []
        _displace(site, called_off, rules)
        record_site_event(site, "calendar.changed", actor, name=name, called_off=len(called_off))
        return len(called_off)

    return atomically(work)


def _affected(site: Site, before: StoredCalendar, after: DeskCalendar) -> list[StoredAppointment]:
    def is_affected(row: StoredAppointment) -> bool:
        booked = row.desk, row.starts_at, row.ends_at
        return after.obstacle(booked, site.calendar) not in (None, before.rules.obstacle(booked, site.calendar))

    return list(filter(is_affected, store.locked_upcoming(before.id, current.now())))


def _displace(site: Site, rows: list[StoredAppointment], rules: DeskCalendar) -> None:
    """Free the slots. No case may be locked from here, so each hears of it through the outbox."""
    for row in rows:
        booked = row.desk, row.starts_at, row.ends_at
        reasons = (each.reason for each in rules.closures if each.touches(booked, site.calendar) and each.reason)
        revise(row, current.now(), standing=Booking.DISPLACED.value, reason=next(reasons, ""), remind_at=None)
    outbox.queue([Job("call_off_appointment", site.id, {"appointment": row.id}) for row in rows])


def set_editors(site: Site, name: str, roles: Iterable[str], actor: Actor) -> None:
    """Say which roles may edit a calendar, within the caller's transaction."""
    calendar = find_calendar(site, name, locked=True)
    if (editors := sorted(clean_roles(roles))) != calendar.editors:
        store.update_calendar(calendar.id, editors=editors)
        record_site_event(site, "calendar.changed", actor, name=calendar.name, roles=editors)
