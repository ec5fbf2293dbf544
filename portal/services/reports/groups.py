"""Says in which groups a case falls, and what each group is called."""

from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from portal.i18n import Message, fold
from portal.services.records.state_names import ENDINGS, STATES
from portal.services.reports.cases import CountedCase
from portal.workflow.captions import answer_caption
from portal.workflow.evaluation import value_of
from portal.workflow.expressions import Expression
from portal.workflow.model import Workflow
from portal.workflow.reports import CaseFact
from portal.workflow.text import format_value, reading_locale
from portal.workflow.values import Value, plain

_HEADINGS = {
    CaseFact.MONTH: Message("Month"),
    CaseFact.YEAR: Message("Year"),
    CaseFact.ENDING: Message("Ending"),
    CaseFact.STATE: Message("State"),
    CaseFact.TEAM: Message("Team"),
}


@dataclass(frozen=True)
class ReportGroup:
    key: str | None  # the same in every language; None for the cases that have no such value
    label: str = field(compare=False)
    order: tuple[int, Decimal, str] = field(compare=False)


def month_group(day: date, language: str) -> ReportGroup:
    from babel.dates import format_date

    key = f"{day:%Y-%m}"
    return ReportGroup(key, format_date(day, "LLLL y", reading_locale(language)), (0, Decimal(), key))


def heading_of(by: CaseFact | Expression, workflow: Workflow, language: str) -> str:
    if isinstance(by, CaseFact):
        return _HEADINGS[by].in_language(language)
    if len(by.origin) < 2:
        return by.source
    step, name, *parts = by.origin
    return " – ".join([answer_caption(workflow, step, name, language), *parts])


def groups_of(by: CaseFact | Expression, case: CountedCase, workflow: Workflow, language: str) -> list[ReportGroup]:
    """List a case's groups: one for each option that it has chosen. `workflow` is the newest version."""

    def named(key: str | None, label: Message | str) -> list[ReportGroup]:
        words = label.in_language(language) if isinstance(label, Message) else label
        return [ReportGroup(key, words, (3 if key is None else 0, Decimal(), key or ""))]

    stored = case.stored
    match by:
        case CaseFact.MONTH:
            return [month_group(case.day, language)]
        case CaseFact.YEAR:
            return named(str(case.day.year), str(case.day.year))
        case CaseFact.ENDING:
            return named(stored.ending, ENDINGS[stored.ending] if stored.ending else Message("No decision"))
        case CaseFact.STATE:
            return named(stored.state, STATES[stored.state])
        case CaseFact.TEAM:
            return named(stored.team, stored.team or Message("No team"))
    value = value_of(by, case.scope)
    chosen = (each for each in (value if isinstance(value, list) else [value]) if each not in (None, ""))
    groups = dict.fromkeys(_answer_group(by, each, case, workflow, language) for each in chosen)
    return list(groups) or named(None, Message("No answer"))


def _answer_group(by: Expression, value: Value, case: CountedCase, workflow: Workflow, language: str) -> ReportGroup:
    """Name an answer as the newest version does, or else as the case's own did. Options keep their order."""
    newest = replace(case.scope, option_label=workflow.option_label)
    label = newest.label(by, value, language) or case.scope.label(by, value, language) or format_value(value, language)
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return ReportGroup(plain(Decimal(value).normalize()), label, (1, Decimal(value), ""))
    key = str(plain(value.get("key", label) if isinstance(value, dict) else value))
    step, *names = by.origin or ("",)
    options = list(workflow.steps[step].work.options_of(".".join(names))) if step in workflow.steps else []
    if key in options:
        return ReportGroup(key, label, (0, Decimal(options.index(key)), ""))
    return ReportGroup(key, label, (2, Decimal(), key if isinstance(value, date) else fold(label)))
