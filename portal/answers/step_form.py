"""Reads a step's form as a whole, with its outcome and its rules, from a page or from values."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any, TypeVar

from portal.errors import Refusal
from portal.fields.base import Field, answer_fields
from portal.fields.bound import BoundField, Fieldset, FormContext, Uploads
from portal.fields.fixes import Fixes
from portal.fields.parsing import Source, as_message
from portal.i18n import Message
from portal.workflow.evaluation import Scope
from portal.workflow.model import Rule, Step
from portal.workflow.problems import suggesting
from portal.workflow.values import Answers, RowCopy, adopt

_Bound = TypeVar("_Bound", bound=BoundField)
_Form = TypeVar("_Form", bound="StepFields[Any]")

CHOOSE_AN_OUTCOME = Message("Use one of the buttons at the end of the form.")
NOT_SENT_BACK = Message("This answer was not sent back, so it cannot be changed.")


class InvalidAnswers(Refusal):
    def __init__(self, problems: list[tuple[str, str]]) -> None:
        listed = " ".join(f"{name}: {message}" if name else message for name, message in problems[:10])
        super().__init__(Message("Some answers cannot be used. %(problems)s", problems=listed))
        self.problems = problems


class StepFields(Fieldset[_Bound]):
    step: Step
    context: FormContext

    def start(self, step: Step, scope: Scope, given: Answers) -> None:
        self.step, outcome = step, self.context.outcome
        own: Answers = {"outcome": outcome, "item": scope.names.get("item")}
        self.read(scope.in_form(step.name, own), own, given)
        self.answers = {name: value for name, value in own.items() if name in step.fields}
        if outcome is not None and self.has_outcome:
            self.answers["outcome"] = outcome

    def apply_rules(self, page: int | None = None) -> list[tuple[_Bound | None, Message]]:
        """Mark the field of each broken rule. Return the rules that have none, with the first field that they read."""
        without_field = []
        for rule in self.step.task.rules if self.step.task else ():
            named = _own_fields(rule, self.step.name)
            if self._is_due(rule, named, page) and not self.context.evaluate(rule.check, self.scope, otherwise=True):
                message = as_message(rule.message.render(self.context.language, self.scope))
                if rule.field:
                    next(each for each in self.walk() if each.name == rule.field).mistake = message
                else:
                    without_field.append((next((each for each in self.walk() if each.name in named), None), message))
        return without_field

    def _is_due(self, rule: Rule, names: set[str], page: int | None) -> bool:
        """Say whether a rule applies yet: on the last page that it names, once the answers that it names are right."""
        if rule.field and rule.field not in self.answers:
            return False  # it is about a hidden question
        names = names | {rule.field} if rule.field else names
        if (fixes := self.context.fixes) and not self._is_touched(names, fixes):
            return False  # only time can have broken it
        if page is not None and ("outcome" in names or page != max((self.page_of(x) or 0 for x in names), default=0)):
            return False
        return not any(each.mistake for each in self.walk() if each.name.partition(".")[0] in names)

    def _is_touched(self, names: set[str], fixes: Fixes) -> bool:
        is_open = any(fixes.is_open(each.name) for each in self.walk() if each.name.partition(".")[0] in names)
        return is_open or any(self.answers.get(name) != fixes.earlier.get(name) for name in names)

    def page_of(self, name: str) -> int | None:
        pages = enumerate(self.questions if self.has_pages else ())
        return next((index for index, page in pages if any(each.name == name for each in page.walk())), None)

    @property
    def has_pages(self) -> bool:
        return bool(self.questions) and self.questions[0].kind.is_page and not self.context.fixes

    @property
    def has_outcome(self) -> bool:
        """Say whether one of the step's outcomes was chosen, or none if it has none."""
        return self.context.outcome in (*(self.step.work.options_of("outcome") or [None]),)

    @property
    def failures(self) -> list[Message]:
        """List the author's expressions that could not be worked out. They refuse nobody, so staff must be told."""
        return self.context.failures


class GivenForm(StepFields[BoundField]):
    """A form that is filled in with values rather than on a page. A field that is left out takes its default."""

    def __init__(self, step: Step, scope: Scope, given: Mapping[str, Any], context: FormContext) -> None:
        fields = step.task.form if step.task else ()
        super().__init__([BoundField(each, context) for each in fields])
        self.context = context
        self.start(step, scope, _exact(given))
        self.broken_rules = self.apply_rules() if context.source.is_checked else []

    def problems(self) -> list[tuple[str, Message]]:
        broken = [(first.name if first else "", message) for first, message in self.broken_rules]
        return [(each.name, each.mistake) for each in self.walk() if each.mistake] + broken


