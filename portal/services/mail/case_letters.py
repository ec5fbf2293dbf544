"""The kinds of mail that a case sends, with their words. They read no database, so a trial can show them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from flask_babel import gettext

from portal.delivery.mail import Mail, one_line, split_paragraphs
from portal.engine.state import CaseState
from portal.i18n import Message, pick
from portal.services.applicants.send_backs import is_send_back, reasons_for_send_back
from portal.services.clocks import describe_clock
from portal.services.mail.letter import Letter, Resend
from portal.services.mail.rewording import Render, reword
from portal.services.mail.wording import Wording
from portal.services.withdrawals import EXPLANATIONS, Cause
from portal.workflow.model import MailWords, Result
from portal.workflow.text import format_value


class CaseLetter(Letter, ABC):
    @abstractmethod
    def write(self, wording: Wording, url: str) -> Mail:
        """Word the mail under the reader's locale. `url` is where its button leads."""


@dataclass(frozen=True, kw_only=True)
class TaskLetter(CaseLetter):
    """Asks for a task's answer. A reminder or a reassignment sends it again."""

    label = Message("Request for an answer")
    is_bulk = True

    generation: int
    is_reminder: bool = False

    @property
    def caption(self) -> Message:
        return Message("Reminder") if self.is_reminder else self.label

    @classmethod
    def names_for_authors(cls) -> dict[str, Message]:
        return {
            "task": cls.label,
            "send_back": Message("Request for a correction"),
            "reminder": Message("Reminder of a task"),
        }

    def reworded(self, mail: Mail, mails: Mapping[str, MailWords], render: Render) -> Mail:
        """Leave it to `write`: a reminder repeats the request, and a step's own words come before the workflow's."""
        return mail

    def write(self, wording: Wording, url: str) -> Mail:
        token, mails = wording.token, wording.workflow.mails
        task = None if token.fixes else wording.task
        action = gettext("Continue your request") if token.for_applicant else gettext("Read and answer")
        if task and task.sign:
            action = gettext("Read and sign")
        name = "send_back" if is_send_back(wording.workflow, token) else "task"
        mail = reword(replace(self._request(wording), action=(action, url)), mails.get(name), wording.render)
        if task:
            mail = _reword_whole(mail, MailWords(task.mail_subject, task.mail_body), wording)
        if token.due and token.due > wording.now:
            deadline = gettext("Please answer by %(moment)s.", moment=wording.moment(token.due))
            mail = replace(mail, paragraphs=(*mail.paragraphs, deadline))
        if self.is_reminder:
            # The author's own mail may ask for no answer.
            is_own = (task and task.mail_body) or mails.get(name, MailWords()).body
            opening = gettext("This is a reminder.") if is_own else gettext("We have not had your answer yet.")
            subject = gettext("Reminder – %(subject)s", subject=mail.subject)
            replaceable = (opening, *(mail.replaceable or ()))
            mail = replace(mail, subject=subject, paragraphs=(opening, *mail.paragraphs), replaceable=replaceable)
            mail = reword(mail, mails.get("reminder"), wording.render)
            if task:
                mail = _reword_whole(mail, MailWords(task.reminder_subject, task.reminder_body), wording)
        keep_it = gettext(
            "This link is for you alone: whoever has it can answer in your name. Do not forward this mail."
        )
        return replace(mail, footnotes=(keep_it,) if token.recipients else ())

    def _request(self, wording: Wording) -> Mail:
        token, about = wording.token, wording.about
        subject = gettext("Your answer is needed: %(title)s (%(reference)s)", **about)
        step = gettext("Step: %(step)s", step=wording.step_title(token))
        if is_send_back(wording.workflow, token):
            said = gettext("Your request %(reference)s has been sent back to you.", **about)
            reasons = reasons_for_send_back(wording.workflow, token, wording.answer_of, wording.language)
            advice = gettext("Check your answers, change what is needed and send them again.")
            if token.fixes:
                advice = gettext("Only this needs fixing. Your other answers stay as they are.")
            subject = gettext("Sent back to you: %(title)s (%(reference)s)", **about)
            return Mail(subject, (said, *reasons, advice), replaceable=(said, advice))
        if wording.task and wording.task.sign:
            said = gettext("A document of case %(reference)s is waiting for your signature.", **about)
            again = gettext("If you signed an earlier version of it, that signature no longer counts.")
            subject = gettext("Your signature is needed: %(title)s (%(reference)s)", **about)
            return Mail(subject, (said, step, *[again] * bool(token.previous)), replaceable=(said, step))
        if token.for_applicant:
            said = gettext("We need something from you to go on with your request %(reference)s.", **about)
            return Mail(subject, (said, step), replaceable=(said, step))
        said = gettext("Case %(reference)s, “%(title)s”, is waiting for your answer.", **about)
        return Mail(subject, (said, step, *_why_again(wording)), replaceable=(said, step))


