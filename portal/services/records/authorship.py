"""Works out what an erasure leaves of a case, from who wrote each answer."""

from collections.abc import Collection
from dataclasses import replace

from portal.addresses import usable_address
from portal.fields.fixes import value_at
from portal.services.correspondence.reading import opinions_of
from portal.services.mail.letter import kinds
from portal.services.records.copies import Copies
from portal.store.erasure import Rewrite
from portal.store.history import History
from portal.store.outbox import Job, jobs_of_case
from portal.store.redaction import Redactor
from portal.workflow.authors import BY
from portal.workflow.values import Answers, Value


def answers_by(past: History, address: str, via: str | None = None) -> set[int]:
    """Give the numbers of the answers that a person gave to tasks, with their later corrections."""
    theirs = [
        event
        for event in past.events
        if event.type in ("task.resumed", "task.sent_back")
        and address == usable_address(event.details.get("on_behalf_of", event.details.get("actor")))
        and via in (None, event.details.get("via"))
    ]
    tokens = {event.details.get("token") for event in theirs if event.type == "task.resumed"}
    sent_back = {event.details["answer"] for event in theirs if event.type == "task.sent_back"}
    return sent_back | {number for number, answer in past.answers.items() if answer.token in tokens}


def was_applicant(past: History, address: str) -> bool:
    """Tell whether the applicant's forms were sent from or to an address."""
    own = [token for token in past.tokens.values() if token.for_applicant]
    senders = [past.initiator] if past.tokens[min(past.tokens)].for_applicant else []
    return address in map(usable_address, (*senders, *(each for token in own for each in token.recipients)))


def without_content(past: History, address: str) -> Rewrite:
    """Leave nothing of a person's own case, but the mail that has yet to reach others, with its quotations masked."""
    unsent = [job for job in _jobs_for_others(past, address) if job.due_at]
    copies = Copies(past, set(past.answers), {job.token for job in unsent})
    jobs = _redact_jobs(unsent, copies, Redactor(address))
    return Rewrite(dict.fromkeys(past.answers), {}, jobs, past.tokens.keys(), lambda value: None, is_whole=True)


def follow_words(past: History, address: str, spared: Collection[str] | None) -> Copies:
    """Follow a person's answers through someone else's case. Raises Unloadable.

    What staff write at work is the organisation's record: it only loses their name. Every round of the request stays
    with its applicant, whichever address sent it.
    """
    written = answers_by(past, address, via="link")
    if past.case.applicant:
        applicants = {number for number, token in past.tokens.items() if token.for_applicant}
        written = {number for number in written if past.answers[number].token not in applicants}
    signed = [number for number, answer in past.answers.items() if address == _author_of(answer.values)]
    return Copies(past, written, past.tokens.keys(), signed, spared)


def without_person(past: History, address: str, spared: Collection[str] | None) -> Rewrite:
    """Leave someone else's case without a person's address, their answers but for the decision, and any copies."""
    copies, redactor = follow_words(past, address, spared), Redactor(address)
    answers = {number: redactor.apply(values) for number, values in copies.answers_left().items()}
    quoting = {event.number: parts for event in past.events if (parts := copies.of_event(event))}
    given = (each.answer for each in opinions_of(past) if each.answer and each.answer.is_by(address))
    quoting |= {answer.number: {"text": "", "files": []} for answer in given}
    # Work that is done is of no use to anyone, and may hold what it sent out.
    jobs = [job for job in _jobs_for_others(past, address) if job.recipient or job.due_at]
    return Rewrite(answers, quoting, _redact_jobs(jobs, copies, redactor), copies.readers, redactor.apply, copies.items)


def _author_of(values: Value) -> str | None:
    return usable_address(value_at(values, f"{BY}.email"))


def _jobs_for_others(past: History, address: str) -> list[Job]:
    return [job for job in jobs_of_case(past.case.id) if usable_address(job.recipient) != address]


def _redact_jobs(jobs: list[Job], copies: Copies, redactor: Redactor) -> list[Job]:
    def redact_payload(job: Job, kind: str, letter: Answers) -> Answers:
        if kind not in kinds():
            return letter
        quoted = {name: copies.of_letter(job, kind, name, letter.get(name)) for name in kinds()[kind].quotes_answers}
        named = [name for name in kinds()[kind].names_people if _is_theirs(letter.get(name), job, copies, redactor)]
        return letter | {name: text for name, text in quoted.items() if text} | dict.fromkeys(named)

    def payload(job: Job) -> Answers:
        if job.kind == "mail_role":
            return {**job.payload, "details": redact_payload(job, job.payload["letter"], job.payload["details"])}
        return redact_payload(job, job.kind, job.payload)

    return [replace(job, payload=redactor.apply(payload(job))) for job in jobs]


def _is_theirs(named: str | None, job: Job, copies: Copies, redactor: Redactor) -> bool:
    """Tell whether a mail names the person. A name is that of whoever made the move that sent the mail."""
    if not named or usable_address(named):
        return redactor.finds(named)
    moves = [
        event
        for event in copies.past.events
        if event.details.get("token") == job.token
        and "to" in event.details
        and event.at <= (job.created_at or event.at)
    ]
    return bool(moves) and redactor.finds(moves[-1].details.get("actor"))
