"""The outbox. A job is claimed by a conditional UPDATE and held under a lease: no database needs SKIP LOCKED."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Select, Update, and_, bindparam, insert, or_, select, update

from portal.engine.state import Token
from portal.i18n import Message
from portal.store.database import execute, table
from portal.store.models.cases import CaseRow, TokenRow
from portal.store.models.outbox import JobRow
from portal.store.records import CASE_COLUMNS, TOKEN_COLUMNS, StoredCase, case_from, token_from
from portal.workflow import values

_jobs, _cases, _tokens = table(JobRow), table(CaseRow), table(TokenRow)
JOB_COLUMNS = [column for column in _jobs.c if column.name != "lane"]
_JOB_NAMES = [column.name for column in JOB_COLUMNS]
_INSERT = insert(_jobs)
# A hold ends when another worker claims the job, when it is postponed, and when it is settled.
_WHILE_HELD = update(_jobs).where(
    _jobs.c.id == bindparam("this_job"),
    _jobs.c.claims == bindparam("seen_claims"),
    _jobs.c.failures == bindparam("seen_failures"),
    _jobs.c.due_at.is_not(None),
)
_WHILE_DUE = _WHILE_HELD.where(_jobs.c.due_at <= bindparam("now"))


class Lane(StrEnum):
    """Mail, or other work. The metrics count them apart."""

    MAIL = "mail"
    WORK = "work"


class Result(StrEnum):
    DONE = "done"
    KEPT = "kept"  # in the local mailbox
    DROPPED = "dropped"  # no longer wanted when its turn came
    FAILED = "failed"


@dataclass(frozen=True)
class Job:
    """A mail is a job with a recipient; its `kind` names its letter. A payload never holds a link."""

    kind: str
    tenant_id: int
    payload: dict[str, Any] = field(default_factory=dict)
    case_id: int | None = None
    token: int | None = None
    recipient: str | None = None
    id: int = 0
    claims: int = 0
    failures: int = 0
    error: Message | None = None
    result: Result | None = None
    created_at: datetime | None = None
    due_at: datetime | None = None
    settled_at: datetime | None = None
    workflow_id: int = 0
    queue: str | None = None
    claimed_at: datetime | None = None

    @property
    def lane(self) -> Lane:
        return Lane.MAIL if self.recipient else Lane.WORK


@dataclass(frozen=True)
class JobInCase:
    """A job, with its case and its token if it has them and they have been read."""

    job: Job
    case: StoredCase | None = None
    token: Token | None = None


def job_from(row: Sequence[Any]) -> Job:
    """Build a job from a row that starts with JOB_COLUMNS."""
    stored = dict(zip(_JOB_NAMES, row, strict=False))
    stored["payload"] = values.loads(stored["payload"])
    stored["error"] = stored["error"] and Message.from_json(stored["error"])
    stored["result"] = stored["result"] and Result(stored["result"])
    return Job(**stored)


def add_case_and_token(jobs: Select[Any]) -> Select[Any]:
    """Widen a query of JOB_COLUMNS to the rows that `job_in_case_from` reads."""
    return (
        jobs.add_columns(*CASE_COLUMNS, *TOKEN_COLUMNS)
        .outerjoin(_cases, _cases.c.id == _jobs.c.case_id)
        .outerjoin(_tokens, and_(_tokens.c.case_id == _jobs.c.case_id, _tokens.c.number == _jobs.c.token))
    )


def job_in_case_from(row: Sequence[Any]) -> JobInCase:
    rest = row[len(JOB_COLUMNS) :]
    case_id, token_number = rest[0], rest[len(CASE_COLUMNS)]
    return JobInCase(job_from(row), case_id and case_from(rest), token_number and token_from(rest))


def add_jobs(jobs: Iterable[Job], now: datetime) -> None:
    copied = ("kind", "tenant_id", "case_id", "token", "recipient", "claims", "failures", "workflow_id", "queue")
    rows = [
        {name: getattr(job, name) for name in copied}
        | {"lane": job.lane.value, "payload": values.dumps(job.payload), "created_at": now, "due_at": job.due_at or now}
        for job in jobs
    ]
    execute(_INSERT, rows)


def drop_waiting(job_ids: Sequence[int], now: datetime) -> None:
    """Settle jobs as dropped, but for those that a worker has claimed since they were read."""
    waiting = update(_jobs).where(_jobs.c.id.in_(job_ids), _jobs.c.queue.is_not(None))
    execute(waiting.values(queue=None, due_at=None, result=Result.DROPPED.value, settled_at=now, error=None))


def held_jobs(claimed_before: datetime | None = None) -> list[Job]:
    """List the jobs that workers have in hand, oldest claim first."""
    is_held = _jobs.c.claimed_at < claimed_before if claimed_before else _jobs.c.claimed_at.is_not(None)
    return [job_from(row) for row in execute(select(*JOB_COLUMNS).where(is_held).order_by(_jobs.c.claimed_at))]


def claim_alongside(first: Job, limit: int, now: datetime, lease_end: datetime) -> list[Job]:
    """Claim the other mails that wait in this one's queue for the same address, whether due or not."""
    query = select(*JOB_COLUMNS).filter_by(queue=first.queue, tenant_id=first.tenant_id, recipient=first.recipient)
    waiting = [job_from(row) for row in execute(query.order_by(_jobs.c.id).limit(limit))]
    claimed = (_claim(_WHILE_HELD, job, now, lease_end) for job in waiting)
    return [job for job in claimed if job]


