"""The thread of a case, between staff and the applicant."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from portal import current
from portal.engine.changes import Event
from portal.errors import Stale, WrongEntry
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.applicants.status import LinkEnded
from portal.services.casework.subjects import subjects_of
from portal.services.correspondence.reading import MESSAGE_RECEIVED, MESSAGE_SENT, Post, messages_of
from portal.services.correspondence.writing import Contribution, NonceReused, digest, event_with, lock_history, record
from portal.services.identity.staff import Staff
from portal.services.mail.correspondence_letters import MessageToApplicant
from portal.services.paging import cut_page
from portal.services.sites import Site
from portal.services.workflows import outline_of
from portal.store import cases
from portal.store import correspondence as store
from portal.store.database import atomically
from portal.store.history import History, histories
from portal.store.outbox import Job
from portal.store.records import StoredCase
from portal.workflow.text import Text

# How long the applicant may still write, after the end of the case or after a later message from staff.
OPEN_AFTER_END = timedelta(days=30)
MOST_MESSAGES = 500  # from each side
PAGE = 50


@dataclass(frozen=True)
class Unread:
    case: StoredCase
    title: Text
    subject: str
    latest: Post


def why_closed(past: History, for_applicant: bool = False) -> Message | None:
    """Say why staff cannot write, or with `for_applicant` why the applicant cannot."""
    case, messages = past.case, messages_of(past)
    if not outline_of(case).messages:
        return Message("This procedure takes no messages.")
    if not case.applicant:
        return Message("This case has no applicant’s address, so it takes no messages.")
    if sum(each.is_from_applicant == for_applicant for each in messages) >= MOST_MESSAGES:
        return Message("This thread is full: each side can write %(most)s messages.", most=MOST_MESSAGES)
    if for_applicant and case.ended_at:
        last = max([case.ended_at, *(each.at for each in messages if not each.is_from_applicant)])
        if current.now() >= last + OPEN_AFTER_END:
            return Message("This request is closed, and takes no more messages. Contact us, quoting its reference.")
    return None


def write_to_applicant(case: StoredCase, said: Contribution, actor: Actor, nonce: str, seen: int) -> bool:
    """Post a message from staff, who have read the trail up to `seen`. False means that it was posted already."""

    def post(past: History, event: Event) -> None:
        case = past.case
        number = case.event_count + 1
        letter = MessageToApplicant(generation=case.status_generation, event=number)
        mail = letter.job(case.tenant_id, case.applicant or "", case.language, case.id)
        record(case, event, actor, [mail], said.files)
        store.update_summary(
            case.id, unread_by_applicant=number, unread_by_staff=_left_unread(case.unread_by_staff, seen)
        )

    return _post_once(case, MESSAGE_SENT, said, nonce, post)


def write_to_staff(case: StoredCase, said: Contribution, actor: Actor, nonce: str, seen: int) -> bool:
    """Post a message from the applicant, whose link opened `case`. Staff are mailed once, until they have read."""
    generation = case.status_generation

    def post(past: History, event: Event) -> None:
        case = past.case
        if case.status_generation != generation:
            raise LinkEnded(is_revoked=True)
        jobs = [] if case.unread_by_staff else [Job("announce_message", case.tenant_id, case_id=case.id)]
        number = record(case, event, actor, jobs, said.files).event_count
        store.update_summary(
            case.id, unread_by_staff=number, unread_by_applicant=_left_unread(case.unread_by_applicant, seen)
        )

    return _post_once(case, MESSAGE_RECEIVED, said, nonce, post)


def mark_read(case: StoredCase, column: Literal["unread_by_staff", "unread_by_applicant"], seen: int) -> bool:
    """Mark the thread as read by one side. False means that a message has come since the trail was `seen` long."""

    def work() -> bool:
        left = _left_unread(getattr(cases.locked_case(case.id), column, None), seen)
        store.update_summary(case.id, **{column: left})
        return not left

    return atomically(work)


def count_unread(site: Site, reader: Staff) -> int:
    """Count the cases with an unread message, among those that this person may read."""
    return store.count_unread(site.id, reader.reach("read"))


def list_unread(site: Site, reader: Staff, language: str, before: int | None) -> tuple[list[Unread], int | None]:
    """List a page of those cases, newest first, and say where the next one starts."""
    found = store.unread_cases(site.id, reader.reach("read"), before, PAGE + 1)
    page, following = cut_page(found, PAGE, lambda case: case.id)
    subjects = subjects_of(page, language)
    return [
        Unread(past.case, outline_of(past.case).title, subjects.get(past.case.id, ""), message)
        for past in histories(page)
        for message in messages_of(past)
        if message.number == past.case.unread_by_staff
    ], following


def _left_unread(newest: int | None, seen: int) -> int | None:
    """Give what one side's column holds once they have read so far: 0 for all read, None if never written to."""
    return newest and (newest if newest > seen else 0)


def _post_once(
    case: StoredCase, kind: str, said: Contribution, nonce: str, post: Callable[[History, Event], None]
) -> bool:
    if not (said.text or said.files):
        raise WrongEntry("text", Message("Write a message, or attach a file."))
    said.check()
    nonce = digest(kind, nonce)

    def work() -> bool:
        past = lock_history(case.id)
        if earlier := event_with(past, nonce):
            if Contribution(earlier.details.get("text", ""), earlier.files).gist != said.gist:
                raise NonceReused
            return False
        if reason := why_closed(past, for_applicant=kind == MESSAGE_RECEIVED):
            raise Stale(reason)
        post(past, Event(kind, {"nonce": nonce}, said.personal))
        return True

    return atomically(work)
