"""Reads across cases for the staff pages: who holds what, and what has gone wrong."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import and_, or_, select

from portal.engine.state import Token
from portal.store.cases import cases_where
from portal.store.database import execute
from portal.store.models.cases import CaseRow, EventRow, IncidentRow, TokenRow
from portal.store.models.outbox import JobRow
from portal.store.models.staff import GrantRow, MemberRow, UserRow
from portal.store.outbox import Job, Lane, jobs_where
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


def roles_in_use(tenant_id: int) -> list[str]:
    query = select(MemberRow.role).join(UserRow).filter_by(tenant_id=tenant_id, is_disabled=False)
    return list(execute(query.distinct().order_by(MemberRow.role)).scalars())


def operators_of(tenant_id: int, workflow_id: int, admin_role: str) -> list[tuple[str, str | None]]:
    """The address and language of everyone who may operate a workflow."""
    granted = select(GrantRow.role).filter_by(workflow_id=workflow_id, right="operate")
    query = select(UserRow.email, UserRow.language).filter_by(tenant_id=tenant_id, is_disabled=False).join(MemberRow)
    rows = execute(query.where(or_(MemberRow.role == admin_role, MemberRow.role.in_(granted))).distinct())
    return [(row.email, row.language) for row in rows]


def cases_by_reference(tenant_id: int, references: Sequence[str]) -> list[StoredCase]:
    return cases_where(CaseRow.tenant_id == tenant_id, CaseRow.reference.in_(references))[::-1]


def halted_cases(
    tenant_id: int, workflow_ids: Collection[int] | None, before: int | None, limit: int
) -> list[StoredCase]:
    """Those with an open incident, newest first. No `workflow_ids` means all."""
    halted = select(IncidentRow.case_id).filter_by(closed_at=None, tenant_id=tenant_id).distinct().subquery()
    query = select(*CASE_COLUMNS).join_from(halted, CaseRow, CaseRow.id == halted.c.case_id)
    if workflow_ids is not None:
        query = query.where(CaseRow.workflow_id.in_(workflow_ids))
    if before:
        query = query.where(halted.c.case_id < before)
    return [case_from(row) for row in execute(query.order_by(halted.c.case_id.desc()).limit(limit))]


def has_deadline_before(tenant_id: int, moment: datetime) -> bool:
    query = select(TokenRow.case_id).where(TokenRow.deadline < moment, TokenRow.tenant_id == tenant_id)
    return execute(query.order_by(TokenRow.deadline).limit(1)).first() is not None


def stuck_mail(tenant_id: int, due_before: datetime) -> Job | None:
    """Among the unsent mails that are next in turn."""
    unsent = select(JobRow.id, JobRow.tenant_id, JobRow.failures, JobRow.due_at).filter_by(lane=Lane.MAIL.value)
    head = unsent.where(JobRow.due_at.is_not(None)).order_by(JobRow.due_at).limit(200).subquery()
    stuck = select(head.c.id).where(head.c.tenant_id == tenant_id, or_(head.c.failures > 0, head.c.due_at < due_before))
    job_id = execute(stuck.order_by(head.c.failures.desc()).limit(1)).scalar()
    return next(iter(jobs_where(JobRow.id == job_id)), None) if job_id else None


def personal_details(case_id: int, number: int) -> str | None:
    return execute(select(EventRow.personal).filter_by(case_id=case_id, number=number)).scalar()
