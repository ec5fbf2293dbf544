"""A reviewer sends some answers back: their task is paused, and the applicant gets the form with only those open.

No flow is taken, so nothing is decided. The paused token stays on its step, where a join still waits for it.
A send-back is stored as an answer of no step, so that it is signed into the trail and can be erased.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from portal.engine import correction, dependents, outdated, people, teams, timers
from portal.engine.changes import Event, Invite
from portal.engine.commands import Command, open_task
from portal.engine.run import Run
from portal.engine.state import Phase, Token, TokenState
from portal.errors import Refusal, Stale
from portal.fields.base import Field, answer_fields
from portal.i18n import Message
from portal.workflow.evaluation import Scope
from portal.workflow.model import Assign, Flow, Step, Workflow
from portal.workflow.operations import ExpressionError
from portal.workflow.problems import suggesting
from portal.workflow.values import Answers, Value, files_in

LONGEST_REASON = 2000
MOST_AT_ONCE = 200


class InvalidSendBack(Refusal):
    def __init__(self, problems: list[tuple[str, Message]]) -> None:
        name, first = problems[0]
        super().__init__(Message("%(label)s: %(value)s", label=name, value=first) if name else first)
        self.problems = problems


@dataclass(frozen=True)
class Returnable:
    """One thing that can be sent back: an answer, an answer in a row, or one file of several."""

    name: str  # within its form
    spec: Field
    value: Value
    group: Field | None = None
    row: int = 0


def returnables_in(step: Step, values: Answers) -> Iterator[Returnable]:
    """Yield all that the applicant was asked on a form."""

    def within(spec: Field, given: Answers, group: Field | None = None, row: int = 0) -> Iterator[Returnable]:
        if not spec.kind.is_asked or spec.name not in given:
            return
        name, value = f"{group.name}.{row}.{spec.name}" if group else spec.name, given[spec.name]
        yield Returnable(name, spec, value, group, row)
        for number, entry in enumerate(value) if isinstance(value, list) else ():
            if spec.kind.has_rows and isinstance(entry, dict):
                yield from (each for inner in answer_fields(spec.fields) for each in within(inner, entry, spec, number))
            elif spec.kind.takes_files and files_in(entry):
                yield Returnable(f"{name}.{number}", spec, entry, group, row)

    return (each for spec in step.fields.values() for each in within(spec, values))


def returnables(workflow: Workflow, token: Token, scope: Scope) -> dict[str, Returnable]:
    """Give by `step.name` what a task's holder may send back: what the author allows, and they may read."""
    task, found = workflow.steps[token.step].task, {}
    if not task or token.fixes or token.for_applicant:
        return {}
    for step in dict.fromkeys(each.step for each in task.send_back if each.step in token.sees):
        allowed = [{each.field for each in named if each.step == step} for named in (task.send_back, task.show)]
        for each in returnables_in(workflow.steps[step], scope.answers(step)):
            if all(fields & {None, (each.group or each.spec).name} for fields in allowed):
                found[f"{step}.{each.name}"] = each
    return found


def basis_of(token: Token) -> tuple[int, ...]:
    """Number what a page about a send-back rests on, besides the answers that it shows."""
    return (token.sees[token.step], *token.fixes) if token.fixes else token.sent_back


@dataclass(frozen=True)
class SendBack(Command):
    token: int
    reasons: Mapping[str, str]  # by `step.name`
    generation: int | None = None
    claimant: int | None = None
    basis: tuple[int, ...] | None = None

    def apply(self, run: Run) -> None:
        token = open_task(run, self.token, self.generation)
        if self.claimant and token.claimed_by not in (None, self.claimant):
            raise Stale(Message("Someone else has claimed this task."))
        if self.basis not in (None, basis_of(token)):
            raise Stale(Message("This task is no longer open."))
        asked = {}
        for step, reasons in self._checked(run, token).items():
            asked[step] = run.store("", 0, {"answer": token.sees[step], "reasons": reasons})
            data = {"step": token.step, "token": token.number, "form": step}
            run.events.append(Event("task.sent_back", data, answer=asked[step]))
        run.close_incidents(token)
        token = run.update(token, state=TokenState.WAITING, timers=(), due=None, sent_back=tuple(asked.values()))
        for step, number in asked.items():
            _ask(run, token, step, number)

    def _checked(self, run: Run, token: Token) -> dict[str, dict[str, str]]:
        """Give the reasons by step, in the order of the form. Raises InvalidSendBack."""
        offered, problems = returnables(run.workflow, token, run.scope(token)), []
        if not offered:
            problems.append(("", Message("Nothing can be sent back from this task.")))
        elif not run.case.applicant:
            problems.append(("", Message("This case has no applicant’s address to send anything back to.")))
        elif not self.reasons:
            problems.append(("", Message("Tick at least one answer to send back.")))
        elif len(self.reasons) > MOST_AT_ONCE:
            problems.append(("", Message("Send back %(limit)s answers at most.", limit=MOST_AT_ONCE)))
        for name, reason in () if problems else self.reasons.items():
            if name not in offered:
                problems.append((name[:80], suggesting(Message("This cannot be sent back."), name[:80], offered)))
            elif not reason.strip():
                problems.append((name, Message("Say what is wrong with it.")))
            elif len(reason) > LONGEST_REASON:
                problems.append((name, Message("Give a reason of %(limit)s characters at most.", limit=LONGEST_REASON)))
        if problems:
            raise InvalidSendBack(problems)
        by_step: dict[str, dict[str, str]] = {}
        for name in (name for name in offered if name in self.reasons):
            by_step.setdefault(name.partition(".")[0], {})[offered[name].name] = self.reasons[name].strip()
        return by_step


