"""A step's form on a page: built from its definition, read from what was typed, and checked whole or page by page."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from portal.answers.step_form import CHOOSE_AN_OUTCOME, StepFields
from portal.caching import cached_property
from portal.fields.base import Field, has_points
from portal.fields.fixes import Fixes
from portal.fields.parsing import Typed
from portal.forms.attachments import Attachments
from portal.forms.questions import PageContext, Question, Questions, Rows, form_class
from portal.i18n import Message, languages
from portal.workflow.evaluation import Scope
from portal.workflow.model import Step
from portal.workflow.names import expressions_in
from portal.workflow.values import Answers, files_in

_EDITS = ("add", "remove", "detach", "upload", "refresh", "search")


@dataclass(frozen=True)
class FormProblem:
    name: str
    message: str
    label: str = ""
    anchor: str = ""  # the id of the input to fix


class StepForm(Questions, StepFields[Question]):
    context: PageContext
    summary: list[FormProblem]
    # The index of the one page to draw. None draws them all, and one past the last draws none.
    page: int | None = None

    def validate(self, extra_validators: Any = None, *, page: int | None = None) -> bool:
        """Check the whole form and its outcome, or one page of it."""
        asked = list(self.questions[page].walk() if page is not None and self.has_pages else self.walk())
        broken = self.apply_rules(page)
        self.report(asked)
        for first, message in broken:
            name, anchor = (first.name, first.first_input) if first else ("", "")
            self.summary.append(FormProblem(name, self._say(message), anchor=anchor))
        if page is None and not self.has_outcome:
            self.summary.append(FormProblem("outcome", self._say(CHOOSE_AN_OUTCOME), anchor="f-outcome"))
        return not self.summary

    def report(self, questions: Iterable[Question]) -> None:
        failed = [each for each in questions if each.mistake and not each.validate(self)]
        rows = self._row_titles() if failed else {}
        self.summary = [
            FormProblem(each.name, each.errors[0], rows.get(each.name, "") + each.title, each.first_input)
            for each in failed
        ]

    def report_refused_files(self, but_on_page: int | None = None) -> None:
        """Report the refused files, unless they are all on `but_on_page`, which is about to be checked whole."""
        refused = [each for each in self.walk() if each.refusal]
        if any((self.page_of(each.name) or 0) != but_on_page for each in refused):
            self.report(refused)

    @property
    def problems(self) -> list[tuple[str, str]]:
        return [(each.name, each.message) for each in self.summary]

    @cached_property
    def outcomes(self) -> dict[str, str]:
        if self.context.fixes:
            return {}
        return {value: text.render(self.context.language, self.scope) for value, text in self.context.outcomes.items()}

    @property
    def is_being_edited(self) -> bool:
        """Say whether a button such as "Add" was pressed, so that the form is drawn again and not sent."""
        return self.context.command.partition(":")[0] in _EDITS

    @property
    def takes_files(self) -> bool:
        return _takes_files(self.step.task.form if self.step.task else ())

    @property
    def asks_for_points(self) -> bool:
        return has_points(each.spec for each in self.drawn)

    @property
    def is_live(self) -> bool:
        return self.context.is_live

    @property
    def drawn(self) -> list[Question]:
        return [each for index, each in enumerate(self.questions) if self.is_drawn(index)]

    def is_drawn(self, index: int) -> bool:
        return self.page is None or self.page == (index if self.has_pages else 0)

    def _row_titles(self) -> dict[str, str]:
        groups = (each for each in self.walk() if isinstance(each, Rows))
        titles = ((row, group.row_title(row)) for group in groups for row in group.parts)
        return {each.name: f"{title}, " for row, title in titles for each in row.walk()}

    def _say(self, message: Message) -> str:
        return message.in_language(self.context.language)


def build_form(
    step: Step,
    scope: Scope,
    language: str,
    *,
    typed: "Typed | None" = None,
    initial: Answers | None = None,
    attachments: Attachments | None = None,
    country: str | None = None,
    fixes: Fixes | None = None,
    outcome: str | None = None,
) -> StepForm:
    """Build a step's form: as it was sent in `typed`, or else as it first appears, starting from `initial`."""
    fields = step.task.form if step.task else ()
    sent: Mapping[str, str] = typed or {}
    typed_in = sent.get("_language", language)
    context = PageContext(
        language,
        typed_in if typed_in in languages() else language,
        country,
        fixes.earlier.get("outcome") if fixes else sent.get("outcome") or outcome,
        fixes=fixes,
        attachments=attachments or Attachments({file.key: file for file in files_in(initial)}),
        command=sent.get("_do", ""),
        outcomes=step.task.outcomes if step.task else {},
        is_live=_is_live(step.name, fields),
    )
    form = form_class(StepForm, fields)(context, typed)
    form.start(step, scope, fixes.starting() if fixes else initial or {})
    form.summary = []
    return form


@lru_cache(maxsize=4096)
def _takes_files(fields: tuple[Field, ...]) -> bool:
    return any(each.kind.takes_files or _takes_files(each.fields) for each in fields)


@lru_cache(maxsize=4096)
def _is_live(step: str, fields: tuple[Field, ...]) -> bool:
    """Say whether anything that is drawn depends on what is typed, so that the page must refresh itself."""
    return any(
        each.kind.reads_table
        or each.kind.reads_calendar
        or _is_live(step, each.fields)
        or any(
            expression.names & {step, "row"}
            for expression in expressions_in(
                (each.when, each.value, each.options, each.options_from, each.label, each.hint, each.settings)
            )
        )
        for each in fields
    )
