"""The flaws that show from reading the file alone."""

import ast
import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from portal.analysis.exploration.routing import reads_of
from portal.analysis.failures import place_of
from portal.analysis.findings import Finding, Kind
from portal.analysis.roles import typed_roles
from portal.analysis.votes import unreachable_thresholds
from portal.fields.base import Field, answer_fields
from portal.i18n import Message
from portal.workflow import model, source
from portal.workflow.expressions import Expression, quoted
from portal.workflow.names import expressions_in, parts_in, unknown_item_parts
from portal.workflow.problems import suggesting


def written_flaws(workflow: model.Workflow) -> Iterator[Finding]:
    compared: set[str] = set()
    for step in workflow.steps.values():
        for expression in expressions_in(step):
            for mistake in (*_decimal_comma(expression), *_never_texts(expression, workflow)):
                yield Finding(Kind.IMPOSSIBLE_VALUE, expression.line, mistake, step.name, *place_of(step, expression))
            for path, literal, is_sought in _comparisons(expression):
                compared.add(literal)
                known, is_list = _possible_values(workflow, path)
                # In a single option, `in` looks for a part of its text.
                is_part = is_sought and not is_list and any(literal in value for value in known)
                if known and literal not in known and not is_part:
                    never = Message(
                        "“%(path)s” is never “%(word)s”: it is one of %(allowed)s.",
                        path=".".join(path),
                        word=literal[:80],
                        allowed=", ".join(list(known)[:20]),
                    )
                    message, place = suggesting(never, literal, known), place_of(step, expression)
                    yield Finding(Kind.IMPOSSIBLE_VALUE, expression.line, message, step.name, *place)
    for step in workflow.steps.values():
        yield from _misspelt_lapses(step, compared)
        yield from _later_questions(step, step.task.form if step.task else (), step.name)
        if step.name in workflow.graph.dominators:
            yield from _premature_reads(step, workflow)
        else:
            message = Message("No flow leads from the start to “%(step)s”.", step=step.name)
            yield Finding(Kind.NO_FLOW_TO_STEP, step.line, message, step.name)
    for problem in unknown_item_parts(workflow):
        yield Finding(Kind.FAILING_EXPRESSION, problem.line, problem.message, problem.step)
    yield from typed_roles(workflow)
    yield from unreachable_thresholds(workflow)
    yield from _loops_without_exit(workflow)
    yield from _never_open(workflow)


def _decimal_comma(expression: Expression) -> Iterator[Message]:
    """Find a decimal comma: `price * 0,5` is a list of two values, and as a condition a list always holds."""
    operations = (node for node in ast.walk(expression.tree) if isinstance(node, ast.BinOp))
    for node in (expression.tree, *(side for each in operations for side in (each.left, each.right))):
        if isinstance(node, ast.Tuple) and (found := re.search(r"(?<![\w,.])\d+,\d+(?![\w,.])", expression.source)):
            wrong, right = found[0], found[0].replace(",", ".")
            yield Message(
                "In an expression a comma separates two values: write %(right)s, not %(wrong)s.",
                right=right,
                wrong=wrong,
            )
            return


def _never_texts(expression: Expression, workflow: model.Workflow) -> Iterator[Message]:
    """Find a yes or no, or a list of options, that is compared with a text."""
    for node in ast.walk(expression.tree):
        match node:
            case ast.Compare(
                left=ast.Attribute(value=ast.Name(id=step), attr=name),
                ops=[ast.Eq() | ast.NotEq()],
                comparators=[ast.Constant(value=str(text))],
            ) if step in workflow.steps and (field := workflow.steps[step].fields.get(name)):
                path = f"{step}.{name}"
                if field.kind.stores is bool:
                    yield Message(
                        "“%(path)s” is never a text: compare it with true or false, without quotes.", path=path
                    )
                elif field.kind.stores is list and text in field.options:
                    test = f"{quoted(text)} in {path}"
                    yield Message("“%(path)s” holds several options: write %(test)s.", path=path, test=test)


