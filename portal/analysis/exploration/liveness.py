"""The answers that a token may still read on its way. States that differ only in the others are one state."""

from collections import defaultdict

from portal.analysis.exploration.routing import Read, Routing, reads_of
from portal.workflow import model
from portal.workflow.expressions import Expression
from portal.workflow.graph import Graph, reachable


class Liveness:
    def __init__(self, routing: Routing) -> None:
        self.routing, self.workflow = routing, routing.workflow
        # For a join and a step that leads into it: what another branch is sure to have answered afresh.
        self.superseded: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.always_answered: dict[str, set[str]] = defaultdict(set)
        for join in self.workflow.joins:
            self._note_sure_branches(join)
        self.ahead = {name: _by_step(reads) for name, reads in self._solve().items()}

    def _note_sure_branches(self, join: model.Step) -> None:
        graph, steps = self.workflow.graph, self.workflow.steps
        split = steps[graph.split_of(join.name)]
        if join.join != model.Join("all") or split.takes_first:
            return
        inside = (graph.feeders(join.name) - {split.name}) | {join.name}
        block = {name: [to for to in graph.successors[name] if to in inside] for name in inside}
        block[join.name] = []
        for entry in (flow.to for flow in split.flows if not flow.when and not flow.is_else and flow.to in inside):
            branch = Graph(entry, block).dominators
            flows = [flow for name in branch if name != join.name for flow in steps[name].flows]
            if join.name in branch and all(flow.withdraw is True or flow.to in inside for flow in flows):
                sure = branch[join.name] - {join.name}
                self.always_answered[join.name] |= sure
                for other in set(graph.predecessors[join.name]) - set(branch):
                    self.superseded[join.name, other] |= sure

    def _solve(self) -> dict[str, set[Read]]:
        graph, steps = self.workflow.graph, self.workflow.steps
        own = {name: self._own_reads(step) for name, step in steps.items()}
        # A case can be cancelled at any step, and what follows may read any answer.
        on_cancel = {read for name in self.workflow.cancellation_steps for reads in own[name] for read in reads}
        live: dict[str, set[Read]] = {name: set() for name in steps}
        pending = dict.fromkeys(steps)
        then = self.workflow.clock and self.workflow.clock.then  # It can follow any step.
        while pending:
            name, _ = pending.popitem()
            before, after = own[name][0] | on_cancel, own[name][1]
            for to in graph.successors[name]:
                stale = self.superseded.get((to, name), ())
                after = after | ({read for read in live[to] if read[0] not in stale} if stale else live[to])
            found = before | {read for read in after if read[0] != name}
            found |= live[then] if then else set()
            if found != live[name]:
                live[name] = found
                pending.update(dict.fromkeys(steps if name == then else graph.predecessors[name]))
        return live

    def _own_reads(self, step: model.Step) -> tuple[set[Read], set[Read]]:
        """Find what a step reads before it writes its own answers, and after."""
        before = [step.for_each] if step.for_each else []
        if step.work.formulas:
            before += [
                each for read in self.routing.needed if read[0] == step.name for each in self.routing.definition(read)
            ]
        return self._read_now(before), self._read_now(self.routing.expressions(step))

    def _read_now(self, expressions: list[Expression]) -> set[Read]:
        """Find what is still read for an answer: a form's is chosen only when read, whereas a `set` is already done."""
        reads = (read for each in expressions for read in reads_of(each, self.workflow))
        return reachable(reads, lambda read: self.routing.behind(read) if read in self.routing.fields else ())


def _by_step(reads: set[Read]) -> dict[str, tuple[str, ...]]:
    names = defaultdict(list)
    for step, name in sorted(reads):
        names[step].append(name)
    return {step: tuple(found) for step, found in names.items()}
