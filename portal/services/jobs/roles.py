"""Mails a role's members, and looks after the tasks of those who leave it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from portal.delivery.failures import DeliveryError
from portal.engine.commands import Command, ReportUnreachable
from portal.engine.rescue import Claim
from portal.engine.run import Run
from portal.errors import NotFound, Stale
from portal.i18n import Message
from portal.services.commands import perform
from portal.services.identity.preferences import with_stand_ins
from portal.services.identity.staff import reach_of
from portal.services.identity.teams import members_for
from portal.services.jobs.actions import awaiting
from portal.services.mail.case_letters import RoleTask
from portal.services.mail.letter import Letter, kinds
from portal.services.outbox import job, queue_once
from portal.services.sites import site_by_id
from portal.services.workflows import Unloadable
from portal.store import cases, staff
from portal.store.inbox import OpenTask, open_tasks
from portal.store.models.staff import UserRow
from portal.store.outbox import Job, Result
from portal.store.records import StoredCase, role_inbox


def _at_least_one(members: list[UserRow], case: StoredCase, role: str) -> list[UserRow]:
    if not members:
        raise DeliveryError(_why_nobody(case, role), is_permanent=True)
    return members


def _why_nobody(case: StoredCase, role: str) -> Message:
    if case.team and staff.members_of(case.tenant_id, role):
        return Message("Nobody with the role “%(role)s” is in the team “%(team)s”.", role=role, team=case.team)
    return Message("Nobody has the role “%(role)s”.", role=role)


def members_concerned(case: StoredCase, role: str, claimed_by: int | None) -> list[UserRow]:
    """List who hears about a role's task: its holder or else all the members, with those who stand in for them."""
    members = members_for(case, role)
    return with_stand_ins(site_by_id(case.tenant_id), [user for user in members if user.id == claimed_by] or members)


def _queue_for(users: Iterable[UserRow], letter: Letter, work: Job) -> Result:
    mails = [letter.job(work.tenant_id, user.email, user.language, work.case_id, work.token) for user in users]
    return queue_once(work, mails)


@dataclass(frozen=True)
class _ReportUnsent(Command):
    """Record that a mail reached nobody in its role. If it was about an open task, that task gets an incident."""

    token: int
    role: str
    reason: Message
    needs_running_case = False

    def apply(self, run: Run) -> None:
        run.record("mail.unsent", token := run[self.token], role=self.role)
        if token.is_task:
            ReportUnreachable(token.number, self.reason).apply(run)


@job("mail_role", lambda work, reason: _ReportUnsent(work.token or 0, work.payload["role"], reason))
def mail_role(work: Job) -> Result:
    if not (case := cases.case_by_id(work.case_id or 0)):
        return Result.DROPPED
    role = work.payload["role"]
    letter = kinds()[work.payload["letter"]].from_payload(work.payload["details"])
    return _queue_for(_at_least_one(members_for(case, role), case, role), letter, work)


@job("announce_role_task", lambda work, reason: ReportUnreachable(work.token or 0, reason, work.payload["generation"]))
def announce_role_task(work: Job) -> Result:
    if not (found := awaiting(work)):
        return Result.DROPPED
    (case, token), role = found, work.payload["role"]
    concerned = _at_least_one(members_concerned(case, role, token.claimed_by), case, role)
    return _queue_for([user for user in concerned if not user.digest_at], RoleTask.from_payload(work.payload), work)


@job("return_tasks")
def return_tasks(work: Job) -> Result:
    """Release the claims of someone who has lost roles or was disabled. A task left to nobody gets an incident."""
    if not (user := staff.user_by_id(work.tenant_id, work.payload["user"])):
        return Result.DROPPED
    kept = frozenset() if user.is_disabled else staff.roles_of(user.id)
    halted: list[Unloadable] = []
    reach = reach_of(kept, staff.grants_of(work.tenant_id, kept), "read")
    for task in _all_tasks(work, holders=[user.id]):
        if task.token.role not in kept or reach.hides(task.case):
            _try(task, Claim(task.token.number, user.id, None), halted)
    for task, reason in _left_to_nobody(work, user, kept):
        _try(task, ReportUnreachable(task.token.number, reason, task.token.generation), halted)
    if halted:
        raise halted[0]
    return Result.DONE


def _left_to_nobody(work: Job, user: UserRow, kept: frozenset[str]) -> Iterator[tuple[OpenTask, Message]]:
    """Yield each task that nobody can answer now that this person has left its role or its case's team, and why."""
    lost = work.payload["roles"]
    reasons: dict[tuple[str, int, str | None], Message | None] = {}
    for role in sorted({*lost, *kept}):
        for task in _all_tasks(work, inboxes=[role_inbox(role)]):
            case = task.case
            if role in lost or case.team in lost:
                if (key := (role, case.workflow_id, case.team)) not in reasons:
                    reasons[key] = None if members_for(case, role) else _why_nobody(case, role)
                if reason := reasons[key]:
                    yield task, reason
    if user.is_disabled:
        disabled = Message("The person to whom this task is assigned has had their account disabled.")
        yield from ((task, disabled) for task in _all_tasks(work, inboxes=[user.email]))


def _all_tasks(work: Job, inboxes: Collection[str] = (), holders: Collection[int] = ()) -> Iterator[OpenTask]:
    after = None
    while batch := open_tasks(work.tenant_id, inboxes, holders, after, limit=200):
        yield from batch
        after = batch[-1].place


def _try(task: OpenTask, command: Command, halted: list[Unloadable]) -> None:
    """Move a task, unless it has moved on meanwhile. One whose version does not load holds up no other."""
    try:
        with suppress(Stale, NotFound):
            perform(task.case.id, command)
    except Unloadable as error:
        halted.append(error)
