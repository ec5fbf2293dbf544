"""The one interpreter of a form. Pages, the API, scenarios, child cases and `portal check` all read through it."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, Protocol, Self, TypeVar

from portal.caching import cached_property
from portal.errors import Refusal
from portal.fields.base import Field
from portal.fields.fixes import Fixes, value_at
from portal.fields.parsing import Mistake, Source, clean_line
from portal.i18n import Message
from portal.workflow.evaluation import BlankAnswer, Scope, evaluate, value_of
from portal.workflow.expressions import Expression
from portal.workflow.operations import ExpressionError, describe
from portal.workflow.tables import SAMPLES, TableSource
from portal.workflow.values import Answers, Deferred, File, Value

T = TypeVar("T")
_Bound = TypeVar("_Bound", bound="BoundField")


class Uploads(Protocol):
    """The files that came with a request."""

    max_size: int

    def receive(self, bound: "BoundField") -> None: ...


@dataclass
class FormContext:
    """Who is filling a form in, and what reading it has met so far."""

    language: str = "en"
    typed_in: str = "en"  # the language of the page that was sent, which decides what "1,234" means
    country: str | None = None
    outcome: Value = None
    source: Source = Source.PAGE
    attachments: Uploads | None = None
    # The author's expressions that failed for another reason than a blank answer.
    failures: list[Message] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    # Options that depend on no answer, which the rows of a group share.
    options: dict[Field, dict[str, str]] = field(default_factory=dict)
    fixes: Fixes | None = None  # if only some answers were sent back

    def evaluate(self, expression: Expression, scope: Scope, otherwise: Value = None) -> Value:
        """Evaluate an author's expression. A half-filled form is normal; any other failure is noted."""
        try:
            return evaluate(expression, scope)
        except BlankAnswer:
            pass
        except ExpressionError as error:
            self.fail(error.message)
        return otherwise

    def fail(self, failure: Message) -> None:
        if failure not in self.failures:
            self.failures.append(failure)


