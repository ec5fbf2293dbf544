"""The procedures that ship with Portal, from which a clerk can begin."""

import re
from datetime import date, timedelta
from functools import cache
from pathlib import Path

from portal import current
from portal.assets import EXAMPLES
from portal.errors import NotFound
from portal.i18n import Message
from portal.loader import load_workflow
from portal.workflow.model import Workflow

# What each does, for whoever would run it: its own description speaks to applicants. These are offered first.
_SUMMARIES = {
    "camp": Message(
        "Families enrol their children. Places are limited, a waiting list moves up by itself, and the fee follows "
        "income. They pay online or at the counter, and withdrawing refunds them."
    ),
    "street-report": Message(
        "A resident reports a fault, with a photo and its place. The street decides which team gets it, duplicates "
        "follow the first report, and the closing notice has the team’s photo."
    ),
    "association-grant": Message(
        "An association asks for a grant. A team checks the file, a committee decides within a budget, a numbered "
        "letter goes out, and a report is due a year later."
    ),
    "appointment": Message(
        "Someone picks a free time at one of your desks, gets a calendar file and a reminder, and can move or cancel "
        "it. The desk records who came."
    ),
    "internship": Message(
        "A student, a company tutor and a dean each fill in their part, then sign the same PDF, made from your own "
        "Word file."
    ),
    "tacit-approval": Message(
        "A request is approved if you stay silent for two months. The clock stops while the file is incomplete, and "
        "the director gets monthly figures."
    ),
}
_DAY = re.compile(r"\b[0-9]{4}-[0-9]{2}-[0-9]{2}\b")
_SAMPLE_ROW = re.compile(r"^ +- \{key: .*", re.MULTILINE)
_YEAR = timedelta(weeks=52)  # so that a Monday stays one
_NOTICE = timedelta(days=30)

_load = cache(load_workflow)


def read_example(file: Path) -> str:
    """Read an example, with its dates moved on by as many years as keep those of its sample rows a month away.

    A form that offers only the rows that are still to come would otherwise be empty one day.
    """
    source = file.read_text(encoding="utf-8")
    if not (days := _DAY.findall("\n".join(_SAMPLE_ROW.findall(source)))):
        return source
    late = current.now().date() + _NOTICE - date.fromisoformat(min(days))
    years = max(0, late // _YEAR + 1)
    return _DAY.sub(lambda day: str(date.fromisoformat(day[0]) + years * _YEAR), source)


def examples() -> dict[str, Workflow]:
    workflows = (_load(read_example(file)) for file in sorted(EXAMPLES.glob("*.yaml")))
    found = {workflow.key: workflow for workflow in workflows}
    return {key: found[key] for key in (*_SUMMARIES, *found) if key in found}


def find_example(key: str) -> Workflow:
    if not (example := examples().get(key)):
        raise NotFound(Message("Choose an example."))
    return example


def summary_of(example: Workflow, language: str) -> str:
    if words := _SUMMARIES.get(example.key):
        return words.in_language(language)
    return example.description.render(language) if example.description else ""
