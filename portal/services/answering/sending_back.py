"""Sends some answers back from a task, and lists those that can be."""

from collections.abc import Mapping
from dataclasses import dataclass

from portal.answers.send_backs import label_of, list_reasons, row_label
from portal.engine.send_backs import Returnable, SendBack, basis_of, returnables
from portal.errors import Stale
from portal.i18n import Message
from portal.services.commands import VersionChanged, perform
from portal.services.submissions import RequireShown
from portal.services.tasks import Assignment, Closed, TaskClosed, token_closed
from portal.store import cases
from portal.store.database import end_reading
from portal.workflow.values import File, files_in


@dataclass(frozen=True)
class Offer:
    """One thing that a reviewer can tick."""

    name: str
    label: str
    full_label: str
    row: str  # the title of its row, if it is in one
    text: str
    files: list[File]


def can_send_back(assignment: Assignment) -> bool:
    return bool(_returnables(assignment))


def _returnables(assignment: Assignment) -> dict[str, Returnable]:
    case, token, task = assignment.case, assignment.token, assignment.step.task
    if not (case and case.applicant and token and task and task.send_back):
        return {}
    return returnables(assignment.version.workflow, token, assignment.scope)


def offers(assignment: Assignment, language: str) -> list[Offer]:
    found, scope = [], assignment.shown_scope
    for name, each in _returnables(assignment).items():
        label, files = each.spec.label.render(language, scope) if each.spec.label else "", []
        if isinstance(each.value, list) and (each.spec.kind.has_rows or each.spec.kind.takes_files):
            whole = Message("Entries to add or remove") if each.spec.kind.has_rows else Message("Files to add")
            text = whole.in_language(language)
        else:
            text, files = each.spec.format(each.value, language, scope), files_in(each.value)
        found.append(Offer(name, label, label_of(each, language, scope), row_label(each, language, scope), text, files))
    return found


def reasons_given(assignment: Assignment, language: str) -> list[str]:
    """List what was last sent back from this task."""
    said, steps, answer_of = [], assignment.version.workflow.steps, assignment.answers.one
    for number in assignment.token.sent_back if assignment.token else ():
        if (about := answer_of(number).values.get("answer")) and (step := steps.get(answer_of(about).step)):
            said += list_reasons(step, [number], answer_of, language)
    return said


def send_back(assignment: Assignment, reasons: Mapping[str, str]) -> None:
    """Send answers back once. The same again changes nothing. Raises InvalidSendBack or TaskClosed."""
    case, token = assignment.case, assignment.token
    assert case and token
    if assignment.closed not in (None, Closed.SENT_BACK):
        raise TaskClosed(assignment.closed)
    command = SendBack(token.number, reasons, token.generation, assignment.claimant, basis_of(token))
    shown = RequireShown(token.number, assignment.shown_numbers)
    try:
        perform(case.id, command, assignment.actor, effects=[shown], from_version=assignment.version)
    except VersionChanged:
        raise TaskClosed(Closed.CHANGED) from None
    except Stale:
        end_reading()
        if not (now := cases.token_of(case.id, token.number)):
            raise TaskClosed(Closed.WITHDRAWN) from None
        if not (now.is_paused and _is_repeat(assignment, case.id, now.sent_back, reasons)):
            is_another_round = now.sent_back != token.sent_back
            raise TaskClosed(token_closed(now) or (Closed.CHANGED if is_another_round else Closed.REASSIGNED)) from None


def _is_repeat(assignment: Assignment, case_id: int, numbers: tuple[int, ...], reasons: Mapping[str, str]) -> bool:
    answer_of = assignment.answers.one
    stored = {
        f"{answer_of(values['answer']).step}.{name}": reason
        for values in (answer_of(number).values for number in numbers)
        for name, reason in values["reasons"].items()
    }
    is_same = stored == {name: reason.strip() for name, reason in reasons.items()}
    return is_same and cases.sender_of(case_id, numbers[0]) == assignment.actor.sender
