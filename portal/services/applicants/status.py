"""Opens an applicant's status and confirmation links, and withdraws a request."""

from dataclasses import dataclass, replace

from portal import current
from portal.engine.changes import TransactionEffect
from portal.engine.rescue import Cancel
from portal.engine.scopes import scope_of
from portal.engine.state import CaseState
from portal.errors import NotFound, Refusal, Stale
from portal.i18n import Message
from portal.links import Link, Purpose
from portal.markdown import escape_markdown
from portal.references import reference_from_number
from portal.services.actors import Actor, link_actor
from portal.services.commands import perform
from portal.services.mail.case_letters import RequestWithdrawn
from portal.services.sites import Site
from portal.services.transaction_effects import Performed, QueueJobs, apply_effect
from portal.services.workflows import version_by_id, workflow_of
from portal.store import cases
from portal.store.database import end_reading
from portal.store.records import StoredCase
from portal.workflow.authors import SIGNATURE
from portal.workflow.signing import signings_of


class LinkEnded(Stale):
    """A status or confirmation link has expired, or was revoked when the applicant's address changed."""

    def __init__(self, is_revoked: bool = False, can_be_renewed: bool = False) -> None:
        super().__init__(Message("This link no longer works."))
        self.is_revoked, self.can_be_renewed = is_revoked, can_be_renewed


def case_named_by(site: Site, link: Link) -> StoredCase:
    """Find the case that a link names, whether or not the link has expired."""
    if not (case := cases.case_by_reference(site.id, reference_from_number(link.subject))):
        raise NotFound(Message("This case no longer exists."))
    is_applicants = link.purpose is Purpose.STATUS or link.recipient
    if is_applicants and link.generation != case.status_generation:
        raise LinkEnded(is_revoked=True)
    return case


def case_of_link(site: Site, link: Link) -> StoredCase:
    case = case_named_by(site, link)
    if link.has_expired(current.now()):
        raise LinkEnded(can_be_renewed=link.purpose is Purpose.STATUS and bool(case.applicant))
    return case


def has_signed(case: StoredCase, number: int) -> bool:
    """Say whether this token's answer signed a document."""
    token = cases.token_of(case.id, number) if signings_of(workflow_of(case)) else None
    if not token or not token.answer:
        return False
    step, values = workflow_of(case).steps.get(token.step), cases.AnswerCache(case.id).one(token.answer).values
    return bool(step and step.task and step.task.sign and isinstance(values, dict) and values.get(SIGNATURE))


def confirmation_text(site: Site, case: StoredCase, number: int, language: str) -> str:
    """Render what the author says to whoever has just answered this token, as Markdown."""
    workflow, token = workflow_of(case), cases.token_of(case.id, number)
    step = workflow.steps.get(token.step) if token else None
    if not (token and token.answer and step and step.task and step.task.confirmation):
        return ""
    # An item of a for_each does not see its own answer until all are gathered.
    token = replace(token, sees={**token.sees, token.step: token.answer})
    scope = scope_of(
        workflow, case.for_engine(), token, cases.AnswerCache(case.id).one, site.calendar.today(current.now())
    )
    return step.task.confirmation.render(language, scope, escape_markdown)


@dataclass(frozen=True)
class RequireStatusLink(TransactionEffect):
    """Refuse the command if the status link that it came through has been revoked."""

    generation: int


@apply_effect.register
def _require_status_link(effect: RequireStatusLink, performed: Performed) -> None:
    if performed.case.status_generation != effect.generation:
        raise LinkEnded(is_revoked=True)


def acting_for(case: StoredCase, signed_in: str | None) -> Actor:
    """Name whoever uses a case's status link."""
    return link_actor(case.applicant, signed_in)


def withdraw(site: Site, link: Link, language: str, signed_in: str | None = None) -> None:
    """Cancel a case for its applicant; doing so twice is no error. The trail names whoever is signed in."""
    case = case_of_link(site, link)
    version = version_by_id(case.version_id)
    if not version.workflow.withdrawable:
        raise Refusal(Message("This request cannot be withdrawn online."))

    effects: list[TransactionEffect] = [RequireStatusLink(link.generation)]
    if to := case.applicant:
        mail = RequestWithdrawn(generation=link.generation).job(site.id, to, language, case.id)
        effects.append(QueueJobs([mail]))
    try:
        perform(case.id, Cancel(), acting_for(case, signed_in), effects=effects, from_version=version)
    except Stale:
        end_reading()
        if case_of_link(site, link).state != CaseState.CANCELLED:
            raise