def jobs_without_queue() -> list[Job]:
    """List some of the jobs that are neither settled, held nor in a queue."""
    unsettled = _jobs.c.lane.in_([lane.value for lane in Lane]), _jobs.c.due_at.is_not(None)
    query = select(*JOB_COLUMNS).where(*unsettled).filter_by(queue=None, claimed_at=None).limit(200)
    return [job_from(row) for row in execute(query)]


def put_in_queue(job: Job, queue: str, due_at: datetime) -> None:
    """Make a job wait for a worker, unless its lease has been renewed since it was read."""
    unrenewed = _WHILE_HELD.where(_jobs.c.due_at == job.due_at)
    execute(unrenewed, {**_as_seen(job), "queue": queue, "due_at": due_at, "claimed_at": None})


def bring_forward(now: datetime, due_by: datetime) -> None:
    """Make due at once the waiting jobs that would be due by a later moment."""
    early = _jobs.c.queue.is_not(None), _jobs.c.due_at > now, _jobs.c.due_at <= due_by
    execute(update(_jobs).where(*early).values(due_at=now))


def _as_seen(job: Job) -> dict[str, int]:
    return {"this_job": job.id, "seen_claims": job.claims, "seen_failures": job.failures}


def claim(job: Job, now: datetime, lease_end: datetime) -> Job | None:
    """Give the job, now held by this caller alone, or None if another came first. It keeps the name of its queue."""
    return _claim(_WHILE_DUE, job, now, lease_end, now=now)


def _claim(statement: Update, job: Job, at: datetime, lease_end: datetime, **asked: Any) -> Job | None:
    held: dict[str, Any] = {"claims": job.claims + 1, "claimed_at": at}
    change = {**_as_seen(job), **asked, **held, "due_at": lease_end, "queue": None}
    return replace(job, **held) if execute(statement, change).rowcount else None


def _change_while_held(job: Job, **columns: Any) -> bool:
    return bool(execute(_WHILE_HELD, {**_as_seen(job), "queue": None, "claimed_at": None, **columns}).rowcount)


def extend_lease(job: Job, lease_end: datetime) -> bool:
    return _change_while_held(job, due_at=lease_end, claimed_at=job.claimed_at)


def postpone(job: Job, until: datetime, error: Message) -> bool:
    return _change_while_held(job, queue=job.queue, due_at=until, failures=job.failures + 1, error=error.to_json())


def release(job: Job, until: datetime, reason: Message | None) -> bool:
    """Put a job back as if it had not been claimed, so that waiting uses up none of its tries."""
    error = reason and reason.to_json()
    return _change_while_held(job, queue=job.queue, due_at=until, claims=job.claims - 1, error=error)


def settle(job: Job, result: Result, now: datetime, error: Message | None = None) -> bool:
    return _change_while_held(job, due_at=None, result=result.value, settled_at=now, error=error and error.to_json())


def jobs_where(*conditions: ColumnElement[bool], limit: int | None = None) -> list[Job]:
    """List the jobs that match, newest first."""
    query = select(*JOB_COLUMNS).where(*conditions).order_by(JobRow.id.desc()).limit(limit)
    return [job_from(row) for row in execute(query)]


def jobs_of_case(case_id: int) -> list[Job]:
    return jobs_where(JobRow.case_id == case_id)


def failed_or_sent_to(case_id: int, recipient: str | None) -> list[Job]:
    """List a case's failed mails, and all those to one address, newest first."""
    wanted = or_(JobRow.result == Result.FAILED.value, JobRow.recipient == recipient)
    return jobs_where(JobRow.case_id == case_id, JobRow.recipient.is_not(None), wanted)


def kept_mail(tenant_id: int, before_id: int | None, limit: int) -> list[Job]:
    older = [JobRow.id < before_id] if before_id else []
    return jobs_where(JobRow.result == Result.KEPT.value, JobRow.tenant_id == tenant_id, *older, limit=limit)


def with_cases_and_tokens(jobs: Sequence[Job]) -> list[JobInCase]:
    """Read these jobs again with what they are about, newest first."""
    query = select(*JOB_COLUMNS).where(_jobs.c.id.in_([job.id for job in jobs])).order_by(_jobs.c.id.desc())
    return [job_in_case_from(row) for row in execute(add_case_and_token(query))]


def stuck_mail(tenant_id: int, due_before: datetime) -> Job | None:
    """Find the mail that is due first, among those next in turn that have failed or that nothing has picked up."""
    unsent = select(JobRow.id, JobRow.tenant_id, JobRow.failures, JobRow.due_at).filter_by(lane=Lane.MAIL.value)
    head = unsent.where(JobRow.due_at.is_not(None)).order_by(JobRow.due_at).limit(200).subquery()
    stuck = select(head.c.id).where(head.c.tenant_id == tenant_id, or_(head.c.failures > 0, head.c.due_at < due_before))
    job_id = execute(stuck.order_by(head.c.due_at).limit(1)).scalar()
    return next(iter(jobs_where(JobRow.id == job_id)), None) if job_id else None
