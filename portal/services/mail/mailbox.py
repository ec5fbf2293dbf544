"""The local mailbox, where mail stays when no SMTP server is set. A mail is written, link and all, when it is read."""

from dataclasses import dataclass
from datetime import timedelta

from portal import current
from portal.delivery.mail import Mail
from portal.engine.changes import Event
from portal.engine.commands import Record
from portal.errors import NotFound
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.commands import perform
from portal.services.mail import mailing
from portal.services.mail.letter import letter_of
from portal.services.paging import cut_page
from portal.services.sites import Site, record_site_event
from portal.services.workflows import Unloadable
from portal.store import outbox
from portal.store.database import atomically

PAGE = 20
NEW_FOR = timedelta(minutes=30)


@dataclass(frozen=True)
class KeptMail:
    job: outbox.Job
    mail: Mail
    language: str

    @property
    def links(self) -> tuple[tuple[str, str], ...]:
        """Give each label and address."""
        return (*([self.mail.action] if self.mail.action else []), *self.mail.links)

    @property
    def is_new(self) -> bool:
        return bool(self.job.created_at and current.now() - self.job.created_at < NEW_FOR)


def newest_mail(site: Site, before: int | None) -> tuple[list[KeptMail], int | None]:
    """Give a page of mail, and where the next one starts."""
    jobs, following = cut_page(outbox.kept_mail(site.id, before, PAGE + 1), PAGE, lambda job: job.id)
    read = outbox.with_cases_and_tokens(jobs)
    page = [_written(mailing.MailContext(each.job, site).knowing(each.case, each.token)) for each in read]
    return page, following


def kept_mail(site: Site, number: int) -> KeptMail:
    jobs = outbox.kept_mail(site.id, number + 1, 1)
    if not jobs or jobs[0].id != number:
        raise NotFound(Message("This mail is not in the mailbox."))
    return _written(mailing.MailContext(jobs[0], site))


def take_link(site: Site, number: int, place: int, reader: Actor | None) -> str:
    """Whoever takes a mail's link could act as its recipient, so they are named before they have it."""
    kept = kept_mail(site, number)
    if place >= len(kept.links):
        raise NotFound(Message("This mail has no link."))
    if reader and kept.job.case_id:
        perform(kept.job.case_id, Record(Event("mailbox.opened", personal={"to": kept.job.recipient})), reader)
    elif reader:
        atomically(lambda: record_site_event(site, "mailbox.opened", reader, mail=number, letter=kept.job.kind))
    return kept.links[place][1]


def _written(context: mailing.MailContext) -> KeptMail:
    try:
        mail = mailing.write(context)
    except Unloadable as error:
        mail = Mail(error.message.in_language(context.language), ())
    if letter_of(context.job).is_for_recipient_only and not current.settings().is_demo:
        withheld = Message("Only its recipient may read this mail, so it needs a mail server.")
        mail = Mail(mail.subject, (withheld.in_language(context.language),))
    return KeptMail(context.job, mail, context.language)
