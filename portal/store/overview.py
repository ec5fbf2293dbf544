"""Reads across cases for the staff pages: who holds what, and what has gone wrong."""

from collections.abc import Collection, Sequence

from sqlalchemy import and_, select

from portal.engine.state import Token
from portal.store.database import execute
from portal.store.models.cases import CaseRow, TokenRow
from portal.store.models.outbox import JobRow
from portal.store.models.staff import UserRow
from portal.store.outbox import Job
from portal.store.records import CASE_COLUMNS, TOKEN_COLUMNS, StoredCase, case_from, token_from


def staff_names(tenant_id: int, user_ids: Collection[int]) -> dict[int, str]:
    if not user_ids:
        return {}
    query = select(UserRow.id, UserRow.name, UserRow.email).filter_by(tenant_id=tenant_id)
    return {row.id: row.name or row.email for row in execute(query.where(UserRow.id.in_(user_ids)))}


def cases_and_tokens(jobs: Sequence[Job]) -> dict[int, tuple[StoredCase, Token | None]]:
    """What each of these jobs is about, by its id."""
    query = (
        select(*CASE_COLUMNS, JobRow.id.label("job"), *TOKEN_COLUMNS)
        .join_from(JobRow, CaseRow, CaseRow.id == JobRow.case_id)
        .outerjoin(TokenRow, and_(TokenRow.case_id == JobRow.case_id, TokenRow.number == JobRow.token))
        .where(JobRow.id.in_([job.id for job in jobs]))
    )
    return {row.job: (case_from(row), token_from(row) if row.number else None) for row in execute(query)}
