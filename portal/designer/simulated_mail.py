"""The mails of a trial, in the words that a real case would send."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from portal.delivery.mail import Mail
from portal.engine.changes import Audience, Changes
from portal.engine.memory import MemoryCase
from portal.i18n import Message
from portal.services.effects import Mailing, mailings_for
from portal.services.mail.appointment_letters import AppointmentLetter
from portal.services.mail.case_letters import CaseLetter, CaseStopped, Notice, TasksWithdrawn
from portal.services.mail.wording import Wording
from portal.services.withdrawals import Cause, cause_of, withdrawn_tasks
from portal.workflow.values import Answers, Value, files_in


@dataclass(frozen=True)
class SimulatedMail:
    to: str
    mail: Mail
    documents: dict[int, str]  # the title of each that is attached, by the answer that holds its words
    files: list[str]  # the names of its other attachments


def simulate_mail(case: MemoryCase, changes: Changes, language: str) -> Iterator[SimulatedMail]:
    """Word the mails that one command sends. They have no link: there is no case for one to open."""
    asked_for = mailings_for(changes, case.tokens | changes.tokens, status_generation=0)
    return _worded(case, changes, (*asked_for, *_withdrawals(case, changes)), language)


def simulate_to_applicant(case: MemoryCase, letters: Iterable[CaseLetter], language: str) -> Iterator[SimulatedMail]:
    to = case.case.applicant
    return _worded(case, None, [Mailing(letter, 0, Audience((to,))) for letter in letters] if to else [], language)


def _worded(
    case: MemoryCase, changes: Changes | None, mailings: Iterable[Mailing], language: str
) -> Iterator[SimulatedMail]:
    """Word mails as the case stood after these changes, or with None as it stands."""
    tokens = case.tokens | (changes.tokens if changes else {})
    for sent in mailings:
        wording = Wording(
            workflow=case.workflow,
            case=(changes or case).case,
            started_at=case.tokens[1].created_at,
            number=sent.token,
            token_of=tokens.__getitem__,
            answer_of=lambda number: case.answers([number])[number],
            language=language,
            calendar=case.calendar,
            now=case.now,
            documents=_documents_for_applicant(case),
        )
        roles = [
            Message("everyone with the role “%(role)s”", role=role).in_language(language) for role in sent.to.roles
        ]
        reader = tokens[sent.token or max(number for number, each in tokens.items() if not each.fan)]
        render = partial(wording.render, token=reader)
        mail = sent.letter.reworded(sent.letter.write(wording, ""), case.workflow.mails, render)
        yield SimulatedMail(", ".join([*sent.to.addresses, *roles]), mail, *_attachments(case, sent.letter))


def _documents_for_applicant(case: MemoryCase) -> tuple[str, ...]:
    steps = case.workflow.steps
    shared = {name for name, step in steps.items() if step.work.document and step.work.document.for_applicant}
    written = (each.values for each in case.written.values() if each.step in shared)
    return tuple(values["title"] for values in written if isinstance(values, dict) and "title" in values)


def _attachments(case: MemoryCase, letter: CaseLetter) -> tuple[dict[int, str], list[str]]:
    if not isinstance(letter, Notice):
        return {}, [f"{case.case.reference}.ics"] if isinstance(letter, AppointmentLetter) else []
    found = [each.get(name) for number, name in letter.uploads for each in _entries(case.written[number].values)]
    documents = {number: title for each in letter.documents for number, title in documents_in(case, each).items()}
    return documents, [file.name for file in files_in(found)]


def _entries(values: Value) -> list[Answers]:
    return values if isinstance(values, list) else [values or {}]


def documents_in(case: MemoryCase, number: int) -> dict[int, str]:
    """Give the title of the document that an answer holds, or for a for_each those of its items, by their answers."""
    answer = case.written[number]
    items = [token.answer for token in case.items(answer.token) if token.answer]
    found = (case.written[each] for each in (items if isinstance(answer.values, list) else [number]))
    return {each.number: each.values["title"] for each in found if "title" in (each.values or {})}


def _withdrawals(case: MemoryCase, changes: Changes) -> Iterator[Mailing]:
    """Stand in for the job that announces a withdrawal, as if every earlier mail had arrived."""
    events = {event.type: event.data for event in changes.events}
    cause = cause_of(case.workflow, events, changes.created)
    if cause in (Cause.CANCELLED, Cause.FAILED) and changes.case.applicant:
        yield Mailing(CaseStopped(generation=0), 0, Audience((changes.case.applicant,)))
    for token in withdrawn_tasks(changes):
        if (token.recipients or token.role) and not (token.for_applicant and cause.is_told_to_applicant):
            to = Audience(token.recipients, (token.role,) if token.role else ())
            yield Mailing(TasksWithdrawn(tokens=[token.number], cause=cause), token.number, to)
