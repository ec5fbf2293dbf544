"""Finds a count of a for_each's answers that is compared with more than its list can give."""

import ast
from collections.abc import Iterator

from portal.analysis.failures import place_of
from portal.analysis.findings import Finding, Kind
from portal.analysis.sentences.patterns import is_test
from portal.fields.base import Field
from portal.i18n import Message
from portal.workflow.model import Step, Workflow
from portal.workflow.names import expressions_in

# By the sign of `count SIGN number`, what is added to the number to give the count at which the result changes.
_ABOVE: dict[type[ast.cmpop], int] = {ast.GtE: 0, ast.Lt: 0, ast.Eq: 0, ast.Gt: 1}
_MIRRORED: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.Eq: ast.Eq, ast.Lt: ast.Gt}


def unreachable_thresholds(workflow: Workflow) -> Iterator[Finding]:
    for step in workflow.steps.values():
        for expression in expressions_in(step):
            for count, needed in _thresholds(expression.tree):
                vote = _counted_step(count, workflow)
                most = _most_entries(vote.for_each.tree, workflow) if vote and vote.for_each else None
                if vote and most and needed > most:
                    message = Message(
                        "This needs %(needed)s answers to “%(step)s”, whose list gives %(most)s at most. "
                        "Lower the number, or add to the list.",
                        needed=needed,
                        step=vote.name,
                        most=most,
                    )
                    place = place_of(step, expression)
                    yield Finding(Kind.UNREACHABLE_THRESHOLD, expression.line, message, step.name, *place)


def _thresholds(tree: ast.expr) -> Iterator[tuple[ast.expr, int]]:
    """Yield each value that is compared with a whole number, with the least that it must be to reach that."""
    for node in ast.walk(tree):
        match node:
            case ast.Compare(count, [sign], [ast.Constant(int(number))]) if type(sign) in _ABOVE:
                yield count, number + _ABOVE[type(sign)]
            case ast.Compare(ast.Constant(int(number)), [sign], [count]) if type(sign) in _MIRRORED:
                yield count, number + _ABOVE[_MIRRORED[type(sign)]]
            # What the loader makes of `until: {outcome: …, count: …}`.
            case ast.Compare(_, _, [ast.BinOp(ast.Constant(int(number)), ast.Sub(), count), ast.Name("remaining")]):
                yield count, number


def _counted_step(count: ast.expr, workflow: Workflow) -> Step | None:
    """Find the step of `len(vote)` or `sum(r.outcome == "yes" for r in vote)`, to which each answer adds 1 at most."""
    match count:
        case ast.Call(ast.Name("len"), [ast.Name(name)]):
            return workflow.steps.get(name)
        case ast.Call(ast.Name(function), [ast.GeneratorExp(share, [loop]) | ast.ListComp(share, [loop])]):
            is_one = isinstance(share, ast.Constant) and share.value == 1
            if function == "len" or (function == "sum" and (is_one or is_test(share))):
                return workflow.steps.get(loop.iter.id) if isinstance(loop.iter, ast.Name) else None
    return None


def _most_entries(items: ast.expr, workflow: Workflow) -> int | None:
    """Give the greatest length of a list, if the file shows it."""
    match items:
        case ast.List(entries) | ast.Tuple(entries):
            return len(entries)
        case ast.ListComp(_, [loop]):
            return _most_entries(loop.iter, workflow)
        case ast.BinOp(left, ast.Add(), right) | ast.IfExp(_, left, right):
            one, other = _most_entries(left, workflow), _most_entries(right, workflow)
            if one is not None and other is not None:
                return one + other if isinstance(items, ast.BinOp) else max(one, other)
        case ast.Attribute(ast.Name(step), name) if step in workflow.steps:
            return _most_given(field) if (field := workflow.steps[step].fields.get(name)) else None
    return None


def _most_given(field: Field) -> int | None:
    """Give the most rows or options that an answer can have."""
    limits = [int(field.max.source)] if field.max and field.max.source.isdecimal() else []
    limits += [len(field.options)] if field.options and not field.options_from else []
    return min(limits, default=None) if field.kind.stores is list else None
