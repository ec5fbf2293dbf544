"""The mails that a case sends to applicants and reviewers."""

from flask_babel import gettext

from portal.delivery.mail import Mail
from portal.engine.commands import ReportUnreachable
from portal.engine.state import TokenState
from portal.i18n import Message, pick
from portal.services.case_links import status_link, task_link
from portal.services.mailing import Occasion, letter
from portal.store.outbox import Job


def task_is_open(occasion: Occasion) -> bool:
    token = occasion.token
    return token.state is TokenState.PARKED and token.generation == occasion.job.payload["generation"]


def _report_unreachable(job: Job, reason: Message) -> ReportUnreachable:
    bounced = Message("The mail to %(address)s was not delivered. %(reason)s", address=job.recipient, reason=reason)
    return ReportUnreachable(job.token or 0, bounced, job.payload["generation"])


def about(occasion: Occasion) -> dict[str, str]:
    return {"title": occasion.workflow.title.render(occasion.language), "reference": occasion.case.reference}


@letter("task", task_is_open, _report_unreachable)
def task(occasion: Occasion) -> Mail:
    details = occasion.job.payload
    link = task_link(occasion.case, occasion.token.number, details["place"], details["generation"])
    return Mail(
        gettext("Your answer is needed: %(title)s (%(reference)s)", **about(occasion)),
        (gettext("A request is waiting for your answer."),),
        (gettext("Open the task"), occasion.site.link_url(link)),
    )


@letter("receipt")
def receipt(occasion: Occasion) -> Mail:
    link = status_link(occasion.case, occasion.job.payload["generation"])
    return Mail(
        gettext("We have your request: %(title)s (%(reference)s)", **about(occasion)),
        (gettext("Your reference is %(reference)s.", reference=occasion.case.reference),),
        (gettext("Follow your request"), occasion.site.link_url(link)),
    )


@letter("notice")
def notice(occasion: Occasion) -> Mail:
    words = occasion.job.payload
    return Mail(pick(words["subject"], occasion.language), tuple(pick(words["body"], occasion.language).split("\n\n")))


@letter("escalation")
def escalation(occasion: Occasion) -> Mail:
    subject = gettext("Overdue: %(title)s (%(reference)s)", **about(occasion))
    return Mail(subject, (gettext("A step of this case has passed its deadline."),))
