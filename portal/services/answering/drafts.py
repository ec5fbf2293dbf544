"""Keeps what someone has typed and not yet sent, and mails them the way back to it."""

import hashlib
import hmac
from dataclasses import astuple, dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from portal import current
from portal.engine.changes import TransactionEffect
from portal.links import Link
from portal.services import outbox
from portal.services.answering.uploads import BATCH, GRACE
from portal.services.commands import nonce_digest
from portal.services.mail.letter import kinds
from portal.services.sites import Site, site_by_id
from portal.services.tasks import Assignment
from portal.services.transaction_effects import Performed, apply_effect
from portal.services.workflows import Published, published, version_by_id
from portal.store import cases, drafts, uploads
from portal.store.database import atomically
from portal.store.drafts import Draft
from portal.store.outbox import Result

Inputs = list[list[str]]

# A draft has one reminder, at the first of these that is still ahead when it is saved.
REMINDERS_BEFORE_DEADLINE = (timedelta(days=3), timedelta(hours=3))
DOUBLE_CLICK = timedelta(seconds=30)


class Overtaken(Exception):
    """What this request merged with has been written again since. The request must read it and merge once more."""


def owner_of(assignment: Assignment, nonce: str) -> str:
    """Names one person's filling of one form, which its draft and its files belong to.

    It is a digest, so that reading the database does not let anyone post as that person.
    """
    case, token = assignment.case, assignment.token
    if not token and _is_sealed(assignment, nonce):
        return nonce.partition(".")[0]
    if case and token:
        filling = f"task:{case.id}:{token.number}:{token.generation}:{assignment.actor.sender}"
    else:
        filling = f"start:{assignment.version.workflow_id}:{nonce}"
    return hashlib.sha256(filling.encode()).hexdigest()[:40]


def nonce_of(assignment: Assignment, draft: Draft) -> str:
    """Give the nonce of a page drawn from a draft. It stands for that of the saved page, which is not stored."""
    return _sealed(assignment, draft.owner, str(draft.generation or ""))


def nonce_for(assignment: Assignment, owner: str) -> str:
    """Give the nonce of a form whose owner was named before anyone opened it."""
    return _sealed(assignment, owner, "")


def is_revoked(assignment: Assignment, nonce: str, draft: Draft) -> bool:
    """Say whether the page came through a link that saving with another address has since revoked."""
    return not assignment.token and _is_sealed(assignment, nonce) and nonce != nonce_of(assignment, draft)


def _is_sealed(assignment: Assignment, nonce: str) -> bool:
    owner, _, rest = nonce.partition(".")
    return hmac.compare_digest(nonce.encode(), _sealed(assignment, owner, rest.partition(".")[2]).encode())


def _sealed(assignment: Assignment, owner: str, generation: str) -> str:
    suffix = f".{generation}" if generation else ""
    seal = current.settings().keyring.sign("draft owner", f"{assignment.version.workflow_id}:{owner}{suffix}".encode())
    return f"{owner}.{seal[:16].hex()}{suffix}"


def draft_of_owner(site: Site, owner: str) -> Draft | None:
    return _unexpired(drafts.by_owner(site.id, owner))


def draft_of_link(site: Site, link: Link) -> Draft | None:
    draft = _unexpired(drafts.by_id(site.id, link.subject))
    return draft if draft and draft.generation == link.generation and not link.has_expired(current.now()) else None


def _unexpired(draft: Draft | None) -> Draft | None:
    return draft if draft and draft.expires_at > current.now() else None


def deadline_of(draft: Draft) -> datetime:
    """Give the moment when it can no longer be sent. A form's closing does not stop the tasks of running cases."""
    closes = None if draft.token else _form_of(draft).workflow.closes
    zone = (closes and closes.tzinfo) or site_by_id(draft.tenant_id).calendar.zone
    expires = draft.expires_at.astimezone(zone)
    return min(closes.replace(tzinfo=zone), expires) if closes else expires


def _form_of(draft: Draft) -> Published:
    """Find a draft's form as it stands: it is sent on the newest version, whose closing time may have moved."""
    return published(site_by_id(draft.tenant_id), version_by_id(draft.version_id).outline.key)


