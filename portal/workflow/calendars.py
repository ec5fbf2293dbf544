"""Calendars of appointments: their desks, hours and closures, and the slots that follow from them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import TypeAlias

from portal.caching import cached_property
from portal.durations import Calendar, Duration
from portal.i18n import Message

POOL_KIND = "calendar"
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
SHORTEST_SLOT, LONGEST_SLOT = 5, 480  # minutes
LONGEST_NOTICE = timedelta(days=366)
MOST_DESKS, MOST_CLOSURES, LONGEST_LABEL = 20, 200, 200

# When a desk opens and closes on one day, in minutes after midnight on the wall clock.
Hours: TypeAlias = tuple[tuple[int, int], ...]
# A desk's key, and when one of its appointments begins and ends.
Booked: TypeAlias = tuple[str, datetime, datetime]

WRONG_HOURS = Message("Write hours such as 09:00-12:00, 14:00-17:00, in order and without overlap.")
_TIME = r"([0-9]{1,2})(?:[:h.]([0-5][0-9])|h)?"
_RANGE = re.compile(rf"(?:from|de)?{_TIME}(?:[-–—]|to|à|a){_TIME}")
_NOON = re.compile("midi|noon")
_CLOSED = ("closed", "fermé", "fermée", "ferme", "-", "–")


def read_hours(text: str) -> Hours:
    """Read one day's opening hours. Raises ValueError."""
    hours: list[tuple[int, int]] = []
    if (text := _NOON.sub("12h", "".join(text.lower().split()))) in _CLOSED:
        return ()
    for part in filter(None, re.split("[,;/]|and|et|puis", text)):
        if not (found := _RANGE.fullmatch(part)):
            raise ValueError(part)
        opens, closes = (int(found[at]) * 60 + int(found[at + 1] or 0) for at in (1, 3))
        if not (hours[-1][1] if hours else 0) <= opens < closes <= 24 * 60:
            raise ValueError(part)
        hours.append((opens, closes))
    return tuple(hours)


def spell_hours(hours: Hours) -> str:
    return ", ".join("-".join(f"{minute // 60:02}:{minute % 60:02}" for minute in each) for each in hours)


@dataclass(frozen=True)
class Desk:
    key: str
    label: Mapping[str, str]  # by language
    hours: tuple[Hours, ...]  # from Monday
    location: str = ""


@dataclass(frozen=True)
class Closure:
    first: date
    last: date
    desk: str | None = None  # None for all
    reason: str = ""
    hours: Hours = ()  # on each of those days; with none, the whole day

    def touches(self, booked: Booked, site: Calendar) -> bool:
        desk, start, end = booked
        if not self.first <= (day := site.today(start)) <= self.last or self.desk not in (None, desk):
            return False
        periods = ((_moment(day, since, site), _moment(day, until, site)) for since, until in self.hours)
        return not self.hours or any(since < end and start < until for since, until in periods)


@dataclass(frozen=True)
class Slot:
    """A desk's time for one appointment. Its moments are in UTC."""

    desk: Desk
    start: datetime
    end: datetime


@dataclass(frozen=True)
class DeskCalendar:
    desks: Mapping[str, Desk] = field(default_factory=dict)
    slot: Duration = field(default_factory=lambda: Duration(30, "m"))
    least_notice: Duration = field(default_factory=lambda: Duration(2, "h"))
    most_notice: Duration = field(default_factory=lambda: Duration(60, "d"))
    opens_on_holidays: bool = False
    closures: tuple[Closure, ...] = ()

    def _closes_for_holiday(self, day: date, site: Calendar) -> bool:
        return not self.opens_on_holidays and site.is_holiday(day)

    def slots_on(self, day: date, site: Calendar) -> Iterator[Slot]:
        """Yield a day's slots, desk by desk. Each lasts its real length, on the nights when the clocks change too.

        An hour that is skipped has none, and one that is repeated has them once, so a local time names one slot.
        """
        length, zone = timedelta(seconds=self.slot.seconds), site.zone
        closures = [each for each in self.closures if each.first <= day <= each.last]
        for desk in () if self._closes_for_holiday(day, site) else self.desks.values():
            for opens, closes in desk.hours[day.weekday()]:
                start, last = _moment(day, opens, site), _moment(day, closes, site)
                while start + length <= last:
                    local = start.astimezone(zone)
                    is_closed = any(each.touches((desk.key, start, start + length), site) for each in closures)
                    if not local.fold and opens <= local.hour * 60 + local.minute < closes and not is_closed:
                        yield Slot(desk, start, start + length)
                    start += length

    def obstacle(self, booked: Booked, site: Calendar) -> str | None:
        """Say what stands against an appointment that is booked: "closed", "hours" or nothing."""
        desk, start, end = booked
        day, is_in_closure = site.today(start), any(each.touches(booked, site) for each in self.closures)
        if is_in_closure or desk not in self.desks or self._closes_for_holiday(day, site):
            return "closed"
        hours = self.desks[desk].hours[day.weekday()]
        fits = any(_moment(day, opens, site) <= start and end <= _moment(day, closes, site) for opens, closes in hours)
        return None if fits else "hours"