class BoundField:
    """A field with what was given for it in `raw_data`, and once `read`, its value in `data` or else a `mistake`."""

    data: Value = None
    mistake: Message | None = None
    # About a file that was just sent, so it is said at once, even if the form was not being submitted.
    refusal: Refusal | None = None
    files: Sequence[File] = ()
    parts: "Sequence[Fieldset[Self]]" = ()
    is_shown = False
    # Beside a table's row, a page sends what was searched for, and the table's revision when the page was drawn.
    searched = ""
    has_new_search = False  # while the same row stays chosen
    shown_revision: int | None = None
    owner: "Fieldset[Self]"
    scope: Scope

    def __init__(self, spec: Field, context: FormContext, prefix: str = "") -> None:
        self.spec, self.kind, self.context = spec, spec.kind, context
        self.name = prefix + spec.name if spec.kind.holds_answer else ""
        self.raw_data: list[str] = []

    def read(self, owner: "Fieldset[Self]") -> None:
        """Read the answer into the owner's. Fields are read in order, so each condition sees the answers above it."""
        self.owner, self.scope, when = owner, owner.scope, self.spec.when
        self.is_shown = owner.is_shown and (when is None or bool(self.context.evaluate(when, self.scope)))
        try:
            if self.is_locked:
                self._keep_earlier()
            else:
                self.load()
            if self.is_shown and (self.kind.has_rows or not self.is_locked):
                self.data = self._value()
        except Mistake as mistake:
            if self.context.source is Source.PARENT:
                self.data = owner.given.get(self.spec.name)
            else:
                self.mistake = mistake.message
                self.context.unreadable += [self.name] if self.is_shown and not self.is_blank else []
        if self.is_shown and self.kind.holds_answer:
            owner.answers[self.spec.name] = self.data

    @property
    def is_locked(self) -> bool:
        """Say whether other answers were sent back, and not this one. A locked group's rows may hold open answers."""
        fixes = self.context.fixes
        return bool(fixes and self.name and self.kind.is_asked and not fixes.is_open(self.name))

    def _keep_earlier(self) -> None:
        """Take the earlier answer as it was stored, whatever was typed."""
        assert self.context.fixes
        with suppress(Mistake):
            BoundField.load(self)
        if self.is_shown and not self.kind.has_rows and self.spec.name in self.owner.given:
            self.data = value_at(self.context.fixes.earlier, self.name)

    def _value(self) -> Value:
        if (value := self.kind.read(self)) is None and self.is_required:
            raise Mistake(self.kind.missing)
        return self.kind.blank() if value is None else value

    def load(self) -> None:
        """Fill the inputs from the value that was given, else on a page from the prefill, else from the default."""
        given, is_page = self.owner.given, self.context.source is Source.PAGE
        is_given = self.kind.is_asked and self.kind.holds_answer and self.spec.name in given
        value = given[self.spec.name] if is_given else value_of(self.spec.prefill, self.scope) if is_page else None
        try:
            self.kind.load(self, value)
        except Mistake:
            if not is_page:
                raise
            self.kind.load(self, None)  # the answer is from a version in which the field had another type
        if value is None and not is_given:
            self.raw_data = self.kind.spell_default(self)
        elif isinstance(value, str):
            self.kind.translate(self)

    def open(self, fields: tuple[Field, ...], prefix: str) -> "Fieldset[Self]":
        """Bind the fields that are inside this one."""
        return Fieldset([type(self)(each, self.context, prefix) for each in fields], prefix)

    def evaluate(self, expression: Expression | None) -> Value:
        """Evaluate one of the field's expressions, or give None. What is hidden cannot fail."""
        if expression and self.is_shown:
            return self.context.evaluate(expression, self.scope)
        return value_of(expression, self.scope)

    def limit(self, expression: Expression | None, convert: Callable[[Value], T]) -> T | None:
        """Work out `min` or `max`. One that cannot be had limits nothing."""
        if expression is None or (limit := self.evaluate(expression)) is None:
            return None
        try:
            return convert(limit)
        except (TypeError, ValueError, ArithmeticError, Mistake):
            if self.is_shown:
                cause = Message("%(value)s cannot be this field’s minimum or maximum.", value=describe(limit))
                self.context.fail(Message("“%(source)s” failed. %(cause)s", source=expression.source, cause=cause))
        return None

    def refuse(self, advice: Message) -> None:
        """Refuse a value that can be read, and is outside what the author allows."""
        if self.context.source.is_checked:
            raise Mistake(advice)

    def reads_unreadable(self, expression: Expression) -> bool:
        """Say whether an expression names an answer above that was given and could not be read."""
        if not self.context.unreadable:
            return False
        attributes = [node for node in ast.walk(expression.tree) if isinstance(node, ast.Attribute)]
        prefixes = {self.scope.step: "", "row": self.owner.prefix}
        named = {node.attr for node in attributes}
        paths = tuple(
            f"{prefixes[node.value.id]}{node.attr}."
            for node in attributes
            if isinstance(node.value, ast.Name) and node.value.id in prefixes
        )
        return any(f"{each}.".startswith(paths) and each.split(".")[-1] in named for each in self.context.unreadable)

    def chosen_key(self) -> str | None:
        """Give the one value that was sent, if any. Raises Mistake if there are several."""
        if len(sent := {clean_line(text) for text in self.raw_data} - {""}) > 1:
            raise Mistake(Message("Choose only one option."))
        return sent.pop() if sent else None

    @property
    def path(self) -> list[str]:
        """The names that lead to it from its step, without the number of its row."""
        return [part for part in self.name.split(".") if not part.isdigit()]

    @property
    def earlier_answers(self) -> Value:
        """What its whole form was given in the last round."""
        return self.context.fixes.earlier if self.context.fixes else self.scope.answers(self.scope.step)

    @property
    def tables(self) -> TableSource:
        return self.scope.tables or SAMPLES

    def walk(self) -> Iterator[Self]:
        """Yield this field and those inside it, if they are shown."""
        if self.is_shown:
            yield self
            for part in self.parts:
                yield from part.walk()

    @cached_property
    def options(self) -> dict[str, str]:
        return self.kind.options(self)

    @property
    def is_required(self) -> bool:
        return self.kind.is_required(self)

    @property
    def is_required_by_author(self) -> bool:
        if isinstance(required := self.spec.required, bool):
            return required
        outcome = self.context.outcome
        return (outcome.value() if isinstance(outcome, Deferred) else outcome) in required

    @property
    def is_blank(self) -> bool:
        if self.files or self.refusal or self.searched or any(text.strip() for text in self.raw_data):
            return False
        return all(part.is_blank for part in self.parts)

    @property
    def is_left_out(self) -> bool:
        """Say whether all that is wrong is that nothing was given."""
        return self.mistake == self.kind.missing and self.is_blank

    @property
    def text(self) -> str:
        return self.raw_data[0] if self.raw_data else ""


class Fieldset(Generic[_Bound]):
    """The bound fields of a step, a page, a section, a row or a structured answer."""

    scope: Scope
    answers: Answers
    given: Answers
    is_shown: bool
    number = 0  # of a row. It stays when other rows are removed, so that inputs and files stay with their row.

    def __init__(self, questions: list[_Bound], prefix: str = "") -> None:
        self.questions, self.prefix = questions, prefix

    def read(self, scope: Scope, answers: Answers, given: Answers, is_shown: bool = True) -> Self:
        """Read each field, from `given` if nothing was typed, and write what is shown into `answers`."""
        self.scope, self.answers, self.given, self.is_shown = scope, answers, given, is_shown
        for question in self.questions:
            question.read(self)
        return self

    def walk(self) -> Iterator[_Bound]:
        return (inner for question in self.questions for inner in question.walk())

    def clear_mistakes(self) -> None:
        """Drop the mistakes of a part that is left blank as a whole."""
        for each in self.walk():
            each.mistake = None

    @property
    def is_blank(self) -> bool:
        return all(each.is_blank for each in self.questions if each.is_shown)


def bind_alone(spec: Field, context: FormContext, scope: Scope) -> BoundField:
    """Bind a field that is known to be shown, outside its form, to ask its type for samples."""
    bound = BoundField(spec, context)
    bound.scope, bound.is_shown = scope, True
    return bound
