"""Starts a batch, works through it, and stops it.

A task's result is written in the transaction of its case, and only while the task still waits. So a second worker, a
retry after a crash and a stop all meet the same guard.
"""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from sqlalchemy.exc import SQLAlchemyError

from portal import current
from portal.engine.changes import TransactionEffect
from portal.errors import NotFound, Refusal, Unavailable
from portal.i18n import Message
from portal.services import outbox
from portal.services.batches.ticks import TaskHolder, Tick, read_ticks, why_closed
from portal.services.sites import site_by_id
from portal.services.submissions import RequireShown
from portal.services.tasks import Assignment, TaskClosed
from portal.services.transaction_effects import Performed, apply_effect
from portal.services.workflows import Unloadable
from portal.store import batches
from portal.store.batches import Batch, BatchTask, TaskResult
from portal.store.database import atomically, end_reading
from portal.store.outbox import Job
from portal.workflow.values import Answers

log = logging.getLogger(__name__)

# One job does this many tasks, then lets other work have its turn.
TASKS_PER_JOB = 25
# Up to this many are done before the page answers. The job then only serves if that request dies.
DONE_AT_ONCE = 10
_HEAD_START = timedelta(seconds=20)
_STOPPED = Message("The batch was stopped before it reached this task.")

# What is done to one task. It raises a Refusal to leave the task, or else runs one command with the effects.
BatchAction = Callable[[Batch, Assignment, Tick, Sequence[TransactionEffect]], None]
_ACTIONS: dict[str, BatchAction] = {}


def batch_action(name: str) -> Callable[[BatchAction], BatchAction]:
    """Register an action under the name that its batches store, in a module of this package."""

    def register(action: BatchAction) -> BatchAction:
        _ACTIONS[name] = action
        return action

    return register


@dataclass(frozen=True)
class Order:
    """What was confirmed. `nonce` is its page's."""

    action: str
    version_id: int
    step: str
    language: str
    details: Answers
    ticks: Sequence[Tick]
    nonce: str


@dataclass(frozen=True)
class Progress:
    batch: Batch
    done: int
    waiting: int
    left: list[tuple[Tick, Message]]

    @property
    def total(self) -> int:
        return self.done + self.waiting + len(self.left)


def start(holder: TaskHolder, order: Order) -> Batch:
    """Store a batch with its job. The same confirmation again gives the same batch."""
    site, now, is_small = holder.site, current.now(), len(order.ticks) <= DONE_AT_ONCE
    confirmed = repr((holder.email, holder.user_id, order.nonce, order.action, order.ticks))
    nonce, details = hashlib.sha256(confirmed.encode()).hexdigest(), {**order.details, "signed_in": holder.signed_in}
    what = order.action, order.version_id, order.step, order.language
    new = Batch(site.id, nonce, holder.email, holder.user_id, *what, details, now)

    def work() -> Batch:
        is_new = batches.add(new, [(tick.reference, str(tick)) for tick in order.ticks])
        stored = batches.batch_by_nonce(site.id, nonce)
        assert stored
        if is_new:
            outbox.queue([replace(job_for(stored), due_at=now + _HEAD_START if is_small else None)])
        return stored

    batch = atomically(work)
    if is_small:
        work_on(batch)
    return batch


def job_for(batch: Batch) -> Job:
    return Job("run_batch", batch.tenant_id, {"batch": batch.id})


def work_on(batch: Batch) -> bool:
    """Do the next few tasks, and say whether any are still waiting."""
    waiting = batches.tasks_of(batch.id, only_waiting=True, limit=TASKS_PER_JOB + 1)
    if batch.details is None:
        return False
    holder = TaskHolder(site_by_id(batch.tenant_id), batch.email, batch.user_id, batch.details["signed_in"])
    for task in waiting[:TASKS_PER_JOB]:
        _do(holder, batch, task)
    if len(waiting) <= TASKS_PER_JOB:
        stop(batch)
    return len(waiting) > TASKS_PER_JOB


def stop(batch: Batch) -> None:
    """End a batch. What is done stays done, and the tasks that it has not reached stay open."""
    atomically(lambda: batches.end(batch.id, _STOPPED))


def _do(holder: TaskHolder, batch: Batch, task: BatchTask) -> None:
    end_reading()
    [tick] = read_ticks([task.tick])
    try:
        assignment = holder.opener()(tick)
        assert assignment.token
        # The digest was checked before the case's lock was taken, so what it stands for is checked again under it.
        read = {step: number for step, number in assignment.token.sees.items() if step != assignment.token.step}
        effects = [SettleTask(batch.id, task.place), RequireShown(tick.number, read)]
        actor = replace(assignment.actor, batch=batch.id)
        _ACTIONS[batch.action](batch, replace(assignment, actor=actor), tick, effects)
        return
    except Unloadable:
        reason = Message("This case’s form needs a repair.")
    except (Unavailable, SQLAlchemyError):
        raise  # The job is tried again.
    except Refusal as refusal:
        reason = why_closed(refusal.why) if isinstance(refusal, TaskClosed) else refusal.message
    except Exception as error:
        log.exception("A task of batch %s failed unexpectedly", batch.id)
        reason = Message("An unexpected error occurred (%(error)s).", error=type(error).__name__)
    atomically(partial(batches.settle, batch.id, task.place, TaskResult.LEFT, reason))


@dataclass(frozen=True)
class SettleTask(TransactionEffect):
    """Count a task as done, or undo its command if its batch no longer waits for it."""

    batch: int
    place: int


@apply_effect.register
def _settle_task(effect: SettleTask, performed: Performed) -> None:
    if not batches.settle(effect.batch, effect.place, TaskResult.DONE):
        raise Refusal(_STOPPED)


def own_batch(holder: TaskHolder, batch_id: int) -> Batch:
    batch = batches.batch_by_id(holder.site.id, batch_id)
    if not batch or (batch.email, batch.user_id) != (holder.email, holder.user_id):
        raise NotFound(Message("There is no such batch. Its report is kept for 30 days."))
    return batch


def progress_of(batch: Batch) -> Progress:
    tasks = batches.tasks_of(batch.id)
    left = [(read_ticks([task.tick])[0], task.reason) for task in tasks if task.reason]
    done = sum(task.result is TaskResult.DONE for task in tasks)
    return Progress(batch, done, len(tasks) - done - len(left), left)


def recent_batches(holder: TaskHolder) -> list[Batch]:
    """List this person's batches that have not expired, newest first."""
    found = batches.batches_of(holder.site.id, holder.email)
    return [batch for batch in reversed(found) if batch.user_id == holder.user_id]
