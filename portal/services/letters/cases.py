"""The mails that a case sends to applicants and reviewers."""

from dataclasses import replace

from flask_babel import gettext

from portal import current
from portal.delivery.mail import Mail
from portal.engine.commands import ReportUnreachable
from portal.engine.scopes import scope_of
from portal.engine.state import TokenState
from portal.i18n import Message, pick
from portal.services.case_links import status_link, task_link
from portal.services.mail.mailing import Occasion, letter
from portal.services.mail.wording import Wording
from portal.services.rate_limits import RECEIPTS, allows
from portal.services.records.documents import attachments
from portal.services.workflows import workflow_of
from portal.store import cases
from portal.store.outbox import Job
from portal.store.records import StoredCase
from portal.workflow.evaluation import Scope
from portal.workflow.text import format_value

LISTED_CASES = 50


def task_is_open(occasion: Occasion) -> bool:
    token = occasion.token
    return token.state is TokenState.PARKED and token.generation == occasion.job.payload["generation"]


def _report_unreachable(job: Job, reason: Message) -> ReportUnreachable:
    bounced = Message("The mail to %(address)s was not delivered. %(reason)s", address=job.recipient, reason=reason)
    return ReportUnreachable(job.token or 0, bounced, job.payload["generation"])


def about(occasion: Occasion) -> dict[str, str]:
    return _wording(occasion).about


@letter("task", task_is_open, _report_unreachable)
def task(occasion: Occasion) -> Mail:
    details = occasion.job.payload
    link = task_link(occasion.case, occasion.token.number, details["place"], details["generation"])
    return task_mail(occasion, occasion.site.link_url(link))


def task_mail(occasion: Occasion, url: str) -> Mail:
    is_reminder = occasion.job.payload.get("is_reminder", False)
    return _wording(occasion).task(occasion.token, _scope(occasion), url, is_reminder)


def _is_still_applicant(occasion: Occasion) -> bool:
    return bool(occasion.job.payload["generation"] == occasion.case.status_generation)


def _receipt_is_wanted(occasion: Occasion) -> bool:
    """Anyone can type anyone's address into a form. A retry is not counted again."""
    job = occasion.job
    return _is_still_applicant(occasion) and (job.claims > 1 or allows(occasion.site, RECEIPTS, job.recipient or ""))


@letter("receipt", _receipt_is_wanted)
def receipt(occasion: Occasion) -> Mail:
    return _wording(occasion).receipt(occasion.case.created_at, _status_url(occasion))


@letter("status_link", _is_still_applicant)
def fresh_status_link(occasion: Occasion) -> Mail:
    subject = gettext("Your new link: %(title)s (%(reference)s)", **about(occasion))
    return _wording(occasion).with_status_link(
        _status_url(occasion), subject, gettext("Here is the new link that you asked for.")
    )


@letter("withdrawal", _is_still_applicant)
def withdrawal(occasion: Occasion) -> Mail:
    subject = gettext("Request withdrawn: %(title)s (%(reference)s)", **about(occasion))
    return _wording(occasion).with_status_link(
        _status_url(occasion), subject, gettext("You have withdrawn your request. It will go no further.")
    )


def _own_cases(occasion: Occasion) -> list[StoredCase]:
    return cases.cases_of_applicant(occasion.site.id, occasion.job.recipient or "", LISTED_CASES)


@letter("own_cases", lambda occasion: bool(_own_cases(occasion)))
def own_cases(occasion: Occasion) -> Mail:
    site, language, found = occasion.site, occasion.language, _own_cases(occasion)

    def label(case: StoredCase) -> str:
        title = workflow_of(case).title.render(language)
        return f"{title} ({case.reference}), {format_value(site.calendar.today(case.created_at), language)}"

    paragraphs = [gettext("Here are the requests that were sent with this address, newest first.")]
    if len(found) == LISTED_CASES:
        paragraphs.append(gettext("Only the latest %(count)s are listed.", count=LISTED_CASES))
    return Mail(
        gettext("Your requests"),
        tuple(paragraphs),
        footnotes=(gettext("If you did not ask for this mail, you can ignore it. Nobody else has seen this list."),),
        links=tuple((label(case), site.link_url(status_link(case))) for case in found),
    )


@letter("notice")
def notice(occasion: Occasion) -> Mail:
    words, language = occasion.job.payload, occasion.language
    mail = _wording(occasion).notice(pick(words["subject"], language), pick(words["body"], language))
    return replace(mail, attachments=attachments(occasion.site, occasion.case, words["documents"]))


@letter("escalation")
def escalation(occasion: Occasion) -> Mail:
    url = f"{occasion.site.base_url}/admin/cases/{occasion.case.reference}"
    return _wording(occasion).escalation(occasion.token, _scope(occasion), url)


def _wording(occasion: Occasion) -> Wording:
    zone = occasion.site.calendar.zone
    return Wording(occasion.workflow, occasion.case.reference, occasion.language, zone, current.now())


def _status_url(occasion: Occasion) -> str:
    return occasion.site.link_url(status_link(occasion.case, occasion.job.payload["generation"]))


def _scope(occasion: Occasion) -> Scope:
    case, today = occasion.case, occasion.site.calendar.today(current.now())
    return scope_of(occasion.workflow, case.for_engine(), occasion.token, cases.AnswerCache(case.id).one, today)
