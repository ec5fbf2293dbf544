"""Stores the answers to a start form or a task, once. Starting and resuming are one path."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from portal import current
from portal.addresses import usable_address
from portal.answers.step_form import StepFields
from portal.engine.changes import TransactionEffect
from portal.engine.commands import Resume, Start
from portal.engine.send_backs import basis_of
from portal.engine.signatures import Signature
from portal.engine.state import Token
from portal.errors import Stale
from portal.i18n import Message
from portal.services.commands import AlreadyStarted, Origin, VersionChanged, nonce_digest, perform, start_case
from portal.services.tasks import START_TOKEN, Assignment, Closed, TaskClosed, token_closed
from portal.services.transaction_effects import Performed, apply_effect
from portal.store import cases, staff
from portal.store.database import end_reading
from portal.store.records import StoredCase
from portal.workflow.authors import author_of, names_read, without_author
from portal.workflow.evaluation import value_of
from portal.workflow.values import Answers, File, Value


@dataclass(frozen=True)
class Submitted:
    case: StoredCase
    token: int
    next_task: Token | None  # the applicant's own next form, if they have just opened exactly one
    is_repeat: bool = False


def submit(
    assignment: Assignment,
    form: StepFields[Any],
    origin: Origin,
    effects: Sequence[TransactionEffect] = (),
    signature: Signature | None = None,
) -> Submitted:
    """Store a validated form's answers once. The same answers again change nothing; any others raise TaskClosed."""
    if assignment.case and assignment.token:
        return _resume(assignment, assignment.case, assignment.token, form, effects, signature)
    return _start(assignment, form, replace(origin, applicant=assignment.applicant), effects)


def _author(assignment: Assignment, form: StepFields[Any]) -> Answers:
    """Say who is answering, if the workflow reads it. Someone with no account is named by their address."""
    site, workflow, name = assignment.site, assignment.version.workflow, assignment.actor.name
    if not names_read(workflow, assignment.step.name):
        return {}
    if not name and assignment.by_applicant:
        name = (
            assignment.case.applicant if assignment.case else usable_address(value_of(workflow.applicant, form.scope))
        )
    email = usable_address(name)
    user = staff.user_by_email(site.id, email) if email and not assignment.by_applicant else None
    at = current.now().astimezone(site.calendar.zone)
    return author_of(workflow, assignment.step, (user and user.name) or name, email, at)


def _start(
    assignment: Assignment, form: StepFields[Any], origin: Origin, effects: Sequence[TransactionEffect]
) -> Submitted:
    answers, received = assignment.split_arrival(form.answers)
    if assignment.closed:
        # The first click of two may have been in time.
        if sent := cases.case_by_nonce(assignment.site.id, nonce_digest(assignment.version.workflow_id, origin.nonce)):
            return _repeat(assignment, sent, START_TOKEN, answers, Closed.ALREADY_SENT)
        raise TaskClosed(assignment.closed)
    initiator = None if assignment.by_applicant else assignment.actor.name
    command = Start(
        answers | _author(assignment, form), assignment.by_applicant, initiator, form.failures, received=received
    )
    try:
        performed = start_case(
            assignment.site,
            assignment.version,
            command,
            origin,
            assignment.actor,
            effects=effects,
            tables=assignment.tables,
        )
    except AlreadyStarted as earlier:
        return _repeat(assignment, earlier.case, START_TOKEN, answers, Closed.ALREADY_SENT)
    return _submitted(assignment, performed.case, performed.changes.tokens[START_TOKEN], performed.changes.created)