def _moment(day: date, minute: int, site: Calendar) -> datetime:
    local = datetime.combine(day, time.min) + timedelta(minutes=minute)
    return site.moment(local.date(), local.time())


@dataclass(frozen=True, eq=False)
class DeclaredCalendar:
    name: str
    line: int
    sample: DeskCalendar
    has_own_sample: bool = False  # the file gives it


@dataclass(frozen=True)
class Availability:
    """What a calendar offers at one moment."""

    name: str
    calendar: DeskCalendar
    site: Calendar
    now: datetime
    # Gives the appointments that touch a period.
    read_booked: Callable[[datetime, datetime], Iterable[Booked]] = lambda start, end: ()
    needs_notice: bool = True  # staff may book from now on

    @property
    def earliest(self) -> datetime:
        return self.site.after(self.now, self.calendar.least_notice) if self.needs_notice else self.now

    @cached_property
    def days(self) -> list[date]:
        first, last = map(self.site.today, (self.earliest, self.site.after(self.now, self.calendar.most_notice)))
        return [first + timedelta(days=count) for count in range((last - first).days + 1)]

    def offered_on(self, day: date) -> Iterator[Slot]:
        """Yield the slots of one of its `days` that are not too soon, whether or not they are taken."""
        earliest = self.earliest
        return (slot for slot in self.calendar.slots_on(day, self.site) if slot.start >= earliest)

    def offered(self) -> Iterator[Slot]:
        """Yield every offered slot, earliest first."""
        return (slot for day in self.days for slot in sorted(self.offered_on(day), key=lambda slot: slot.start))

    def free_by_day(self, days: list[date]) -> dict[date, Iterator[Slot]]:
        """Give each day's free slots, which are worked out only as far as they are read."""
        booked = defaultdict(list)
        for desk, *period in self.read_booked(self.site.moment(days[0]), self.site.end_of(days[-1])) if days else ():
            booked[desk].append(tuple(period))
        for periods in booked.values():
            periods.sort()

        def is_free(slot: Slot) -> bool:
            # A desk's appointments never overlap, so only the last to begin before the slot ends can touch it.
            periods = booked[slot.desk.key]
            before = bisect_left(periods, (slot.end,))
            return not before or periods[before - 1][1] <= slot.start

        return {day: filter(is_free, self.offered_on(day)) for day in days}

    def find(self, written: str) -> Slot | None:
        """Find an offered slot by its local time and desk, as 2027-01-05T09:00/a. With no desk, prefer a free one."""
        when, _, desk = written.partition("/")
        try:
            local = datetime.fromisoformat(when)
        except ValueError:
            return None
        if (day := local.date()) not in self.days:
            return None
        slots = [*(() if desk else self.free_by_day([day])[day]), *self.offered_on(day)]
        return next((each for each in slots if self.local(each.start) == local and desk in ("", each.desk.key)), None)

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.site.zone).replace(tzinfo=None, fold=0)

    def key_of(self, slot: Slot) -> str:
        return f"{self.local(slot.start):%Y-%m-%dT%H:%M}/{slot.desk.key}"


def pools_of_calendar(name: str) -> str:
    return f"{POOL_KIND}:{name}"


def pool_of_slot(name: str, key: str, minutes: int) -> str:
    return f"{pools_of_calendar(name)}:{minutes}:{key}"


def is_slot(pool: str) -> bool:
    return pool.startswith(f"{POOL_KIND}:")


def read_pool(pool: str) -> tuple[str, str, timedelta]:
    """Give the calendar, the key and the length of the slot that a pool stands for."""
    _, name, minutes, key = pool.split(":", 3)
    return name, key, timedelta(minutes=int(minutes))
