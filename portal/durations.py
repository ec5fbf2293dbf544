"""Durations as people write them, and the calendar on which they are counted."""

import re
from collections.abc import Container
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Self
from zoneinfo import ZoneInfo

LONGEST = timedelta(days=36_500)

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "business days": 86_400}
_WRITTEN = re.compile(r"([0-9]{1,10})\s*(s|m|h|d|w|business\s+days?)", re.IGNORECASE)


@dataclass(frozen=True)
class Duration:
    count: int
    unit: str

    @classmethod
    def parse(cls, text: str) -> Self | None:
        found = _WRITTEN.fullmatch(text.strip())
        # "6M" may mean months: better refused than read as minutes.
        if not found or found[2] == "M":
            return None
        duration = cls(int(found[1]), found[2].lower() if len(found[2]) == 1 else "business days")
        return duration if duration.seconds <= LONGEST.total_seconds() else None

    @property
    def seconds(self) -> int:
        """Its length where no calendar applies."""
        return self.count * _SECONDS[self.unit]

    def __str__(self) -> str:
        return f"{self.count}{self.unit}" if len(self.unit) == 1 else f"{self.count} {self.unit}"


@dataclass(frozen=True)
class Calendar:
    """A site's time zone, and the country whose public holidays it keeps, such as FR or FR-57."""

    time_zone: str = "UTC"
    country: str | None = None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def today(self, now: datetime) -> date:
        return now.astimezone(self.zone).date()

    def moment(self, day: date, at: time = time.min) -> datetime:
        return datetime.combine(day, at, self.zone).astimezone(UTC)

    def placed(self, written: datetime) -> datetime:
        """A moment that was written without a zone is in the site's."""
        return written.replace(tzinfo=written.tzinfo or self.zone)

    def after(self, start: datetime, duration: Duration) -> datetime:
        """Days are counted on the wall clock, so that 09:00 stays 09:00 across a clock change."""
        if duration.unit in ("s", "m", "h"):
            return start + timedelta(seconds=duration.seconds)
        local = start.astimezone(self.zone)
        if duration.unit != "business days":
            return (local + timedelta(seconds=duration.seconds)).astimezone(UTC)
        for _ in range(duration.count):
            local += timedelta(days=1)
            while not self.is_business_day(local.date()):
                local += timedelta(days=1)
        return local.astimezone(UTC)

    def is_business_day(self, day: date) -> bool:
        return day.weekday() < 5 and not (self.country and day in public_holidays(self.country, day.year))


@cache
def public_holidays(country: str, year: int) -> Container[date]:
    """Raises NotImplementedError for a country or subdivision that is not known."""
    import holidays

    code, _, subdivision = country.partition("-")
    return frozenset(holidays.country_holidays(code, subdiv=subdivision or None, years=year))
