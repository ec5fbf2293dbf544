"""The commands with which staff step in. Each names what its author saw, and is refused if that has changed."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from portal.addresses import usable_address
from portal.engine import correction, for_each, joins, movement, people, teams, timers
from portal.engine.address_sources import address_sources
from portal.engine.changes import Invite, RunAction
from portal.engine.commands import ClaimDeadline, Command, open_task
from portal.engine.run import Run
from portal.engine.state import CaseState, Incident, IncidentKind, Phase, Token, TokenState
from portal.errors import AwaitsOpinion, Refusal, Stale
from portal.i18n import Message
from portal.workflow import limits
from portal.workflow.values import Answers, Value


def _live_token(run: Run, number: int) -> Token:
    token = run.find(number)
    if not token or not token.is_live:
        raise Stale(Message("This task is no longer open."))
    return token


def _address(typed: str) -> str:
    if not (address := usable_address(typed)):
        raise Refusal(Message("%(value)s is not an email address.", value=typed[:80]))
    return address


@dataclass(frozen=True)
class Cancel(Command):
    def apply(self, run: Run) -> None:
        if run.case.state is not CaseState.RUNNING:
            raise Stale(Message("This case has ended."))
        movement.stop(run, CaseState.CANCELLED)


@dataclass(frozen=True)
class Resolve(Command):
    """Resolve one incident, or with no number all that are open."""

    how: Literal["retry", "skip", "fail"]
    incident: int | None = None

    def apply(self, run: Run) -> None:
        chosen = [incident for incident in run.open_incidents() if self.incident in (None, incident.number)]
        if not chosen:
            raise Stale(Message("There is no open incident to resolve: someone may have done it already."))
        for incident in chosen:
            if incident not in run.incidents_of(incident.token):
                continue
            token = run[incident.token]
            run.close_incident(incident)
            run.record("incident.resolved", token, incident=incident.number, how=self.how)
            if self.how != "fail":
                (_retry if self.how == "retry" else _skip)(run, run[token.number], incident)
        if self.how == "fail":
            movement.stop(run, CaseState.FAILED)


def _retry(run: Run, token: Token, incident: Incident) -> None:
    step = run.step(token)
    if incident.timeout is not None:
        if incident.timeout < len(step.timeouts):
            _retry_timeout(run, token, incident.timeout)
    elif incident.kind is IncidentKind.NOBODY and step.task:
        if token.role or (token.recipients and token.was_handed_over):
            run.effects.append(Invite(token.number))
        else:
            people.assign_task(run, token, step.task.assign)
    else:
        run.queue(token, Phase.ENTER if token.phase is Phase.WORK else token.phase)


def _retry_timeout(run: Run, token: Token, index: int) -> None:
    """Arm it again: if its time has passed, the next sweep fires it."""
    call = run.step(token).timeouts[index].call
    if call and not run.step(token).timeouts[index].when.at:
        run.effects.append(RunAction(token.number, call, timeout=index))
    else:
        timers.arm(run, token, index)


def _skip(run: Run, token: Token, incident: Incident) -> None:
    if incident.timeout is not None:
        return
    if run.case.awaits_opinion:
        raise AwaitsOpinion
    run.close_incidents(token)
    if incident.kind is IncidentKind.FORM or token.fixes:
        run.queue(token, Phase.LEAVE)
    elif token.phase is Phase.JOIN:
        joins.fire(run, joins.cohort_of(run, token))
    elif token.phase is Phase.LEAVE or (incident.kind is IncidentKind.LOOP and not token.fan):
        run.end(token)
    elif run.step(token).for_each and not token.fan:
        for_each.go_on(run, token)
    else:
        run.abandon_work(token)
        # An empty answer hides what an earlier round gave, which would otherwise pass for this round's.
        run.queue(run.write(token, {}, "step.skipped"), Phase.LEAVE)


@dataclass(frozen=True)
class FireNow(Command):
    token: int
    seen: datetime

    def apply(self, run: Run) -> None:
        token = _live_token(run, self.token)
        if token.deadline != self.seen:
            raise Stale(Message("This deadline has changed."))
        earliest, *later = sorted(token.timers, key=lambda timer: timer.due)
        now = min(run.now, earliest.due)
        run.record("deadline.advanced", run.update(token, timers=(replace(earliest, due=now), *later)))
        ClaimDeadline(self.token, now).apply(run)


@dataclass(frozen=True)
class Extend(Command):
    """Move a token's due date; its reminders and later timeouts move by as much."""

    token: int
    seen: datetime
    to: datetime

    def apply(self, run: Run) -> None:
        token = _live_token(run, self.token)
        if (token.due or token.deadline) != self.seen:
            raise Stale(Message("This deadline has changed."))
        if self.to <= run.now:
            raise Refusal(Message("The new deadline must be in the future."))
        moved = tuple(replace(timer, due=timer.due + (self.to - self.seen)) for timer in token.timers)
        run.record(
            "deadline.extended", run.update(token, timers=moved, due=token.due and self.to), to=self.to.isoformat()
        )