def _resume(
    assignment: Assignment,
    case: StoredCase,
    token: Token,
    form: StepFields[Any],
    effects: Sequence[TransactionEffect],
    signature: Signature | None,
) -> Submitted:
    if assignment.closed not in (None, Closed.ANSWERED):
        raise TaskClosed(assignment.closed)

    by = assignment.actor.on_behalf_of or assignment.actor.name
    command = Resume(
        token.number,
        form.answers | _author(assignment, form),
        token.generation,
        assignment.by_applicant,
        assignment.claimant,
        by,
        form.failures,
        signature,
    )
    effects = [RequireShown(token.number, assignment.shown_numbers), *effects]
    if token.fixes:
        effects = [RequireFixes(token.number, basis_of(token)), *effects]
    try:
        performed = perform(case.id, command, assignment.actor, effects=effects, from_version=assignment.version)
    except VersionChanged:
        raise TaskClosed(Closed.CHANGED) from None
    except Stale:
        return _repeat(assignment, case, token.number, form.answers, Closed.ANSWERED)
    return _submitted(assignment, performed.case, performed.changes.tokens[token.number], performed.changes.created)


@dataclass(frozen=True)
class RequireShown(TransactionEffect):
    """Undo a task's answer if staff have corrected, since it was opened, what its holder was shown."""

    token: int
    numbers: dict[str, int]


@apply_effect.register
def _require_shown(effect: RequireShown, performed: Performed) -> None:
    if not effect.numbers.items() <= performed.changes.tokens[effect.token].sees.items():
        raise VersionChanged(Message("This case has just been corrected."))


@dataclass(frozen=True)
class RequireFixes(TransactionEffect):
    """Undo replacements if, since their form was read, more was sent back or the other answers were corrected."""

    token: int
    basis: tuple[int, ...]


@apply_effect.register
def _require_fixes(effect: RequireFixes, performed: Performed) -> None:
    before = next(before for before, _ in performed.changes.updated if before.number == effect.token)
    if basis_of(before) != effect.basis:
        raise VersionChanged(Message("This case has just been corrected."))


def _repeat(assignment: Assignment, case: StoredCase, number: int, answers: Answers, otherwise: Closed) -> Submitted:
    """Answer a sending that lost to another.

    This caller lost. If they lost to their own double click, that is no error.
    """
    end_reading()
    if not (found := cases.case_and_token(case.tenant_id, case.reference, number)):
        raise TaskClosed(Closed.WITHDRAWN)
    case, token = found
    if assignment.token and assignment.token.generation != token.generation:
        raise TaskClosed(Closed.REASSIGNED)
    if not token.answer:
        raise TaskClosed(token_closed(token) or Closed.REASSIGNED)
    stored = without_author(assignment.step, cases.AnswerCache(case.id).one(token.answer).values)
    is_same = _comparable({**stored, "item": None}) == _comparable({**answers, "item": None})
    if (
        not is_same
        or cases.sender_of(case.id, token.answer) != assignment.actor.sender
        or _has_new_applicant(case, token)
    ):
        raise TaskClosed(otherwise)
    # A repeat leads no further than the first click did: not to a later task, nor to one that was reassigned.
    opened = [each for each in cases.live_tokens(case.id) if (each.parked_at, each.generation) == (token.ended_at, 1)]
    return replace(_submitted(assignment, case, token, opened), is_repeat=True)


def _has_new_applicant(case: StoredCase, token: Token) -> bool:
    """Say whether the applicant has changed.

    The address was corrected after this task was answered, so its holder must not be led to the status page.
    """
    has_moved_since = case.updated_at != token.ended_at
    return token.for_applicant and has_moved_since and token.recipients not in ((), (case.applicant,))


def _comparable(value: Value) -> Value:
    """Reduce a value to what tells two sendings apart. A file sent twice is stored under two keys."""
    if isinstance(value, dict):
        return {name: _comparable(entry) for name, entry in value.items()}
    if isinstance(value, list):
        return [_comparable(entry) for entry in value]
    return (value.name, value.size) if isinstance(value, File) else value


def _submitted(assignment: Assignment, case: StoredCase, token: Token, candidates: list[Token]) -> Submitted:
    visit = token.fan or token.number
    own = [
        other
        for other in candidates
        if other.is_task and other.for_applicant and other.number > token.number
        if other.lineage.get(token.step) == visit or other.previous == visit
    ]
    return Submitted(case, token.number, own[0] if assignment.by_applicant and len(own) == 1 else None)
