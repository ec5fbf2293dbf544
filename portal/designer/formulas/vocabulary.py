"""What a condition, a formula or a text can name at one place of a workflow."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from portal.analysis.sentences import Reader, reader_for
from portal.analysis.sentences.patterns import fingerprint, spell
from portal.analysis.sentences.terms import Term
from portal.caching import cached_property
from portal.fields.base import Field, answer_fields
from portal.i18n import Message
from portal.workflow import authors
from portal.workflow.expressions import Expression, parse_expression
from portal.workflow.model import Step, Workflow

TODAY = "today()"
_MOST_ALIKE = 5
_NEVER_USEFUL = (f".{authors.BY}", f".{authors.AT}", f".{authors.AT}.time")


@dataclass(frozen=True)
class Entry:
    """One line of a menu: an answer, or a common formula such as the sum of a column."""

    source: str
    heading: str
    term: Term

    @property
    def label(self) -> str:
        return self.term.label[:1].upper() + self.term.label[1:]


@dataclass(frozen=True)
class Root:
    """A name with which an expression can begin."""

    name: str
    heading: str
    term: Term


@dataclass(frozen=True, eq=False)
class Vocabulary:
    reader: Reader
    roots: Sequence[Root]  # the nearest first
    outer: "Vocabulary | None" = None

    @cached_property
    def entries(self) -> dict[str, Entry]:
        found = {entry.source: entry for root in self.roots for entry in self._entries(root)}
        if self.outer:
            return found | {source: entry for source, entry in self.outer.entries.items() if source not in found}
        heading = self.reader.say(Message("The latest that was given"))
        return (
            {TODAY: self._formula(TODAY, "")} | found | {each: self._formula(each, heading) for each in self._latest()}
        )

    def _latest(self) -> Iterator[str]:
        """Yield a formula for each text that several steps ask for, which takes whichever was last given."""
        steps, alike = self.reader.terms.workflow.steps, defaultdict[str, list[str]](list)
        for step in (steps[root.name] for root in self.roots if root.name in steps):
            for name, asked in step.fields.items():
                if asked.kind.is_free_text and not step.for_each:
                    alike[name].append(f"{step.name}.{name}")
        return (" or ".join(each) for each in alike.values() if 1 < len(each) <= _MOST_ALIKE)

    def find(self, tree: ast.expr) -> Entry | None:
        if isinstance(tree, ast.Name | ast.Attribute):
            return self.entries.get(spell(tree))
        return self._formulas.get(fingerprint(tree))

    @cached_property
    def _formulas(self) -> dict[str, Entry]:
        formulas = (entry for entry in self.entries.values() if not entry.term.is_name)
        return {fingerprint(parse_expression(entry.source).tree): entry for entry in formulas}

    def adding(self, name: str, heading: Message, term: Term) -> "Vocabulary":
        return Vocabulary(self.reader.with_names(**{name: term}), [Root(name, self.reader.say(heading), term)], self)

    def for_each(self, items: Expression) -> "Vocabulary":
        """Add `item`, which is each entry of a list in turn."""
        return self.adding("item", Message("Current item"), self.reader.with_items(items).names["item"])

    def in_loop(self, rows: Term) -> "Vocabulary":
        reader, name = self.reader.in_loop(rows), self.reader.variable
        heading = reader.say(Message("Each row of %(rows)s"), rows=reader.words(rows))
        return Vocabulary(reader, [Root(name, heading, reader.names[name])], self)

    def _entries(self, root: Root) -> Iterator[Entry]:
        named = list(self._paths(root.name, root.term))
        for source, term in named[1:] if root.term.parts else named:
            if not source.endswith(_NEVER_USEFUL):
                yield Entry(source, root.heading, term)
            if term.entry and not self.reader.loops:
                yield from (self._formula(each, root.heading) for each in self._totals(source, term.entry))

    def _paths(self, source: str, term: Term) -> Iterator[tuple[str, Term]]:
        yield source, term
        for name, part in term.parts.items():
            yield from self._paths(f"{source}.{name}", self.reader.typed(part))

    def _totals(self, rows: str, row: Term) -> Iterator[str]:
        yield f"len({rows})"
        each = self.reader.variable
        for cell, term in self._paths(each, row) if not rows.startswith("tables.") else ():
            if authors.AT not in cell:
                functions = {Decimal: ("sum",), date: ("min", "max")}.get(term.stores, ())
                yield from (f"{function}({cell} for {each} in {rows})" for function in functions)

    def _formula(self, source: str, heading: str) -> Entry:
        return Entry(source, heading, self.reader.term(parse_expression(source).tree))


def vocabulary_of(workflow: Workflow, language: str, steps: Iterable[Step], has_case: bool = True) -> Vocabulary:
    """Offer the answers of these steps, the case itself and the workflow's tables."""
    reader = reader_for(workflow, language)
    roots = [Root(step.name, step.title.render(language), reader.terms.named(step.name)) for step in steps]
    case = reader.terms.named("case")
    absent = ("due", "clock") * (not workflow.clock) + ("team",) * (not workflow.team)
    if has_case and "case" not in workflow.steps:
        roots.append(Root("case", case.label, _without(case, absent)))
    if workflow.can_list_tables:
        local = reader.terms.named("tables")
        remote = [name for name, table in workflow.tables.items() if table.webhook]
        roots.append(Root("tables", reader.say(Message("Tables")), _without(local, remote)))
    return Vocabulary(reader, [root for root in roots if root.term.parts or root.term.entry])


def with_own_answers(vocabulary: Vocabulary, step: Step, before: Field | None = None) -> Vocabulary:
    """Add what is being answered on a step's form. A question reads only those above it, and its own row."""
    visit, order = vocabulary.reader.terms.visit(step), list(in_order(step.task.form if step.task else ()))
    later = [each.name for each in order[order.index(before) :] if step.fields.get(each.name) is each] if before else []
    group = next((each for each in step.fields.values() if before and before in in_order(each.fields)), None)
    unsent = authors.author_names(step) if before else []
    own = _without(visit, [*later, *unsent, "item", group.name if group else ""])
    roots = [Root(step.name, visit.label, own)] if own.parts else []
    vocabulary = Vocabulary(vocabulary.reader.with_names(**{step.name: visit}), roots, vocabulary)
    if not (group and before and (row := visit.parts[group.name].entry)):
        return vocabulary
    row = _without(row, [each.name for each in answer_fields(group.fields) if order.index(each) >= order.index(before)])
    return vocabulary.adding("row", Message("This row"), row) if row.parts else vocabulary


def in_order(fields: Iterable[Field]) -> Iterator[Field]:
    for each in fields:
        yield each
        yield from in_order(each.fields)


def _without(term: Term, names: Iterable[str]) -> Term:
    left_out = set(names)
    return replace(term, parts={name: part for name, part in term.parts.items() if name not in left_out})
