"""The keys of a workflow's clock and of its schedule."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time

from portal.i18n import Message
from portal.steps.syntax import TIME_OF_DAY
from portal.workflow.calendars import WEEKDAYS
from portal.workflow.keys import DURATION, FLAG, NODE, STEP_NAME, TEXT, Input, Key, list_of, mapping, one_of, read_keys
from portal.workflow.model import Workflow
from portal.workflow.names import wrong_names
from portal.workflow.nodes import Keys, Node, needs
from portal.workflow.problems import Problem
from portal.workflow.timing import Clock, Every, Schedule

_CLOCK_KEYS = (
    Key(
        "after",
        DURATION,
        "How long the clock runs.",
        Message("Time limit for the whole case"),
        hint=Message("Counted from the day on which the request arrived."),
        is_required=True,
    ),
    Key("title", TEXT, "What pages call its due date.", Message("Name of the time limit")),
    Key(
        "from",
        STEP_NAME,
        "The step that starts it. Default: the day on which the request arrived.",
        Message("Count the time limit only from"),
        attribute="starts_at",
    ),
    Key(
        "paused_in",
        list_of(STEP_NAME).but(input=Input.STEPS),
        "The steps in which it does not run.",
        Message("The time limit is suspended in"),
        default=(),
    ),
    Key(
        "restart",
        FLAG,
        "After a pause, the whole time runs again.",
        Message("After a suspension, the whole time limit runs again"),
        default=False,
        attribute="restarts",
    ),
    Key(
        "until",
        list_of(STEP_NAME),
        "Steps that stop it, as any ending does.",
        Message("The time limit stops on reaching"),
        default=(),
        attribute="stops_at",
        is_rare=True,
        hint=Message("Any decision stops it too."),
    ),
    Key("then", STEP_NAME, "The step to go to when it runs out.", Message("When the time limit runs out, go to")),
    Key(
        "withdraw",
        FLAG,
        "With false, open tasks stay when it runs out.",
        Message("Stop the open tasks when the time limit runs out"),
        default=True,
        attribute="withdraws",
        is_rare=True,
    ),
)


def _read_clock(given: Keys) -> Clock:
    given.refuse_without("then", "withdraw")
    given.refuse_without("paused_in", "restart")
    return Clock(**read_keys(given, _CLOCK_KEYS), line=given.node.line)


_PERIODS = {
    "": Message("Never"),
    "day": Message("Every day"),
    "week": Message("Every week"),
    "month": Message("Every month"),
    "year": Message("Every year"),
}
_EVERY = Key(
    "every",
    one_of(*Every).then(Every).but(choices=_PERIODS),
    "How often a case starts.",
    Message("Start a case automatically"),
    is_required=True,
)
_ON = Key(
    "on",
    NODE.but(input=Input.LINE),
    "A weekday, a day of the month or last, or a month and a day as 09-01. Default: the first.",
    Message("Day of the automatic start"),
    hint=Message(
        "In a week, from 1 for Monday to 7. In a month, from 1 to 31. In a year, the month then the day: 09-01."
    ),
)
_TIME = Key(
    "time",
    TIME_OF_DAY,
    "The local time. Default: 08:00.",
    Message("Time of the automatic start"),
    default=time(8),
)


def _read_schedule(given: Keys) -> Schedule:
    every = _EVERY.read(given)
    if every is Every.DAY:
        given.refuse(("on",), lambda key: needs(key, "every: week, month, year"))
    month, day = _read_day(given["on"], every) if "on" in given else (1, 1)
    return Schedule(every, day, month, _TIME.read(given), given.node.line)


def _read_day(node: Node, every: Every) -> tuple[int, int]:
    written = node.string().lower()
    if every is Every.WEEK:
        word = Node(written, node.line)
        return 1, node.integer(1, 7) if written.isdigit() else WEEKDAYS.index(word.one_of(WEEKDAYS)) + 1
    if every is Every.MONTH:
        return 1, 31 if written == "last" else node.integer(1, 31)
    with suppress(ValueError):
        if re.fullmatch(r"\d\d-\d\d", written):
            in_leap_year = date.fromisoformat(f"2000-{written}")
            return in_leap_year.month, in_leap_year.day
    raise node.error(Message("Write the month and then the day, as 09-01 for the first of September."))


CLOCK = Key(
    "clock",
    mapping(_read_clock, *_CLOCK_KEYS).but(input=Input.PAGE),
    "A time limit that runs across steps.",
    Message("Time limit"),
)
SCHEDULE = Key(
    "schedule",
    mapping(_read_schedule, _EVERY, _ON, _TIME).but(input=Input.PAGE),
    "When cases start by themselves.",
    Message("Automatic start"),
)


def timing_problems(workflow: Workflow) -> Iterator[Problem]:
    """Find what the clock and the schedule ask of steps that cannot give it."""
    steps, first = workflow.steps, workflow.steps[workflow.start]
    if workflow.schedule and first.task and first.task.assign.is_applicant:
        nobody = Message(
            "A scheduled case has no applicant: say who answers “%(step)s”, with “assign”.", step=first.name
        )
        yield Problem(workflow.schedule.line, nobody)
    if not (clock := workflow.clock):
        return
    for expression in clock.title.expressions if clock.title else ():
        yield from wrong_names(expression, workflow)
    for name in (name for name in clock.paused_in if not steps[name].work.parks):
        yield Problem(clock.line, Message("“%(step)s” never waits, so the clock cannot pause in it.", step=name))
    if clock.then and steps[clock.then].join:
        yield Problem(clock.line, Message("The clock cannot lead to a join, such as “%(step)s”.", step=clock.then))
