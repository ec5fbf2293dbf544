"""Finds whose turn it is in a queue of the outbox. Tenants take turns, and so do the workflows of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, ScalarSelect, Select, and_, bindparam, exists, func, literal_column, select

from portal.store.database import execute, table
from portal.store.models.cases import TokenRow
from portal.store.models.outbox import JobRow, OutageRow
from portal.store.outbox import JOB_COLUMNS, Job, JobInCase, add_case_and_token, job_from, job_in_case_from

_jobs, _tokens, _outages = table(JobRow), table(TokenRow), table(OutageRow)
_IS_DUE = _jobs.c.due_at <= bindparam("now")
_WAITING = select(_jobs.c.id).where(_jobs.c.queue == bindparam("queue"), _IS_DUE)
_OF_TENANT = _jobs.c.tenant_id == bindparam("tenant")


def _first_waiting(*conditions: ColumnElement[bool]) -> ScalarSelect[Any]:
    in_turn = _WAITING.where(*conditions).order_by(_jobs.c.tenant_id, _jobs.c.workflow_id, _jobs.c.due_at, _jobs.c.id)
    # If the limit were a parameter, PostgreSQL would plan the statement again each time.
    return in_turn.limit(literal_column("1")).scalar_subquery()


def _first_found(*job_ids: ScalarSelect[Any]) -> Select[Any]:
    found = select(func.coalesce(*job_ids).label("id")).subquery()
    return select(*JOB_COLUMNS).join_from(found, _jobs, _jobs.c.id == found.c.id)


_IN_TENANT = _first_waiting(_OF_TENANT, _jobs.c.workflow_id > bindparam("workflow")), _first_waiting(_OF_TENANT)
_IN_OTHER_TENANTS = (
    _first_waiting(_jobs.c.tenant_id > bindparam("tenant")),
    _first_waiting(_jobs.c.tenant_id < bindparam("tenant")),
)
# Each pair finds a job of the next tenant, and one of this tenant's next workflow.
_NEXT_JOB = [_first_found(*_IN_OTHER_TENANTS, *_IN_TENANT), _first_found(*_IN_TENANT)]
_IS_FAILING = exists().where(_outages.c.destination == bindparam("destination"))
_NEXT_MAIL = [add_case_and_token(query).where(~_IS_FAILING) for query in _NEXT_JOB]

_NEXT_QUEUE = select(_jobs.c.queue).where(_jobs.c.queue > bindparam("after"), _IS_DUE).order_by(_jobs.c.queue).limit(1)
_HEAD = (
    _WAITING.add_columns(_jobs.c.kind, _jobs.c.case_id, _jobs.c.token)
    .where(_OF_TENANT, _jobs.c.workflow_id == bindparam("workflow"))
    .order_by(_jobs.c.due_at, _jobs.c.id)
    .limit(200)
    .subquery()
)
_OF_ENDED_TOKENS = (
    select(_HEAD.c.id)
    .join(_tokens, and_(_tokens.c.case_id == _HEAD.c.case_id, _tokens.c.number == _HEAD.c.token))
    .where(_HEAD.c.kind.in_(bindparam("kinds", expanding=True)), _tokens.c.ended_at.is_not(None))
)


@dataclass
class Turns:
    """Whom a queue served last: which tenant, and which workflow of each tenant."""

    tenant: int = 0
    workflows: dict[int, int] = field(default_factory=dict)


def queues_with_work(now: datetime) -> Iterator[str]:
    """Yield each queue that has a job due, with one step in the index for each."""
    queue = ""
    while queue := execute(_NEXT_QUEUE, {"after": queue, "now": now}).scalar() or "":
        yield queue


def next_job(queue: str, turns: Turns, now: datetime) -> Job | None:
    """Find the oldest due job of the next tenant's next workflow, and move the turns on."""
    row = _take_turn(_NEXT_JOB, turns, {"queue": queue, "now": now})
    return job_from(row) if row else None


def next_mail(queue: str, destination: str, turns: Turns, now: datetime) -> JobInCase | None:
    """Find the next job as `next_job` does, with what it is about. There is none while its destination is failing."""
    row = _take_turn(_NEXT_MAIL, turns, {"queue": queue, "destination": destination, "now": now})
    return job_in_case_from(row) if row else None


def _take_turn(queries: Sequence[Select[Any]], turns: Turns, asked: dict[str, Any]) -> Row[Any] | None:
    def ask(query: Select[Any], tenant: int) -> Row[Any] | None:
        return execute(query, {**asked, "tenant": tenant, "workflow": turns.workflows.get(tenant, -1)}).first()

    of_next_tenant, of_next_workflow = queries
    if not (row := ask(of_next_tenant, turns.tenant)):
        return None
    # Another tenant is found at its first workflow, which may have had its turn.
    if row.tenant_id != turns.tenant and turns.workflows.get(row.tenant_id, -1) >= row.workflow_id:
        row = ask(of_next_workflow, row.tenant_id) or row
    turns.tenant, turns.workflows[row.tenant_id] = row.tenant_id, row.workflow_id
    return row


def jobs_of_ended_tokens(behind: Job, kinds: Sequence[str], now: datetime) -> list[int]:
    """List the ids of jobs of these kinds whose token has ended, among the next of a job's queue and workflow."""
    place = {"queue": behind.queue, "tenant": behind.tenant_id, "workflow": behind.workflow_id}
    return list(execute(_OF_ENDED_TOKENS, {**place, "now": now, "kinds": kinds}).scalars())