def _comparisons(expression: Expression) -> Iterator[tuple[tuple[str, ...], str, bool]]:
    """Yield each answer that is compared with a text, the text, and whether it is sought with `"text" in answer`.

    `r.outcome for r in vote` counts as `vote.outcome`.
    """
    nodes = list(ast.walk(expression.tree))
    loops = {ast.unparse(node.target): node.iter for node in nodes if isinstance(node, ast.comprehension)}

    def path_of(node: ast.expr, depth: int = 0) -> tuple[str, ...]:
        if isinstance(node, ast.Name) and depth < 10:
            return path_of(loops[node.id], depth + 1) if node.id in loops else (node.id,)
        return (*path_of(node.value, depth + 1), node.attr) if isinstance(node, ast.Attribute) else ("",)

    for node in nodes:
        match node:
            case ast.Compare(ops=[ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
                for answer, other in ((node.left, node.comparators[0]), (node.comparators[0], node.left)):
                    for entry in other.elts if isinstance(other, ast.List | ast.Tuple) else [other]:
                        if isinstance(entry, ast.Constant) and isinstance(entry.value, str):
                            is_in = isinstance(node.ops[0], ast.In | ast.NotIn)
                            if not (is_in and entry is node.comparators[0]):
                                yield path_of(answer), entry.value, is_in and entry is node.left


def _possible_values(workflow: model.Workflow, path: tuple[str, ...]) -> tuple[Collection[str], bool]:
    """Give the answer's options, if they are known, and whether it holds several of them."""
    if not (step := workflow.steps.get(path[0])):
        return (), False
    own = step.work.options_of(path[1]) if len(path) == 2 and not step.fields.get(path[1]) else {}
    if own and path[1] != "outcome":
        return own, False
    if path[1:] == ("outcome",) and (own or step.task):
        return dict.fromkeys([*own, *(timeout.outcome for timeout in step.timeouts if timeout.outcome)]), False
    fields, field = step.fields, None
    for name in path[1:]:
        if not (field := fields.get(name)):
            return (), False
        fields = {inner.name: inner for inner in answer_fields(field.fields)}
    return (field.options, field.kind.stores is list) if field and not field.options_from else ((), False)


def _misspelt_lapses(step: model.Step, compared: set[str]) -> Iterator[Finding]:
    """Find a timeout's own outcome that nothing tests and that looks like a button's."""
    outcomes = step.task.outcomes if step.task else {}
    for timeout in step.timeouts:
        outcome = timeout.outcome
        if outcome and outcome not in {*outcomes, *compared} and get_close_matches(outcome, outcomes, cutoff=0.8):
            unknown = Message("This step has no outcome “%(name)s”.", name=outcome)
            yield Finding(Kind.IMPOSSIBLE_VALUE, timeout.line, suggesting(unknown, outcome, outcomes), step.name)


def _premature_reads(step: model.Step, workflow: model.Workflow) -> Iterator[Finding]:
    """Find reads of answers that a branch cannot see: it has only its own, and what its joins brought together."""
    earlier = workflow.graph.leading_to(step.name)
    if workflow.clock and (then := workflow.clock.then) and then in {step.name, *earlier}:
        earlier |= workflow.steps.keys() - {then} - workflow.graph.reachable_from(then)
    if step.name in workflow.cancellation_steps:
        earlier |= workflow.steps.keys() - workflow.cancellation_steps
    used = [(shown.step, shown.line) for shown in parts_in(step.work, model.Shown)]
    on_entering = (step.for_each, step.task.assign if step.task else step.work, step.timeouts)
    for part, sees_itself in ((step, True), (on_entering, False)):
        for expression in expressions_in(part):
            names = {name for name, _ in reads_of(expression, workflow)} - ({step.name} if sees_itself else set())
            used += [(name, expression.line) for name in sorted(names)]
    for name, line in dict.fromkeys(used):
        if name in workflow.steps and name not in earlier:
            message = Message(
                "“%(other)s” cannot have been answered yet here: no path leads from it to “%(step)s”.",
                other=name,
                step=step.name,
            )
            flows = [
                place for place, flow in enumerate(step.flows) if flow.when and flow.when.line == line != step.line
            ]
            yield Finding(Kind.ANSWER_READ_EARLY, line, message, step.name, flows[0] if len(flows) == 1 else None)


def _later_questions(step: model.Step, form: tuple[Field, ...], owner: str) -> Iterator[Finding]:
    """Find the conditions that read a later question, which is still blank since a form is read from the top."""
    later = {field.name for field in answer_fields(form)}
    pending = list(reversed(form))
    while pending:
        field = pending.pop()
        for node in ast.walk(field.when.tree) if field.when else ():
            match node:
                case ast.Attribute(value=ast.Name(id=name), attr=other) if name == owner and other in later:
                    message = Message(
                        "This condition reads “%(field)s”, which is asked later and is still blank here. "
                        "Move that question up.",
                        field=other,
                    )
                    yield Finding(Kind.ANSWER_READ_EARLY, field.line, message, step.name, field=field.name or None)
        if not field.kind.holds_answer:
            pending.extend(reversed(field.fields))
        else:
            later.discard(field.name)
            yield from _later_questions(step, field.fields, "row")


def _loops_without_exit(workflow: model.Workflow) -> Iterator[Finding]:
    graph, steps = workflow.graph, workflow.steps
    can_end = {name for name, step in steps.items() if not step.flows}
    pending = [before for name in can_end for before in graph.predecessors[name]]
    while pending:
        step = steps[pending.pop()]
        always = [flow.to for flow in step.flows if not (flow.when or flow.is_else or step.takes_first)]
        if step.name not in can_end and can_end.issuperset(always):
            can_end.add(step.name)
            pending.extend(graph.predecessors[step.name])
    reported: set[str] = set()
    for name, step in steps.items():
        if name in can_end or name in reported or name not in graph.dominators or not step.task:
            continue
        loop = graph.reachable_from(name) & graph.leading_to(name)
        is_last = all(other in can_end or other in loop for other in graph.reachable_from(name))
        if loop and is_last and not _is_stopped_from_outside(workflow, loop):
            reported |= loop
            message = Message("The loop through “%(step)s” has no way out, so a case can never complete.", step=name)
            yield Finding(Kind.LOOP_WITHOUT_EXIT, step.line, message, name)


def _is_stopped_from_outside(workflow: model.Workflow, loop: set[str]) -> bool:
    """Say whether a withdrawal, or a join that fires early, can end a branch that is in the loop."""
    if workflow.clock and workflow.clock.then and workflow.clock.withdraws and workflow.clock.then not in loop:
        return True
    early = (step.name for step in workflow.joins if step.join != model.Join("all"))
    return any(loop & workflow.graph.feeders(name) for name in early) or any(
        flow.withdraw is True or loop.intersection(flow.withdraw or ())
        for step in workflow.steps.values()
        for flow in step.flows
        if flow.to not in loop
    )


def _never_open(workflow: model.Workflow) -> Iterator[Finding]:
    opens, closes = workflow.opens, workflow.closes
    # A date with no zone is in the site's, which the check does not know: it is taken to be the other date's.
    if (
        opens
        and closes
        and closes.replace(tzinfo=closes.tzinfo or opens.tzinfo) <= opens.replace(tzinfo=opens.tzinfo or closes.tzinfo)
    ):
        line = source.parse(workflow.source).key_lines["closes"]
        yield Finding(Kind.NEVER_OPEN, line, Message("The form closes before it opens, so nobody can send it."))
