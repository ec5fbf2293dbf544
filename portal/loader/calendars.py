"""The `calendars` key. A sample is written as a real calendar is, in the file that an operator loads."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import Any

from portal.i18n import SOURCE_LANGUAGE, Message
from portal.workflow import calendars
from portal.workflow.calendars import WEEKDAYS, Closure, DeclaredCalendar, Desk, DeskCalendar, Hours
from portal.workflow.keys import (
    DURATION,
    SCALAR,
    WORD,
    Input,
    Key,
    Syntax,
    any_of,
    for_example,
    group,
    list_of,
    map_of,
    mapping,
    one_of,
)
from portal.workflow.model import Workflow
from portal.workflow.nodes import Keys, Node
from portal.workflow.problems import Problem, Problems, suggesting

NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
WRONG_NAME = Message("Use up to 40 lower-case letters, digits and underscores, and begin with a letter.")
TOO_LONG = Message("Write %(limit)s characters at most.", limit=calendars.LONGEST_LABEL)
WRONG_DAYS = Message("The last day cannot come before the first.")

_DEFAULTS = DeskCalendar()
_OFFICE_HOURS = (calendars.read_hours("09:00-12:00, 14:00-17:00"),) * 5 + ((), ())
_PLAIN_SAMPLE = DeskCalendar({"desk": Desk("desk", {"en": "Desk", "fr": "Guichet"}, _OFFICE_HOURS)})


def calendar_faults(calendar: DeskCalendar) -> Iterator[tuple[str, Message]]:
    """Yield each key whose value a calendar cannot have, with the reason."""
    minutes, seconds = divmod(calendar.slot.seconds, 60)
    if seconds or not calendars.SHORTEST_SLOT <= minutes <= calendars.LONGEST_SLOT:
        yield "slot", Message("A slot lasts from 5 minutes to 8 hours.")
    if calendar.most_notice.seconds > calendars.LONGEST_NOTICE.total_seconds():
        yield "most_notice", Message("Appointments can be offered a year ahead at most.")
    if calendar.least_notice.seconds > calendar.most_notice.seconds:
        yield "least_notice", Message("The least notice cannot be longer than the most.")
    if len(calendar.desks) > calendars.MOST_DESKS:
        yield "desks", Message("A calendar has at most %(limit)s desks.", limit=calendars.MOST_DESKS)
    if len(calendar.closures) > calendars.MOST_CLOSURES:
        yield "closed", Message("A calendar has at most %(limit)s closures.", limit=calendars.MOST_CLOSURES)
    for closure in calendar.closures:
        if closure.desk and closure.desk not in calendar.desks:
            yield "closed", Message("There is no desk “%(name)s”.", name=closure.desk)


def _read_words(node: Node) -> str:
    if len(words := " ".join(node.string().split())) > calendars.LONGEST_LABEL:
        raise node.error(TOO_LONG)
    return words


def _read_label(node: Node) -> dict[str, str]:
    if node.is_mapping:
        return {language.word(): _read_words(words) for language, words in node.entries()}
    return {SOURCE_LANGUAGE: _read_words(node)}


def _read_hours(node: Node) -> Hours:
    try:
        return calendars.read_hours(",".join(each.string() for each in node.listed()))
    except ValueError:
        raise node.error(calendars.WRONG_HOURS) from None


def _read_day(node: Node) -> date:
    try:
        return date.fromisoformat(node.string())
    except ValueError:
        raise node.error(Message("Write a value such as %(example)s here.", example="2027-03-31")) from None


def _read_closure(given: Keys) -> Closure:
    first, last, hours, desk, reason = (key.read(given) for key in _CLOSURE_KEYS)
    if last and last < first:
        raise given["to"].error(WRONG_DAYS)
    return Closure(first, last or first, desk, reason, hours)


def _read_calendar(given: Keys) -> DeskCalendar:
    written, slot, least, most, holidays, closures = (key.read(given) for key in _CALENDAR_KEYS)
    desks = {}
    for key, desk in written.items():
        if not NAME.fullmatch(key):
            raise given["desks"].error(WRONG_NAME)
        hours = tuple(desk["hours"].get(day) or () for day in WEEKDAYS)
        desks[key] = Desk(key, desk["label"] or {SOURCE_LANGUAGE: key}, hours, desk["location"])
    calendar = DeskCalendar(desks, slot, least, most, holidays == "open", closures)
    for key, fault in calendar_faults(calendar):
        raise given.given.get(key, given.node).error(fault)
    return calendar


_DAY, _WORDS = Syntax(_read_day, SCALAR, input=Input.FIGURE), Syntax(_read_words, SCALAR, input=Input.LINE)
_LABEL = Syntax(_read_label, any_of(SCALAR, {"type": "object", "additionalProperties": SCALAR}), input=Input.TEXT)
_HOURS = list_of(_WORDS).but(read=_read_hours)
_HOLIDAYS = one_of("closed", "open").but(
    choices={"": Message("The desks are closed"), "open": Message("The desks are open")}
)
_DAY_NAMES = (
    *(Message("Monday"), Message("Tuesday"), Message("Wednesday"), Message("Thursday")),
    *(Message("Friday"), Message("Saturday"), Message("Sunday")),
)
_HOURS_HINT = for_example("09:00-12:00, 14:00-17:00")
_WEEK = group(
    *(
        Key(
            day,
            _HOURS,
            "That day’s hours, as “09:00-12:00, 14:00-17:00”.",
            label,
            hint=_HOURS_HINT if day == WEEKDAYS[0] else None,
        )
        for day, label in zip(WEEKDAYS, _DAY_NAMES, strict=True)
    )
)
_DESK = group(
    Key("label", _LABEL, "The desk’s name, in one language or in each.", Message("Name")),
    Key("location", _WORDS, "Where to come.", Message("Where to come"), default=""),
    Key("hours", _WEEK, "The opening hours, by day of the week.", Message("Opening hours"), default={}),
)
_CLOSURE_KEYS = (
    Key("from", _DAY, "The first day.", Message("First day"), is_required=True),
    Key("to", _DAY, "The last day, if there are several.", Message("Last day")),
    Key(
        "hours",
        _HOURS,
        "The hours that are closed on each of those days, if not all are.",
        Message("Closed hours"),
        hint=for_example("14:00-17:00"),
        default=(),
    ),
    Key("desk", WORD, "The desk that is closed, if not all are.", Message("Desk")),
    Key("reason", _WORDS, "What those who had booked are told.", Message("Reason"), default=""),
)
_CALENDAR_KEYS = (
    Key("desks", map_of(_DESK), "The desks, by key.", Message("Desks"), default={}, adding=Message("Add a desk")),
    Key(
        "slot",
        DURATION,
        "The length of an appointment. Default: 30m.",
        Message("Length of an appointment"),
        default=_DEFAULTS.slot,
    ),
    Key(
        "least_notice",
        DURATION,
        "How soon one can be. Default: 2h.",
        Message("Least notice"),
        default=_DEFAULTS.least_notice,
    ),
    Key(
        "most_notice",
        DURATION,
        "How far ahead one can be. Default: 60d.",
        Message("How far ahead people can book"),
        default=_DEFAULTS.most_notice,
    ),
    Key(
        "holidays",
        _HOLIDAYS,
        "Whether the desks open on public holidays. Default: closed.",
        Message("On public holidays"),
    ),
    Key(
        "closed",
        list_of(mapping(_read_closure, *_CLOSURE_KEYS)),
        "The closures.",
        Message("Closures"),
        default=(),
        adding=Message("Add a closure"),
    ),
)
CALENDAR = mapping(_read_calendar, *_CALENDAR_KEYS)
_SAMPLE = Key(
    "sample",
    CALENDAR,
    "A calendar for the check, scenarios and Try.",
    Message("Sample calendar"),
    default=_PLAIN_SAMPLE,
)
CALENDARS = Key(
    "calendars",
    map_of(
        mapping(lambda given: DeclaredCalendar("", given.node.line, _SAMPLE.read(given), "sample" in given), _SAMPLE)
    ).then(lambda declared: {name: replace(each, name=name) for name, each in declared.items()}),
    "The calendars on which the workflow books appointments, by name.",
    Message("Calendars"),
    is_rare=True,
    default={},
    adding=Message("Add a sample calendar"),
    hint=Message("The preview, Try and the checks use these. A published form uses the site’s own calendar."),
)


def write_calendar(calendar: DeskCalendar) -> dict[str, Any]:
    """Give the plain data that CALENDAR reads back."""

    def filled(entries: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in entries.items() if value}

    def write_desk(desk: Desk) -> dict[str, Any]:
        hours = filled(dict(zip(WEEKDAYS, map(calendars.spell_hours, desk.hours), strict=True)))
        return filled({"label": dict(desk.label), "location": desk.location, "hours": hours})

    def write_closure(closure: Closure) -> dict[str, Any]:
        when = {"from": str(closure.first), "to": str(closure.last), "hours": calendars.spell_hours(closure.hours)}
        return filled({**when, "desk": closure.desk, "reason": closure.reason})

    return filled(
        {
            **{name: str(getattr(calendar, name)) for name in ("slot", "least_notice", "most_notice")},
            "holidays": "open" if calendar.opens_on_holidays else "closed",
            "desks": {key: write_desk(desk) for key, desk in calendar.desks.items()},
            "closed": list(map(write_closure, calendar.closures)),
        }
    )


def link_calendars(workflow: Workflow) -> Workflow:
    """Give each question its calendar. In a file that declares none, a calendar has a plain sample."""
    declared, problems = dict(workflow.calendars), Problems()
    awaited = [f"{path}." for step in workflow.steps.values() if (path := step.work.awaited_place)]
    for path, field in workflow.place_fields.items():
        if not field.kind.reads_calendar:
            continue
        name = field.settings["calendar"]
        if workflow.calendars and name not in workflow.calendars:
            unknown = Message("Declare the calendar “%(name)s” under “calendars”.", name=name)
            problems.append(Problem(field.line, suggesting(unknown, name, workflow.calendars)))
        if not NAME.fullmatch(name):
            problems.append(Problem(field.line, WRONG_NAME))
        if workflow.steps[path.partition(".")[0]].for_each or f"{path}.".startswith(tuple(awaited)):
            alone = Message("An appointment cannot be asked in a “for_each” step, nor awaited by a “place” step.")
            problems.append(Problem(field.line, alone))
        field.settings["calendar"] = declared.setdefault(name, DeclaredCalendar(name, field.line, _PLAIN_SAMPLE))
    problems.raise_if_any()
    return workflow if declared == workflow.calendars else replace(workflow, calendars=declared)
