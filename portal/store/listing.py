"""Finds a page of cases, newest first, with a bounded amount of work however many there are.

One index, the most selective, names at most WINDOW candidates, and the other filters are tried on those alone.
A page that comes back short says where to go on from.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, Table, func, literal_column, select, union_all

from portal.engine.state import Token, TokenState
from portal.store.database import execute, table
from portal.store.models.cases import CaseRow, IncidentRow, TokenRow, WordRow
from portal.store.records import CASE_COLUMNS, TOKEN_COLUMNS, StoredCase, case_from, token_from
from portal.store.teams import Reach

WINDOW = 5_000
# A word, or the start of one, that more cases hold than this is too common to gather them all. So are overdue tasks.
RARE = 1_000
# Up to this many workflows are each read from their own stretch of an index, and merged.
MERGED_WORKFLOWS = 20
# Cases that start together may be numbered a little out of order.
_OUT_OF_ORDER = 200

_cases, _tokens, _words = table(CaseRow), table(TokenRow), table(WordRow)
_incidents = table(IncidentRow)
# A token that only waits for other branches, at a join, holds nothing up.
IS_AWAITED = _tokens.c.ended_at.is_(None), _tokens.c.state != TokenState.WAITING.value
_IS_UNREAD = _cases.c.unread_by_staff > 0


@dataclass(frozen=True)
class Criteria:
    tenant_id: int
    reach: Reach
    workflow_ids: Sequence[int]
    state: str | None = None
    statuses: Sequence[dict[str, str]] | None = None  # any of these
    step: str | None = None
    late_at: datetime | None = None
    has_incident: bool = False
    since: datetime | None = None
    until: datetime | None = None
    words: Sequence[str] = ()
    ending: str | None = None
    is_unread: bool = False


@dataclass(frozen=True)
class Found:
    cases: list[StoredCase]
    next_before: int | None  # None when there are no older ones


def find_cases(criteria: Criteria, before: int | None, size: int) -> Found:
    if not criteria.workflow_ids:
        return Found([], None)
    needs_attention = criteria.late_at or criteria.has_incident or criteria.is_unread
    is_sifted = criteria.words or criteria.step or criteria.statuses or needs_attention
    width = WINDOW if is_sifted else size + 1 + (_OUT_OF_ORDER if criteria.since or criteria.until else 0)
    if criteria.late_at and not criteria.words:
        # Most overdue cases suit, unless other filters are set, so the first few usually fill the page.
        found = _find_among(criteria, before, size, min(2 * size, width))
        if len(found.cases) == size or not found.next_before:
            return found
    return _find_among(criteria, before, size, width)


def _find_among(criteria: Criteria, before: int | None, size: int, width: int) -> Found:
    window = _candidates(criteria, before, width).subquery()
    query = select(*CASE_COLUMNS).join_from(window, _cases, _cases.c.id == window.c.id).where(*conditions_of(criteria))
    found = [case_from(row) for row in execute(query.order_by(window.c.id.desc()).limit(size + 1))]
    if len(found) > size:
        return Found(found[:size], found[size - 1].id)
    searched = execute(select(func.count().label("size"), func.min(window.c.id).label("oldest"))).one()
    return Found(found, searched.oldest if searched.size == width else None)


def _candidates(criteria: Criteria, before: int | None, width: int) -> Select[Any]:
    def newest(case_id: ColumnElement[int], *conditions: ColumnElement[bool]) -> Select[Any]:
        older = [case_id < before] if before else []
        return select(case_id.label("id")).where(*conditions, *older).order_by(case_id.desc()).limit(width)

    if criteria.words and (holders := _holders_of_rarest(criteria.words)) is not None:
        return newest(holders[0], holders[1])
    if criteria.is_unread:
        return newest(_unindexed(_cases.c.id), _IS_UNREAD, _cases.c.tenant_id == criteria.tenant_id)
    if criteria.has_incident:
        is_open = _incidents.c.closed_at.is_(None), _incidents.c.tenant_id == criteria.tenant_id
        return newest(_unindexed(_incidents.c.case_id), *is_open).distinct()
    if criteria.late_at:
        late_from, is_tenants = _tokens.c.late_from, _tokens.c.tenant_id == criteria.tenant_id
        if (
            execute(select(count_up_to(RARE + 1, _tokens, late_from < criteria.late_at, is_tenants))).scalar_one()
            <= RARE
        ):
            return newest(_unindexed(_tokens.c.case_id), late_from < criteria.late_at, is_tenants).distinct()
        # Too many to sort. With the date hidden from it, a planner reads the index that is in the cases' order.
        is_late = late_from.is_not(None), func.coalesce(late_from, late_from) < criteria.late_at
        return newest(_tokens.c.case_id, *is_late, is_tenants).distinct()
    state = criteria.state or ("running" if criteria.step else None)
    in_state = [_cases.c[name] == value for name, value in (("state", state), ("ending", criteria.ending)) if value]
    if len(criteria.workflow_ids) > MERGED_WORKFLOWS:
        among = _cases.c.workflow_id.in_(criteria.workflow_ids), *_of_own_teams(criteria)
        return newest(_cases.c.id, *among, *in_state, *_dated(criteria))
    each = [
        newest(
            _cases.c.id,
            _cases.c.workflow_id == workflow_id,
            criteria.reach.within(workflow_id),
            *in_state,
            *_id_range(criteria, workflow_id),
        )
        for workflow_id in criteria.workflow_ids
    ]
    return each[0] if len(each) == 1 else newest(union_all(*(select(part.subquery()) for part in each)).subquery().c.id)


def _of_own_teams(criteria: Criteria) -> Iterator[ColumnElement[bool]]:
    if criteria.reach.limited:
        yield criteria.reach.condition()


def _unindexed(column: ColumnElement[int]) -> ColumnElement[int]:
    """Hide a column's index from the planner, which might walk a whole table to spare itself a small sort."""
    return column + literal_column("0")


