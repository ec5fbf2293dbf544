"""Asks for an opinion, looks after the request, and takes the answer. Each write holds the case's lock."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from portal import current
from portal.addresses import usable_address
from portal.engine.changes import Event
from portal.errors import NotFound, Stale, WrongEntry
from portal.i18n import Message
from portal.links import Link, Purpose
from portal.references import reference_as_number, reference_from_number
from portal.services.actors import PORTAL, Actor, link_actor
from portal.services.case_links import expiry
from portal.services.casework.case_file import CaseFile
from portal.services.casework.confirming import CHANGED
from portal.services.correspondence import reading
from portal.services.correspondence.excerpts import chosen_keys
from portal.services.correspondence.reading import VIEWS, Opinion, OpinionState, opinions_of, recorded_opinions
from portal.services.correspondence.writing import (
    Contribution,
    NonceReused,
    check_length,
    digest,
    event_with,
    lock_history,
    record,
)
from portal.services.entries import clean_outside_address
from portal.services.mail.correspondence_letters import OpinionRequest, OpinionWithdrawn
from portal.services.sites import Site, site_by_id
from portal.services.tasks import Assignment
from portal.store import cases
from portal.store.correspondence import update_summary
from portal.store.database import atomically
from portal.store.history import History, history
from portal.store.outbox import Job
from portal.store.records import StoredCase

MOST_OPINIONS = 50
LONGEST_DELAY = timedelta(days=730)
USUAL_DELAY = timedelta(days=14)
REMINDED_BEFORE, REMINDED_AT = timedelta(days=2), time(9)

_REVOKED = Message("This request has been sent to another address, so this link no longer works.")
_CLOSED = {
    OpinionState.GIVEN: Message("This opinion has been given already."),
    OpinionState.WITHDRAWN: Message("This request has been withdrawn. Your opinion is no longer needed."),
}


@dataclass(frozen=True)
class Terms:
    """What staff can change while a request is open."""

    expert: str
    due: date | None
    waits: bool


def ask(
    file: CaseFile, terms: Terms, question: str, ticked: Collection[str], language: str, actor: Actor, nonce: str
) -> bool:
    """Ask for an opinion. False means that this very request was made already."""
    if not question:
        raise WrongEntry("question", Message("Write your question."))
    check_length("question", question)
    chosen = chosen_keys(file, ticked)
    if unknown := [key for key in ticked if key not in chosen]:
        raise WrongEntry("show", Message("This case has nothing to show under “%(key)s”.", key=unknown[0][:80]))
    shown, nonce = sorted({key for keys in chosen.values() for key in keys}), digest(reading.ASKED, nonce)

    def work() -> bool:
        past = lock_history(file.case.id)
        case, expert = past.case, clean_outside_address(terms.expert, "expert")
        data = {"nonce": nonce, "due": str(terms.due), "waits": terms.waits, "language": language, "shown": shown}
        event = Event(reading.ASKED, data, {"to": expert, "question": question})
        if earlier := event_with(past, nonce):
            if not (data | event.personal).items() <= earlier.details.items():
                raise NonceReused
            return False
        if not case.is_running:
            raise Stale(Message("This case has ended."))
        if len(recorded_opinions(past)) >= MOST_OPINIONS:
            raise Stale(Message("A case can have %(most)s requests for an opinion at most.", most=MOST_OPINIONS))
        _check_expert(case, expert)
        _check_due(file.site, terms.due)
        mail = OpinionRequest(opinion=case.event_count + 1).job(case.tenant_id, expert, language, case.id)
        _update_summary(record(case, event, actor, [mail]))
        return True

    return atomically(work)


def change(site: Site, case: StoredCase, number: int, seen: int, terms: Terms, actor: Actor) -> None:
    """Change a request's terms. A new address revokes the earlier links. The expert is mailed what concerns them."""
    expert = clean_outside_address(terms.expert, "expert")

    def work() -> None:
        past = lock_history(case.id)
        opinion = opinion_numbered(past, number)
        if opinion.is_open and (expert, terms.due, terms.waits) == (opinion.expert, opinion.due, opinion.waits):
            return
        _require_as_seen(opinion, seen)
        _check_expert(past.case, expert)
        if terms.due != opinion.due:
            _check_due(site, terms.due)
        generation = opinion.generation + (expert != opinion.expert)
        data = {"opinion": number, "due": str(terms.due), "waits": terms.waits, "generation": generation}
        mail = OpinionRequest(opinion=number, generation=generation).job(site.id, expert, opinion.language, case.id)
        mails = [] if (expert, terms.due) == (opinion.expert, opinion.due) else [mail]
        _update_summary(record(past.case, Event(reading.CHANGED, data, {"to": expert}), actor, mails))

    atomically(work)


