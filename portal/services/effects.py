"""Turns the engine's effects into outbox jobs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, singledispatch
from typing import Any

from portal.engine import changes as engine
from portal.engine.state import Token
from portal.fields.base import Field
from portal.services.mail import case_letters as letters
from portal.services.mail.payment_letters import PaymentRequest
from portal.services.withdrawals import lost_tasks, withdrawn_tasks
from portal.store.outbox import Job
from portal.store.records import StoredCase
from portal.workflow.model import Workflow

_MAILED = (
    engine.Invite
    | engine.RequestPayment
    | engine.Escalate
    | engine.SendMessage
    | engine.SendReceipt
    | engine.AnnounceEnding
)


@dataclass(frozen=True)
class Mailing:
    """A letter about a token, and who gets it."""

    letter: letters.CaseLetter
    token: int
    to: engine.Audience


def jobs_for(
    workflow: Workflow, before: StoredCase, case: StoredCase, changes: engine.Changes, tokens: dict[int, Token]
) -> list[Job]:
    mailings = list(mailings_for(changes, tokens, case.status_generation))
    jobs = [job for mailing in mailings for job in _mail_jobs(mailing, case, tokens[mailing.token])]
    work = (effect for effect in changes.effects if not isinstance(effect, _MAILED))
    jobs.extend(job for effect in work for job in _jobs(effect, case, tokens[effect.token]))
    withdrawn = [token.number for token in withdrawn_tasks(changes)]
    if withdrawn or any(event.type in ("case.cancelled", "case.failed") for event in changes.events):
        jobs.append(Job("announce_withdrawal", case.tenant_id, {"tokens": withdrawn, "at": case.updated_at}, case.id))
    for token, cause in lost_tasks(changes):
        jobs.append(_work("announce_loss", case, token, cause=cause.value, at=case.updated_at, holder=token.claimed_by))
    made = (event.answer for event in changes.events if event.type == "document.made")
    jobs.extend(Job("make_document", case.tenant_id, {"answer": answer}, case.id) for answer in made)
    if case.parent_id and before.is_running and not case.is_running:
        jobs.append(Job("report_to_parent", case.tenant_id, case_id=case.id))
    if case.open_opinions and before.is_running and not case.is_running:
        jobs.append(Job("close_opinions", case.tenant_id, case_id=case.id))
    if case.is_linked and before.is_running and not case.is_running:
        jobs.append(Job("tell_duplicates", case.tenant_id, {"case": case.id}))
    if case.team != before.team and before.id:
        # The mail about a task that has followed the case tells the team already.
        is_told = any(case.team in mailing.to.roles for mailing in mailings)
        tells_team = (
            not is_told and bool(before.team or case.is_passed_on) and (case.is_passed_on or not case.parent_id)
        )
        jobs.append(Job("announce_team", case.tenant_id, {"team": case.team, "tells_team": tells_team}, case.id))
    if changes.opened:
        jobs.append(Job("announce_incident", case.tenant_id, {"incident": changes.opened[0].number}, case.id))
    answered = (workflow.steps[answer.step].task for answer in changes.answers if answer.step in workflow.steps)
    kinds = {kind for task in answered if task for kind in _jobs_of_fields(task.form)}
    return jobs + [Job(kind, case.tenant_id, case_id=case.id) for kind in sorted(kinds)]


@lru_cache(maxsize=4096)
def _jobs_of_fields(fields: tuple[Field, ...]) -> set[str]:
    return {kind for each in fields for kind in (each.kind.job, *_jobs_of_fields(each.fields)) if kind}


def mailings_for(changes: engine.Changes, tokens: Mapping[int, Token], status_generation: int) -> Iterator[Mailing]:
    """Yield the mail that a command's effects call for, in a stored case or in a trial."""
    applicant = changes.case.applicant
    for effect in changes.effects:
        match effect:
            case engine.Invite():
                yield from _invitations(effect, tokens[effect.token])
            case engine.Escalate():
                yield Mailing(letters.Escalation(), effect.token, effect.to)
            case engine.SendMessage():
                notice = letters.Notice(
                    subject=effect.subject,
                    body=effect.body,
                    documents=list(effect.documents),
                    uploads=[list(each) for each in effect.uploads],
                )
                yield Mailing(notice, effect.token, effect.to)
            case engine.SendReceipt() if applicant:
                receipt = letters.Receipt(generation=status_generation)
                yield Mailing(receipt, effect.token, engine.Audience((applicant,)))
            case engine.RequestPayment() if applicant:
                request = PaymentRequest(generation=status_generation, is_reminder=effect.is_reminder)
                yield Mailing(request, effect.token, engine.Audience((applicant,)))
            case engine.AnnounceEnding(ending=ending, reason=reason, subject=subject, body=body) if applicant:
                decision = letters.Decision(
                    generation=status_generation, ending=ending.value, reason=reason, subject=subject, body=body
                )
                yield Mailing(decision, effect.token, engine.Audience((applicant,)))


def _invitations(invite: engine.Invite, token: Token) -> Iterator[Mailing]:
    for place, address in enumerate(token.recipients):
        if invite.recipient in (None, place):
            letter = letters.LinkedTask(place=place, generation=token.generation, is_reminder=invite.is_reminder)
            yield Mailing(letter, token.number, engine.Audience((address,)))
    if token.role:
        for_role = letters.RoleTask(generation=token.generation, is_reminder=invite.is_reminder)
        yield Mailing(for_role, token.number, engine.Audience(roles=(token.role,)))


def _mail_jobs(mailing: Mailing, case: StoredCase, token: Token) -> Iterator[Job]:
    """Yield a mail for each address, and for each role the work that finds its members after the commit."""
    letter = mailing.letter
    for to in mailing.to.addresses:
        yield letter.job(case.tenant_id, to, case.language if to == case.applicant else None, case.id, token.number)
    for role in mailing.to.roles:
        if isinstance(letter, letters.RoleTask):
            yield _work("announce_role_task", case, token, role=role, is_reminder=letter.is_reminder)
        else:
            yield _work("mail_role", case, token, role=role, letter=letter.kind, details=letter.payload)


def _work(kind: str, case: StoredCase, token: Token, **payload: Any) -> Job:
    return Job(kind, case.tenant_id, {"generation": token.generation, **payload}, case.id, token.number)


@singledispatch
def _jobs(effect: engine.Effect, case: StoredCase, token: Token) -> Iterator[Job]:
    raise NotImplementedError(effect)


@_jobs.register
def _run_action(effect: engine.RunAction, case: StoredCase, token: Token) -> Iterator[Job]:
    call = effect.call
    kind = "call_action" if effect.body is None else "call_webhook"
    retries = {"attempts": call.attempts, "retry_after": call.retry_after.seconds}
    # Every try at one call, an operator's retry included, has the same idempotency key.
    key = f"{case.reference}-{token.number}" + ("" if effect.timeout is None else f"-t{effect.timeout}")
    yield _work(kind, case, token, name=call.name, body=effect.body, timeout=effect.timeout, key=key, **retries)


@_jobs.register
def _start_child(effect: engine.StartChild, case: StoredCase, token: Token) -> Iterator[Job]:
    yield _work("start_child", case, token, workflow=effect.key, answers=effect.answers)


@_jobs.register
def _cancel_child(effect: engine.CancelChild, case: StoredCase, token: Token) -> Iterator[Job]:
    yield _work("cancel_child", case, token)
