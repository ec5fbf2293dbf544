"""Keeps a flood of task mails from one address: past a limit they wait, and leave together as one mail.

Each task keeps its own job, which is settled with the result of the mail that carried it.
"""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from flask_babel import force_locale, gettext, ngettext

from portal import current
from portal.delivery.mail import Mail
from portal.services.mail import mailing
from portal.services.mail.case_letters import LinkedTask, TaskLetter
from portal.services.mail.letter import letter_of
from portal.services.mail.mailing import MailContext, context_of, writer
from portal.services.mail.site_letters import GatheredTasks
from portal.services.rate_limits import TASK_MAILS, allows, end_of_period
from portal.services.reviewer_lists import new_list_link
from portal.services.sites import site_by_id
from portal.store.outbox import Job

MOST_IN_ONE_MAIL = 1000

Entry = tuple[str, str]  # a label and its link


def held_until(context: MailContext) -> datetime | None:
    """Count a task mail against its address, and say until when it must wait if it is one too many."""
    settings, job, letter = current.settings(), context.job, context.letter
    if job.failures or not (settings.rate_limits and settings.smtp_url):
        return None
    if not isinstance(letter, TaskLetter) or letter.is_awaited(job.payload) or not context.is_wanted:
        return None
    if allows(context.site, TASK_MAILS, job.recipient or ""):
        return None
    now, due = current.now(), context.token.due
    hour_ends = end_of_period(context.site, TASK_MAILS, job.recipient or "")
    # Its reader keeps at least half of the time that is left to answer.
    return min(hour_ends, now + (due - now) / 2) if due and due > now else hour_ends


def entry_for(job: Job) -> Entry | None:
    """Give a task mail's line in the gathered one; None if its task is no longer open."""
    if not (context := context_of(job)).is_wanted:
        return None
    mail = mailing.write(context)
    assert mail.action
    with force_locale(context.language):
        return f"{mail.subject} · {context.wording.step_title(context.token)}", mail.action[1]


def job_carrying(entries: Mapping[int, Entry], newest: Job) -> Job:
    """Make the job that sends these entries. It holds links, so it is never stored.

    It has the Message-ID of its newest task, so that a retry that has gained a task is not taken for a copy.
    """
    labels = {url: label for _, (label, url) in sorted(entries.items(), reverse=True)}
    site = site_by_id(newest.tenant_id)
    is_for_reviewer = isinstance(letter_of(newest), LinkedTask) and not context_of(newest).token.for_applicant
    list_url = site.link_url(new_list_link(site, newest.recipient or "")) if is_for_reviewer else None
    letter = GatheredTasks(links=tuple((label, url) for url, label in reversed(labels.items())), list_url=list_url)
    return replace(newest, kind=letter.kind, payload={"language": newest.payload.get("language"), **letter.payload})


@writer(GatheredTasks)
def gathered_tasks(context: MailContext, letter: GatheredTasks) -> Mail:
    whole_list = [(gettext("See all my tasks on one page"), letter.list_url)] if letter.list_url else []
    return Mail(
        ngettext("%(num)s task is waiting for you", "%(num)s tasks are waiting for you", len(letter.links)),
        (gettext("We have sent you many mails lately, so the rest are gathered here. Each task has its own link."),),
        footnotes=(gettext("These links are for you alone. Do not forward this mail."),),
        links=(*whole_list, *letter.links),
    )
