"""Checks that every name that a workflow uses is one that it defines."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import TypeVar

from portal.i18n import Message
from portal.workflow import model
from portal.workflow.expressions import CONSTANTS, Expression, children_of
from portal.workflow.problems import Problem, suggesting

T = TypeVar("T")


@dataclass(frozen=True)
class Shape:
    """What is known of a value before any case exists: its parts, or its entries' shape. None is "anything"."""

    parts: Mapping[str, "Shape | None"] | None = None
    entry: "Shape | None" = None


@dataclass(frozen=True)
class RowCondition:
    """An expression that is tried on each row of a table, which it reads as `option`."""

    expression: Expression
    option: Shape


Known = Mapping[str, Shape | None]
_CASE = Shape(dict.fromkeys(("reference", "applicant", "language", "received", "clock", "due", "team")))


def parts_in(whole: object, kind: type[T]) -> Iterator[T]:
    """Find everything of one class in any part of a workflow."""
    if isinstance(whole, kind):
        yield whole
    elif isinstance(whole, tuple | dict):
        for entry in whole.values() if isinstance(whole, dict) else whole:
            yield from parts_in(entry, kind)
    elif is_dataclass(whole):
        for value in (getattr(whole, attribute.name) for attribute in fields(whole)):
            if value and not isinstance(value, str | int):
                yield from parts_in(value, kind)


def expressions_in(part: object) -> Iterator[Expression]:
    return parts_in(part, Expression)


def _tables_known(workflow: model.Workflow) -> Known:
    rows = {name: Shape(dict.fromkeys(("key", "label", *each.columns))) for name, each in workflow.tables.items()}
    return {"tables": Shape({name: Shape(entry=row) for name, row in rows.items()})} if rows else {}


def _known(workflow: model.Workflow) -> Known:
    return {"case": _CASE, **_tables_known(workflow)} | {
        name: _step_shape(step) for name, step in workflow.steps.items()
    }


def wrong_names(expression: Expression, workflow: model.Workflow) -> Iterator[Problem]:
    return _check(expression, _known(workflow))


def undefined_names(workflow: model.Workflow) -> Iterator[Problem]:
    known = _known(workflow)
    yield from _check((workflow.title, workflow.description, workflow.subject, workflow.applicant), known)
    yield from _check((workflow.team, workflow.category, workflow.keywords), known)
    yield from _check((workflow.mails, workflow.waiting), known)
    yield from (unknown_steps := list(_unknown_steps(workflow)))
    for step in workflow.steps.values():
        # A kind may look at the graph, which cannot be built while a flow leads nowhere.
        own = () if unknown_steps else step.work.problems(step, workflow)
        for found in (*_check_expressions(step, known), *own, *_check_shown(step, workflow)):
            yield Problem(found.line, found.message, step.name)


def unknown_item_parts(workflow: model.Workflow) -> Iterator[Problem]:
    """Find each `item.name` that the entries of its list do not have. Such a workflow still loads."""
    known = _known(workflow)
    for step in workflow.steps.values():
        loops = step.work.document.loops() if step.work.document else ()
        own = {id(each): items for items, part in loops for each in expressions_in(part)}
        for expression in expressions_in(step):
            if (items := own.get(id(expression), step.for_each)) and (shape := _shape_of(items.tree, known, [])):
                anyway = list(_check(expression, {**known, "item": None}))
                found = _check(expression, {**known, "item": shape.entry})
                yield from (Problem(each.line, each.message, step.name) for each in found if each not in anyway)


def _visit_shape(step: model.Step) -> Shape | None:
    """Describe the answers of one token on the step. Those that come from outside can have any parts."""
    if (parts := step.work.shape()) is None:
        return None
    return Shape(parts | {"outcome": None} | ({"item": None} if step.for_each else {}))


def _step_shape(step: model.Step) -> Shape | None:
    return Shape(entry=_visit_shape(step) or Shape()) if step.for_each else _visit_shape(step)


