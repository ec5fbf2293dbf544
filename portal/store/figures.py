"""A workflow's figures. A page reads daily counts and bounded samples; only the sweep counts a whole day."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, func, select, update

from portal.engine.state import CaseState, TokenState
from portal.store.database import execute, insert_unless_present, table
from portal.store.listing import IS_AWAITED, count_up_to
from portal.store.models.cases import CaseRow, IncidentRow, TokenRow
from portal.store.models.daily_counts import DailyCountRow
from portal.store.teams import Reach

_cases, _tokens, _daily_counts = table(CaseRow), table(TokenRow), table(DailyCountRow)


@dataclass(frozen=True)
class DailyCount:
    workflow_id: int
    day: date
    counted_until: datetime
    started: int
    endings: dict[str, int]


def daily_counts_since(workflow_id: int, first: date) -> list[DailyCount]:
    query = select(_daily_counts).where(_daily_counts.c.workflow_id == workflow_id, _daily_counts.c.day >= first)
    return [DailyCount(**row._asdict()) for row in execute(query.order_by(_daily_counts.c.day))]


def counted_until(workflow_id: int) -> datetime | None:
    query = select(DailyCountRow.counted_until).filter_by(workflow_id=workflow_id).order_by(DailyCountRow.day.desc())
    return execute(query.limit(1)).scalar()


def save_daily_count(counted: DailyCount) -> None:
    """Save a day's count. Of two nodes that count one day, the one that counted further wins."""
    execute(insert_unless_present(_daily_counts), asdict(counted))
    earlier = update(_daily_counts).filter_by(workflow_id=counted.workflow_id, day=counted.day)
    execute(earlier.where(_daily_counts.c.counted_until < counted.counted_until).values(asdict(counted)))


def next_activity(workflow_id: int, since: datetime | None) -> datetime | None:
    """Find when a case next started or ended."""
    firsts = [
        _from(workflow_id, column, since, column).limit(1).scalar_subquery()
        for column in (_cases.c.created_at, _cases.c.ended_at)
    ]
    return min(filter(None, execute(select(*firsts)).one()), default=None)


def count_starts(workflow_id: int, since: datetime, until: datetime) -> int:
    between = _cases.c.created_at >= since, _cases.c.created_at < until
    return execute(select(func.count()).where(_cases.c.workflow_id == workflow_id, *between)).scalar() or 0


def count_endings(workflow_id: int, since: datetime, until: datetime) -> Sequence[Row[Any]]:
    """Count the `cases` that ended in a period, by `state`, `status` and `ending`."""
    kind = _cases.c.state, _cases.c.status, _cases.c.ending
    between = _cases.c.ended_at >= since, _cases.c.ended_at < until
    query = select(*kind, func.count().label("cases")).where(_cases.c.workflow_id == workflow_id, *between)
    return execute(query.group_by(*kind)).all()


def starts_since(workflow_id: int, reach: Reach, since: datetime, limit: int) -> Sequence[datetime]:
    query = _from(workflow_id, _cases.c.created_at, since, _cases.c.created_at).where(reach.within(workflow_id))
    return execute(query.limit(limit)).scalars().all()


def endings_since(workflow_id: int, reach: Reach, since: datetime, limit: int) -> Sequence[Row[Any]]:
    columns = _cases.c.ended_at, _cases.c.state, _cases.c.status, _cases.c.ending
    return execute(
        _from(workflow_id, _cases.c.ended_at, since, *columns).where(reach.within(workflow_id)).limit(limit)
    ).all()


def _from(
    workflow_id: int, moment: ColumnElement[Any], since: datetime | None, *wanted: ColumnElement[Any]
) -> Select[Any]:
    is_later = moment >= since if since else moment.is_not(None)
    return select(*wanted).where(_cases.c.workflow_id == workflow_id, is_later).order_by(moment)


def recent_stays(workflow_id: int, reach: Reach, since: datetime, cases: int, most: int) -> Sequence[Row[Any]]:
    """List the finished visits of the cases that were completed last, with each case's own start and end."""
    ended = _from(
        workflow_id, _cases.c.ended_at, since, _cases.c.id, _cases.c.created_at, _cases.c.ended_at, _cases.c.state
    )
    last = (
        ended.where(reach.within(workflow_id)).order_by(None).order_by(_cases.c.ended_at.desc()).limit(cases).subquery()
    )
    whole = last.c.id, last.c.created_at.label("case_started"), last.c.ended_at.label("case_ended")
    query = select(*whole, _tokens.c.step, _tokens.c.parked_at, _tokens.c.ended_at)
    query = query.join_from(last, _tokens, _tokens.c.case_id == last.c.id)
    is_finished = last.c.state == CaseState.COMPLETED.value, _tokens.c.state == TokenState.DONE.value
    return execute(query.where(*is_finished, _tokens.c.parked_at.is_not(None)).limit(most)).all()


def _is_running(workflow_id: int, reach: Reach) -> tuple[ColumnElement[bool], ...]:
    return _cases.c.workflow_id == workflow_id, _cases.c.state == CaseState.RUNNING.value, reach.within(workflow_id)


def count_running(workflow_id: int, reach: Reach, most: int) -> int:
    return execute(select(count_up_to(most, _cases, *_is_running(workflow_id, reach)))).scalar() or 0


def waiting_by_step(workflow_id: int, reach: Reach, cases: int) -> dict[str, int]:
    """Count how many of the newest running cases each step is holding up."""
    newest = (
        select(_cases.c.id).where(*_is_running(workflow_id, reach)).order_by(_cases.c.id.desc()).limit(cases).subquery()
    )
    query = select(_tokens.c.step, func.count(newest.c.id.distinct()).label("cases"))
    query = query.join_from(newest, _tokens, _tokens.c.case_id == newest.c.id).where(*IS_AWAITED)
    return {row.step: row.cases for row in execute(query.group_by(_tokens.c.step))}


def late_tasks(tenant_id: int, workflow_id: int, reach: Reach, now: datetime, limit: int) -> Sequence[Row[Any]]:
    """List the late tasks, the longest overdue first."""
    query = select(_tokens.c.case_id, _tokens.c.step, _tokens.c.late_from).where(
        _tokens.c.late_from < now,
        _tokens.c.tenant_id == tenant_id,
        _tokens.c.workflow_id == workflow_id,
    )
    if workflow_id in reach.limited:
        query = query.where(reach.covers_id(_tokens.c.case_id))
    return execute(query.order_by(_tokens.c.late_from).limit(limit)).all()


def halted_steps(tenant_id: int, workflow_id: int, reach: Reach, limit: int) -> Sequence[Row[Any]]:
    incidents = table(IncidentRow)
    query = select(incidents.c.case_id, incidents.c.step).filter_by(closed_at=None, tenant_id=tenant_id)
    # One probe for each open incident, so that their small index leads and not the workflow's cases.
    its_case = _cases.c.id == incidents.c.case_id, reach.within(workflow_id)
    its_workflow = select(_cases.c.workflow_id).where(*its_case).scalar_subquery()
    return execute(query.where(its_workflow == workflow_id).limit(limit)).all()


def references_of(case_ids: Sequence[int]) -> dict[int, str]:
    return {
        row.id: row.reference for row in execute(select(CaseRow.id, CaseRow.reference).where(CaseRow.id.in_(case_ids)))
    }