def remind(case: StoredCase, number: int, seen: int, actor: Actor) -> None:
    """Send the request again, with a fresh link."""

    def work() -> None:
        past = lock_history(case.id)
        _require_as_seen(opinion := opinion_numbered(past, number), seen)
        record(past.case, _event(reading.REMINDED, opinion), actor, [_reminder(case, opinion)])

    atomically(work)


def withdraw(case: StoredCase, number: int, actor: Actor) -> None:
    """Withdraw a request, which ends its links and any wait. Doing so twice is no error."""

    def work() -> None:
        past = lock_history(case.id)
        opinion = opinion_numbered(past, number)
        if opinion.state is OpinionState.GIVEN:
            raise Stale(_CLOSED[opinion.state])
        if opinion.is_open:
            _update_summary(_withdraw(past.case, opinion, actor))

    atomically(work)


def withdraw_after_end(case_id: int) -> None:
    """Record that the end of a case has withdrawn its open requests, and tell their experts."""

    def work() -> None:
        past = lock_history(case_id)
        case = past.case
        for opinion in recorded_opinions(past).values():
            if opinion.is_open:
                case = _withdraw(case, opinion, PORTAL)
        _update_summary(case)

    atomically(work)


def send_due_reminders(case_id: int) -> None:
    """Remind each expert whose due date is near or past. Past it, staff are told, and the request stays open."""

    def work() -> None:
        past = lock_history(case_id)
        case, site, now = past.case, site_by_id(past.case.tenant_id), current.now()
        for opinion in opinions_of(past):
            if (moment := _next_reminder(site, opinion)) and moment <= now:
                is_late = is_overdue(site, opinion)
                jobs = [_reminder(case, opinion), *[announcement(case, opinion.number, reading.OVERDUE)] * is_late]
                case = record(case, _event(reading.OVERDUE if is_late else reading.REMINDED, opinion), PORTAL, jobs)
        _update_summary(case)

    atomically(work)


def opinion_link(site: Site, case: StoredCase, opinion: Opinion, generation: int) -> Link:
    """Make a link whose usual lifetime begins at the due date."""
    until_due = max(0, int((_deadline(site, opinion) - current.now()).total_seconds()))
    subject = reference_as_number(case.reference)
    return Link(Purpose.OPINION, subject, expiry() + until_due, opinion.number, generation=generation)


def open_link(site: Site, link: Link) -> tuple[CaseFile, Opinion]:
    """Find the request that a link names, whether or not it can still be answered."""
    if not (case := cases.case_by_reference(site.id, reference_from_number(link.subject))):
        raise NotFound(Message("This case no longer exists."))
    past = history(case)
    return CaseFile(site, past), opinion_numbered(past, link.token)


def why_closed(opinion: Opinion, link: Link) -> Message | None:
    if link.generation != opinion.generation:
        return _REVOKED
    if opinion.is_open and link.has_expired(current.now()):
        return Message("This link has expired. Ask us to send it again, quoting the case’s reference.")
    return _CLOSED.get(opinion.state)


def give(case: StoredCase, link: Link, view: str, said: Contribution, signed_in: str | None = None) -> None:
    """Take an expert's answer, once. The same answer again changes nothing. The trail names whoever is signed in."""
    if view not in VIEWS:
        raise WrongEntry("view", Message("Choose your view."))
    if not (said.text or said.files):
        raise WrongEntry("text", Message("Give your reasons, or attach a file."))
    said.check()

    def work() -> None:
        past = lock_history(case.id)
        opinion = opinion_numbered(past, link.token)
        given = opinion.answer and (opinion.view, Contribution(opinion.answer.text, opinion.answer.files).gist)
        if given == (view, said.gist) and link.generation == opinion.generation:
            return
        if reason := why_closed(opinion, link):
            raise Stale(reason)
        actor = link_actor(opinion.expert, signed_in)
        event = Event(reading.GIVEN, {"opinion": opinion.number}, {"view": view, **said.personal})
        _update_summary(
            record(past.case, event, actor, [announcement(case, opinion.number, reading.GIVEN)], said.files)
        )

    atomically(work)


