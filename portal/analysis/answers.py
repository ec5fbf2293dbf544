"""Turns the answers written in a scenario into the values that the step's form would have stored."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal

from portal.errors import Refusal
from portal.i18n import Message
from portal.workflow.evaluation import Scope, evaluate, holds
from portal.workflow.fields import Field, answer_fields
from portal.workflow.model import Step
from portal.workflow.names import ADDRESS_PARTS, no_field
from portal.workflow.operations import ExpressionError, describe
from portal.workflow.problems import suggesting
from portal.workflow.values import Answers, File, Value

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,29})(\.[0-9]{1,8})?")


def form_answers(step: Step, written: Mapping[str, Value], outcome: str | None, scope: Scope) -> Answers:
    """A scenario gives only what matters to it: any other field takes its default, or is null."""
    if not (task := step.task):
        return {name: guessed(value) for name, value in written.items()}
    answers: Answers = {}
    if task.outcomes or outcome:
        only = next(iter(task.outcomes)) if len(task.outcomes) == 1 else None
        answers["outcome"] = _one_of(outcome or only, task.outcomes)
    try:
        _fill(answers, step.name, task.form, written, scope.in_form(step.name, answers))
    except ExpressionError as error:
        raise Refusal(error.message) from None
    return answers


def guessed(written: Value) -> Value:
    """What a program would have sent, where no field gives a type."""
    if isinstance(written, dict):
        return {name: guessed(entry) for name, entry in written.items()}
    if isinstance(written, list):
        return [guessed(entry) for entry in written]
    if isinstance(written, str) and _NUMBER.fullmatch(written):
        return Decimal(written) if "." in written else int(written)
    return {"true": True, "false": False}.get(written, written)


def _fill(answers: Answers, owner: str, form: tuple[Field, ...], written: Mapping[str, Value], scope: Scope) -> None:
    known = [field.name for field in answer_fields(form)]
    if unknown := [name for name in written if name not in known]:
        raise Refusal(no_field(owner, unknown[0], known))
    _fill_shown(answers, form, written, scope)


def _fill_shown(answers: Answers, form: tuple[Field, ...], written: Mapping[str, Value], scope: Scope) -> None:
    for field in form:
        if not holds(field.when, scope):
            continue
        if field.holds == "nothing":
            _fill_shown(answers, field.fields, written, scope)
        elif field.value:
            answers[field.name] = computed(field, scope)
        elif field.holds == "rows":
            answers[field.name] = [_row(field, row, scope) for row in _as_list(written.get(field.name))]
        else:
            default = list(field.default) if field.holds == "options" else next(iter(field.default), None)
            answers[field.name] = _typed(field, written.get(field.name, default))


def computed(field: Field, scope: Scope) -> Value:
    """A total that cannot be worked out yet is blank, as on the form."""
    with suppress(ExpressionError):
        return evaluate(field.value, scope) if field.value else None
    return None


def _row(group: Field, written: Value, scope: Scope) -> Answers:
    if not isinstance(written, dict):
        raise _unfit(group, written)
    row: Answers = {}
    _fill(row, group.name, group.fields, written, scope.with_row(group.name, row))
    return row


def _typed(field: Field, written: Value) -> Value:
    if field.holds == "options" or field.multiple:
        return [_single(field, entry) for entry in _as_list(written)]
    return None if written is None else _single(field, written)


def _single(field: Field, written: Value) -> Value:
    if field.holds == "address" and isinstance(written, dict) and set(written) <= set(ADDRESS_PARTS):
        return dict.fromkeys(ADDRESS_PARTS) | written
    if isinstance(written, list | dict) or field.holds == "address":
        raise _unfit(field, written)
    if not isinstance(written, str):
        return written
    if field.options:
        return _one_of(written, field.options)
    try:
        return _READERS.get(field.type, _READERS.get(field.holds, str))(written)
    except (ValueError, KeyError):
        raise _unfit(field, written) from None


def _number(written: str) -> Decimal:
    if not _NUMBER.fullmatch(written):
        raise ValueError(written)
    return Decimal(written)


def _whole_number(written: str) -> int:
    return int(str(_number(written)))


_READERS: dict[str, Callable[[str], Value]] = {
    "integer": _whole_number,
    "rating": _whole_number,
    "number": _number,
    "date": date.fromisoformat,
    "boolean": lambda written: {"true": True, "yes": True, "false": False, "no": False}[written.lower()],
    "file": lambda written: File("", written, 1),
}


def _as_list(written: Value) -> list[Value]:
    return written if isinstance(written, list) else [] if written is None else [written]


def _one_of(word: str | None, allowed: Iterable[str]) -> str:
    listed = ", ".join(allowed)
    if word is None:
        raise Refusal(Message("Give an outcome, one of: %(allowed)s.", allowed=listed))
    if word not in allowed:
        wrong = Message("“%(word)s” is not one of: %(allowed)s.", word=word[:80], allowed=listed)
        raise Refusal(suggesting(wrong, word, allowed))
    return word


def _unfit(field: Field, written: Value) -> Refusal:
    values = {"value": describe(written), "name": field.name, "type": field.type}
    return Refusal(Message("%(value)s does not suit “%(name)s”, a field of type %(type)s.", **values))