def save(
    assignment: Assignment, owner: str, read: Draft | None, inputs: Inputs, email: str | None, letter: str | None
) -> Draft | None:
    """Save over `read`, and mail `letter` unless this is a double click. None if the form has been sent meanwhile."""
    site, now, language = assignment.site, current.now(), next(text for name, text in inputs if name == "_language")
    if not assignment.token and cases.case_by_nonce(site.id, nonce_digest(assignment.version.workflow_id, owner)):
        return None
    expires_at = now + timedelta(seconds=current.settings().link_lifetime.seconds)
    columns: dict[str, Any] = {"version_id": assignment.version.id, "language": language, "expires_at": expires_at}
    place = (
        {"case_id": assignment.case.id, "token": assignment.token.number}
        if assignment.case and assignment.token
        else {}
    )

    def work() -> Draft | None:
        before = drafts.lock(site.id, owner, or_add={**columns, **place, "inputs": [], "saved_at": now})
        if not before or before.inputs is None:
            return None
        if (
            before.email == email
            and _answers(before.inputs) == _answers(inputs)
            and now - before.saved_at < DOUBLE_CLICK
        ):
            return before
        _require_unchanged(before, read)
        generation = before.generation + (before.email not in (None, email))
        changed = {**columns, "email": email, "generation": generation, "inputs": inputs, "saved_at": now}
        draft = replace(before, **changed)
        drafts.change(draft.id, **changed, remind_at=_reminder_time(draft))
        uploads.hold_for_draft(site.id, owner, draft.id, now)
        # A task's link does not change, so one mail is enough.
        if letter and email and not (assignment.link and before.email):
            _mail(letter, draft, assignment.link)
        return draft

    return atomically(work)


def _answers(inputs: Inputs) -> Inputs:
    return [entry for entry in inputs if not entry[0].startswith("_")]


def bring_up_to_date(assignment: Assignment, read: Draft, inputs: Inputs) -> None:
    """Put a posted page into the draft that it was merged with."""

    def work() -> None:
        if (draft := drafts.lock(read.tenant_id, read.owner)) and draft.inputs is not None:
            _require_unchanged(draft, read)
            drafts.change(draft.id, inputs=inputs, version_id=assignment.version.id)
            uploads.hold_for_draft(draft.tenant_id, draft.owner, draft.id, current.now())

    atomically(work)


def _require_unchanged(locked: Draft | None, read: Draft | None) -> None:
    """Raise Overtaken if the draft holds anything that this request has not read."""
    if (live := _unexpired(locked)) and live.inputs and live.inputs != (read and read.inputs):
        raise Overtaken


@dataclass(frozen=True)
class CloseDrafts(TransactionEffect):
    """Close the drafts of a form that has been sent: all those of a task, or the one of a start form's owner."""

    owner: str
    token: int | None
    read: Draft | None


@apply_effect.register
def _close_drafts(effect: CloseDrafts, performed: Performed) -> None:
    own = drafts.lock(performed.case.tenant_id, effect.owner)
    _require_unchanged(own, effect.read)
    if effect.token:
        if ids := [draft.id for draft in drafts.of_token(performed.case.id, effect.token)]:
            drafts.delete_drafts(ids)
    elif own:
        drafts.change(own.id, inputs=None, email=None, remind_at=None, case_id=performed.case.id)
        uploads.release_drafts([own.id])


def link_delivery(draft: Draft) -> Result | None:
    """Say what became of the last mail with this draft's link. None while it has not left."""
    mails = drafts.mails_to(draft, ("draft", "email_check"))
    return next((mail.result for mail in mails if mail.payload["draft"] == draft.id), Result.DONE)


def _reminder_time(draft: Draft) -> datetime | None:
    """Give the moment of a start form's reminder. Tasks have those that their author gave them."""
    if draft.token:
        return None
    deadline = deadline_of(draft)
    times = (deadline - notice for notice in REMINDERS_BEFORE_DEADLINE)
    return next((time for time in times if time > draft.saved_at), None)


def _mail(letter: str, draft: Draft, task_link: Link | None = None) -> None:
    assert draft.email
    # Saving never gives a task's link a longer life.
    details = {
        "draft": draft.id,
        "generation": draft.generation,
        "version": draft.version_id,
        "expires": draft.expires_at,
        "deadline": deadline_of(draft),
        "task": task_link and list(astuple(task_link)[1:]),
    }
    mail = kinds()[letter].from_payload(details)
    outbox.queue([mail.job(draft.tenant_id, draft.email, draft.language, draft.case_id, draft.token)])


def send_reminders() -> None:
    def remind(draft: Draft) -> None:
        if drafts.claim_reminder(draft) and current.now() < deadline_of(draft) and not _form_of(draft).is_closed:
            _mail("draft_reminder", draft)

    while due := drafts.to_remind(current.now(), BATCH):
        for draft in due:
            atomically(partial(remind, draft))


def delete_expired() -> None:
    since = current.now() - GRACE
    while expired := drafts.expired(since, BATCH):
        atomically(partial(drafts.delete_drafts, [draft.id for draft in expired], since))


def drafts_of(site: Site, email: str) -> list[Draft]:
    return drafts.by_email(site.id, email)