def opinion_numbered(past: History, number: int) -> Opinion:
    if not (found := next((each for each in opinions_of(past) if each.number == number), None)):
        raise NotFound(Message("This case has no such request for an opinion."))
    return found


def opinions_for_task(assignment: Assignment) -> list[Opinion]:
    """List the opinions that a task's page shows: only in the inbox, and never to the applicant."""
    case, actor = assignment.case, assignment.actor
    if not case or case.open_opinions is None or actor.via != "staff" or assignment.closed:
        return []
    if actor.name == case.applicant or (assignment.token and assignment.token.for_applicant):
        return []
    return [each for each in opinions_of(history(case)) if each.state is not OpinionState.WITHDRAWN]


def last_request(file: CaseFile, opinion: Opinion) -> Job | None:
    """Find the latest mail that carried a request's link."""
    requests = (mail for mail in file.mails if mail.kind == OpinionRequest.kind)
    return next((mail for mail in requests if mail.payload["opinion"] == opinion.number), None)


def is_overdue(site: Site, opinion: Opinion) -> bool:
    return opinion.is_open and current.now() >= _deadline(site, opinion)


def announcement(case: StoredCase, number: int, news: str) -> Job:
    """Make the job that tells staff. `news` is the type of the event."""
    return Job("announce_opinion", case.tenant_id, {"opinion": number, "news": news}, case.id)


def _require_as_seen(opinion: Opinion, seen: int) -> None:
    if not opinion.is_open or opinion.last_event > seen:
        raise Stale(CHANGED)


def _check_expert(case: StoredCase, expert: str) -> None:
    if expert == usable_address(case.applicant):
        raise WrongEntry("expert", Message("This is the applicant’s address. Write them a message instead."))


def _check_due(site: Site, due: date | None) -> None:
    today = site.calendar.today(current.now())
    if not due or not today <= due <= today + LONGEST_DELAY:
        raise WrongEntry("due", Message("Choose a day between today and two years from now."))


def _event(kind: str, opinion: Opinion) -> Event:
    return Event(kind, {"opinion": opinion.number}, {"to": opinion.expert})


def _reminder(case: StoredCase, opinion: Opinion) -> Job:
    letter = OpinionRequest(opinion=opinion.number, generation=opinion.generation, is_reminder=True)
    return letter.job(case.tenant_id, opinion.expert or "", opinion.language, case.id)


def _withdraw(case: StoredCase, opinion: Opinion, actor: Actor) -> StoredCase:
    letter = OpinionWithdrawn(opinion=opinion.number)
    mails = [letter.job(case.tenant_id, opinion.expert, opinion.language, case.id)] if opinion.expert else []
    event = _event(reading.WITHDRAWN, opinion) if opinion.expert else Event(reading.WITHDRAWN, vars(letter))
    return record(case, event, actor, mails)


def _deadline(site: Site, opinion: Opinion) -> datetime:
    return site.calendar.moment(opinion.due + timedelta(days=1))


def _next_reminder(site: Site, opinion: Opinion) -> datetime | None:
    if not opinion.is_open or reading.OVERDUE in opinion.reminders:
        return None
    early = site.calendar.moment(opinion.due - REMINDED_BEFORE, REMINDED_AT)
    is_of_use = not opinion.reminders and early >= opinion.due_set_at + timedelta(days=1)
    return early if is_of_use else _deadline(site, opinion)


def _update_summary(case: StoredCase) -> None:
    """Bring the case's row into line with its trail. The engine and the sweep read only the row."""
    site, still_open = site_by_id(case.tenant_id), [each for each in opinions_of(history(case)) if each.is_open]
    update_summary(
        case.id,
        open_opinions=len(still_open),
        awaited_opinions=sum(each.waits for each in still_open),
        opinion_reminder_at=min(filter(None, (_next_reminder(site, each) for each in still_open)), default=None),
    )