def _reword_whole(mail: Mail, words: MailWords, wording: Wording) -> Mail:
    """Use a step's own words. Its author knows what the mail reports, so their text stands for all of it."""
    reworded = reword(replace(mail, replaceable=mail.paragraphs), words, wording.render)
    return replace(reworded, replaceable=mail.replaceable) if reworded.paragraphs == mail.paragraphs else reworded


def _why_again(wording: Wording) -> list[str]:
    token = wording.token
    if any(wording.answer_of(each).values.get("answer") not in token.sees.values() for each in token.sent_back):
        return [gettext("The applicant has replied to what you sent back.")]
    if token.sent_back:
        return [gettext("What you sent back has not been fixed.")]
    return [gettext("The case has come back to this step, so it needs a new answer.")] if token.previous else []


@dataclass(frozen=True, kw_only=True)
class LinkedTask(TaskLetter):
    kind = "task"

    place: int  # among the token's recipients
    is_requested: bool = False  # its reader has asked for a new link

    @classmethod
    def is_awaited(cls, payload: dict[str, Any]) -> bool:
        return bool(payload.get("is_requested"))


@dataclass(frozen=True, kw_only=True)
class RoleTask(TaskLetter):
    """Carries no capability: its address needs sign-in."""

    kind = "role_task"
    is_for_staff = True
    names_people = ("handed_by",)

    handed_by: str | None = None

    def write(self, wording: Wording, url: str) -> Mail:
        mail, giver = super().write(wording, url), self.handed_by
        handed = (gettext("%(name)s has handed this task over to you.", name=giver),) if giver else ()
        footnote = gettext("You will be asked to sign in. Under “My account”, you can choose one digest a day instead.")
        return replace(mail, paragraphs=handed + mail.paragraphs, footnotes=(footnote,))


@dataclass(frozen=True, kw_only=True)
class TasksWithdrawn(CaseLetter):
    kind = "tasks_withdrawn"
    label = Message("Answer no longer needed")
    is_bulk = True

    tokens: list[int]
    cause: str

    def write(self, wording: Wording, url: str) -> Mail:
        titles = dict.fromkeys(wording.step_title(wording.token_of(number)) for number in self.tokens)
        paragraphs = (
            gettext("We asked for your answer on case %(reference)s. It is no longer needed.", **wording.about),
            *(gettext("Step: %(step)s", step=title) for title in titles),
            EXPLANATIONS[Cause(self.cause)].in_language(wording.language),
            *_reason(wording.shared_reason),
        )
        return Mail(gettext("No answer needed: %(title)s (%(reference)s)", **wording.about), paragraphs)


@dataclass(frozen=True, kw_only=True)
class Notice(CaseLetter):
    kind = "notice"
    label = Message("Message")
    is_bulk = True
    resend = Resend.TO_ANY_ADDRESS
    quotes_answers = ("subject", "body")
    is_rewordable = False  # all its words are its step's

    subject: dict[str, str]
    body: dict[str, str]
    documents: list[int]  # the answers that hold them
    uploads: list[list[Any]] = field(default_factory=list)  # each answer and field that holds files to attach

    @classmethod
    def has_documents(cls, payload: dict[str, Any]) -> bool:
        return bool(payload.get("documents") or payload.get("uploads"))

    def write(self, wording: Wording, url: str) -> Mail:
        concerns = gettext("This mail is about case %(reference)s, “%(title)s”.", **wording.about)
        subject, body = pick(self.subject, wording.language), pick(self.body, wording.language)
        return Mail(subject, tuple(split_paragraphs(body)), footnotes=(concerns,))


class Escalation(CaseLetter):
    kind = "escalation"
    label = Message("Overdue notice")
    is_bulk = True
    is_for_staff = True

    def write(self, wording: Wording, url: str) -> Mail:
        step, about = wording.step_title(wording.token), wording.about
        paragraphs = (
            gettext("The step “%(step)s” of case %(reference)s has passed its deadline.", step=step, **about),
            gettext("Staff who manage this procedure can send a reminder, extend the deadline or reassign the task."),
        )
        return Mail(gettext("Overdue: %(title)s (%(reference)s)", **about), paragraphs, (gettext("Open the case"), url))


@dataclass(frozen=True, kw_only=True)
class ApplicantLetter(CaseLetter):
    """Leads to the status page, so it goes to the applicant and nobody else."""

    resend = Resend.TO_APPLICANT

    generation: int  # of the status link

    @abstractmethod
    def words(self, wording: Wording) -> list[str]:
        """Give the subject, then the paragraphs."""

    def write(self, wording: Wording, url: str) -> Mail:
        subject, *paragraphs = self.words(wording)
        keep_it = gettext("Whoever has this link can read your request. Do not forward this mail.")
        return Mail(subject, tuple(paragraphs), (gettext("Follow your request"), url), (keep_it,))


