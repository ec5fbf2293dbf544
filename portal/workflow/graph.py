"""The step graph: which split a join closes, and from where the join can still be reached."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property


class Graph:
    def __init__(self, start: str, successors: dict[str, list[str]], counting: Collection[str] = ()) -> None:
        """`counting` are the joins that need two arrivals or more."""
        self.start, self.successors, self.counting = start, successors, counting
        self.predecessors: dict[str, list[str]] = {name: [] for name in successors}
        for name, targets in successors.items():
            for target in targets:
                self.predecessors[target].append(name)
        self._splits: dict[str, str] = {}
        self._feeders: dict[str, frozenset[str]] = {}

    def reachable_from(self, step: str) -> set[str]:
        """The steps that can come after this one."""
        return _spread(self.successors[step], self.successors.__getitem__)

    def leading_to(self, step: str) -> set[str]:
        """The steps that can come before this one."""
        return _spread(self.predecessors[step], self.predecessors.__getitem__)

    @cached_property
    def dominators(self) -> dict[str, set[str]]:
        """For each reachable step, the steps that every path to it passes through, itself included."""
        reachable = {self.start} | self.reachable_from(self.start)
        found = {name: set(reachable) for name in reachable} | {self.start: {self.start}}
        pending = dict.fromkeys(self.successors[self.start])
        while pending:
            del pending[name := next(iter(pending))]
            before = (found[other] for other in self.predecessors[name] if other in reachable)
            common = {name} if name == self.start else {name} | set.intersection(*before)
            if common != found[name]:
                found[name] = common
                pending.update(dict.fromkeys(self.successors[name]))
        return found

    def split_of(self, join: str) -> str:
        """The split that a join closes: its immediate dominator."""
        if join not in self._splits:
            above = self.dominators.get(join, set()) - {join}
            if join in self.counting:
                # A step with one flow could never give it a second arrival: the threads were split earlier.
                above = {name for name in above if len(self.successors[name]) > 1}
            self._splits[join] = max(above, key=lambda name: len(self.dominators[name]), default=self.start)
        return self._splits[join]

    def feeders(self, join: str) -> frozenset[str]:
        """The steps from which a path leads to the join without passing through its split again."""
        if join not in self._feeders:
            ends = (join, self.split_of(join))
            found = _spread(self.predecessors[join], lambda name: () if name in ends else self.predecessors[name])
            self._feeders[join] = frozenset(found - {join})
        return self._feeders[join]


def _spread(first: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found: set[str] = set()
    pending = list(first)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending.extend(neighbours(name))
    return found
