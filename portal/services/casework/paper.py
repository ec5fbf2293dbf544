"""The first form as staff see it for a request that came on paper: it also asks on which day that arrived.

Paper often gives no email address, so the applicant's is optional there if the workflow reads it for nothing else.
"""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from portal import current
from portal.caching import cached_property
from portal.fields.base import Field
from portal.fields.loading import read_form
from portal.i18n import Message
from portal.services.tasks import Assignment
from portal.workflow import source
from portal.workflow.evaluation import Scope
from portal.workflow.expressions import parse_expression
from portal.workflow.model import Step
from portal.workflow.reads import overlap, paths_read
from portal.workflow.text import Text
from portal.workflow.values import Answers, Value

# No author's field can have these names.
RECEIVED, KNOWS_IT_IS_LATE = "case__received", "case__late"

_DAY, _TICK = read_form(
    source.parse("[{name: a, type: date, min: today() - 3650, max: today()}, {name: b, type: consent}]")
)


class _PaperScope(Scope):
    """Gives the form's own expressions the day that has been typed, as `case.received`."""

    def lookup(self, name: str) -> Value:
        found = super().lookup(name)
        if name == "case" and name in self.names and name != self.step:
            return {**found, "received": (self.names.get(self.step) or {}).get(RECEIVED) or self.today}
        return found


def _with_optional(form: tuple[Field, ...], name: str | None) -> tuple[Field, ...]:
    def changed(field: Field) -> Field:
        if not field.kind.holds_answer:
            return replace(field, fields=_with_optional(field.fields, name))
        hint = Text.from_message(Message("Leave this empty if the paper gives none. Nothing is then mailed to them."))
        return replace(field, required=False, hint=hint) if field.name == name else field

    return tuple(map(changed, form))


@dataclass(frozen=True)
class PaperAssignment(Assignment):
    @cached_property
    def step(self) -> Step:
        step = super().step
        if not (task := step.task) or step.for_each:
            return step
        asked = _with_optional(task.form, self._spare_address())
        first, *rest = asked or [None]
        if first and first.kind.is_page:
            form = (replace(first, fields=(*self._questions(), *first.fields)), *filter(None, rest))
        else:
            form = (*self._questions(), *asked)
        return replace(step, work=replace(task, form=form))

    @cached_property
    def scope(self) -> Scope:
        return _PaperScope(**vars(super().scope))

    def split_arrival(self, answers: Answers) -> tuple[Answers, date | None]:
        own = {name: value for name, value in answers.items() if name not in (RECEIVED, KNOWS_IT_IS_LATE)}
        return own, answers.get(RECEIVED)

    def _spare_address(self) -> str | None:
        """Name the question that gives the applicant's address, if no expression but `applicant` reads it."""
        workflow = self.version.workflow
        if not (path := workflow.applicant and workflow.applicant.path) or path[0] != workflow.start:
            return None
        return None if overlap([path], paths_read(replace(workflow, applicant=None))) else path[1]

    def _questions(self) -> list[Field]:
        label = Text.from_message(Message("Day on which the request arrived"))
        hint = Text.from_message(Message("Leave this empty if it arrived today."))
        questions = [replace(_DAY, name=RECEIVED, label=label, hint=hint, required=False)]
        if late := self._last_late_day():
            # A slip in the year must not grant a request unseen.
            warning = Message(
                "That day is right, although the time limit has run out since and what follows it will happen at once."
            )
            when = parse_expression(f'{self.version.workflow.start}.{RECEIVED} <= "{late}"')
            questions.append(replace(_TICK, name=KNOWS_IT_IS_LATE, label=Text.from_message(warning), when=when))
        return questions

    def _last_late_day(self) -> date | None:
        """Give the latest day of arrival for which the clock would already have run out and led somewhere."""
        clock, calendar = self.version.workflow.clock, self.site.calendar
        if not clock or clock.starts_at or not clock.then:
            return None
        today = calendar.today(current.now())
        day = today - timedelta(days=max(clock.after.shortest.days, 1))
        while calendar.today(calendar.after(calendar.moment(day), clock.after)) >= today + timedelta(
            clock.after.is_exact
        ):
            day -= timedelta(days=1)
        return day
