"""Changes a step's flows, keeping a flow's outcome apart from its further condition."""

import ast
import re
from collections.abc import Sequence

from portal.designer.editing.document import YamlDocument
from portal.designer.editing.outline import Data, as_list
from portal.errors import Refusal
from portal.i18n import Message
from portal.workflow import lapses
from portal.workflow.expressions import parse_expression, quoted
from portal.workflow.graph import Graph
from portal.workflow.model import Result

Flow = dict[str, Data]


def split_condition(step: str, when: Data) -> tuple[str | None, Data]:
    """Read `step.outcome == "x" and …` as the outcome and the rest. One of `lapses.TESTS` counts as an outcome."""
    found = isinstance(when, str) and re.fullmatch(
        rf"""{step}\.outcome (?:== (["'])([\w-]+)\1|({"|".join(lapses.TESTS)}))(?: and (.+))?""", when, re.S
    )
    return (found[2] or found[3], found[4]) if found and not _binds_loosely(when) else (None, when)


def join_condition(step: str, outcome: str | None, rest: str | None) -> str | None:
    if not outcome:
        return rest
    named = f"{step}.outcome {outcome}" if outcome in lapses.TESTS else f"{step}.outcome == {quoted(outcome)}"
    return f"{named} and {f'({rest})' if _binds_loosely(rest) else rest}" if rest else named


def _binds_loosely(source: str) -> bool:
    tree = parse_expression(source).tree
    is_bracketed = tree.col_offset > 1  # the parser is given one bracket of its own
    return not is_bracketed and (isinstance(tree, ast.IfExp) or isinstance(getattr(tree, "op", None), ast.Or))


def flows_of(document: YamlDocument, step: str) -> list[Flow]:
    written = as_list(document.get(("steps", step, "next")))
    return [{"to": flow} if isinstance(flow, str) else flow for flow in written]


def put_flows(document: YamlDocument, step: str, flows: list[Flow]) -> None:
    if flows != flows_of(document, step):
        document.update(("steps", step), {"next": shortest(flows)})


def shortest(flows: list[Flow]) -> Data:
    written = [flow["to"] if len(flow) == 1 else flow for flow in flows]
    return written[0] if len(written) == 1 and isinstance(written[0], str) else written or None


def result_of(document: YamlDocument, step: str) -> Data:
    ending = document.get(("steps", step, "ending"))
    return ending.get("result") if isinstance(ending, dict) else ending


def usual_flows(document: YamlDocument, step: str) -> list[Flow]:
    """Find the flows taken when all goes well: neither a refusal, nor a send-back, nor a special case."""
    flows = flows_of(document, step)
    onward = [flow for flow in flows if _leads_on(document, step, flow)]
    if plain := [flow for flow in onward if "when" not in flow]:
        return plain
    decided = [flow for flow in onward if step in parse_expression(flow["when"]).names]
    decided = [flow for flow in decided if split_condition(step, flow["when"])[0] != lapses.IS_BLANK]
    if not document.get(("steps", step, "outcomes")):
        # A payment or a place has an outcome of its own, unlike one that a deadline gives.
        given = [each.get("outcome") for each in as_list(document.get(("steps", step, "timeouts")))]
        decided = [flow for flow in decided if split_condition(step, flow["when"])[0] not in (None, *given)]
    return [flow for flow in decided if flow["when"] == decided[-1]["when"]]


def keep_for_outcome(document: YamlDocument, step: str, outcome: str) -> None:
    """Keep a step's flows for its one outcome if none has a condition, so that a case without it does not go on."""
    if not any("when" in flow for flow in flows_of(document, step)):
        when = {"when": join_condition(step, outcome, None)}
        put_flows(document, step, [flow if "else" in flow else flow | when for flow in flows_of(document, step)])


def route_lapse(document: YamlDocument, step: str, answered: str, lapsed: str, to: str | None) -> None:
    """Keep a step's flows for the cases that were answered, and lead the others to a step, if one is chosen."""
    flows = [dict(flow) for flow in flows_of(document, step)]
    if not to and any("else" in flow for flow in flows) and not any(_reads_outcome(step, flow) for flow in flows):
        raise Refusal(Message("Choose where the case goes then. It would otherwise go on as if it had been answered."))
    for flow in flows:
        if "else" not in flow and not _reads_outcome(step, flow):
            flow["when"] = join_condition(step, answered, flow.get("when"))
    if to:
        flows = [flow for flow in flows if flow.get("when") != join_condition(step, lapsed, None)]
        refuses = {"withdraw": "true"} if result_of(document, to) == Result.REFUSED else {}
        flows.append({"to": to, "when": join_condition(step, lapsed, None), **refuses})
    put_flows(document, step, flows)


def _reads_outcome(step: str, flow: Flow) -> bool:
    return f"{step}.outcome" in flow.get("when", "")


def graph_of(document: YamlDocument) -> Graph:
    steps = document.get(("steps",))
    successors = {name: [each["to"] for each in flows_of(document, name) if each["to"] in steps] for name in steps}
    return Graph(document.get(("start",)), successors)


def gated_by(document: YamlDocument, gate: str) -> str | None:
    """If a step does nothing but lead to another on a condition, and elsewhere if not, name that other step."""
    if not (document.get(("steps", gate)) or {}).keys() <= {"title", "next", "join", "late"}:
        return None
    match flows_of(document, gate):
        case [first, *others] if others and first.keys() == {"to", "when"}:
            if all(flow.keys() == {"to", "else"} for flow in others):
                graph = graph_of(document)
                leading = set(graph.predecessors.get(first["to"], ())) - {gate}
                return first["to"] if all(first["to"] in graph.dominators.get(each, ()) for each in leading) else None
    return None


