"""The list of cases that a staff member may read, as filtered and searched."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import islice

from portal import current
from portal.answers.columns import ListColumn, columns_of
from portal.answers.readings import Reading
from portal.engine.state import CaseState, Token, TokenState
from portal.errors import NotFound
from portal.i18n import Message
from portal.references import read_reference
from portal.services.casework.answer_queries import (
    AnswerQuery,
    Arguments,
    Pairs,
    clean_search,
    read_answer_query,
    search_words,
)
from portal.services.casework.case_sorting import find_positions
from portal.services.casework.subjects import whole_reading
from portal.services.entries import read_day
from portal.services.identity.staff import Right, Staff
from portal.services.sites import Site
from portal.services.workflows import Published, all_published, outline_of, versions_of
from portal.store import cases, listing
from portal.store.history import branch_histories
from portal.store.records import StoredCase
from portal.store.sorted_listing import Position
from portal.workflow.evaluation import Scope
from portal.workflow.model import Result, Step, Workflow

PAGE = 25
_EXPORTED_TOGETHER = 500


@dataclass(frozen=True)
class Filters:
    """What a list of cases is narrowed to. A status, a step and answers make sense only within one workflow."""

    readable: Sequence[Published]
    workflow: Published | None = None
    search: str = ""
    state: str | None = None
    status: str | None = None  # the step that sets it
    step: str | None = None
    is_overdue: bool = False
    has_incident: bool = False
    since: date | None = None
    until: date | None = None  # included
    ending: str | None = None
    answers: AnswerQuery = field(default_factory=AnswerQuery)
    is_unread: bool = False

    @property
    def workflows(self) -> Sequence[Published]:
        return [self.workflow] if self.workflow else self.readable

    @property
    def is_by_answers(self) -> bool:
        return bool(self.answers.order or self.answers.filters)

    @property
    def columns(self) -> list[ListColumn]:
        """Give the columns asked for, with the one that the list is sorted by."""
        columns = (*self.answers.columns, *(each.column for each in self.answers.order))
        return list({column.name: column for column in columns}.values())

    def pairs(self) -> Pairs:
        """Give the parameters from which `read_filters` reads these again."""
        own = {
            "workflow": self.workflow and self.workflow.workflow.key,
            "q": self.search,
            "state": self.state,
            "status": self.status,
            "step": self.step,
            "overdue": int(self.is_overdue),
            "incident": int(self.has_incident),
            "unread": int(self.is_unread),
            "since": self.since,
            "until": self.until,
            "ending": self.ending,
        }
        return [*((name, str(value)) for name, value in own.items() if value), *self.answers.pairs()]


@dataclass(frozen=True)
class Line:
    case: StoredCase
    workflow: Workflow
    awaited: list[Token]
    reading: Reading | None  # None when the list quotes none of its answers

    def subject(self, language: str) -> str:
        return self.reading.subject(language) if self.reading else ""

    @property
    def waiting_at(self) -> dict[str, list[str]]:
        """Give each step, with its addresses or role. A join that only waits for the others is left out."""
        working = [token for token in self.awaited if token.state is not TokenState.WAITING]
        steps: dict[str, list[str]] = {}
        for token in working or self.awaited:
            steps.setdefault(token.step, []).extend([token.role] if token.role else token.recipients)
        return steps

    @property
    def is_late(self) -> bool:
        return any(map(is_late, self.awaited))

    @property
    def has_incident(self) -> bool:
        return any(token.has_incident for token in self.awaited)


@dataclass(frozen=True)
class CasePage:
    lines: list[Line]
    following: str | None = None  # where the next page starts
    is_cut_short: bool = False  # the search stopped before it had filled the page or reached the oldest case


def is_late(token: Token) -> bool:
    return bool(token.is_live and token.due and token.due < current.now())


def workflows_for(site: Site, staff: Staff, right: Right) -> list[Published]:
    return [each for each in all_published(site) if staff.may(right, each.id)]


def case_quoted(site: Site, staff: Staff, typed: str) -> StoredCase | None:
    """Give the case whose reference this is, if they may read it."""
    reference = read_reference(typed)
    case = cases.case_by_reference(site.id, reference) if reference else None
    return case if case and staff.may_on("read", case) else None


def read_filters(site: Site, reader: Staff, asked: Arguments, language: str) -> Filters:
    """Read the list's parameters. A step, status or answer that the workflow does not have is left out, and named."""
    readable = workflows_for(site, reader, "read")
    chosen = next((each for each in readable if each.workflow.key == asked.get("workflow")), None)
    if asked.get("workflow") and not chosen:
        raise NotFound(Message("This workflow does not exist, or you may not read its cases."))
    steps = chosen.workflow.steps if chosen else {}
    answers = read_answer_query(asked, columns_of(chosen.workflow), language) if chosen else AnswerQuery()
    gone = [clean_search(asked[name]) for name in ("status", "step") if asked.get(name) and asked[name] not in steps]
    return Filters(
        readable,
        chosen,
        clean_search(asked.get("q", "")),
        asked["state"] if asked.get("state") in list(CaseState) else None,
        asked["status"] if asked.get("status") in steps else None,
        asked["step"] if asked.get("step") in steps else None,
        "overdue" in asked,
        "incident" in asked,
        read_day(asked.get("since", "")),
        read_day(asked.get("until", "")),
        asked["ending"] if asked.get("ending") in list(Result) else None,
        replace(answers, order=answers.order[:1], left_out=(*gone, *answers.left_out) if chosen else ()),
        "unread" in asked,
    )


