"""Gives each mail of a case its link, and says whether it is still wanted. The words are in mail.case_letters."""

from dataclasses import replace
from datetime import datetime

from flask_babel import gettext

from portal.delivery.mail import Mail
from portal.engine.commands import ReportUnreachable
from portal.engine.state import TokenState
from portal.i18n import Message
from portal.services.case_links import status_link, task_link
from portal.services.casework.subjects import subject_of
from portal.services.mail import case_letters as letters
from portal.services.mail.mailing import MailContext, writer
from portal.services.mail.subjects import subject_for_reader, with_subject
from portal.services.mail.uploads import attach_uploads
from portal.services.mail.wording import Wording
from portal.services.rate_limits import RECEIPTS, allows
from portal.services.records.documents import attachments, documents_of
from portal.services.shared.lists import places_of
from portal.services.withdrawals import withdrawal_at
from portal.store.cases import AnswerCache
from portal.store.history import history
from portal.store.outbox import Job
from portal.workflow.values import Answers, Value, files_in


def _task_is_open(context: MailContext, letter: letters.TaskLetter) -> bool:
    return context.token.state is TokenState.PARKED and context.token.generation == letter.generation


def _report_unreachable(job: Job, reason: Message) -> ReportUnreachable:
    bounced = Message("The mail to %(address)s was not delivered. %(reason)s", address=job.recipient, reason=reason)
    return ReportUnreachable(job.token or 0, bounced, letters.LinkedTask.from_payload(job.payload).generation)


@writer(letters.LinkedTask, _task_is_open, _report_unreachable)
def linked_task(context: MailContext, letter: letters.LinkedTask) -> Mail:
    link = task_link(context.case, context.token.number, letter.place, letter.generation)
    return with_subject(letter.write(context.wording, context.site.link_url(link)), _subject_for_link(context))


def _subject_for_link(context: MailContext) -> str:
    return "" if context.token.for_applicant else subject_of(context.case, context.language, context.token)


@writer(letters.RoleTask, _task_is_open)
def role_task(context: MailContext, letter: letters.RoleTask) -> Mail:
    url = f"{context.site.base_url}/inbox/{context.case.reference}/{context.token.number}"
    return with_subject(letter.write(context.wording, url), subject_for_reader(context, context.case, context.token))


@writer(letters.TasksWithdrawn)
def tasks_withdrawn(context: MailContext, letter: letters.TasksWithdrawn) -> Mail:
    mail = letter.write(_with_shared_reason(context, context.token.ended_at), "")
    return with_subject(mail, _subject_for_link(context))


@writer(letters.Notice)
def notice(context: MailContext, letter: letters.Notice) -> Mail:
    mail = letter.write(context.wording, "")
    mail = replace(mail, attachments=attachments(context.site, context.case, letter.documents))
    answers = AnswerCache(context.case.id)
    found = (entry.get(name) for number, name in letter.uploads for entry in _entries(answers.one(number).values))
    return attach_uploads(mail, files_in(list(found)))


def _entries(values: Value) -> list[Answers]:
    return values if isinstance(values, list) else [values]


@writer(letters.Escalation)
def escalation(context: MailContext, letter: letters.Escalation) -> Mail:
    return with_subject(
        letter.write(context.wording, context.case_url), subject_for_reader(context, context.case, None)
    )


def is_still_applicant(context: MailContext, letter: letters.ApplicantLetter) -> bool:
    return letter.generation == context.case.status_generation


def _receipt_is_wanted(context: MailContext, letter: letters.Receipt) -> bool:
    """Limit receipts, since anyone can type anyone's address into a form. A retry is not counted again."""
    job, site = context.job, context.site
    is_retry = job.claims > 1 or job.error is not None
    return is_still_applicant(context, letter) and (is_retry or allows(site, RECEIPTS, job.recipient or ""))


def _decision_stands(context: MailContext, letter: letters.Decision) -> bool:
    return is_still_applicant(context, letter) and context.case.ending == letter.ending


def to_applicant(context: MailContext, letter: letters.ApplicantLetter) -> Mail:
    return letter.write(context.wording, _status_url(context, letter))


@writer(letters.Receipt, _receipt_is_wanted)
def receipt(context: MailContext, letter: letters.Receipt) -> Mail:
    """Name the waiting lists that the case is on, whatever its author writes: a receipt could pass for a place."""
    mail = to_applicant(context, letter)
    waiting = [
        gettext("“%(name)s” is full: you are number %(rank)s on its waiting list.", name=place.label, rank=place.rank)
        for place in places_of(context.case, context.language)
        if place.rank
    ]
    return replace(mail, paragraphs=(mail.paragraphs[0], *waiting, *mail.paragraphs[1:]))


@writer(letters.Decision, _decision_stands)
def decision(context: MailContext, letter: letters.Decision) -> Mail:
    has_documents = any(step.work.document for step in context.workflow.steps.values())
    made = documents_of(history(context.case)) if has_documents else []
    ready = tuple(each.title for each in made if each.for_applicant and not each.lacks_signatures)
    return letter.write(replace(context.wording, documents=ready), _status_url(context, letter))


writer(letters.FreshStatusLink, is_still_applicant)(to_applicant)
writer(letters.RequestWithdrawn, is_still_applicant)(to_applicant)
writer(letters.AddressRefused, is_still_applicant)(to_applicant)


@writer(letters.CaseStopped, is_still_applicant)
def case_stopped(context: MailContext, letter: letters.CaseStopped) -> Mail:
    return letter.write(_with_shared_reason(context, context.case.ended_at), _status_url(context, letter))


def _status_url(context: MailContext, letter: letters.ApplicantLetter) -> str:
    return context.site.link_url(status_link(context.case, letter.generation))


def _with_shared_reason(context: MailContext, at: datetime | None) -> Wording:
    """Read the reason from the trail, so that the outbox holds no copy for an erasure to miss."""
    withdrawal = withdrawal_at(context.workflow, history(context.case), at)
    return replace(context.wording, shared_reason=withdrawal.shared_reason)