@dataclass(frozen=True)
class Reassign(Command):
    """Give one task to other addresses or to a role. The answers stay as they are."""

    token: int
    generation: int | None = None
    addresses: tuple[str, ...] = ()
    role: str | None = None

    def apply(self, run: Run) -> None:
        token = open_task(run, self.token, self.generation)
        addresses = self.checked_addresses()
        people.record_reassignment(run, token, addresses, self.role)
        stays_with_applicant = token.for_applicant and len(addresses) == 1
        if stays_with_applicant:
            people.name_applicant(run, token, addresses[0])
        people.hand_over(run, token, addresses, self.role, stays_with_applicant)

    def checked_addresses(self) -> tuple[str, ...]:
        addresses = tuple(dict.fromkeys(map(_address, self.addresses)))
        if bool(addresses) == bool(self.role) or len(addresses) > limits.RECIPIENTS:
            raise Refusal(Message("Give either a role, or from 1 to %(limit)s addresses.", limit=limits.RECIPIENTS))
        return addresses


@dataclass(frozen=True)
class PassToTeam(Command):
    """Give the case to another team, whatever its answers say from then on. `seen` is the team that it had."""

    seen: str | None
    team: str
    needs_running_case = False

    def apply(self, run: Run) -> None:
        if run.case.team != self.seen:
            raise Stale(Message("This case has just been given to another team."))
        if self.team == self.seen:
            raise Refusal(Message("This case already belongs to that team."))
        teams.move_to_team(run, self.team, is_passed_on=True)


@dataclass(frozen=True)
class FollowParentTeam(Command):
    """Give a child case its parent's team, unless it has one of its own."""

    team: str
    needs_running_case = False

    def apply(self, run: Run) -> None:
        if not (run.workflow.team or run.case.is_passed_on):
            teams.move_to_team(run, self.team)


@dataclass(frozen=True)
class Remind(Command):
    """Send a task's link again, to all its people or to one."""

    token: int
    generation: int | None = None
    recipient: int | None = None

    def apply(self, run: Run) -> None:
        run.record("task.reminded", open_task(run, self.token, self.generation))
        run.effects.append(Invite(self.token, is_reminder=True, recipient=self.recipient))


@dataclass(frozen=True)
class Claim(Command):
    """Take, release (`to` is None) or hand over a role's task. `holder` is who was seen holding it."""

    token: int
    holder: int | None
    to: int | None

    def apply(self, run: Run) -> None:
        token = open_task(run, self.token)
        if not token.role or token.claimed_by != self.holder:
            raise Stale(Message("Someone else has claimed or released this task."))
        run.record("task.claimed" if self.to else "task.released", run.update(token, claimed_by=self.to), to=self.to)


@dataclass(frozen=True)
class AddItem(Command):
    """Add a reviewer to a for_each that is still gathering."""

    fan: int
    item: Value

    def apply(self, run: Run) -> None:
        fan = _live_token(run, self.fan)
        if fan.fan or not run.step(fan).for_each or fan.phase not in (Phase.ENTER, Phase.GATHER):
            raise Stale(Message("This step no longer takes new reviewers."))
        items = run.items(fan)
        if any(item.item == self.item and item.state is not TokenState.WITHDRAWN for item in items):
            raise Stale(Message("This step already has that reviewer."))
        if len(items) >= limits.FOR_EACH_WIDTH:
            raise Refusal(Message("This step no longer takes new reviewers."))
        run.record("item.added", fan, {"item": str(self.item)})
        run.close_incidents(fan)
        for_each.add_item(run, run.update(fan, state=TokenState.WAITING, phase=Phase.GATHER), self.item)


@dataclass(frozen=True)
class Withdraw(Command):
    """Withdraw one task. A join stops waiting for it, and it counts as no answer."""

    token: int

    def apply(self, run: Run) -> None:
        token = _live_token(run, self.token)
        if not token.fan and len(run.branches()) == 1:
            raise Refusal(Message("This is the case’s only open task. Reassign it, or cancel the case."))
        if run.case.awaits_opinion:
            raise AwaitsOpinion
        run.record("task.withdrawn", token)
        run.withdraw(token)
        if token.fan:
            for_each.count_out(run, token)


@dataclass(frozen=True)
class Correct(Command):
    """Replace an answer for every branch that reads it. The old one stays in the history, and nothing runs again."""

    answer: int
    values: Answers
    needs_running_case = False

    def apply(self, run: Run) -> None:
        correction.correct(run, self.answer, self.values)


@dataclass(frozen=True)
class Readdress(Reassign):
    """Reassign a task. Where one address replaces another that came from an answer, correct that answer too."""

    def apply(self, run: Run) -> None:
        token = open_task(run, self.token, self.generation)
        wanted = self.checked_addresses()
        added = [address for address in wanted if address not in token.recipients]
        removed: list[str | None] = [address for address in token.recipients if address not in wanted]
        wrong = [each for each in address_sources(run, token) if [each.address] == (removed or [None])]
        for number in dict.fromkeys(source.answer for source in wrong) if len(added) == 1 else ():
            values = dict(run.answer(number).values)
            for source in (each for each in wrong if each.answer == number):
                typed = values.get(source.field)
                values[source.field] = (
                    people.with_address(typed, source.address, *added) if source.address else added[0]
                )
            correction.correct(run, number, values)
        followed = run[token.number]
        if followed.is_live and (followed.generation == token.generation or set(followed.recipients) != set(wanted)):
            Reassign(self.token, None, wanted, self.role).apply(run)
