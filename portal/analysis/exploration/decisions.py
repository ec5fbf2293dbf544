"""Which steps decide whether a request is granted, as far as the file alone shows."""

from collections.abc import Collection
from functools import cache

from portal.analysis.exploration.samples import Samples
from portal.steps.base import Completion
from portal.workflow.graph import reachable
from portal.workflow.model import Flow, Join, Result, Step


class Decisions:
    def __init__(self, samples: Samples) -> None:
        self.samples, self.workflow, self.graph = samples, samples.workflow, samples.workflow.graph
        steps = self.workflow.steps
        self.endings = {name: step.ending for name, step in steps.items() if step.ending}
        self.grants = {name for name, ending in self.endings.items() if ending.result is Result.GRANTED}
        self.before_grant = self._leading_to(self.grants)
        self.before_ending = self._leading_to(self.endings)
        self._before_refusal = self._leading_to(self.endings.keys() - self.grants)
        self._read_by = {
            flow: {name for name, _ in samples.routing.closure([flow.when])} if flow.when else set()
            for step in steps.values()
            for flow in step.flows
        }
        self._avoiding = cache(self._before_grant_avoiding)
        # What the applicant answers is never an approval.
        others = {
            name
            for name in self.before_grant
            if name in self.graph.dominators and steps[name].work.parks and not self.is_applicants(name)
        }
        # A gate's answers can keep the case from its grant, if only by sending it back. Some gates can also refuse.
        self.gates = {name for name in others if self._can_divert(name, self._onward_of(name))}
        self.can_refuse = {name for name in self.gates if self._can_divert(name, self.before_grant, for_good=True)}
        asking = (
            name for name in self.before_ending if steps[name].work.completion in (Completion.ANSWER, Completion.SIGNAL)
        )
        self.deciding = self.gates | {name for name in asking if not self.is_applicants(name)}

    def is_applicants(self, name: str) -> bool:
        task = self.workflow.steps[name].task
        return task is not None and (task.assign.is_applicant or name == self.workflow.start)

    def unnamed_outcomes(self, step: Step) -> set[str]:
        """Find those that no condition names. A sole outcome needs no name, nor does an applicant's button."""
        read, outcomes = (step.name, "outcome"), step.work.options_of("outcome")
        # A child case may be judged by its ending instead.
        may_go_unread = self.is_applicants(step.name) or (not step.task and step.name in self.gates)
        if len(outcomes) < 2 or (may_go_unread and read not in self.samples.routing.needed):
            return set()
        return outcomes.keys() - map(str, self.samples.literals[read])

    def stands_in(self, later: str, step: str) -> bool:
        """Say whether an answer to `later` makes up for a decision that `step` did not give."""
        if later not in self.deciding:
            return False
        is_escalation = any(to in self._onward_of(step, later) for to in self.graph.successors[step])
        return is_escalation or (later in self.gates and step not in self.can_refuse)

    def can_replace(self, rival: str, step: str) -> bool:
        """Say whether an answer to `rival` is reason enough not to wait for `step`, as when one of two may approve."""
        return rival in (self.gates if step in self.gates else self.deciding)

    def can_overtake(self, step: str, other: str) -> bool:
        """Say whether a token can reach a grant without waiting for one that has yet to decide."""
        if other not in self.before_ending:
            return False
        joins = [
            each.name
            for each in self.workflow.joins
            if each.join == Join("all") and other in self.graph.feeders(each.name)
        ]
        return step in self._avoiding(frozenset({*joins, *map(self.graph.split_of, joins)}))

    def _leading_to(self, targets: Collection[str]) -> set[str]:
        return set(targets).union(*map(self.graph.leading_to, targets))

    def _onward_of(self, step: str, *avoided: str) -> set[str]:
        """Find the steps that lead to a grant without going back to this one, or to one before it."""
        return self._avoiding(frozenset({*self.graph.dominators[step], *avoided}))

    def _before_grant_avoiding(self, avoided: frozenset[str]) -> set[str]:
        return reachable(self.grants - avoided, lambda name: set(self.graph.predecessors[name]) - avoided)

    def _can_divert(self, name: str, onward: set[str], for_good: bool = False) -> bool:
        """Say whether the step's answers choose between a flow that leads `onward` and one that does not."""

        def reads(flow: Flow) -> bool:
            return name in self._read_by[flow]

        for step in self.workflow.steps.values():
            ahead = [flow for flow in step.flows if flow.to in onward]
            aside = [flow for flow in step.flows if flow.to not in onward]
            if all(flow.when for flow in ahead) and any(map(reads, ahead)) and (aside or not for_good):
                return True
            # Any other flow is a branch that runs beside the way to the grant.
            is_either_or = step.takes_first or any(flow.is_else for flow in ahead)
            if ahead and any(reads(flow) and (is_either_or or flow.to in self._before_refusal) for flow in aside):
                return True
        return False
