"""Batches and their tasks. A task's result is written once, by a conditional UPDATE."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, bindparam, insert, select, update

from portal.i18n import Message
from portal.store.database import add_if_absent, execute, table
from portal.store.models.batches import BatchRow, BatchTaskRow
from portal.store.models.cases import CaseRow
from portal.workflow import values
from portal.workflow.values import Answers

_batches, _tasks = table(BatchRow), table(BatchTaskRow)
_WAITS = _tasks.c.result.is_(None)
_SETTLE = update(_tasks).where(_tasks.c.batch_id == bindparam("batch"), _tasks.c.place == bindparam("at"), _WAITS)


class TaskResult(StrEnum):
    DONE = "done"
    LEFT = "left"


@dataclass(frozen=True)
class Batch:
    tenant_id: int
    nonce: str
    email: str
    user_id: int | None
    action: str
    version_id: int
    step: str
    language: str
    details: Answers | None
    created_at: datetime
    id: int = 0


@dataclass(frozen=True)
class BatchTask:
    place: int
    tick: str
    result: TaskResult | None
    reason: Message | None


def add(batch: Batch, ticks: Sequence[tuple[str, str]]) -> bool:
    """Store a batch, unless its nonce is taken. `ticks` pairs each task's reference with its tick."""
    row: dict[str, Any] = {name: value for name, value in vars(batch).items() if name != "id"}
    if not add_if_absent(_batches, {**row, "details": values.dumps(batch.details)}):
        return False
    batch_id = execute(select(BatchRow.id).filter_by(nonce=batch.nonce, tenant_id=batch.tenant_id)).scalar_one()
    named = select(CaseRow.reference, CaseRow.id).where(CaseRow.reference.in_({each for each, _ in ticks}))
    ids = {case.reference: case.id for case in execute(named.filter_by(tenant_id=batch.tenant_id))}
    rows = [
        {"batch_id": batch_id, "place": place, "case_id": ids.get(reference), "tick": tick}
        for place, (reference, tick) in enumerate(ticks)
    ]
    execute(insert(_tasks), rows)
    return True


def _batches_where(*conditions: ColumnElement[bool]) -> list[Batch]:
    found = execute(select(_batches).where(*conditions).order_by(BatchRow.id))
    return [Batch(**{**row._asdict(), "details": row.details and values.loads(row.details)}) for row in found]


def batch_by_id(tenant_id: int, batch_id: int) -> Batch | None:
    return next(iter(_batches_where(BatchRow.tenant_id == tenant_id, BatchRow.id == batch_id)), None)


def batch_by_nonce(tenant_id: int, nonce: str) -> Batch | None:
    return next(iter(_batches_where(BatchRow.tenant_id == tenant_id, BatchRow.nonce == nonce)), None)


def batches_of(tenant_id: int, email: str) -> list[Batch]:
    return _batches_where(BatchRow.email == email, BatchRow.tenant_id == tenant_id)


def tasks_of(batch_id: int, *, only_waiting: bool = False, limit: int | None = None) -> list[BatchTask]:
    query = select(_tasks).filter_by(batch_id=batch_id).where(*[_WAITS] * only_waiting)
    return [
        BatchTask(
            row.place, row.tick, row.result and TaskResult(row.result), row.reason and Message.from_json(row.reason)
        )
        for row in execute(query.order_by(_tasks.c.place).limit(limit))
    ]


def waiting_ticks(tenant_id: int, references: Sequence[str]) -> list[str]:
    """List the ticks of these cases that a batch has still to reach."""
    query = select(_tasks.c.tick).join_from(_tasks, CaseRow).where(CaseRow.reference.in_(references), _WAITS)
    return list(execute(query.where(CaseRow.tenant_id == tenant_id)).scalars())


def settle(batch_id: int, place: int, result: TaskResult, reason: Message | None = None) -> bool:
    """Write a task's result, and say whether it was still waiting."""
    change = {"batch": batch_id, "at": place, "result": result.value, "reason": reason and reason.to_json()}
    return bool(execute(_SETTLE, change).rowcount)


def end(batch_id: int, reason: Message) -> None:
    """Leave the tasks that still wait, and forget what was typed."""
    left = update(_tasks).filter_by(batch_id=batch_id).where(_WAITS)
    execute(left.values(result=TaskResult.LEFT.value, reason=reason.to_json()))
    execute(update(_batches).filter_by(id=batch_id).values(details=None))
