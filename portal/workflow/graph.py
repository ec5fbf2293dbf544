"""The step graph: which split a join closes, and from where the join can still be reached."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, TypeVar

from portal.caching import cached_property

if TYPE_CHECKING:
    from portal.workflow.model import Step

T = TypeVar("T")


class Graph:
    def __init__(self, start: str, successors: dict[str, list[str]], steps: "Mapping[str, Step] | None" = None) -> None:
        """Index the flows. Only the splits of joins that count their arrivals need `steps`."""
        self.start, self.successors, self.steps = start, successors, steps or {}
        self.waits = {name: step.join.wait for name, step in self.steps.items() if step.join}
        self.predecessors: dict[str, list[str]] = {name: [] for name in successors}
        for name, targets in successors.items():
            for target in targets:
                self.predecessors[target].append(name)
        self._feeders: dict[str, frozenset[str]] = {}

    def reachable_from(self, step: str) -> set[str]:
        """List the steps that can come after this one."""
        return reachable(self.successors[step], self.successors.__getitem__)

    def reachable_avoiding(self, first: Iterable[str], avoided: set[str]) -> set[str]:
        """List these steps, and those that can follow them without passing through an avoided one."""
        return reachable(first, lambda name: (each for each in self.successors[name] if each not in avoided))

    def ahead_of(self, step: str) -> set[str]:
        """List the steps that can come after this one without the case being sent back."""
        return self.reachable_avoiding([step], self.dominators.get(step, set())) - {step}

    def leading_to(self, step: str) -> set[str]:
        """List the steps that can come before this one."""
        return reachable(self.predecessors[step], self.predecessors.__getitem__)

    @cached_property
    def dominators(self) -> dict[str, set[str]]:
        """Map each reachable step to the steps that every path to it passes through, itself included."""
        names = {self.start} | self.reachable_from(self.start)
        found = {name: set(names) for name in names} | {self.start: {self.start}}
        pending = dict.fromkeys(self.successors[self.start])
        while pending:
            del pending[name := next(iter(pending))]
            before = (found[other] for other in self.predecessors[name] if other in names)
            common = {name} if name == self.start else {name} | set.intersection(*before)
            if common != found[name]:
                found[name] = common
                pending.update(dict.fromkeys(self.successors[name]))
        return found

    def split_of(self, join: str) -> str:
        """Find the split that a join closes: its immediate dominator, or the nearest that can meet its count."""
        return self._splits.get(join) or self._candidates(join)[0]

    def _candidates(self, join: str) -> list[str]:
        """List the steps that may be a join's split, nearest first."""
        above = self.dominators.get(join, set()) - {join}
        if self.waits.get(join, 1) not in ("all", 1):
            above = {name for name in above if len(self.successors[name]) > 1}
        return sorted(above, key=lambda name: -len(self.dominators[name])) or [self.start]

    @cached_property
    def _splits(self) -> dict[str, str]:
        candidates = {join: self._candidates(join) for join in self._last_first if join in self.waits}
        splits = {join: above[0] for join, above in candidates.items()}
        for join, above in reversed(candidates.items()):
            if len(above) > 1 and (wait := self.waits[join]) != "all" and wait > 1:
                most = self._most_arrivals(join, splits)
                splits[join] = next((name for name in above if most[name] >= wait), above[0])
        return splits

    def _most_arrivals(self, join: str, splits: Mapping[str, str]) -> dict[str, int]:
        """Count, for each step, the tokens that one firing can send to the join. A loop adds none."""
        closing, most = defaultdict(list), defaultdict[str, int](int)
        for other in splits.keys() - {join}:
            closing[splits[other]].append(other)
        for name in self._last_first:
            # Another join lets one token through for each firing of its own split, however many reach it.
            most[name] = max(
                sum(1 if to == join else 0 if to in splits else most[to] for to in targets)
                + sum(most[other] for other in closing[name] if self._leading(other, name).intersection(targets))
                for targets in _taken_together(self.steps[name])
            )
        return most

    def _leading(self, join: str, split: str) -> set[str]:
        return reachable([join], lambda name: () if name == split else self.predecessors[name])

    @cached_property
    def _last_first(self) -> list[str]:
        """Order the reachable steps so that each comes after those it leads to, loops aside."""
        return postorder([self.start], self.successors.__getitem__)

    def feeders(self, join: str) -> frozenset[str]:
        """List the steps from which a path leads to the join without passing through its split again."""
        if join not in self._feeders:
            ends = (join, self.split_of(join))
            found = reachable(self.predecessors[join], lambda name: () if name in ends else self.predecessors[name])
            self._feeders[join] = frozenset(found - {join})
        return self._feeders[join]


def _taken_together(step: "Step") -> list[list[str]]:
    """List the largest sets of a step's flows that one token can take."""
    if step.takes_first:
        return [[], *([flow.to] for flow in step.flows)]
    always = [flow.to for flow in step.flows if not flow.when and not flow.is_else]
    tested: dict[str, dict[object, list[str]]] = defaultdict(lambda: defaultdict(list))
    for flow in step.flows:
        match flow.when and flow.when.tree:
            # One answer cannot equal two values, as in the flows of a step's outcomes.
            case ast.Compare(left=answer, ops=[ast.Eq()], comparators=[ast.Constant(value=value)]):
                tested[ast.dump(answer)][value].append(flow.to)
            case ast.expr():
                tested[""][None].append(flow.to)
    conditional = [list(by_value.values()) for by_value in tested.values()]
    held = conditional[0] if len(conditional) == 1 else [[flow.to for flow in step.flows if flow.when]]
    return [always + targets for targets in (*held, [flow.to for flow in step.flows if flow.is_else])]


def reachable(first: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> set[T]:
    """Find these nodes, their neighbours, and so on."""
    found: set[T] = set()
    pending = list(first)
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending.extend(neighbours(node))
    return found


def postorder(roots: Iterable[str], successors: Callable[[str], Iterable[str]]) -> list[str]:
    """List the nodes in the order in which a depth-first search from each root finishes with them."""
    order, seen = list[str](), set[str]()
    for root in roots:
        path = [] if root in seen else [root]
        while path:
            seen.add(path[-1])
            if following := next((name for name in successors(path[-1]) if name not in seen), None):
                path.append(following)
            else:
                order.append(path.pop())
    return order
