"""A few words for what a step does and for when a flow is taken."""

import ast

from portal.analysis.sentences import reader_for
from portal.i18n import Message
from portal.workflow import model
from portal.workflow.expressions import Expression, parse_expression
from portal.workflow.lapses import lapse_tests


def step_caption(workflow: model.Workflow, step: model.Step, language: str) -> str:
    first = Message("On cancellation") if step.name == workflow.on_cancel else None
    parts = (first, _join_caption(step.join), step.work.caption(workflow, language), _ending_caption(step.ending))
    caption = " · ".join(part if isinstance(part, str) else part.in_language(language) for part in parts if part)
    return reader_for(workflow, language, step).text(caption)


def _join_caption(join: model.Join | None) -> Message | None:
    if not join:
        return None
    return Message("Waits for all") if join.wait == "all" else Message("Waits for %(what)s", what=join.wait)


def _ending_caption(ending: model.Ending | None) -> Message | None:
    if not ending:
        return None
    return Message("Grants the request") if ending.result is model.Result.GRANTED else Message("Refuses the request")


def flow_caption(workflow: model.Workflow, step: model.Step, flow: model.Flow, language: str) -> str:
    if flow.when:
        return _route_condition(workflow, step, flow.when, language)
    if not flow.is_else:
        return ""
    # "Otherwise" is clearer as the outcomes that no other flow takes.
    taken = [_outcomes(other.when.tree, step.name) for other in step.flows if other.when]
    if step.task and all(taken):
        left = [name for name in step.task.outcomes if not any(name in outcomes for outcomes in taken)]
        if left:
            return workflow.option_label(step.name, "outcome", left, language) or ""
    return Message("Otherwise").in_language(language)


def _outcomes(tree: ast.expr, step: str) -> list[object]:
    match tree:
        case ast.Compare(ast.Attribute(ast.Name(owner), "outcome"), [ast.Eq() | ast.In()], [value]) if owner == step:
            return _constants(value)
    return []


def _constants(tree: ast.expr) -> list[object]:
    entries = tree.elts if isinstance(tree, ast.List | ast.Tuple) else [tree]
    values: list[object] = [entry.value for entry in entries if isinstance(entry, ast.Constant)]
    return values if len(values) == len(entries) else []


def condition_caption(workflow: model.Workflow, condition: Expression, language: str) -> str:
    return reader_for(workflow, language).condition(condition.tree)


def _lapse_label(step: model.Step, tree: ast.expr) -> Message | None:
    tests = lapse_tests(step).items()
    labels = {ast.dump(parse_expression(f"{step.name}.outcome {test}").tree): label for test, label in tests}
    return labels.get(ast.dump(tree))


def _route_condition(workflow: model.Workflow, step: model.Step, when: Expression, language: str) -> str:
    """Word a flow's condition. The step's own outcome needs no more than its label."""
    reader, tree = reader_for(workflow, language, step), when.tree
    first, *rest = tree.values if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And) else [tree]
    outcomes, labels = _outcomes(first, step.name), reader.terms.outcomes(step)
    if outcomes and all(each in labels for each in outcomes):
        label = ", ".join(labels[str(each)] for each in outcomes)
    elif lapse := _lapse_label(step, first):
        label = lapse.in_language(language)
    else:
        return reader.condition(tree)
    if not rest:
        return label
    further = reader.condition(ast.BoolOp(ast.And(), rest) if rest[1:] else rest[0])
    return Message("%(outcome)s, if %(test)s", outcome=label, test=further).in_language(language)
