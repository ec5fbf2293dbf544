"""What an applicant sees of their case. A reviewer is quoted only where the author says so."""

from dataclasses import dataclass, field
from typing import Literal

from portal import current
from portal.caching import cached_property
from portal.engine.scopes import scope_of
from portal.engine.state import CaseState, Phase, Token, TokenState
from portal.errors import NotFound
from portal.i18n import Message, fold, pick
from portal.services.applicants.send_backs import is_send_back
from portal.services.applicants.sendings import Sending, sendings_of
from portal.services.applicants.timeline import ENDINGS, SENT_BACK, Milestone, Timeline
from portal.services.applicants.undelivered import Unreached, last_failure_to, unreached_people
from portal.services.correspondence.reading import awaits_applicant, messages_of
from portal.services.records.documents import CaseDocument, documents_of
from portal.services.sites import Site
from portal.services.workflows import workflow_of
from portal.steps.base import Completion
from portal.store import calendars, outbox
from portal.store.history import History, history
from portal.store.records import StoredCase
from portal.workflow.model import Result, Workflow
from portal.workflow.text import Text
from portal.workflow.values import File, files_in

Tone = Literal["", "success", "warning", "danger"]


@dataclass(frozen=True)
class Standing:
    """Where the request stands, at a glance."""

    words: str
    tone: Tone = ""
    reasons: list[str] = field(default_factory=list)
    remark: Message | None = None  # the result or the send-back, when `words` are the author's


