"""When the order of parallel answers cannot matter, one order is enough: ten reviewers are not 3,628,800 orders."""

from portal.analysis.exploration.choices import Decided
from portal.analysis.exploration.states import State
from portal.engine.state import Token, TokenState
from portal.workflow.graph import Graph, postorder
from portal.workflow.model import Join, Workflow


class Independence:
    def __init__(self, workflow: Workflow) -> None:
        graph, steps = workflow.graph, workflow.steps.values()
        self.rank = _ranks(graph)
        # Where it matters who comes first: on the way to a join that can fire early, and around a named withdrawal.
        self.order_matters: set[str] = set()
        for step in steps:
            if step.join and step.join != Join("all", keeps_late=step.join.keeps_late):
                self.order_matters |= {step.name} | (graph.feeders(step.name) - {graph.split_of(step.name)})
            for flow in step.flows:
                self.order_matters |= {step.name, *flow.withdraw} if isinstance(flow.withdraw, tuple) else set()
        unguarded = Graph(
            graph.start,
            {
                step.name: [flow.to for flow in step.flows if flow.withdraw is not True and not step.join]
                for step in steps
            },
        )
        self._priority = {
            name: (-len(graph.reachable_from(name)), name not in unguarded.reachable_from(name), rank)
            for name, rank in self.rank.items()
        }

    def priority(self, token: Token) -> tuple[int, bool, int]:
        """Rank a token's move. Loops go first, so that the tokens which they leave behind pile up in sight."""
        return self._priority[token.step]

    def can_go_first(self, token: Token, variants: list[State]) -> bool:
        """Say whether the token has an answer that only moves it forward, and so takes no move from the others."""
        if any(moved.step in self.order_matters for state in variants for moved in state.changes.tokens.values()):
            return False
        advancing, others = list[Decided](), list[Decided]()
        for state in variants:
            own = {key: value for key, value in state.decided.items() if key[0] == token.number}
            (advancing if self._only_advances(token, state) else others).append(own)
        # It must be the token's own answer that avoids the other variants, and not an earlier one that others read too.
        return any(
            all(any(key in other and other[key] != value for key, value in own.items()) for other in others)
            for own in advancing[:20]
        )

    def _only_advances(self, token: Token, state: State) -> bool:
        return (
            not any(flaw.is_endless for flaw in state.flaws)
            and all(self.rank[created.step] > self.rank[token.step] for created in state.changes.created)
            and not any(
                other.state is TokenState.WITHDRAWN and not other.fan for other in state.changes.tokens.values()
            )
        )


def _ranks(graph: Graph) -> dict[str, int]:
    """Rank the steps in reverse postorder: every flow leads higher, except one that closes a loop."""
    finished = postorder([graph.start], lambda name: reversed(graph.successors[name]))
    return {name: rank for rank, name in enumerate(reversed(finished))}
