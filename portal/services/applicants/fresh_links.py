"""Mails a link again to someone who asks for it. It goes to the address that the case holds, never to another."""

from portal.engine.changes import Event
from portal.engine.commands import Record
from portal.engine.state import Token
from portal.errors import Stale
from portal.i18n import Message
from portal.links import Link
from portal.services import outbox
from portal.services.actors import Actor
from portal.services.answering.closed_forms import ClosedForm
from portal.services.applicants.overview import Overview
from portal.services.applicants.status import case_named_by
from portal.services.commands import perform
from portal.services.entries import clean_address
from portal.services.mail.case_letters import FreshStatusLink, LinkedTask
from portal.services.mail.site_letters import OwnCases
from portal.services.rate_limits import MAILS, spend
from portal.services.sites import Site
from portal.services.tasks import Assignment
from portal.services.transaction_effects import QueueJobs
from portal.store.database import atomically
from portal.store.records import StoredCase


def renew_task_link(assignment: Assignment, language: str) -> None:
    case, token, link = assignment.case, assignment.token, assignment.link
    if not (case and token and link and ClosedForm(assignment).can_be_renewed):
        raise Stale(Message("No new link can be sent for this task."))
    spend(assignment.site, MAILS, token.recipients[link.recipient])
    _mail_task(case, token, link.recipient, language, assignment.actor)


def resend_own_tasks(overview: Overview) -> None:
    """Mail the applicant their open tasks. A status link cannot answer a task, so the task's own link goes by mail."""
    awaited = [token for token in overview.awaited if token.recipients]
    if not awaited:
        raise Stale(Message("No new link can be sent for this task."))
    spend(overview.site, MAILS, awaited[0].recipients[0])
    for token in awaited[: MAILS.times]:
        _mail_task(overview.case, token, 0, overview.language, Actor("link", overview.case.applicant))


def _mail_task(case: StoredCase, token: Token, place: int, language: str, actor: Actor) -> None:
    letter = LinkedTask(place=place, generation=token.generation, is_requested=True)
    mail = letter.job(case.tenant_id, token.recipients[place], language, case.id, token.number)
    renewed = Event("link.renewed", {"step": token.step, "token": token.number})
    perform(case.id, Record(renewed), actor, effects=[QueueJobs([mail])])


def renew_status_link(site: Site, link: Link, language: str) -> None:
    case = case_named_by(site, link)
    if not case.applicant:
        raise Stale(Message("We have no address for this request."))
    spend(site, MAILS, case.applicant)
    mail = FreshStatusLink(generation=link.generation).job(site.id, case.applicant, language, case.id)
    atomically(lambda: outbox.queue([mail]))


def find_requests(site: Site, typed_address: str, language: str) -> None:
    """Queue a mail that lists an address's requests.

    The cases are looked up only when the mail is sent, so neither the page nor its timing tells if there are any.
    """
    address = clean_address(typed_address)
    spend(site, MAILS, address)
    atomically(lambda: outbox.queue([OwnCases().job(site.id, address, language)]))