@dataclass(frozen=True)
class Overview:
    """One case as its applicant reads it."""

    site: Site
    case: StoredCase
    language: str

    @cached_property
    def workflow(self) -> Workflow:
        return workflow_of(self.case)

    def knowing(self, past: History) -> "Overview":
        """Take the history from a caller that has read those of many cases at once."""
        vars(self)["_past"] = past
        return self

    @property
    def can_be_withdrawn(self) -> bool:
        return self.workflow.withdrawable and self.case.is_running

    @property
    def has_unread_message(self) -> bool:
        return awaits_applicant(self.case)

    @property
    def standing(self) -> Standing:
        case, status = self.case, pick(self.case.status or {}, self.language)
        if case.state in (CaseState.CANCELLED, CaseState.FAILED):
            # The steps that follow a cancellation may have added milestones since.
            stop = next((each for each in self._milestones if each.is_stop), self._milestones[-1])
            return Standing(stop.words, "warning", stop.reasons)
        if token := next((each for each in self.awaited if is_send_back(self.workflow, each)), None):
            # A status that another step set, such as "Under review", is no longer true.
            own = status if self._has_own_status(token) else ""
            return self._standing(own, SENT_BACK, "warning", self._timeline.reasons_for(token))
        if case.ending:
            return self._decision(Result(case.ending), status)
        status = status or (self.own_words("in_progress") if case.is_running else "")
        otherwise = Message("In progress") if case.is_running else Message("Processing finished")
        # With no ending, a completed case may have been refused, so the tone stays neutral.
        return Standing(status or otherwise.in_language(self.language), "warning" if self.awaited else "")

    def _has_own_status(self, token: Token) -> bool:
        return bool((step := self.workflow.steps.get(token.step)) and step.status and not token.fixes)

    def _decision(self, result: Result, status: str) -> Standing:
        last = {event.type: event for event in self.past.events}
        decided = last["case.ending"]
        is_since = "case.status" in last and last["case.status"].at >= decided.at
        reasons = self._timeline.reason(pick(decided.details.get("shared_reason") or {}, self.language))
        tone: Tone = "danger" if result is Result.REFUSED else "warning" if self.awaited else "success"
        return self._standing(status if is_since else "", ENDINGS[result], tone, reasons)

    def _standing(self, status: str, fact: Message, tone: Tone, reasons: list[str]) -> Standing:
        said = fact.in_language(self.language)
        adds_to_status = status and fold(status) != fold(said)
        return Standing(status or said, tone, reasons, fact if adds_to_status else None)

    @property
    def timeline(self) -> list[Milestone]:
        """List the milestones and the failed mails, oldest first."""
        failures = [Milestone(each.at, _unreached_words(each).in_language(self.language)) for each in self._unreached]
        once_a_day = {(self.site.calendar.today(each.at), each.words): each for each in reversed(failures)}
        return sorted([*self._milestones, *once_a_day.values()], key=lambda milestone: milestone.at)

    @property
    def unreached(self) -> list[str | None]:
        """Give the addresses at which a task cannot be delivered.

        None stands for those that the applicant did not give.
        """
        return list(dict.fromkeys(each.address for each in self._unreached if each.is_open))

    @property
    def own_mail_fails(self) -> bool:
        return bool(last_failure_to(self.case.applicant, self._mails))

    @cached_property
    def awaited(self) -> list[Token]:
        """Give the applicant's own open tasks."""
        return [token for token in self.past.tokens.values() if token.is_task and token.for_applicant]

    @property
    def advice(self) -> list[str]:
        """Give what the case waits for, in the author's words where a step has some."""
        live = [token for token in self.past.tokens.values() if token.is_live and token.phase is Phase.WORK]
        said = [words for token in live if (words := self._advice_on(token))]
        if not said and self._must_book_again:
            said = [Message("Please choose another time for your appointment, below.").in_language(self.language)]
        has_nothing_to_add = self.case.is_running and not (
            said or self.has_unread_message or self.unreached or self.own_mail_fails
        )
        if not has_nothing_to_add:
            return list(dict.fromkeys(said))
        return [self._own_or("nothing_to_do", Message("You have nothing to do for now."))]

    @property
    def _must_book_again(self) -> bool:
        may_book = self.workflow.calendars and self.case.is_running and self.case.ending != Result.REFUSED
        return bool(may_book) and any(row.is_called_off for row in calendars.appointments_of(self.case.id))

    def own_words(self, name: str) -> str:
        """Give the author's words for one of the page's messages, if the workflow has some."""
        if not (text := self.workflow.waiting.get(name)):
            return ""
        return self._render(text, [token for token in self.past.tokens.values() if not token.fan][-1])

    def _own_or(self, name: str, usual: Message) -> str:
        return self.own_words(name) or usual.in_language(self.language)

    def _render(self, text: Text, token: Token) -> str:
        answer_of, today = self.past.answers.__getitem__, self.site.calendar.today(current.now())
        return text.render(
            self.language, scope_of(self.workflow, self.case.for_engine(), token, answer_of, today)
        ).strip()

    def _advice_on(self, token: Token) -> str | None:
        if not (step := self.workflow.steps.get(token.step)):
            return None  # The case was migrated while this page was being read.
        if token.is_paused or not step.work.keeps_case_open:
            return None
        if step.waiting and token.state is not TokenState.ERROR and (words := self._render(step.waiting, token)):
            return words
        if token.is_task and token.for_applicant:
            sent_back = self.own_words("sent_back") if is_send_back(self.workflow, token) else ""
            return sent_back or self._own_or("answer_needed", Message("We need something from you to go on."))
        if token.state is TokenState.PARKED and step.work.payment_provider:
            return self._own_or("payment", Message("Your request will go on once it is paid."))
        if step.work.awaited_place:
            return None  # The page gives its rank.
        # Only the author knows whether a signal or another case is waiting for the applicant.
        if token.state is TokenState.PARKED and step.work.completion in (Completion.SIGNAL, Completion.RESULT):
            waiting = Message(
                "Your request is waiting for its next step. "
                "If we have asked you to do something, it will go on once that is recorded."
            )
            return self._own_or("next_step", waiting)
        return None

    @cached_property
    def sendings(self) -> list[Sending]:
        return sendings_of(self.site, self.past)

    def sending(self, token: int) -> Sending:
        if not (found := next((each for each in self.sendings if each.token.number == token), None)):
            raise NotFound(Message("This request has no such receipt."))
        return found

    @property
    def latest_sendings(self) -> list[Sending]:
        """Give the last round of each form."""
        return list({(each.token.step, repr(each.token.item)): each for each in self.sendings if each.is_form}.values())

    @property
    def documents(self) -> list[CaseDocument]:
        return [document for document in documents_of(self.past) if document.for_applicant]

    @property
    def readable_files(self) -> list[File]:
        """List the files of their own answers, and those of the thread."""
        answers = [self.past.answers[each.token.answer or 0].values for each in self.latest_sendings]
        return files_in([answers, [message.files for message in messages_of(self.past)]])

    @cached_property
    def past(self) -> History:
        return history(self.case)

    @cached_property
    def _mails(self) -> list[outbox.Job]:
        return outbox.failed_or_sent_to(self.case.id, self.case.applicant)

    @cached_property
    def _unreached(self) -> list[Unreached]:
        return unreached_people(self.past, self.sendings, self._mails)

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline(self.workflow, self.past, {each.token.number for each in self.sendings}, self.language)

    @cached_property
    def _milestones(self) -> list[Milestone]:
        return list(self._timeline.milestones())


def _unreached_words(unreached: Unreached) -> Message:
    if unreached.address:
        return Message("Mail to %(address)s was not delivered", address=unreached.address)
    return Message("Someone who was asked to answer could not be reached")