def _holders_of_rarest(words: Sequence[str]) -> tuple[ColumnElement[int], ColumnElement[bool]] | None:
    """Select the cases with the rarest word, by its start. If all are common, match one whole, in index order."""
    starts = [_starts_with(_words, word) for word in words]
    wholes = [_words.c.word == word for word in words]
    counts = execute(select(*(count_up_to(RARE + 1, _words, each) for each in (*starts, *wholes)))).one()
    fewest, rarest = min(zip(counts[: len(words)], starts, strict=True), key=lambda pair: pair[0])
    if fewest <= RARE:
        holders = select(_words.c.case_id).where(rarest).distinct().limit(2 * RARE).subquery()
        return holders.c.case_id, holders.c.case_id.is_not(None)
    common = [(len(word), word) for word, count in zip(words, counts[len(words) :], strict=True) if count > RARE]
    return (_words.c.case_id, _words.c.word == max(common)[1]) if common else None


def count_up_to(most: int, rows: Table, *conditions: ColumnElement[bool]) -> ColumnElement[int]:
    some = select(literal_column("1")).select_from(rows).where(*conditions).limit(most).subquery()
    return select(func.count()).select_from(some).scalar_subquery()


def _starts_with(words: Table, start: str) -> ColumnElement[bool]:
    return (words.c.word >= start) & (words.c.word < start + "\U0010ffff")


def _id_range(criteria: Criteria, workflow_id: int) -> Iterator[ColumnElement[bool]]:
    """Turn the dates into bounds on the id, so that old cases are reached without passing all the newer ones."""
    ids = select(_cases.c.id).where(_cases.c.workflow_id == workflow_id).limit(_OUT_OF_ORDER)
    if criteria.since:
        first = ids.where(_cases.c.created_at >= criteria.since).order_by(_cases.c.created_at).subquery()
        yield _cases.c.id >= select(func.min(first.c.id)).scalar_subquery()
    if criteria.until:
        last = ids.where(_cases.c.created_at < criteria.until).order_by(_cases.c.created_at.desc()).subquery()
        yield _cases.c.id <= select(func.max(last.c.id)).scalar_subquery()


def _dated(criteria: Criteria) -> Iterator[ColumnElement[bool]]:
    if criteria.since:
        yield _cases.c.created_at >= criteria.since
    if criteria.until:
        yield _cases.c.created_at < criteria.until


def conditions_of(criteria: Criteria) -> Iterator[ColumnElement[bool]]:
    yield _unindexed(_cases.c.tenant_id) == criteria.tenant_id
    yield _unindexed(_cases.c.workflow_id).in_(criteria.workflow_ids)
    yield from _of_own_teams(criteria)
    yield from _dated(criteria)
    if criteria.state:
        yield _cases.c.state == criteria.state
    if criteria.ending:
        yield _cases.c.ending == criteria.ending
    if criteria.statuses is not None:
        yield _cases.c.status.in_(criteria.statuses)
    if criteria.step:
        yield _has(_tokens, _tokens.c.step == criteria.step, *IS_AWAITED)
    if criteria.late_at:
        yield _has(_tokens, _tokens.c.late_from < criteria.late_at)
    if criteria.has_incident:
        yield _has(_incidents, _incidents.c.closed_at.is_(None))
    if criteria.is_unread:
        yield _IS_UNREAD
    for word in criteria.words:
        yield has_word(_cases.c.id, word)


