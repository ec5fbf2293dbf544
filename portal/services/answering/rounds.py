"""What a task's holder may read, what has changed since they last had the case, and what they answered then."""

from dataclasses import dataclass

from portal.answers.send_backs import mark_reasons
from portal.answers.showing import ShownAnswer, mark_changes, mark_corrections, show_answers
from portal.engine.migration import Renames
from portal.engine.state import Answer, Token
from portal.fields.fixes import value_at
from portal.services.tasks import Assignment
from portal.store import cases
from portal.store.history import corrections_of, renames_of
from portal.workflow.calendars import pools_of_calendar
from portal.workflow.model import Step
from portal.workflow.values import RowCopy, Value


@dataclass(frozen=True)
class ShownStep:
    step: Step
    answers: list[ShownAnswer]
    predates_correction: bool  # it was answered on other shown answers, which staff have corrected since


def answers_to_read(assignment: Assignment, language: str) -> list[ShownStep]:
    if not (token := assignment.token) or not (shown := assignment.shown_answers()):
        return []
    seen = _last_seen(assignment, token, {step.name: only for step, _, only in shown})
    sent_back = _sent_back(assignment, token)
    seen |= {name: each["answer"] for name, each in sent_back.items()}
    versions = _versions(assignment, token, [step.name for step, _, _ in shown])
    stored = assignment.answers.many([*seen.values(), *(numbers[0] for numbers in versions.values())])
    migrations = renames_of(assignment.case.id) if seen and assignment.case else []
    scope, read, corrected = assignment.shown_scope, [], []
    for step, values, only in shown:
        answers = show_answers(step, values, language, only=only, scope=scope)
        if len(versions[step.name]) > 1:
            as_sent = stored[versions[step.name][0]].values
            answers = mark_corrections(answers, show_answers(step, as_sent, language, only=only, scope=scope))
            corrected += [step.name] * any(each.is_corrected for each in answers)
        if step.name in seen:
            before = show_answers(step, _renamed(stored[seen[step.name]], migrations), language, only=only, scope=scope)
            answers = mark_changes(answers, before)
        if step.name in sent_back:
            answers = mark_reasons(answers, sent_back[step.name]["reasons"], stored[seen[step.name]].values)
        if answers:
            read.append((step, answers))
    return [ShownStep(step, answers, _predates(step, corrected, versions)) for step, answers in read]


def replaced_answers(assignment: Assignment) -> list[Value]:
    """List the answers that this task last sent back, as they then were."""
    asked = _sent_back(assignment, assignment.token).values() if assignment.token else ()
    return [value_at(assignment.answers.one(each["answer"]).values, name) for each in asked for name in each["reasons"]]


def _sent_back(assignment: Assignment, token: Token) -> dict[str, Value]:
    """Give by step what this task last sent back."""
    asked = (assignment.answers.one(number).values for number in token.sent_back)
    return {assignment.answers.one(each["answer"]).step: each for each in asked if each}


def _renamed(answer: Answer, migrations: list[tuple[int, dict[str, str]]]) -> Value:
    """Give an earlier round under today's names. A migration rewrites only the answers that are in use."""
    values = answer.values
    path: tuple[str, ...] = (answer.step,)
    for renames in (Renames(written) for first, written in migrations if first > answer.number):
        values, path = renames.in_answer(values, path), renames.of(path)
    return values


def _versions(assignment: Assignment, token: Token, names: list[str]) -> dict[str, list[int]]:
    """Give by step the numbers of the answer that a reviewer is shown: as it was sent, then each correction."""
    versions = {name: [token.sees[name]] for name in names}
    authors = {number: assignment.answers.one(number).token for [number] in versions.values()}
    # Tokens and answers share a counter, and a correction is newer than the tokens that followed its author.
    tokens = (token.number, *token.lineage.values())
    may_be_corrected = any(author < later < number for number, author in authors.items() for later in tokens)
    if may_be_corrected and assignment.case and not token.for_applicant:
        replaced = corrections_of(assignment.case.id)
        for numbers in versions.values():
            while numbers[0] in replaced:
                numbers.insert(0, replaced[numbers[0]])
    return versions


def _predates(step: Step, corrected: list[str], versions: dict[str, list[int]]) -> bool:
    judged = {each.step for each in step.task.show} - {step.name} if step.task else set()
    return any(versions[name][0] < versions[step.name][0] < versions[name][-1] for name in corrected if name in judged)


def starts_from_last_round(assignment: Assignment, is_asked: bool) -> bool:
    """Say whether a form is filled in with the last round. One that judges what it shows is, only if that is asked."""
    task = assignment.step.task
    return not (task and task.starts_blank) and (is_asked or _is_own_request(assignment) or not (task and task.show))


def without_cancelled_appointments(value: Value) -> Value:
    """Give the last round as a new one starts from it. Sent unread, it must not pass for having an appointment."""
    if isinstance(value, RowCopy):
        return None if value.table.startswith(pools_of_calendar("")) and value.get("cancelled") else value
    if isinstance(value, dict):
        return {name: without_cancelled_appointments(each) for name, each in value.items()}
    return [without_cancelled_appointments(each) for each in value] if isinstance(value, list) else value


def last_round(assignment: Assignment, language: str) -> list[ShownAnswer]:
    """Show a reviewer what they answered in the last round, about a request that may have changed since."""
    task = assignment.step.task
    if (task and task.starts_blank) or _is_own_request(assignment) or not assignment.earlier_answers:
        return []
    shown = show_answers(assignment.step, assignment.earlier_answers, language, scope=assignment.scope)
    return [each for each in shown if each.text or each.rows or each.files]


def _is_own_request(assignment: Assignment) -> bool:
    token = assignment.token
    return not token or token.for_applicant or bool(token.fixes) or token.step == assignment.version.workflow.start


def _last_seen(assignment: Assignment, token: Token, shown: dict[str, set[str] | None]) -> dict[str, int]:
    """Give, for each step that was answered again, the answer that these same people were shown before.

    Someone new to the case is never shown a round that has been replaced.
    """
    steps, task = assignment.version.workflow.steps, assignment.step.task
    if token.for_applicant or not task or not assignment.case:
        return {}
    visits = {
        number
        for name, number in {**token.lineage, token.step: token.previous}.items()
        if number and name in steps and (other := steps[name].task) and other.assign == task.assign
    }
    seen = {}
    for visit in cases.tokens_of_visits(assignment.case.id, visits) if visits else ():
        if (visit.role, visit.recipients) == (token.role, token.recipients) and not visit.is_fan:
            for name in shown.keys() & visit.sees.keys() - {visit.step}:
                if _showed(steps.get(visit.step), name, shown[name]):
                    seen[name] = visit.sees[name]
    return {name: number for name, number in seen.items() if number != token.sees[name]}


def _showed(step: Step | None, name: str, fields: set[str] | None) -> bool:
    named = {each.field for each in step.task.show if each.step == name} if step and step.task else set()
    return None in named or (fields is not None and fields <= named)
