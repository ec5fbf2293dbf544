"""Turns what staff type in a calendar's pages into edits of it, and a calendar back into what those pages show."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from itertools import count

from portal.durations import Duration
from portal.errors import Stale, WrongEntry
from portal.i18n import Message, languages
from portal.loader.calendars import TOO_LONG, WRONG_DAYS
from portal.services.entries import read_day
from portal.workflow import calendars
from portal.workflow.calendars import WEEKDAYS, Closure, Desk, DeskCalendar
from portal.workflow.captions import duration_caption
from portal.workflow.values import printable

Typed = Mapping[str, str]
DURATIONS = ("slot", "least_notice", "most_notice")


def shown_rules(rules: DeskCalendar, language: str) -> dict[str, str]:
    durations = {name: _spell(getattr(rules, name), language) for name in DURATIONS}
    return durations | {"holidays": "open" if rules.opens_on_holidays else "closed"}


def _spell(duration: Duration, language: str) -> str:
    """Write a duration in words that `Duration.parse` reads back."""
    words = duration_caption(duration, language)
    return words if Duration.parse(words) == duration else str(duration)


def with_rules(rules: DeskCalendar, typed: Typed) -> DeskCalendar:
    def read(name: str) -> Duration:
        if not (duration := Duration.parse(typed.get(name, ""))):
            raise WrongEntry(name, Message("Write a length of time, such as 20 minutes, 2 hours or 30 days."))
        return duration

    slot, least, most = map(read, DURATIONS)
    is_open = typed.get("holidays") == "open"
    return replace(rules, slot=slot, least_notice=least, most_notice=most, opens_on_holidays=is_open)


def shown_desk(desk: Desk) -> dict[str, str]:
    hours = dict(zip(WEEKDAYS, map(calendars.spell_hours, desk.hours), strict=True))
    labels = {f"label_{each}": desk.label.get(each, "") for each in languages()}
    return labels | {"location": desk.location} | hours


def find_desk(rules: DeskCalendar, key: str) -> Desk:
    if key not in rules.desks:
        raise Stale(Message("There is no desk “%(name)s”.", name=key[:80]))
    return rules.desks[key]


def with_desk(rules: DeskCalendar, key: str | None, typed: Typed) -> DeskCalendar:
    """Replace a desk, or add one. Adding the same one twice adds it once."""
    label = {each: words for each in languages() if (words := _words(typed, f"label_{each}"))}
    first_name = f"label_{next(iter(languages()))}"
    if not label:
        raise WrongEntry(first_name, Message("Give the desk a name."))
    own_key = find_desk(rules, key).key if key else _new_key(rules)
    desk = Desk(own_key, label, tuple(_hours(typed, day) for day in WEEKDAYS), _words(typed, "location"))
    for other in rules.desks.values():
        if not key and other == replace(desk, key=other.key):
            return rules
        if other.key != own_key and other.label == label:
            raise WrongEntry(first_name, Message("Another desk has this name."))
    return replace(rules, desks={**rules.desks, own_key: desk})


def _new_key(rules: DeskCalendar) -> str:
    return next(key for number in count(len(rules.desks) + 1) if (key := f"desk_{number}") not in rules.desks)


def without_desk(rules: DeskCalendar, key: str) -> DeskCalendar:
    desks = {each: desk for each, desk in rules.desks.items() if each != key}
    return replace(rules, desks=desks, closures=tuple(each for each in rules.closures if each.desk != key))


def read_closure(typed: Typed) -> Closure:
    if not (first := read_day(typed.get("first", ""))):
        raise WrongEntry("first", Message("Enter a date."))
    if not (last := read_day(typed["last"]) if typed.get("last") else first):
        raise WrongEntry("last", Message("Enter a date."))
    if last < first:
        raise WrongEntry("last", WRONG_DAYS)
    return Closure(first, last, typed.get("desk") or None, _words(typed, "reason"), _hours(typed, "hours"))


def with_closure(rules: DeskCalendar, closure: Closure, today: date) -> DeskCalendar:
    """Add a closure, and forget those that are over."""
    if closure.last < today:
        raise WrongEntry("first", Message("Choose today or a later day."))
    kept = {each for each in (*rules.closures, closure) if each.last >= today}
    return replace(rules, closures=tuple(sorted(kept, key=lambda each: (each.first, each.desk or "", repr(each)))))


def without_closure(rules: DeskCalendar, closure: Closure) -> DeskCalendar:
    return replace(rules, closures=tuple(each for each in rules.closures if each != closure))


def _hours(typed: Typed, name: str) -> calendars.Hours:
    try:
        return calendars.read_hours(typed.get(name, ""))
    except ValueError:
        raise WrongEntry(name, calendars.WRONG_HOURS) from None


def _words(typed: Typed, name: str) -> str:
    if len(words := " ".join(printable(typed.get(name, "")).split())) > calendars.LONGEST_LABEL:
        raise WrongEntry(name, TOO_LONG)
    return words