def list_cases(site: Site, reader: Staff, filters: Filters, language: str, after: str = "", size: int = 0) -> CasePage:
    """List a page of cases. `after` is an earlier page's `following`; anything else gives the first page."""
    if filters.answers.mistakes or not (criteria := _criteria(site, reader, filters)):
        return CasePage([])
    size, cursor = size or PAGE, re.fullmatch(r"([0-9]{1,15})(?:\.([^\x00]+))?", after)
    if not filters.is_by_answers:
        found = listing.find_cases(criteria, int(cursor[1]) if cursor else None, size)
        following = str(found.next_before) if found.next_before else None
        return CasePage(_lines_of(found.cases, filters), following, bool(following) and len(found.cases) < size)
    start = Position(cursor[2] if filters.answers.order else None, int(cursor[1])) if cursor else None
    positions = list(islice(find_positions(criteria, filters.answers, language, start, size + 1), size + 1))
    lines = _lines_of(listing.cases_with_ids([each.case_id for each in positions[:size]]), filters)
    if len(positions) <= size:
        return CasePage(lines)
    key, case_id = positions[size - 1]
    return CasePage(lines, f"{case_id}.{key}" if key else str(case_id))


def every_line(site: Site, reader: Staff, filters: Filters, language: str) -> Iterator[Line]:
    """Give the lines of all the pages, read a batch at a time. Any refusal comes before the first."""
    if not (criteria := _criteria(site, reader, filters)):
        return iter(())
    if filters.is_by_answers:
        batches = _batches_at(find_positions(criteria, filters.answers, language, None, _EXPORTED_TOGETHER))
    else:
        batches = _newest_batches(criteria)
    return (line for batch in batches for line in _lines_of(batch, filters))


def _batches_at(positions: Iterator[Position]) -> Iterator[list[StoredCase]]:
    seen: set[int] = set()  # a case that is corrected meanwhile can come again
    while ids := dict.fromkeys(each.case_id for each in islice(positions, _EXPORTED_TOGETHER)):
        yield listing.cases_with_ids([case_id for case_id in ids if case_id not in seen])
        seen.update(ids)


def _newest_batches(criteria: listing.Criteria) -> Iterator[list[StoredCase]]:
    yield (found := listing.find_cases(criteria, None, _EXPORTED_TOGETHER)).cases
    while found.next_before:
        yield (found := listing.find_cases(criteria, found.next_before, _EXPORTED_TOGETHER)).cases


def _criteria(site: Site, reader: Staff, filters: Filters) -> listing.Criteria | None:
    """Give None for a search that has no word, and so can find nothing."""
    if not (words := search_words(filters.search)) and filters.search:
        return None
    chosen = filters.workflow
    return listing.Criteria(
        site.id,
        reader.reach("read"),
        [each.id for each in filters.workflows],
        filters.state,
        _statuses_set_by(chosen, filters.status) if chosen and filters.status else None,
        filters.step,
        current.now() if filters.is_overdue else None,
        filters.has_incident,
        site.calendar.moment(filters.since) if filters.since else None,
        site.calendar.moment(filters.until + timedelta(days=1)) if filters.until else None,
        words,
        filters.ending,
        filters.is_unread,
    )


def _lines_of(found: Sequence[StoredCase], filters: Filters) -> list[Line]:
    live = listing.live_tokens_of([case.id for case in found])
    quoted = found if filters.columns else [case for case in found if outline_of(case).subject]
    readings = {each.case.id: whole_reading(each) for each in branch_histories(quoted)}
    return [Line(case, outline_of(case), live[case.id], readings.get(case.id)) for case in found]


def fixed_status(step: Step) -> dict[str, str] | None:
    """Give a step's status as cases hold it, unless it quotes their answers."""
    if not step.status or any(step.status.expressions):
        return None
    return step.status.in_every_language(Scope(current.now().date()))


def status_steps(workflow: Workflow) -> list[Step]:
    """Give the first step that sets each distinct fixed status."""
    steps = [step for step in workflow.steps.values() if fixed_status(step)]
    statuses = [fixed_status(step) for step in steps]
    return [step for place, step in enumerate(steps) if statuses.index(statuses[place]) == place]


def _statuses_set_by(workflow: Published, name: str) -> list[dict[str, str]]:
    """List a step's status as each version words it."""
    steps = (version.outline.steps.get(name) for version in versions_of(workflow.id))
    return [status for step in steps if step and (status := fixed_status(step))]
