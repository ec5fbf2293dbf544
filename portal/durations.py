"""Durations as people write them, and the calendar on which they are counted."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Self, TypeVar
from zoneinfo import ZoneInfo

from portal.i18n import Message, fold

if TYPE_CHECKING:
    from holidays import HolidayBase

Day = TypeVar("Day", bound=date)

LONGEST = timedelta(days=36_500)

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "business days": 86_400}
_SECONDS |= {"months": 30 * 86_400, "years": 365 * 86_400}
_MONTHS = {"months": 1, "years": 12}
# Each unit in English and in French, without accents.
_SPELLINGS = {
    "s": "s|seconde?s?",
    "m": "m|min|minutes?",
    "h": "h|hours?|heures?",
    "d": "d|days?|j|jours?",
    "w": "w|weeks?|semaines?",
    "business days": "business days?|jours? ouvres?",
    "months": "months?|mois",
    "years": "years?|ans?|annees?",
}
# The two départements of Alsace, and numbered regions that also have a country code, which phone numbers go by.
_SAME_PLACE = {"FR-67": "FR-6AE", "FR-68": "FR-6AE", "FI-01": "AX", "NO-21": "SJ", "NO-22": "SJ"}
_SAME_PLACE |= {"FR-971": "GP", "FR-972": "MQ", "FR-973": "GF", "FR-974": "RE", "FR-976": "YT"}


@dataclass(frozen=True)
class Duration:
    count: int
    unit: str

    @classmethod
    def parse(cls, text: str) -> Self | None:
        found = re.fullmatch("([0-9]{1,10}) ?(.{1,20})", " ".join(text.split()))
        # "6M" may mean months: better refused than read as minutes.
        if not found or found[2] == "M":
            return None
        unit = next((unit for unit, words in _SPELLINGS.items() if re.fullmatch(words, fold(found[2]))), None)
        duration = cls(int(found[1]), unit) if unit else None
        return duration if duration and duration.seconds <= LONGEST.total_seconds() else None

    @property
    def seconds(self) -> int:
        """Its length where no calendar applies."""
        return self.count * _SECONDS[self.unit]

    @property
    def shortest(self) -> timedelta:
        """Its least length on a calendar: a clock change can take an hour from it, and February two days."""
        return timedelta(seconds=self.seconds, hours=-1, days=-2 if self.unit in _MONTHS else 0)

    @property
    def is_exact(self) -> bool:
        """Say whether it is a number of seconds, whatever the calendar."""
        return self.unit in ("s", "m", "h")

    @property
    def is_in_business_days(self) -> bool:
        return self.unit == "business days"

    def __str__(self) -> str:
        if self.count == 1 and self.unit in _MONTHS:
            return f"1 {self.unit[:-1]}"
        return f"{self.count}{self.unit}" if len(self.unit) == 1 else f"{self.count} {self.unit}"


def add_months(day: Day, months: int) -> Day:
    """Give the same day of a later or an earlier month, or that month's last if it has no such day."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return day.replace(year=year, month=month + 1, day=min(day.day, monthrange(year, month + 1)[1]))


@dataclass(frozen=True)
class Calendar:
    """A site's time zone, and the country whose weekend and public holidays it keeps, such as FR or FR-57."""

    time_zone: str = "UTC"
    country: str | None = None  # its first two letters are the region of phone numbers

    def __post_init__(self) -> None:
        object.__setattr__(self, "country", self.country and (country_code(self.country) or self.country))

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def today(self, now: datetime) -> date:
        return now.astimezone(self.zone).date()

    def wall_clock(self, moment: datetime) -> datetime:
        """Give the local date and time with no zone, as a spreadsheet needs them."""
        return moment.astimezone(self.zone).replace(tzinfo=None, microsecond=0)

    def moment(self, day: date, at: time = time.min) -> datetime:
        return datetime.combine(day, at, self.zone).astimezone(UTC)

    def end_of(self, day: date) -> datetime:
        return self.moment(day + timedelta(days=1)) - timedelta(seconds=1)

    def shift(self, day: date, old: date, new: date, in_business_days: bool = False) -> date:
        """Move a day by as many days, or business days, as there are from `old` to `new`."""
        if not in_business_days:
            return day + (new - old)
        step, first = timedelta(days=1 if new > old else -1), min(old, new)
        for _ in range(sum(self.is_business_day(first + timedelta(days=n + 1)) for n in range(abs(new - old).days))):
            day += step
            while not self.is_business_day(day):
                day += step
        return day

    def placed(self, written: datetime) -> datetime:
        """Put a moment that was written without a zone in the site's."""
        return written.replace(tzinfo=written.tzinfo or self.zone)

    def after(self, start: datetime, duration: Duration) -> datetime:
        """Add a duration. Days are counted on the wall clock, so that 09:00 stays 09:00 across a clock change."""
        if duration.is_exact:
            return start + timedelta(seconds=duration.seconds)
        local = start.astimezone(self.zone)
        if duration.unit in _MONTHS:
            return add_months(local, duration.count * _MONTHS[duration.unit]).astimezone(UTC)
        if not duration.is_in_business_days:
            return (local + timedelta(seconds=duration.seconds)).astimezone(UTC)
        for _ in range(duration.count):
            local += timedelta(days=1)
            while not self.is_business_day(local.date()):
                local += timedelta(days=1)
        return local.astimezone(UTC)

    def is_holiday(self, day: date) -> bool:
        rules = _holidays(self.country, day.year) if self.country else None
        return rules is not None and day in rules

    def is_business_day(self, day: date) -> bool:
        rules = _holidays(self.country, day.year) if self.country else None
        return day.weekday() < 5 if rules is None else rules.is_working_day(day)


@lru_cache
def country_code(typed: str) -> str | None:
    """Give the one spelling of a country or region, such as AT for AUT and RE for FR-974, or None if it is unknown."""
    code = _SAME_PLACE.get(typed.upper(), typed.upper())
    if (rules := _holidays(code)) is None:
        return None
    country = getattr(rules, "country", code)
    if not (region := code.partition("-")[2]):
        return country
    region = rules.subdivisions_aliases.get(region, region)
    parent = getattr(_holidays(region), "parent_entity", None)
    return region if parent and parent.country == country else _SAME_PLACE.get(code := f"{country}-{region}", code)


def country_hint(typed: str) -> Message:
    """Say what to write in place of a code that is not known."""
    rules = _holidays(country := typed.upper().partition("-")[0])
    if rules is None or not (regions := [f"{country}-{each}" for each in rules.subdivisions if " " not in each]):
        return Message("a country code such as FR, or FR-57")
    hint = Message("%(country)s alone, or a region with holidays of its own (%(regions)s)")
    return hint.with_values(country=country, regions=", ".join(regions))


@lru_cache
def _holidays(code: str, year: int | None = None) -> "HolidayBase | None":
    import holidays

    country, _, region = code.partition("-")
    try:
        return holidays.country_holidays(country, subdiv=region or None, years=year, expand=False)
    except NotImplementedError:
        return None
