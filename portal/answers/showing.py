"""Answers in words, in the reader's language, for pages, mails and documents."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal

from portal.fields.base import Field, answer_fields
from portal.i18n import Message
from portal.markdown import render_markdown
from portal.workflow.authors import AT, BY, author_names, recorded_names
from portal.workflow.evaluation import Scope
from portal.workflow.model import Step
from portal.workflow.text import Text, format_value
from portal.workflow.values import Answers, File, Value, files_in

_RESERVED = {"item": Message("Concerns"), "outcome": Message("Decision")}
_AUTHOR = {BY: Message("Answered by"), AT: Message("Answered on")}


@dataclass(frozen=True)
class ShownAnswer:
    """`text` is empty for an answer that was not given, and for one made of `rows`."""

    name: str
    label: str
    text: str
    files: list[File] = field(default_factory=list)
    rows: list[list["ShownAnswer"]] = field(default_factory=list)
    is_markdown: bool = False
    is_changed: bool = False
    is_corrected: bool = False
    earlier_text: str = ""
    removed_rows: list[list["ShownAnswer"]] = field(default_factory=list)
    reasons: tuple[str, ...] = ()  # why it was sent back
    refused_files: tuple[File, ...] = ()
    point: tuple[Decimal, Decimal] | None = None  # a latitude and a longitude

    @property
    def html(self) -> str:
        return render_markdown(self.text) if self.is_markdown else self.text


def show_answers(
    step: Step, values: Value, language: str, *, only: Collection[str] | None = None, scope: Scope | None = None
) -> list[ShownAnswer]:
    if isinstance(values, list):
        rows = [show_answers(step, entry, language, only=only, scope=scope) for entry in values]
        return [ShownAnswer(step.name, step.title.render(language, scope), "", rows=[row for row in rows if row])]
    if step.work.document and values and "markdown" in values:  # an item that was skipped has none
        words = values["markdown"] if only is None or "markdown" in only else ""
        return [ShownAnswer(step.name, values["title"], words, is_markdown=True)]
    values = values or {}
    wanted = {name: value for name, value in values.items() if only is None or name in only}
    # A label quotes no answer that `only` leaves out, unless the caller has named them all.
    scope = scope and scope.in_form(step.name, scope.names.get(step.name, dict(wanted)))
    has_lapsed = "outcome" in wanted and values.keys() <= {"outcome", "item"}
    if only is None:
        for name in recorded_names(step):
            wanted.pop(name, None)
    outcome, label = wanted.pop("outcome", None), _RESERVED["outcome"].in_language(language)
    shown = show_values(step.fields, wanted, language, scope)
    if outcome is not None:
        words = step.work.options_of("outcome").get(outcome) if isinstance(outcome, str) else None
        text = words.render(language, scope) if words else format_value(outcome, language)
        shown.append(ShownAnswer("outcome", label, text))
    elif step.task and has_lapsed:
        shown.append(ShownAnswer("outcome", label, Message("No answer was given in time").in_language(language)))
    outputs = step.work.outputs() or {}
    labels = {name: output.heading(language) for name, output in outputs.items()}
    labels |= {name: _AUTHOR[name].in_language(language) for name in author_names(step)}
    return [replace(each, label=labels[each.name]) if labels.get(each.name) else each for each in shown]


def mark_changes(shown: list[ShownAnswer], earlier: list[ShownAnswer]) -> list[ShownAnswer]:
    """Flag what differs from an earlier round, and bring back what is no longer answered."""
    before, names = {each.name: each for each in earlier}, {each.name for each in shown}
    gone = [ShownAnswer(was.name, was.label, "") for was in earlier if was.name not in names and (was.text or was.rows)]
    return [_mark(each, before.get(each.name, ShownAnswer(each.name, each.label, ""))) for each in (*shown, *gone)]


def mark_corrections(shown: list[ShownAnswer], uncorrected: list[ShownAnswer]) -> list[ShownAnswer]:
    """Flag what staff have corrected, without the former words: they may have been taken out on purpose."""
    before = {each.name: (each.text, each.files, each.rows) for each in uncorrected}
    return [
        replace(each, is_corrected=(each.text, each.files, each.rows) != before.get(each.name, ("", [], [])))
        for each in shown
    ]


def _mark(now: ShownAnswer, was: ShownAnswer) -> ShownAnswer:
    if (now.text, now.files, now.rows) == (was.text, was.files, was.rows):
        return now
    # Rows have no identity: those that are still there unchanged are set aside, and the others are paired in order.
    others, kept = list(was.rows), set()
    for place, row in enumerate(now.rows):
        if row in others:
            others.remove(row)
            kept.add(place)
    left = iter(others)
    rows = [row if place in kept else mark_changes(row, next(left, [])) for place, row in enumerate(now.rows)]
    return replace(now, is_changed=True, earlier_text=was.text, rows=rows, removed_rows=list(left))


def show_values(
    fields: Mapping[str, Field], values: Answers, language: str, scope: Scope | None = None
) -> list[ShownAnswer]:
    names = [name for name in dict.fromkeys(("item", *fields, *values)) if name in values]
    return [_show(name, fields.get(name), values[name], language, scope) for name in names]


def _show(name: str, spec: Field | None, value: Value, language: str, scope: Scope | None) -> ShownAnswer:
    label = ((spec and spec.label) or Text.from_name(name)).render(language, scope)
    if name in _RESERVED:
        label = _RESERVED[name].in_language(language)
    if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
        columns = {each.name: each for each in answer_fields(spec.fields if spec else ())}
        rows = [show_values(columns, row, language, scope and scope.with_row(name, row)) for row in value]
        return ShownAnswer(name, label, "", rows=rows)
    text = spec.format(value, language, scope) if spec else format_value(value, language)
    return ShownAnswer(name, label, text, files_in(value), point=spec.kind.point(value) if spec else None)
