"""The engine's entry point, and the commands that move a case in the ordinary way."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import ClassVar

from portal.addresses import usable_address
from portal.durations import Calendar
from portal.engine import clock, movement, people, places, signatures, timeouts, work
from portal.engine.changes import Changes, Event, SendReceipt
from portal.engine.run import Run
from portal.engine.state import CaseState, IncidentKind, Phase, Snapshot, Token, TokenState
from portal.errors import AwaitsOpinion, NotFound, Refusal, Stale
from portal.i18n import Message
from portal.workflow import model
from portal.workflow.evaluation import evaluate
from portal.workflow.operations import ExpressionError
from portal.workflow.problems import suggesting
from portal.workflow.values import Answers


class Command:
    needs_running_case: ClassVar[bool] = True
    needs_steps: ClassVar[bool] = True  # False if it can run on the outline of a version that does not load

    def apply(self, run: Run) -> None:
        """Check that what the caller saw still holds, or raise Stale; then make the first move."""
        raise NotImplementedError


def decide(
    workflow: model.Workflow, snapshot: Snapshot, command: Command, now: datetime, calendar: Calendar
) -> Changes:
    """Work out everything that a command changes. Raises Refusal."""
    # The steps that follow a cancellation go on after it.
    if command.needs_running_case and snapshot.case.state is not CaseState.RUNNING and not list(snapshot.branches()):
        raise Stale(Message("This case has ended."))
    run = Run(workflow, snapshot, now, calendar)
    command.apply(run)
    movement.settle(run)
    signatures.follow_documents(run)
    return run.changes()


def working_token(run: Run, number: int, generation: int | None = None) -> Token:
    """Give the token, if it is still parked on its step's work, for the same people."""
    token = run.find(number)
    if not token or token.phase is not Phase.WORK or token.state not in (TokenState.PARKED, TokenState.ACTIVE):
        raise Stale(Message("This task is no longer open."))
    if generation is not None and generation != token.generation:
        raise Stale(Message("This task has been given to someone else."))
    return token


def open_task(run: Run, number: int, generation: int | None = None) -> Token:
    token = working_token(run, number, generation)
    if not run.step(token).task:
        raise Stale(Message("This task is no longer open."))
    return token


def note_applicant(run: Run, token: Token) -> None:
    """Follow the answer that names the applicant, so that a corrected address gets the receipt and later tasks."""
    if address := applicant_named_by(run, token):
        people.name_applicant(run, token, address)


def applicant_named_by(run: Run, token: Token) -> str | None:
    expression = run.workflow.applicant
    if expression and token.step in expression.names:
        with suppress(ExpressionError):
            return usable_address(evaluate(expression, run.scope(token)))
    return None


@dataclass(frozen=True)
class Start(Command):
    answers: Answers
    by_applicant: bool = True
    initiator: str | None = None  # if someone other than the applicant, or a program, starts it
    failures: Sequence[Message] = ()  # of the form's expressions
    received: date | None = None  # the day on which a paper request arrived

    def apply(self, run: Run) -> None:
        run.applicant_is_here = self.by_applicant
        signed_in = run.case.applicant
        token = run.write(movement.visit(run, run.workflow.start, None), self.answers, "case.started")
        _note_arrival(run, token, self.received)
        places.take(run, token)
        note_applicant(run, token)
        if signed_in and signed_in == run.case.applicant:
            run.effects.append(SendReceipt(token.number))
        run.events[0].personal["initiator"] = self.initiator or signed_in or run.case.applicant
        step = run.step(token)
        if step.task and not step.for_each:
            with suppress(ExpressionError):
                movement.show_status(run, token)
            run.queue(token, Phase.LEAVE)
            _halt_if_unchecked(run, token, self.failures)
        else:
            run.queue(token, Phase.ENTER)


@dataclass(frozen=True)
class StartOnSchedule(Command):
    """Start a case that nobody has asked for. Its first step is entered as any other, so a form there is a task."""

    def apply(self, run: Run) -> None:
        token = movement.visit(run, run.workflow.start, None)
        run.record("case.started", token)
        _note_arrival(run, token, None)
        run.queue(token, Phase.ENTER)


def _note_arrival(run: Run, token: Token, received: date | None) -> None:
    today = run.calendar.today(run.now)
    if received and received > today:
        raise Refusal(Message("A request cannot have arrived after the day on which it was entered."))
    run.case = replace(run.case, received=received or today)
    if received and received != today:
        run.events.append(Event("case.received", {"day": received.isoformat()}))
    if run.workflow.clock and run.workflow.clock.starts_at in (None, token.step):
        clock.start(run, run.now)


