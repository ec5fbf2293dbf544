"""Answers many tasks with one outcome. Shared fields are typed once, and the others take each case's own default."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import NoReturn

from portal.answers.showing import ShownAnswer, show_values
from portal.engine.changes import TransactionEffect
from portal.engine.signatures import Signature
from portal.errors import Refusal, Stale
from portal.fields.base import Field, answer_fields
from portal.fields.parsing import Typed, as_message
from portal.forms.building import StepForm, build_form
from portal.i18n import Message
from portal.services.batches.running import Order, batch_action
from portal.services.batches.selection import Selection
from portal.services.batches.ticks import CHANGED, Tick, why_closed
from portal.services.commands import Origin
from portal.services.edits import fingerprint
from portal.services.signatures.signing import to_sign
from portal.services.submissions import submit
from portal.services.tasks import Assignment, Closed
from portal.services.workflows import version_by_id
from portal.store.batches import Batch
from portal.workflow import values
from portal.workflow.model import Step
from portal.workflow.operations import ExpressionError
from portal.workflow.signing import SIGN
from portal.workflow.text import Text
from portal.workflow.values import Answers

ANSWER = "answer"


@dataclass(frozen=True)
class Decided:
    """What one task will be answered with."""

    tick: Tick
    assignment: Assignment
    answers: Answers
    shown: dict[str, ShownAnswer]
    signature: Signature | None


@dataclass(frozen=True)
class Preview:
    step: Step
    decided: list[Decided]
    left: dict[Tick, Message]

    @property
    def ticks(self) -> list[Tick]:
        """List what the confirmation carries. The tasks that are left go along, so that the report names them too."""
        return [*(each.tick for each in self.decided), *(replace(tick, confirmed="") for tick in self.left)]

    @property
    def labels(self) -> dict[str, str]:
        """Give by name the fields in which any of the tasks has an answer."""
        answers = (shown for each in self.decided for shown in each.shown.values())
        return {shown.name: shown.label for shown in answers if shown.text or shown.rows}

    def total(self, name: str, language: str) -> str:
        """Add up a field, or give nothing if it holds no numbers."""
        numbers = [value for each in self.decided if type(value := each.answers.get(name)) in (int, Decimal)]
        return self.step.fields[name].format(sum(numbers), language) if numbers and name in self.step.fields else ""


def shared_form(like: Assignment, language: str, typed: "Typed | None" = None) -> StepForm:
    """Build the form that is filled in once. It reads nothing of any one case."""
    step = like.step
    assert step.task
    task = replace(step.task, form=_shared_fields(step.task.form), rules=())
    names = {name: value for name, value in like.scope.names.items() if name not in ("case", "item")}
    scope = replace(like.scope, answers=_no_answer, names=names)
    return build_form(replace(step, work=task), scope, language, typed=typed, country=like.site.calendar.country)


def _no_answer(step: str) -> NoReturn:
    raise ExpressionError(Message("A value is missing here."))


@lru_cache(maxsize=256)
def _shared_fields(form: tuple[Field, ...]) -> tuple[Field, ...]:
    """Loosen the fields that can be typed once. Their conditions and limits are applied later, against each case."""
    return tuple(
        replace(
            each,
            required=False if each.when or each.options_from or _has_default(each) else each.required,
            hint=_with_default_hint(each.hint) if _has_default(each) else each.hint,
            when=None,
            min=None,
            max=None,
            default=(),
            prefill=None,
            settings={**each.settings, "where": None} if each.kind.reads_table else each.settings,
        )
        for each in answer_fields(form)
        if each.kind.is_asked and not (each.kind.takes_files or each.kind.has_rows)
    )


def _has_default(spec: Field) -> bool:
    return bool(spec.default or spec.prefill)


def _with_default_hint(hint: Text | None) -> Text:
    said = Message("Leave this empty to keep each case’s own value.").in_every_language()
    return Text({each: (f"{hint.render(each)}\n{words}" if hint else words,) for each, words in said.items()})


def shared_answers(form: StepForm) -> Answers:
    """Give the outcome, and the answers that were not left alone."""
    typed = {each.name for each in form.questions if not each.is_blank}
    return {name: value for name, value in form.answers.items() if name in typed or name == "outcome"}


def preview(selection: Selection, shared: Answers, language: str) -> Preview:
    step, decided, left = selection.newest.step, [], dict(selection.left)
    for tick, assignment in selection.opened.items():
        try:
            form = _read(assignment, step, shared, language)
            signature = _signature(assignment, form)
        except Refusal as refusal:
            left[tick] = refusal.message
        else:
            answers = {name: value for name, value in form.answers.items() if name != "outcome"}
            shown = {each.name: each for each in show_values(assignment.step.fields, answers, language)}
            decided.append(
                Decided(replace(tick, confirmed=_digest(form, signature)), assignment, answers, shown, signature)
            )
    return Preview(step, decided, left)


def order(like: Assignment, shared: Answers, ticks: Sequence[Tick], language: str, nonce: str) -> Order:
    return Order(ANSWER, like.version.id, like.step.name, language, {"answers": shared}, ticks, nonce)


@batch_action(ANSWER)
def answer_task(batch: Batch, assignment: Assignment, tick: Tick, effects: Sequence[TransactionEffect]) -> None:
    assert batch.details
    asked = version_by_id(batch.version_id).workflow.steps[batch.step]
    form = _read(assignment, asked, batch.details["answers"], batch.language)
    signature = _signature(assignment, form)
    if _digest(form, signature) != tick.confirmed:
        raise Stale(CHANGED)
    if submit(assignment, form, Origin("", batch.language), effects, signature).is_repeat:
        raise Stale(why_closed(Closed.ANSWERED))


def _read(assignment: Assignment, asked: Step, shared: Answers, language: str) -> StepForm:
    """Read the shared answers as this case's own page would, or refuse with what that page would say."""
    step, country = assignment.step, assignment.site.calendar.country
    if step is not asked and _wording(step, shared, language) != _wording(asked, shared, language):
        raise Refusal(Message("This case has another version of the form. Answer it apart."))
    form = build_form(step, assignment.scope, language, initial=shared, outcome=shared.get("outcome"), country=country)
    if not form.validate():
        raise Refusal(as_message(" ".join(_say(each.label, each.message, language) for each in form.summary)))
    if form.failures:
        raise Refusal(Message("The form could not check the answers. %(cause)s", cause=form.failures[0]))
    return form


def _wording(step: Step, shared: Answers, language: str) -> list[object]:
    """Give the words under which the shared answers were asked."""
    outcome = step.work.options_of("outcome").get(shared.get("outcome", ""))
    fields = (step.fields.get(name) for name in shared)
    return [
        outcome and outcome.render(language),
        *(each and (each.type, each.label and each.label.render(language)) for each in fields),
    ]


def _say(label: str, message: str, language: str) -> str:
    return Message("%(label)s: %(message)s", label=label, message=message).in_language(language) if label else message


def _signature(assignment: Assignment, form: StepForm) -> Signature | None:
    """Give the signature that these answers carry, if they sign. The confirmation is bound to its file."""
    if form.context.outcome != SIGN or not (document := to_sign(assignment)):
        return None
    if document.needs_code:
        raise Refusal(Message("This task must be answered on its own page."))
    return document.confirm(document.digest)


def _digest(form: StepForm, signature: Signature | None) -> str:
    return fingerprint(values.dumps(form.answers) + (signature.digest if signature else ""))