def gate_of(document: YamlDocument, step: str) -> str | None:
    """Find the step that holds this one's "only if"."""
    steps = document.get(("steps",))
    leading = (name for name in steps if any(each["to"] == step for each in flows_of(document, name)))
    return next((name for name in leading if gated_by(document, name) == step), None)


def _leads_on(document: YamlDocument, step: str, flow: Flow) -> bool:
    steps, graph = document.get(("steps",)), graph_of(document)
    if flow.keys() == {"to"} or flow["to"] not in steps:
        return True
    results = {result_of(document, name) for name in {flow["to"], *graph.reachable_from(flow["to"])}} - {None}
    if results == {Result.REFUSED} and _may_end_undecided(document, graph, flow["to"]):
        results = set()
    # In a workflow with no endings, only a withdrawal marks a refusal.
    refuses = results == {Result.REFUSED} or (not results and flow.get("withdraw") == "true")
    return not refuses and flow["to"] not in graph.dominators.get(step, ())


def _may_end_undecided(document: YamlDocument, graph: Graph, first: str) -> bool:
    """Say whether a case can go from a step to an end without being refused, while nothing grants yet."""
    results = {name: result_of(document, name) for name in graph.successors}
    refusals = {name for name, result in results.items() if result == Result.REFUSED}
    if first in refusals or Result.GRANTED in results.values():
        return False
    return any(not graph.successors[name] for name in graph.reachable_avoiding([first], refusals))


def divert(document: YamlDocument, step: str, targets: Sequence[str]) -> None:
    """Send a step's usual flows to these steps instead, on the same condition."""
    flows, usual = flows_of(document, step), usual_flows(document, step)
    if gate := gate_of(document, step):
        # A case that skips the step must not skip what is added after it too.
        first, *others = flows_of(document, gate)
        if [flow["to"] for flow in others] == [flow["to"] for flow in usual]:
            put_flows(document, gate, [first, *({"to": to, "else": "true"} for to in targets)])
    pattern = usual[0] if usual else {"else": "true"} if any("when" in flow for flow in flows) else {}
    place = flows.index(usual[0]) if usual else len(flows)
    rest = [flow for flow in flows[place:] if flow not in usual]
    put_flows(document, step, [*flows[:place], *({"to": "", **pattern} | {"to": to} for to in targets), *rest])


def compose_flow(document: YamlDocument, step: str, given: Flow, old: Flow | None = None) -> Flow:
    """Make a flow from its panel. An “else” that gets a condition keeps the one outcome that it stood for."""
    flow = {"to": given["to"]} | given
    outcome, rest = flow.pop("outcome", None), flow.get("when")
    if old and "else" in old and rest and f"{step}.outcome" not in rest:
        outcome = outcome or _last_outcome(document, step, flows_of(document, step))
    if outcome:
        # On a route that already has its place, a tick would be dropped in silence: the loader refuses it instead.
        if not old or "else" in old:
            flow.pop("else", None)
        flow["when"] = join_condition(step, outcome, rest)
    return flow


def add_flow(document: YamlDocument, step: str, flow: Flow) -> None:
    """Add a flow. After a decision, it is meant instead of the usual way, not as well as it."""
    flows = flows_of(document, step)
    if _reads_outcome(step, flow):
        last = join_condition(step, _last_outcome(document, step, [*flows, flow]), None)
        narrowed = {"when": last} if last else {"else": "true"}
        flows = [each if each.keys() & {"when", "else"} else each | narrowed for each in flows]
    place = next((place for place, each in enumerate(flows) if "when" in flow and "when" not in each), len(flows))
    if "when" in flow and _competes(document, step, flow, flows):
        document.put(("steps", step, "split"), "first")
        put_flows(document, step, sorted([*flows, flow], key=lambda each: _precedence(document, step, each)))
    else:
        put_flows(document, step, [*flows[:place], flow, *flows[place:]])


def _competes(document: YamlDocument, step: str, new: Flow, flows: list[Flow]) -> bool:
    """Say whether the step takes one flow for each outcome, and the new one could hold along with one of them."""
    parts = [split_condition(step, each.get("when")) for each in flows if "else" not in each]
    outcome, rest = split_condition(step, new["when"])
    if document.get(("steps", step, "split")) == "first":
        return any(named for named, _ in parts)
    is_one_choice = all(named for named, _ in parts) and len({*parts, (outcome, rest)}) > len(parts) == len(set(parts))
    return is_one_choice and any(outcome in (None, named) for named, _ in parts)


def _precedence(document: YamlDocument, step: str, flow: Flow) -> int:
    """Rank an outcome's special cases first, then a refusal or a send-back, any other condition, and the usual way."""
    outcome, rest = split_condition(step, flow.get("when"))
    if rest:
        return 0 if outcome else 2
    return 4 if not outcome else 3 if _leads_on(document, step, flow) else 1


def _last_outcome(document: YamlDocument, step: str, flows: list[Flow]) -> str | None:
    """Find the outcome that these flows leave out, if there is just one and they look at nothing else."""
    parts = [split_condition(step, flow["when"]) for flow in flows if "when" in flow]
    written = document.get(("steps", step, "outcomes"))
    left = [each for each in (written if isinstance(written, dict) else as_list(written)) if (each, None) not in parts]
    return left[0] if len(left) == 1 and all(named and not rest for named, rest in parts) else None
