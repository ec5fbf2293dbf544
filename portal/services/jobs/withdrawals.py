"""Tells people that their task is gone, and the applicant that their case was stopped."""

from collections import defaultdict
from collections.abc import Iterator

from portal.delivery.failures import DeliveryError
from portal.engine.state import Token
from portal.i18n import Message
from portal.services.jobs.roles import members_concerned
from portal.services.mail.case_letters import CaseStopped, TaskLetter, TasksWithdrawn
from portal.services.mail.letter import letter_of
from portal.services.outbox import job, queue_once
from portal.services.withdrawals import Cause, Withdrawal, withdrawal_at
from portal.services.workflows import workflow_for_mail
from portal.store import cases, outbox, staff
from portal.store.history import History, history
from portal.store.outbox import Job, Result
from portal.store.records import StoredCase


@job("announce_withdrawal")
def announce_withdrawal(work: Job) -> Result:
    """Queue one mail for each person, however many of their tasks the command withdrew."""
    if not (case := cases.case_by_id(work.case_id or 0)):
        return Result.DROPPED
    past = history(case)
    withdrawal, mails = withdrawal_at(workflow_for_mail(case), past, work.payload["at"]), []
    if case.applicant and withdrawal.cause in (Cause.CANCELLED, Cause.FAILED) and not _parent_tells(case):
        stopped = CaseStopped(generation=case.status_generation)
        mails.append(stopped.job(case.tenant_id, case.applicant, case.language, case.id))
    for to, (language, numbers) in _people_to_tell(past, set(work.payload["tokens"]), withdrawal).items():
        letter = TasksWithdrawn(tokens=sorted(numbers), cause=withdrawal.cause.value)
        mails.append(letter.job(case.tenant_id, to, language, case.id, min(numbers)))
    return queue_once(work, mails)


@job("announce_loss")
def announce_loss(work: Job) -> Result:
    """Tell those who were mailed a task that it has lapsed or gone to others, unless they are asked again."""
    if not (case := cases.case_by_id(work.case_id or 0)):
        return Result.DROPPED
    past, number = history(case), work.token or 0
    move, step = withdrawal_at(workflow_for_mail(case), past, work.payload["at"]), past.tokens[number].step
    already_know = {move.actor, case.applicant if move.cause.is_told_to_applicant else None}
    for token in (
        each for each in past.tokens.values() if each.is_task and each.step == step and each.number >= number
    ):
        if token.item == past.tokens[number].item:
            members = members_concerned(case, token.role, None) if token.role else []
            already_know |= {*token.recipients, *(user.email for user in members)}
    asked = {mail.recipient: mail for mail, _ in _delivered_requests(past, {number}, work.payload["generation"])}
    if holder := work.payload["holder"] and staff.user_by_id(case.tenant_id, work.payload["holder"]):
        asked = {to: mail for to, mail in asked.items() if to == holder.email}
    letter = TasksWithdrawn(tokens=[number], cause=work.payload["cause"])
    mails = [
        letter.job(case.tenant_id, to, mail.payload.get("language"), case.id, number)
        for to, mail in asked.items()
        if to and to not in already_know
    ]
    return queue_once(work, mails)


def _parent_tells(case: StoredCase) -> bool:
    parent = cases.case_by_id(case.parent_id) if case.parent_id else None
    return bool(parent and parent.state in ("cancelled", "failed") and parent.applicant == case.applicant)


def _people_to_tell(past: History, numbers: set[int], withdrawal: Withdrawal) -> dict[str, tuple[str | None, set[int]]]:
    """Give each address its language and its withdrawn tasks."""
    already_know = {withdrawal.actor}
    if withdrawal.cause.is_told_to_applicant:
        already_know.add(past.case.applicant)
    asked_again = {
        (token.step, holder)
        for token in past.tokens.values()
        if token.is_task and token.number > max(numbers, default=0)
        for holder in (*token.recipients, token.role)
    }
    members: dict[tuple[str, int | None], set[str]] = {}

    def is_still_concerned(to: str, token: Token) -> bool:
        if not token.role:
            return (token.step, to) not in asked_again
        if (key := (token.role, token.claimed_by)) not in members:
            members[key] = {user.email for user in members_concerned(past.case, *key)}
        return to in members[key] and (token.step, token.role) not in asked_again

    languages, tasks = {}, defaultdict(set)
    for mail, token in _delivered_requests(past, numbers):
        if (to := mail.recipient) and to not in already_know and is_still_concerned(to, token):
            languages[to] = mail.payload.get("language")
            tasks[to].add(token.number)
    return {to: (languages[to], tasks[to]) for to in tasks}


def _delivered_requests(past: History, numbers: set[int], generation: int | None = None) -> Iterator[tuple[Job, Token]]:
    """Yield the mails that told anyone of these tasks. One that is still queued will be dropped unsent."""
    for mail in reversed(outbox.jobs_of_case(past.case.id)):
        if mail.recipient and mail.token in numbers and isinstance(letter := letter_of(mail), TaskLetter):
            token = past.tokens[mail.token]
            if not mail.result and mail.claims > mail.failures:
                raise DeliveryError(Message("A mail about this task is still being sent."))
            if mail.result in (Result.DONE, Result.KEPT) and letter.generation == (generation or token.generation):
                yield mail, token