def _has(parts: Table, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Test for a matching row, with one probe a case. An EXISTS could be turned into a scan of the whole table."""
    probe = select(parts.c.case_id).where(parts.c.case_id == _cases.c.id, *conditions).limit(1).correlate(_cases)
    return probe.scalar_subquery().is_not(None)


def has_word(case_id: ColumnElement[int], start: str) -> ColumnElement[bool]:
    probe = select(_words.c.case_id).where(_words.c.case_id == case_id, _starts_with(_words, start))
    return probe.limit(1).correlate_except(_words).scalar_subquery().is_not(None)


def narrower_sets(criteria: Criteria) -> Iterator[Select[Any]]:
    """Yield queries that an index serves, each for the ids of every case that meets one of the criteria."""
    ids = select(_cases.c.id).where(_cases.c.workflow_id.in_(criteria.workflow_ids))
    yield from (select(_words.c.case_id).where(_starts_with(_words, word)) for word in criteria.words)
    if criteria.has_incident:
        yield select(_incidents.c.case_id).filter_by(closed_at=None, tenant_id=criteria.tenant_id)
    if criteria.is_unread:
        yield select(_cases.c.id).where(_IS_UNREAD)
    if criteria.late_at:
        yield select(_tokens.c.case_id).where(_tokens.c.late_from < criteria.late_at)
    if criteria.state or criteria.step:
        yield ids.filter_by(state=criteria.state or "running")
    if criteria.ending:
        yield ids.filter_by(ending=criteria.ending)
    if criteria.since or criteria.until:
        yield ids.where(*_dated(criteria))
    if criteria.reach.limited.issuperset(criteria.workflow_ids):
        yield ids.where(_cases.c.team.in_(sorted(criteria.reach.teams)))


def live_tokens_of(case_ids: Sequence[int]) -> dict[int, list[Token]]:
    found: dict[int, list[Token]] = {case_id: [] for case_id in case_ids}
    query = select(_tokens.c.case_id, *TOKEN_COLUMNS).where(_tokens.c.case_id.in_(case_ids))
    for row in execute(query.where(_tokens.c.ended_at.is_(None)).order_by(_tokens.c.case_id, _tokens.c.number)):
        found[row.case_id].append(token_from(row))
    return found


def cases_with_ids(case_ids: Sequence[int]) -> list[StoredCase]:
    """Read these cases, in this order, without any that has been deleted meanwhile."""
    found = {row.id: case_from(row) for row in execute(select(*CASE_COLUMNS).where(_cases.c.id.in_(case_ids)))}
    return [found[case_id] for case_id in case_ids if case_id in found]


def cases_past_step(
    workflow_id: int, step: str, changed_since: datetime | None, only_granted: bool, after_id: int, limit: int
) -> list[StoredCase]:
    """List, oldest first, the cases that do not wait on a step and are neither refused, cancelled nor failed."""
    is_granted = _cases.c.ending == "granted"
    query = select(*CASE_COLUMNS).where(
        _cases.c.workflow_id == workflow_id,
        _cases.c.id > after_id,
        _cases.c.state.in_(("running", "completed")),
        is_granted if only_granted else is_granted | _cases.c.ending.is_(None),
        ~_has(_tokens, _tokens.c.step == step, *IS_AWAITED),
        *([_cases.c.updated_at >= changed_since] if changed_since else []),
    )
    return [case_from(row) for row in execute(query.order_by(_cases.c.id).limit(limit))]


def halted_cases(tenant_id: int, reach: Reach, before: int | None, limit: int) -> list[StoredCase]:
    """List the cases with an open incident, newest first."""
    halted = select(IncidentRow.case_id).filter_by(closed_at=None, tenant_id=tenant_id).distinct().subquery()
    query = select(*CASE_COLUMNS).join_from(halted, CaseRow, CaseRow.id == halted.c.case_id).where(reach.condition())
    if before:
        query = query.where(halted.c.case_id < before)
    return [case_from(row) for row in execute(query.order_by(halted.c.case_id.desc()).limit(limit))]
