"""What a case's mail is worded from. A stored case and the designer's simulator both give one."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from portal.caching import cached_property
from portal.delivery.mail import one_line
from portal.durations import Calendar
from portal.engine.scopes import scope_of
from portal.engine.state import Answer, Case, Token
from portal.services.mail.dates import spell_moment
from portal.workflow.evaluation import Scope
from portal.workflow.model import Workflow
from portal.workflow.text import Text

if TYPE_CHECKING:
    from portal.steps.task import Task


@dataclass(frozen=True)
class Wording:
    workflow: Workflow
    case: Case
    started_at: datetime
    number: int  # of the token that the mail is about, or 0
    token_of: Callable[[int], Token]
    answer_of: Callable[[int], Answer]
    language: str
    calendar: Calendar
    now: datetime
    shared_reason: str | None = None  # what staff said of their move, if they chose to share it
    documents: tuple[str, ...] = ()  # the titles of those that the applicant can open

    @cached_property
    def token(self) -> Token:
        return self.token_of(self.number)

    @property
    def task(self) -> "Task | None":
        """Give the token's task, unless a migration has left its step behind."""
        step = self.workflow.steps.get(self.token.step)
        return step.task if step else None

    @property
    def about(self) -> dict[str, str]:
        return {"title": self.workflow.title.render(self.language), "reference": self.case.reference}

    def render(self, text: Text | None, token: Token | None = None) -> str:
        return text.render(self.language, self._scope(token or self.token)) if text else ""

    def step_title(self, token: Token) -> str:
        step = self.workflow.steps.get(token.step)
        return one_line(self.render(step.title if step else Text.from_name(token.step), token))

    def moment(self, at: datetime) -> str:
        return spell_moment(at, self.calendar.zone, self.language)

    def _scope(self, token: Token) -> Scope:
        return scope_of(self.workflow, self.case, token, self.answer_of, self.calendar.today(self.now))