def _ask(run: Run, reviewer: Token, step: str, number: int) -> None:
    """Give the applicant the form. What several reviewers send back of one answer is fixed together."""
    seen = reviewer.sees[step]
    for other in _open_fixes(run):
        if other.step == step and other.sees[step] == seen and other.is_task:
            run.effects.append(Invite(run.update(other, fixes=(*other.fixes, number)).number))
            return
    inherited = {"lineage": reviewer.lineage, "sees": reviewer.sees, "late_for": reviewer.late_for}
    token = run.create(step, Phase.WORK, previous=run.answer(seen).token, fixes=(number,), **inherited)
    run.record("task.opened", token)
    task = run.step(reviewer).task
    until = run.calendar.after(run.now, task.fix_within) if task and task.fix_within else None
    people.assign_task(run, run.update(timers.park(run, token, until=until), due=until), Assign())


def _open_fixes(run: Run) -> list[Token]:
    return [token for token in run.branches() if token.fixes]


def release(run: Run, token: Token) -> None:
    """Leave nobody waiting for a token that is being withdrawn, nor fixing answers for it."""
    if token.fixes:
        _resume_reviewers(run, token)
    for fix in _open_fixes(run) if token.is_paused else ():
        if (rest := tuple(number for number in fix.fixes if number not in token.sent_back)) and fix.is_task:
            run.update(fix, fixes=rest)
        elif fix.is_task:
            run.update(token, state=TokenState.ACTIVE)
            run.withdraw(fix)


def _resume_reviewers(run: Run, fix: Token) -> None:
    awaited = {number for other in _open_fixes(run) if other.number != fix.number for number in other.fixes}
    for token in run.live_tokens():
        if token.is_paused and awaited.isdisjoint(token.sent_back):
            run.record("task.returned", timers.park(run, token))
            run.effects.append(Invite(token.number))


def take_replacements(run: Run, fix: Token) -> bool:
    """Settle the applicant's task, answered or not. Return whether it must leave by its form's flows.

    It must if the replacements would have led the case another way: those who were bypassed are then asked.
    """
    if not fix.answer:
        run.end(fix)
        _resume_reviewers(run, fix)
        return False
    assert fix.previous
    old = run[fix.previous].answer
    readers = [token for token in run.live_tokens() if token.sees.get(fix.step) == old]
    has_same_route = _replace(run, fix, readers)
    visits = {
        visit.number: visit
        for before in readers
        if (reader := run[before.number]).is_live and not reader.fan
        for visit in outdated.visits_resting_on(
            run, reader, fix.step, outdated.changed_paths(run, before.sees, reader.sees)
        )
    }
    stale = list(visits.values())
    if not has_same_route or outdated.is_behind_counting_join(run, stale) or not _follow_team(run, fix):
        _start_from_form(run, fix, stale)
        return True
    run.end(fix)
    outdated.go_back_to(run, [run[number] for number in visits if run[number].state is not TokenState.WITHDRAWN])
    _resume_reviewers(run, fix)
    return False


def _follow_team(run: Run, fix: Token) -> bool:
    """Give the case the team that the new answers name. Return False if they name none."""
    try:
        if fix.step in teams.steps_read_by_team(run):
            teams.follow_latest_answers(run)
    except ExpressionError:
        return False  # Leaving the form opens the incident.
    return True


def _start_from_form(run: Run, fix: Token, stale: list[Token]) -> None:
    readers = [token for token in run.branches() if token.sees.get(fix.step) == fix.answer]
    sees = outdated.answers_that_stand(run, readers, stale)
    for other in (token for token in readers if token.number != fix.number):
        run.withdraw(other)
    earlier = {name: number for name, number in fix.lineage.items() if number < fix.lineage.get(fix.step, 0)}
    run.update(fix, lineage={**earlier, fix.step: fix.number}, sees=sees)


def _replace(run: Run, fix: Token, readers: list[Token]) -> bool:
    """Have every branch read the new answer in place of the old. Return whether the way behind still holds."""
    before = _routes(run, readers)
    with dependents.following(run):
        for token in readers:
            run.update(token, sees={**token.sees, fix.step: fix.answer}, totals=None)
        try:
            correction.compute_again(run, fix.step, readers, run.workflow.steps)
        except ExpressionError:
            return False  # The step must run again, to open its incident.
    return _routes(run, readers) == before


def _routes(run: Run, tokens: list[Token]) -> dict[int, list[Flow]]:
    branches = [run[token.number] for token in tokens if not token.fan]
    return {number: route.flows for number, route in correction.routes_behind(run, branches).items()}