def _check_expressions(step: model.Step, known: Known) -> Iterator[Problem]:
    yield from _check((step.status, step.ending, step.for_each, step.flows), known)
    yield from _check(step.until, {"remaining": None, **known})
    inside = {**known, "item": None} if step.for_each else known
    yield from _check((step.title, step.description, step.waiting, step.timeouts), inside)
    for part, seen in step.work.scopes(inside, {**inside, step.name: _visit_shape(step)}):
        yield from _check(part, seen)


def _check(part: object, known: Known) -> Iterator[Problem]:
    options = {id(each.expression): {"option": each.option} for each in parts_in(part, RowCondition)}
    for expression in expressions_in(part):
        wrong: list[Message] = []
        _shape_of(expression.tree, {**known, **own} if (own := options.get(id(expression))) else known, wrong)
        yield from (Problem(expression.line, message) for message in wrong)


def _shape_of(node: ast.AST, known: Known, wrong: list[Message]) -> Shape | None:
    match node:
        case ast.Name(id=name):
            if name not in known and name not in CONSTANTS:
                wrong.append(_unknown_name(name, known))
            return known.get(name)
        case ast.Attribute(value=owner, attr=name):
            shape = _shape_of(owner, known, wrong)
            if shape and shape.entry:
                wrong.append(
                    Message(
                        "“%(owner)s” is a list: write [r.%(name)s for r in %(owner)s].",
                        owner=ast.unparse(owner),
                        name=name,
                    )
                )
            elif shape and shape.parts is not None:
                if name not in shape.parts:
                    wrong.append(no_field(ast.unparse(owner), name, shape.parts))
                return shape.parts.get(name)
        case ast.ListComp() | ast.GeneratorExp():
            for loop in node.generators:
                shape = _shape_of(loop.iter, known, wrong)
                known = {**known, ast.unparse(loop.target): shape.entry if shape else None}
                for condition in loop.ifs:
                    _shape_of(condition, known, wrong)
            _shape_of(node.elt, known, wrong)
        case _:
            for child in children_of(node):
                _shape_of(child, known, wrong)
    return None


def _unknown_name(name: str, known: Known) -> Message:
    owners = [owner for owner, shape in known.items() if shape and name in (shape.parts or ())]
    if owners and name not in ("item", "outcome"):
        path = f"{'row' if 'row' in owners else owners[0]}.{name}"
        return Message("“%(name)s” cannot stand alone: write %(path)s.", name=name, path=path)
    unknown = Message("There is no step “%(name)s”. Text goes in quotes.", name=name)
    return suggesting(unknown, name, [*known, *CONSTANTS])


def no_field(owner: str, name: str, known: Iterable[str]) -> Message:
    return suggesting(Message("“%(owner)s” has no field “%(name)s”.", owner=owner, name=name), name, known)


def no_step(name: str, known: Iterable[str]) -> Message:
    return suggesting(Message("There is no step “%(name)s”.", name=name), name, known)


def _unknown_steps(workflow: model.Workflow) -> Iterator[Problem]:
    """Find the names of steps, in flows and in the clock, that no step has."""
    for step in workflow.steps.values():
        for flow in step.flows:
            for name in (flow.to, *(flow.withdraw if isinstance(flow.withdraw, tuple) else ())):
                if name not in workflow.steps:
                    yield Problem(flow.line, no_step(name, workflow.steps), step.name)
    if clock := workflow.clock:
        for name in filter(None, (clock.starts_at, *clock.paused_in, *clock.stops_at, clock.then)):
            if name not in workflow.steps:
                yield Problem(clock.line, no_step(name, workflow.steps))


def _check_shown(step: model.Step, workflow: model.Workflow) -> Iterator[Problem]:
    for shown in parts_in(step.work, model.Shown):
        if shown.step not in workflow.steps:
            yield Problem(shown.line, no_step(shown.step, workflow.steps))
        elif (
            shown.field
            and (shape := _visit_shape(workflow.steps[shown.step]))
            and shown.field not in (shape.parts or ())
        ):
            yield Problem(shown.line, no_field(shown.step, shown.field, shape.parts or ()))
