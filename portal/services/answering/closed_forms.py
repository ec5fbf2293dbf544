"""What the page of a form that can no longer be sent may say and offer."""

from dataclasses import dataclass, replace
from datetime import datetime

from portal import current
from portal.engine.state import TokenState
from portal.services.case_links import status_link
from portal.services.tasks import Assignment, Closed, later_round
from portal.services.withdrawals import Withdrawal, withdrawal_at
from portal.store import cases, staff
from portal.store.history import history


@dataclass(frozen=True)
class ClosedForm:
    assignment: Assignment

    @property
    def has_lapsed(self) -> bool:
        """Whether the task ended with nobody's answer, as at a deadline."""
        case, token = self.assignment.case, self.assignment.token
        if token and token.fixes:
            return token.state is TokenState.DONE and not token.answer
        lapses = (event for event in (history(case).events if case else ()) if event.type == "step.lapsed")
        return bool(token and any(event.details["token"] == token.number for event in lapses))

    @property
    def withdrawal(self) -> Withdrawal | None:
        """Why the task was withdrawn, if it was."""
        if not (case := self.assignment.case) or not self.assignment.token:
            return None
        past = history(case)
        token = past.tokens.get(self.assignment.token.number)
        is_withdrawn = token and token.state is TokenState.WITHDRAWN
        return withdrawal_at(self.assignment.version.workflow, past, token.ended_at) if token and is_withdrawn else None

    @property
    def claimed_by(self) -> str | None:
        """Give the name of the colleague who has claimed the task from under a staff member's open form."""
        case, seen, claimant = self.assignment.case, self.assignment.token, self.assignment.claimant
        token = cases.token_of(case.id, seen.number) if case and seen and claimant else None
        if not token or not token.claimed_by or token.claimed_by == claimant:
            return None
        return staff.staff_names(self.assignment.site.id, {token.claimed_by}).get(token.claimed_by)

    @property
    def next_round_link(self) -> str | None:
        """Give the link to the same task in a later round, if that now waits for this link's holder."""
        link = later_round(self.assignment)
        return self.assignment.site.mint(link) if link else None

    @property
    def next_round_number(self) -> int | None:
        """Give the token of a task that was reached without a link and has come round again, for the same people."""
        case, token = self.assignment.case, self.assignment.token
        if not case or not token or self.assignment.link or token.is_live:
            return None
        numbers = (
            later.number
            for later in cases.tokens_on_step(case.id, token.step, after=token.number)
            if later.state is TokenState.PARKED
            and (later.item, later.role, later.recipients) == (token.item, token.role, token.recipients)
        )
        return next(numbers, None)

    @property
    def was_answered_here(self) -> bool:
        """Whether the task's answer came through this very link or account."""
        case, token = self.assignment.case, self.assignment.token
        sender = cases.sender_of(case.id, token.answer) if case and token and token.answer else None
        return bool(sender) and sender == self.assignment.actor.sender

    def own_decision(self, language: str) -> str | None:
        """Give the label of the outcome that was recorded from this very link or account."""
        case, token = self.assignment.case, self.assignment.token
        if not (case and token and token.answer and self.was_answered_here):
            return None
        answer = history(case).answers.get(token.answer)
        outcome = answer.values.get("outcome") if answer and isinstance(answer.values, dict) else None
        label = self.assignment.step.work.options_of("outcome").get(outcome) if isinstance(outcome, str) else None
        return label.render(language) if label else None

    @property
    def can_be_renewed(self) -> bool:
        token = self.assignment.token
        has_someone_to_answer = token and token.state is TokenState.PARKED and token.recipients
        return self.assignment.closed is Closed.EXPIRED and bool(has_someone_to_answer)

    @property
    def closed_at(self) -> datetime | None:
        """Give the author's closing time, unless staff closed the form before it."""
        closes = self.assignment.version.workflow.closes
        at = closes and self.assignment.site.calendar.placed(closes)
        return at if at and at <= current.now() else None

    @property
    def status_link(self) -> str | None:
        """Give the link to the status page. The applicant's own link, while it lasts, leads on to their status page."""
        case, token, link = self.assignment.case, self.assignment.token, self.assignment.link
        if not (case and token and link) or self.assignment.closed not in (Closed.ANSWERED, Closed.WITHDRAWN):
            return None
        is_applicant = token.for_applicant and token.recipients in ((), (case.applicant,))
        return self.assignment.site.mint(replace(status_link(case), expires=link.expires)) if is_applicant else None