@dataclass(frozen=True)
class Resume(Command):
    """A person answers a task. `answers` are already validated, and hold the outcome if there is one."""

    token: int
    answers: Answers
    generation: int | None = None
    by_applicant: bool = False
    claimant: int | None = None  # the staff member who answers, if the task came to them through a role
    by: str | None = None  # the address of whoever answers, which matters when a task has several people
    failures: Sequence[Message] = ()  # of the form's expressions
    signature: signatures.Signature | None = None  # once its signer has confirmed it

    def apply(self, run: Run) -> None:
        token = open_task(run, self.token, self.generation)
        if self.claimant and token.claimed_by not in (None, self.claimant):
            raise Stale(Message("Someone else has claimed this task."))
        if run.case.awaits_opinion and not token.for_applicant:
            raise AwaitsOpinion
        run.applicant_is_here = self.by_applicant
        answers = signatures.with_signature(run, token, self.answers, self.signature)
        work.finish(run, people.name_reviewer(run, token, self.by), answers, "task.resumed")
        signatures.record_signature(run, token, answers)
        places.take(run, token)
        note_applicant(run, token)
        _halt_if_unchecked(run, token, self.failures)


def _halt_if_unchecked(run: Run, token: Token, failures: Sequence[Message]) -> None:
    """Keep answers that their form could not check, and stop their branch until staff have looked at them."""
    if failures:
        unchecked = Message("The answers are kept, but the form could not check them. %(cause)s", cause=failures[0])
        run.halt(token, IncidentKind.FORM, unchecked)


@dataclass(frozen=True)
class Finish(Command):
    """An action, a webhook or a child case gives its result."""

    token: int
    answers: Answers
    generation: int | None = None

    def apply(self, run: Run) -> None:
        token = working_token(run, self.token, self.generation)
        work.finish(run, token, run.step(token).work.with_result(run, token, self.answers), "step.finished")


@dataclass(frozen=True)
class GiveUp(Command):
    """Outside work has used up its attempts. If it was a timeout's action, the task itself stays open."""

    token: int
    reason: Message
    generation: int | None = None
    timeout: int | None = None

    def apply(self, run: Run) -> None:
        if self.timeout is None:
            run.halt(working_token(run, self.token, self.generation), IncidentKind.ACTION, self.reason)
        else:
            run.report(working_token(run, self.token), IncidentKind.TIMEOUT, self.reason, self.timeout)


@dataclass(frozen=True)
class ReportUnreachable(Command):
    """A task's mail cannot be delivered, or its role has no member."""

    token: int
    reason: Message
    generation: int | None = None

    def apply(self, run: Run) -> None:
        token = open_task(run, self.token, self.generation)
        known = [incident.message for incident in run.incidents_of(token.number)]
        if str(self.reason) not in map(str, known):
            run.report(token, IncidentKind.NOBODY, self.reason)


@dataclass(frozen=True)
class SendSignal(Command):
    name: str
    data: Answers = field(default_factory=dict)

    def apply(self, run: Run) -> None:
        awaited = {step.name: name for step in run.workflow.steps.values() if (name := step.work.awaited_signal)}
        if self.name not in awaited.values():
            unknown = Message("No step of this workflow waits for the signal “%(name)s”.", name=self.name)
            raise NotFound(suggesting(unknown, self.name, awaited.values()))
        parked = [t for t in run.live_tokens() if t.state is TokenState.PARKED and awaited.get(t.step) == self.name]
        kept = None if parked else run.store("", 0, self.data)
        run.events.append(Event("signal.received", {"name": self.name}, answer=kept))
        if kept:
            run.case = replace(run.case, signals={**run.case.signals, self.name: kept})
        for token in parked:
            work.finish(run, token, self.data, "step.finished")


@dataclass(frozen=True)
class ClaimDeadline(Command):
    """Fire a deadline, if it still has the value that was read and is due."""

    token: int
    seen: datetime

    def apply(self, run: Run) -> None:
        token = run.find(self.token)
        if not token or token.deadline != self.seen:
            raise Stale(Message("This deadline has changed."))
        if self.seen > run.now:
            raise Stale(Message("This deadline is not due yet."))
        step = run.workflow.steps.get(token.step)
        if step and all(timer.timeout is None or timer.timeout < len(step.timeouts) for timer in token.timers):
            timeouts.fire_earliest(run, token)
        else:
            run.record("deadline.cleared", run.update(token, timers=()))


@dataclass(frozen=True)
class Recover(Command):
    """Each for_each counts its items again, joins are asked again, and a case with no live token completes."""

    def apply(self, run: Run) -> None:
        for fan in run.branches():
            if fan.is_fan and fan.state is TokenState.WAITING:
                remaining = sum(item.is_live for item in run.items(fan))
                run.queue(run.update(fan, remaining=remaining, totals=None), Phase.GATHER)


@dataclass(frozen=True)
class Record(Command):
    """Adds an event to the trail, of an ended case too."""

    event: Event
    needs_running_case = False

    def apply(self, run: Run) -> None:
        run.events.append(self.event)
