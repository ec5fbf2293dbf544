"""Writes a queued mail when it is sent or read, which is when its link is made."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

from flask_babel import force_locale

from portal import current
from portal.caching import cached_property
from portal.delivery.failures import DeliveryError
from portal.delivery.mail import Envelope, Mail, MimeMessage, mime_message
from portal.delivery.mail_settings import default_reply_to
from portal.delivery.smtp_pool import SmtpPool
from portal.delivery.smtp_replies import Doubtful
from portal.discovery import import_all
from portal.engine.state import Token
from portal.services.mail.letter import Letter, letter_of
from portal.services.mail.message_ids import signed_id
from portal.services.mail.wording import Wording
from portal.services.operations.branding import branding_of
from portal.services.outbox import GivingUp
from portal.services.sites import Site, site_by_id
from portal.services.workflows import version_by_id, workflow_for_mail
from portal.store import cases
from portal.store.database import end_reading
from portal.store.outbox import Job, Result
from portal.store.records import StoredCase
from portal.workflow.model import Workflow
from portal.workflow.text import Text


@dataclass(frozen=True)
class MailContext:
    """What a letter is written from. Its case and token are read only if it asks for them."""

    job: Job
    site: Site

    @property
    def language(self) -> str:
        return self.job.payload.get("language") or self.site.language

    @cached_property
    def letter(self) -> Letter:
        return letter_of(self.job)

    @cached_property
    def is_wanted(self) -> bool:
        """Say whether the mail should still be sent. It is asked once, since asking may count it against a limit."""
        return writers()[self.job.kind].is_wanted(self, self.letter)

    @cached_property
    def case(self) -> StoredCase:
        case = cases.case_by_id(self.job.case_id or 0)
        assert case, "a case's mail is deleted with it"
        return case

    @cached_property
    def token(self) -> Token:
        found = cases.case_and_token_by_id(self.job.case_id or 0, self.job.token or 0)
        assert found
        vars(self).setdefault("case", found[0])
        return found[1]

    @property
    def workflow(self) -> Workflow:
        return workflow_for_mail(self.case)

    @property
    def case_url(self) -> str:
        """Give the case's page for staff."""
        return f"{self.site.base_url}/admin/cases/{self.case.reference}"

    @property
    def wording(self) -> Wording:
        return Wording(
            workflow=self.workflow,
            case=self.case.for_engine(),
            started_at=self.case.created_at,
            number=self.job.token or 0,
            token_of=self._token_of,
            answer_of=cases.AnswerCache(self.case.id).one,
            language=self.language,
            calendar=self.site.calendar,
            now=current.now(),
        )

    def render(self, text: Text | None) -> str:
        """Render an author's text with what the mail's token reads, or else with the case's latest answers."""
        if not text or not self.job.case_id:
            return text.render(self.language) if text else ""
        own = cases.token_of(self.case.id, self.job.token) if self.job.token else None
        return self.wording.render(text, own or [each for each in cases.tokens_where(self.case.id) if not each.fan][-1])

    def _token_of(self, number: int) -> Token:
        token = self.token if number == self.job.token else cases.token_of(self.case.id, number)
        assert token
        return token

    def knowing(self, case: StoredCase | None, token: Token | None) -> "MailContext":
        """Take the case and the token from a caller that has read them already."""
        vars(self).update({name: known for name, known in (("case", case), ("token", token)) if known})
        return self


L = TypeVar("L", bound=Letter)
Write = Callable[[MailContext, L], Mail]


@dataclass(frozen=True)
class Writer(Generic[L]):
    write: Write[L]
    is_wanted: Callable[[MailContext, L], bool]
    give_up: GivingUp | None


_writers: dict[str, Writer[Any]] = {}


def writer(
    kind: type[L],
    is_wanted: Callable[[MailContext, L], bool] = lambda context, letter: True,
    give_up: GivingUp | None = None,
) -> Callable[[Write[L]], Write[L]]:
    """Register what writes a kind of mail, in a module of portal.services.letters. It runs in the reader's locale."""

    def register(write: Write[L]) -> Write[L]:
        _writers[kind.kind] = Writer(write, is_wanted, give_up)
        return write

    return register


@cache
def writers() -> dict[str, Writer[Any]]:
    import_all("portal.services.letters")
    return _writers


def write(context: MailContext) -> Mail:
    with force_locale(context.language):
        return _write(context)


def _write(context: MailContext) -> Mail:
    letter = context.letter
    mail = writers()[context.job.kind].write(context, letter)
    version = letter.is_rewordable and (letter.version_id or (context.job.case_id and context.case.version_id))
    mails = version_by_id(version).outline.mails if version else {}
    return letter.reworded(mail, mails, context.render) if mails else mail


def context_of(job: Job) -> MailContext:
    return MailContext(job, site_by_id(job.tenant_id))


def deliver(context: MailContext, smtp: SmtpPool | None) -> Result:
    """Send a mail if it is still wanted. With no SMTP server, the job itself is the local mailbox's copy."""
    job = context.job
    if not context.is_wanted:
        return Result.DROPPED
    if not smtp:
        return Result.KEPT
    with force_locale(context.language):
        mail, envelope = _write(context), _envelope(context)
        message, instead = mime_message(mail, envelope), mail.if_refused and mime_message(mail.if_refused, envelope)
    end_reading()
    try:
        _send(job, message, smtp)
    except DeliveryError as refusal:
        if not (instead and refusal.is_permanent):
            raise
        _send(job, instead, smtp)
    return Result.DONE


def _envelope(context: MailContext) -> Envelope:
    job, site = context.job, context.site
    message_id = f"<{signed_id(job)}@{urlsplit(site.base_url).hostname}>"
    return envelope_from(site, job.recipient or "", context.language, message_id, job.created_at or current.now())


def envelope_from(site: Site, recipient: str, language: str, message_id: str, date: datetime) -> Envelope:
    look = branding_of(site)
    return Envelope(
        site_name=site.name,
        sender=current.settings().mail_from,
        recipient=recipient,
        language=language,
        message_id=message_id,
        date=date,
        colour=look.on_light,
        contact=look.contact,
        reply_to=look.reply_to or default_reply_to(),
    )


def _send(job: Job, message: MimeMessage, smtp: SmtpPool) -> None:
    """Send a mail. If it is refused in doubtful terms twice, and the mail just before went, the fault is its own."""
    relay = current.shared("relay")
    try:
        smtp.send(message)
    except Doubtful as refusal:
        is_repeated = job.error is not None and job.error.template == refusal.message.template
        if relay.pop("took_the_last_mail", False) and is_repeated:
            raise refusal.if_alone from None
        raise
    relay["took_the_last_mail"] = True