class Receipt(ApplicantLetter):
    kind = "receipt"
    label = Message("Receipt of the request")

    def write(self, wording: Wording, url: str) -> Mail:
        mail = super().write(wording, url)
        # The time limit, if there is one, stays whatever the author writes.
        return replace(mail, replaceable=(mail.paragraphs[0], *mail.paragraphs[-2:]))

    def words(self, wording: Wording) -> list[str]:
        moment, about, case = wording.moment(wording.started_at), wording.about, wording.case
        if case.received and case.received != wording.calendar.today(wording.started_at):
            moment = format_value(case.received, wording.language)
        time_limit = describe_clock(wording.workflow, case.clock, wording.calendar.today(wording.now), wording.language)
        return [
            gettext("We have your request: %(title)s (%(reference)s)", **about),
            gettext("We received your request “%(title)s” on %(moment)s.", moment=moment, **about),
            *filter(None, [time_limit]),
            gettext("Your reference is %(reference)s. Quote it if you contact us.", **about),
            gettext("Keep this mail: its link shows your answers and how far your request has got."),
        ]


class FreshStatusLink(ApplicantLetter):
    kind = "status_link"
    label = Message("New link to the request")
    resend = Resend.NEVER

    def words(self, wording: Wording) -> list[str]:
        return [
            gettext("Your new link: %(title)s (%(reference)s)", **wording.about),
            gettext("Here is the new link that you asked for."),
        ]


class RequestWithdrawn(ApplicantLetter):
    kind = "withdrawal"
    label = Message("Confirmation of the withdrawal")

    def words(self, wording: Wording) -> list[str]:
        return [
            gettext("Request withdrawn: %(title)s (%(reference)s)", **wording.about),
            gettext("You have withdrawn your request. It will go no further."),
        ]


class CaseStopped(ApplicantLetter):
    """The case was cancelled, by anyone but its applicant, or marked as failed."""

    kind = "case_stopped"
    label = Message("Notice that the case was stopped")
    is_bulk = True

    def words(self, wording: Wording) -> list[str]:
        if wording.case.state is CaseState.FAILED:
            subject = gettext("Processing stopped: %(title)s (%(reference)s)", **wording.about)
            said = gettext("We could not finish processing your request. Please contact us, quoting its reference.")
        else:
            subject = gettext("Request cancelled: %(title)s (%(reference)s)", **wording.about)
            said = gettext("We have cancelled your request %(reference)s. It will go no further.", **wording.about)
        return [subject, said, *_reason(wording.shared_reason)]


@dataclass(frozen=True, kw_only=True)
class Decision(ApplicantLetter):
    kind = "ending"
    label = Message("Decision")
    is_bulk = True
    quotes_answers = ("reason", "subject", "body")

    ending: str
    reason: dict[str, str] | None = None
    subject: dict[str, str] | None = None
    body: dict[str, str] | None = None

    @classmethod
    def names_for_authors(cls) -> dict[str, Message]:
        return {
            cls.kind: cls.label,
            Result.GRANTED.value: Message("Decision to grant"),
            Result.REFUSED.value: Message("Decision to refuse"),
        }

    def reworded(self, mail: Mail, mails: Mapping[str, MailWords], render: Render) -> Mail:
        """Reword both endings, or one. The step's own words come first."""
        for words in filter(None, map(mails.get, (self.kind, self.ending))):
            subject, body = None if self.subject else words.subject, None if self.body else words.body
            mail = reword(mail, replace(words, subject=subject, body=body), render)
        return mail

    def words(self, wording: Wording) -> list[str]:
        if self.ending == Result.GRANTED:
            subject = gettext("Request granted: %(title)s (%(reference)s)", **wording.about)
            said = gettext("Your request “%(title)s” has been granted.", **wording.about)
        else:
            subject = gettext("Request refused: %(title)s (%(reference)s)", **wording.about)
            said = gettext("Your request “%(title)s” has been refused.", **wording.about)
        own_subject, body, reason = (pick(t or {}, wording.language) for t in (self.subject, self.body, self.reason))
        titles = " · ".join(dict.fromkeys(map(one_line, wording.documents)))
        ready = [gettext("Ready to download, from the link below: %(titles)s", titles=titles)] if titles else []
        return [own_subject or subject, *(split_paragraphs(body) or [said]), *_reason(reason), *ready]


@dataclass(frozen=True, kw_only=True)
class AddressRefused(ApplicantLetter):
    """A task's mail could not be delivered to an address that the applicant gave."""

    kind = "address_refused"
    label = Message("Notice of a wrong address")
    resend = Resend.NEVER
    names_people = ("address",)

    address: str | None

    def words(self, wording: Wording) -> list[str]:
        return [
            gettext("Check an address that you gave: %(title)s (%(reference)s)", **wording.about),
            gettext("Our mail to %(address)s could not be delivered.", address=self.address or "…"),
            gettext("If that address is wrong, contact us with the right one and quote your reference."),
        ]


def _reason(reason: str | None) -> list[str]:
    return [gettext("Reason: %(reason)s", reason=reason)] if reason else []
