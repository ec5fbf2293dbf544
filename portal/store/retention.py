"""Finds the cases that ended long enough ago, and deletes one."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import delete, or_, select, true, update

from portal.store.cases import cases_where
from portal.store.database import execute, table
from portal.store.models.cases import CaseRow
from portal.store.models.outbox import JobRow
from portal.store.records import CASE_COLUMNS, StoredCase, case_from

BATCH = 200


def ended_by(workflow_id: int, moment: datetime) -> Iterator[StoredCase]:
    """Yield a workflow's cases that had ended by a moment, in the order in which they ended."""
    query = select(*CASE_COLUMNS).where(CaseRow.workflow_id == workflow_id, CaseRow.ended_at <= moment)
    page = query = query.order_by(CaseRow.ended_at, CaseRow.id).limit(BATCH)
    while batch := [case_from(row) for row in execute(page)]:
        yield from batch
        last = batch[-1]
        page = query.where(
            CaseRow.ended_at >= last.ended_at, or_(CaseRow.ended_at > last.ended_at, CaseRow.id > last.id)
        )


def held_cases(tenant_id: int, limit: int) -> list[StoredCase]:
    return cases_where(CaseRow.is_held == true(), CaseRow.tenant_id == tenant_id, limit=limit)


def set_held(case_id: int, is_held: bool) -> None:
    execute(update(CaseRow).filter_by(id=case_id).values(is_held=is_held))


def has_pending_jobs(case_id: int) -> bool:
    return any(execute(select(JobRow.due_at).filter_by(case_id=case_id)).scalars().all())


def delete_case(case_id: int) -> None:
    """Delete a case with all that belongs to it. A sweep then deletes its files."""
    execute(delete(table(CaseRow)).filter_by(id=case_id))
