"""What an expression can name in a workflow, each with its label and its type."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from portal.caching import cached_property
from portal.engine.state import ClockState
from portal.fields.base import Field, answer_fields
from portal.i18n import Message, languages
from portal.workflow import authors
from portal.workflow.expressions import Expression
from portal.workflow.model import Step, Workflow
from portal.workflow.outcomes import outcome_label
from portal.workflow.tables import COLUMN_TYPES, DeclaredTable, read_cell
from portal.workflow.text import Text

_CASE: dict[str, tuple[Message, type]] = {
    "reference": (Message("Case reference"), str),
    "applicant": (Message("Applicant’s address"), str),
    "received": (Message("Day the request arrived"), date),
    "language": (Message("Applicant’s language"), str),
    "due": (Message("Last day of the time limit"), date),
    "clock": (Message("State of the time limit"), str),
    "team": (Message("Team in charge"), str),
}
_AUTHOR_LABELS = {authors.BY: Message("Who answered"), authors.AT: Message("Moment of the answer")}
_AUTHOR_PARTS: dict[str, dict[str, tuple[Message, type]]] = {
    authors.BY: {"name": (Message("Name of who answered"), str), "email": (Message("Address of who answered"), str)},
    authors.AT: {"date": (Message("Day of the answer"), date), "time": (Message("Time of the answer"), str)},
}
_CLOCK = {
    ClockState.RUNNING: Message("Still running"),
    ClockState.PAUSED: Message("On hold"),
    ClockState.STOPPED: Message("Met in time"),
    ClockState.EXPIRED: Message("Run out"),
}


@dataclass(frozen=True)
class Term:
    """A value, as far as it is known before any case exists."""

    label: str
    stores: type = object  # as a field's: Decimal is any number, and object is "not known"
    options: Mapping[str, str] = field(default_factory=dict)
    parts: Mapping[str, "Term"] = field(default_factory=dict)
    entry: "Term | None" = None  # of a list
    formula: Expression | None = None  # what gives it, from which its type can be learnt
    is_name: bool = True  # its label goes in quotes, unlike words such as "today"
    is_compound: bool = False  # its words need brackets inside a calculation

    def within(self, owner: str) -> "Term":
        """Say in its label, and in those of its parts, what it belongs to."""
        parts = {name: part.within(owner) for name, part in self.parts.items()}
        return replace(self, label=f"{self.label} ({owner})", parts=parts)


ANYTHING = Term("")


@dataclass(frozen=True)
class Terms:
    """The names with which an expression can begin, in one language."""

    workflow: Workflow
    language: str
    _found: dict[str, Term] = field(default_factory=dict)

    def named(self, name: str) -> Term:
        if name not in self._found:
            self._found[name] = self._find(name)
        return self._found[name]

    def _find(self, name: str) -> Term:
        if step := self.workflow.steps.get(name):
            visit = self.visit(step)
            return Term(visit.label, list, entry=visit) if step.for_each else visit
        if name == "tables":
            return Term(name, dict, parts={name: self._table(each) for name, each in self.workflow.tables.items()})
        if name == "remaining":
            return Term(self._say(Message("Answers still awaited")), Decimal)
        return self._case() if name == "case" else self.unknown(name)

    def unknown(self, name: str) -> Term:
        return Term(Text.from_name(name).render(self.language))

    def visit(self, step: Step) -> Term:
        """Describe the answers of one token on a step."""
        title, parts = step.title.render(self.language), {}
        for name, output in (step.work.outputs() or {}).items():
            label = output.heading(self.language) or (self._say(Message("Outcome")) if output.options else "")
            if label:
                options = self._options(output.options or {})
                parts[name] = Term(label, str if options else object, options, formula=output.formula).within(title)
        if outcomes := self.outcomes(step):
            known = parts.get("outcome") or Term(self._say(Message("Outcome")), str).within(title)
            parts["outcome"] = replace(known, options=outcomes)
        for name, term in self._fields(step.fields.values()).items():
            parts[name] = term.within(title) if self._label_counts[term.label] > 1 else term
        for name in authors.author_names(step):
            parts[name] = self._author(name).within(title)
        if step.for_each:
            parts["item"] = Term(self._say(Message("Current item"))).within(title)
        return Term(title, dict, parts=parts)

    def outcomes(self, step: Step) -> dict[str, str]:
        """Label a step's outcomes, with those that only a deadline gives."""
        lapses = {each.outcome: outcome_label(each.outcome) for each in step.timeouts if each.outcome}
        own = step.work.options_of("outcome")
        return self._options({**own, **{name: text for name, text in lapses.items() if name not in own}})

    @cached_property
    def _label_counts(self) -> Counter[str]:
        return Counter(self._label(each) for step in self.workflow.steps.values() for each in step.fields.values())

    def _label(self, asked: Field) -> str:
        return (asked.label or Text.from_name(asked.name)).render(self.language)

    def _fields(self, fields: Iterable[Field]) -> dict[str, Term]:
        return {each.name: self.answer_to(each) for each in answer_fields(fields)}

    def answer_to(self, asked: Field) -> Term:
        label, options = self._label(asked), self._options(asked.options)
        if asked.kind.has_rows:
            return Term(label, list, entry=Term(label, dict, parts=self._fields(asked.fields)))
        if asked.kind.stores is list:
            return Term(label, list, entry=Term(label, str, options))
        inner = self._fields((*asked.kind.parts(asked), *asked.kind.further_parts(asked)))
        parts = {name: part.within(label) for name, part in inner.items()}
        return Term(label, asked.kind.stores, options, parts, formula=asked.value)

    def _table(self, table: DeclaredTable) -> Term:
        parts = {"key": Term(self._say(Message("Key")), str), "label": Term(self._say(Message("Label")), str)}
        for name, column_type in table.columns.items():
            stores = type(read_cell(COLUMN_TYPES[column_type].example, column_type))
            parts[name] = Term(table.column_labels[name].render(self.language), Decimal if stores is int else stores)
        label = (table.label or Text.from_name(table.name)).render(self.language)
        return Term(label, list, entry=Term(label, dict, parts=parts))

    def _author(self, name: str) -> Term:
        return Term(self._say(_AUTHOR_LABELS[name]), dict, parts=self._terms(_AUTHOR_PARTS[name]))

    def _case(self) -> Term:
        parts = self._terms(_CASE)
        parts["clock"] = replace(
            parts["clock"], options={str(state): self._say(each) for state, each in _CLOCK.items()}
        )
        parts["language"] = replace(parts["language"], options={code: self._language(code) for code in languages()})
        return Term(self._say(Message("Case")), dict, parts=parts)

    def _language(self, code: str) -> str:
        from babel import Locale

        return str(Locale.parse(self.language).languages.get(code, code))

    def _terms(self, declared: Mapping[str, tuple[Message, type]]) -> dict[str, Term]:
        return {name: Term(self._say(label), stores) for name, (label, stores) in declared.items()}

    def _options(self, options: Mapping[str, Text]) -> dict[str, str]:
        return {value: text.render(self.language) for value, text in options.items()}

    def _say(self, message: Message) -> str:
        return message.in_language(self.language)
