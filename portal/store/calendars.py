"""Calendars and appointments. Writes, and reads that are `locked`, need the lock of `portal.store.sharing`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, insert, select, update

from portal.store.database import execute, table
from portal.store.finder import Shape
from portal.store.models.calendars import AppointmentRow, CalendarRow
from portal.store.teams import Reach
from portal.workflow.calendars import LONGEST_SLOT, Booked

_calendars, _appointments = table(CalendarRow), table(AppointmentRow)

REMINDERS = Shape(
    (_appointments.c.remind_at, _appointments.c.id),
    lambda now: _appointments.c.remind_at <= now,
    skips_halted_cases=False,
)


class Booking(StrEnum):
    """Where an appointment stands. Only one that is held takes its desk's time."""

    HELD = "held"
    DISPLACED = "displaced"  # its desk has been closed, and its case has yet to hear of it
    CALLED_OFF = "called_off"
    CANCELLED = "cancelled"
    RELEASED = "released"  # by the case's own course: a step, another answer, or its end


@dataclass(frozen=True)
class StoredAppointment:
    id: int
    calendar_id: int
    case_id: int
    field: str
    pool: str
    desk: str
    desk_label: Mapping[str, str]
    location: str
    starts_at: datetime
    ends_at: datetime
    standing: str
    reason: str
    revision: int
    remind_at: datetime | None
    changed_at: datetime

    @property
    def is_held(self) -> bool:
        return self.standing == Booking.HELD

    @property
    def is_called_off(self) -> bool:
        return self.standing in (Booking.DISPLACED, Booking.CALLED_OFF)

    @property
    def is_claimed(self) -> bool:
        """Say whether its case counts it among its places."""
        return self.standing in (Booking.HELD, Booking.DISPLACED)


def _read(query: Select[*tuple[Any, ...]], locked: bool) -> Sequence[Any]:
    return execute(query.with_for_update() if locked else query).all()


def calendar_named(tenant_id: int, name: str, locked: bool = False) -> Row[Any] | None:
    return next(iter(_read(select(_calendars).filter_by(tenant_id=tenant_id, name=name), locked)), None)


def calendars_of(tenant_id: int) -> Sequence[Row[Any]]:
    return execute(select(_calendars).filter_by(tenant_id=tenant_id).order_by(_calendars.c.name)).all()


def add_calendar(tenant_id: int, name: str, definition: dict[str, Any]) -> None:
    execute(insert(_calendars), {"tenant_id": tenant_id, "name": name, "definition": definition, "editors": []})


def update_calendar(calendar_id: int, **values: Any) -> None:
    execute(update(_calendars).filter_by(id=calendar_id).values(values))


def _appointments_where(*conditions: ColumnElement[bool], locked: bool) -> list[StoredAppointment]:
    query = select(*(_appointments.c[each.name] for each in fields(StoredAppointment))).where(*conditions)
    return [StoredAppointment(*row) for row in _read(query.order_by(_appointments.c.id), locked)]


def appointments_of(case_id: int, locked: bool = False) -> list[StoredAppointment]:
    return _appointments_where(_appointments.c.case_id == case_id, locked=locked)


def appointment_by_id(appointment_id: int, locked: bool = False) -> StoredAppointment | None:
    return next(iter(_appointments_where(_appointments.c.id == appointment_id, locked=locked)), None)


def _held_on(calendar_id: int) -> ColumnElement[bool]:
    return (_appointments.c.calendar_id == calendar_id) & (_appointments.c.standing == Booking.HELD.value)


def locked_upcoming(calendar_id: int, now: datetime) -> list[StoredAppointment]:
    return _appointments_where(_held_on(calendar_id), _appointments.c.starts_at > now, locked=True)


def booked_between(calendar_id: int, start: datetime, end: datetime, locked: bool = False) -> list[Booked]:
    """Read the appointments that overlap a period, wherever they begin."""
    begins, ends = _appointments.c.starts_at, _appointments.c.ends_at
    overlaps = begins > start - timedelta(minutes=LONGEST_SLOT), begins < end, ends > start
    query = select(_appointments.c.desk, begins, ends).where(_held_on(calendar_id), *overlaps)
    return [(desk, first, last) for desk, first, last in _read(query, locked)]


def add_appointment(**values: Any) -> StoredAppointment:
    return StoredAppointment(
        execute(insert(_appointments).returning(_appointments.c.id), values).scalar_one(), **values
    )


def update_appointment(appointment_id: int, **values: Any) -> None:
    execute(update(_appointments).filter_by(id=appointment_id).values(values))


def claim_reminder(appointment_id: int, seen: datetime) -> bool:
    """Take a reminder that is due, unless another sweep has, or the appointment has changed."""
    still_due = update(_appointments).filter_by(id=appointment_id, remind_at=seen)
    return bool(execute(still_due.values(remind_at=None)).rowcount)


def next_held(calendar_id: int, after: datetime, desk: str, reach: Reach) -> datetime | None:
    """Find when the next appointment that someone may see begins, at one desk or at any."""
    starts_at = _appointments.c.starts_at
    query = select(starts_at).where(_held_on(calendar_id), starts_at >= after, reach.covers_id(_appointments.c.case_id))
    query = query.where(_appointments.c.desk == desk) if desk else query
    return execute(query.order_by(starts_at).limit(1)).scalar()


def listed_between(calendar_id: int, start: datetime, end: datetime, reach: Reach) -> list[StoredAppointment]:
    """Read the appointments of a period that their cases did not give up, in order, as far as someone may see."""
    is_given_up = _appointments.c.standing.in_([Booking.CANCELLED.value, Booking.RELEASED.value])
    on_calendar = _appointments.c.calendar_id == calendar_id, _appointments.c.starts_at.between(start, end)
    rows = _appointments_where(*on_calendar, ~is_given_up, reach.covers_id(_appointments.c.case_id), locked=False)
    return sorted(rows, key=lambda row: (row.starts_at, row.desk))