def read_json_form(
    step: Step,
    scope: Scope,
    language: str,
    data: Mapping[str, Any],
    *,
    country: str | None = None,
    attachments: Uploads | None = None,
    fixes: Fixes | None = None,
) -> GivenForm:
    """Check a program's answers exactly as a person's. Raises InvalidAnswers."""
    # Programs write 1.234 with a point, whatever the language of their messages.
    context = FormContext(language, "en", country, _spelled(data.get("outcome")), Source.PROGRAM, attachments)
    given = {name: value for name, value in data.items() if name != "outcome"}
    form, locked = read_given(step, scope, given, context, fixes)
    no_field = Message("This form has no such field.")
    unknown = list(unknown_names(step.fields.values(), given))[:10]
    problems = [(prefix + name[:80], suggesting(no_field, name[:80], known)) for prefix, name, known in unknown]
    problems += [(name, NOT_SENT_BACK) for name in locked]
    problems += form.problems() + ([] if form.has_outcome else [("outcome", CHOOSE_AN_OUTCOME)])
    if problems:
        raise InvalidAnswers([(name, message.in_language(language)) for name, message in problems])
    return form


def read_given(
    step: Step, scope: Scope, given: Mapping[str, Any], context: FormContext, fixes: Fixes | None
) -> tuple[GivenForm, list[str]]:
    """Read values as a whole form, or as the replacements in one. Also name those that may not be replaced."""
    if not fixes:
        return GivenForm(step, scope, given, context), []

    def read(fixes: Fixes) -> GivenForm:
        own = replace(context, outcome=fixes.earlier.get("outcome"), failures=[], unreadable=[], fixes=fixes)
        return GivenForm(step, scope, fixes.merged(given)[0], own)

    form = read_with_fixes(read, fixes)
    return form, (form.context.fixes or fixes).merged(given)[1]


def read_with_fixes(read: Callable[[Fixes], _Form], fixes: Fixes) -> _Form:
    """Read a form that was sent back in part, opening each other answer that the replacements make wrong."""
    form = read(fixes)
    # What was wrong without them, such as a date that has since passed, was right when it was sent.
    anyway = _wrong_answers(form, fixes.earlier)
    while wrong := {name for name in _wrong_answers(form, form.answers) - anyway if not fixes.is_open(name)}:
        form = read(fixes := fixes.opening(wrong))
    return form


def _wrong_answers(form: StepFields[Any], answers: Answers) -> set[str]:
    """Name the answers that a whole form would refuse. A broken rule that marks no input stands for all it reads."""
    step, own = form.step, form.context
    context = FormContext(own.language, "en", own.country, own.outcome, Source.PROGRAM)
    whole = GivenForm(step, form.scope, answers, context)
    wrong = {each.name for each in whole.walk() if each.mistake and each.kind.is_asked}
    for rule in step.task.rules if step.task else ():
        named = _own_fields(rule, step.name)
        if not rule.field and not named & wrong and not context.evaluate(rule.check, whole.scope, otherwise=True):
            wrong |= {name for name in named if name in step.fields and step.fields[name].kind.is_asked}
    return wrong


def read_parent_answers(step: Step, scope: Scope, language: str, given: Answers, country: str | None) -> Answers:
    """Read what a parent case passes to its child's first step. Nothing is refused, and other names are kept."""
    form = GivenForm(step, scope, given, FormContext(language, "en", country, None, Source.PARENT))
    return given | form.answers


def unknown_names(fields: Iterable[Field], given: Any, prefix: str = "") -> Iterator[tuple[str, str, list[str]]]:
    """Yield each name that is no field, with the path to it and the names that are known there."""
    known = {each.name: each for each in answer_fields(fields)}
    if isinstance(given, list):
        for number, row in enumerate(given):
            yield from unknown_names(known.values(), row, f"{prefix}{number}.")
    for name, value in given.items() if isinstance(given, dict) else ():
        if name not in known:
            yield prefix, name, list(known)
        elif inner := known[name].kind.parts(known[name]) or known[name].fields:
            yield from unknown_names(inner, value, f"{prefix}{name}.")


def _exact(value: Any) -> Any:
    """Turn floats into decimals, and a number that is out of range into something that no field takes."""
    if isinstance(value, RowCopy):
        return value
    if isinstance(value, Mapping):
        return {name: _exact(entry) for name, entry in value.items()}
    if isinstance(value, list):
        return [_exact(entry) for entry in value]
    with suppress(ValueError):
        return adopt(value) if isinstance(value, int | float | Decimal) else value
    return object()


def _spelled(outcome: Any) -> Any:
    """Write an outcome that a program sent as the file would."""
    if isinstance(outcome, bool):
        return "yes" if outcome else "no"
    return None if outcome in (None, "") else str(outcome)


def _own_fields(rule: Rule, step: str) -> set[str]:
    return {
        node.attr
        for node in ast.walk(rule.check.tree)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == step
    }
