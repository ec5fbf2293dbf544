"""Lets a case whose step a new version has deleted go on to a next one, but never to a grant that nobody decided."""

from collections.abc import Callable
from contextlib import suppress

from portal.engine import movement
from portal.engine.run import Run
from portal.engine.state import Phase, Token
from portal.errors import Refusal
from portal.i18n import Message
from portal.workflow.model import Result, Step, Workflow
from portal.workflow.operations import ExpressionError


def next_steps(source: Workflow, target: Workflow, step: str, renamed: Callable[[str], str]) -> list[str]:
    """List the target's steps that follow a deleted one: those that it led to, and new ones that stand where it did."""
    graph, kept = source.graph, {name for name in source.steps if renamed(name) in target.steps}
    gone = graph.reachable_avoiding([step], kept)
    after = {renamed(to) for name in gone for to in graph.successors[name] if to not in graph.dominators.get(step, ())}
    before = [name for name in kept if step in graph.reachable_avoiding([name], kept)]
    # Not the graph's successors, which for the first step include `on_cancel` and the clock's step.
    new = {flow.to for name in before for flow in target.steps[renamed(name)].flows} - set(map(renamed, kept))
    return [name for name in target.steps if name in after | new]


def go_on(run: Run, source: Workflow, token: Token, to: str) -> None:
    """Continue a branch that was withdrawn from its deleted step. The run is already on the new version."""
    step, old = run.workflow.steps[to], source.steps[token.step]
    was_to_decide = any(_decides(source.steps[name]) for name in {old.name, *source.graph.ahead_of(old.name)})
    # A step that is being left was answered, and its answer may be a refusal that had no route.
    is_decided = token.phase is not Phase.LEAVE and _was_decided(run, token, step)
    if was_to_decide and not run.case.ending and _may_grant(run.workflow, to) and not is_decided:
        raise Refusal(
            Message("Going on to “%(to)s” could grant a request that nobody has decided. It stays on its step.", to=to)
        )
    others = [each for each in run.branches() if each.step == to or (step.join and each.step in _feeders(run, step))]
    # Another branch already stands for it, and a join must not take it for an answer.
    if not others:
        run.ready.append(movement.visit(run, to, token).number)


def _decides(step: Step) -> bool:
    return bool(step.task and len(step.task.outcomes) > 1)


def _feeders(run: Run, join: Step) -> frozenset[str]:
    return run.workflow.graph.feeders(join.name)


def _without_decision(workflow: Workflow, first: str) -> set[str]:
    """List the steps that a case can reach from this one, itself included, before anyone decides."""
    deciding = {name for name, step in workflow.steps.items() if _decides(step)}
    return workflow.graph.reachable_avoiding({first} - deciding, deciding)


def _may_grant(workflow: Workflow, first: str) -> bool:
    steps = [workflow.steps[name] for name in _without_decision(workflow, first)]
    if not workflow.has_endings:
        return any(not step.flows for step in steps)
    return any(step.ending and step.ending.result is Result.GRANTED for step in steps)


def _was_decided(run: Run, token: Token, step: Step) -> bool:
    """Say whether a decision that the new version keeps leads this case to a step, or will be waited for there."""
    arrived = [each for each in run.branches() if step.join and each.step == step.name]
    if step.join and any(each.step in _feeders(run, step) and _decides(run.step(each)) for each in run.branches()):
        return True
    for branch in (token, *arrived):
        for decision in (each for each in run.workflow.steps.values() if _decides(each) and each.name in branch.sees):
            with suppress(ExpressionError):
                flows = movement.flows_taken(decision, run.scope(branch))
                outcomes = decision.work.options_of("outcome")
                is_answered = decision.for_each or _outcome(run, branch, decision) in outcomes
                if is_answered and any(step.name in _without_decision(run.workflow, flow.to) for flow in flows):
                    return True
    return False


def _outcome(run: Run, token: Token, step: Step) -> object:
    values = run.answer(token.sees[step.name]).values
    return values.get("outcome") if isinstance(values, dict) else None
