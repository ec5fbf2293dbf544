"""Joins gather a cohort: the tokens that descend from one firing of the split that they close."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from portal.engine.run import Run
from portal.engine.state import IncidentKind, Phase, Timer, Token, TokenState
from portal.i18n import Message
from portal.workflow.model import Join, Step, Workflow


@dataclass(frozen=True)
class Cohort:
    step: Step
    join: Join
    number: int
    arrived: list[Token]
    on_the_way: list[Token]


def cohort_number(workflow: Workflow, token: Token, join: str) -> int:
    """Give a token's latest visit to the split or firing of the join, whichever came later."""
    return max(token.lineage.get(workflow.graph.split_of(join), 0), token.lineage.get(join, 0))


def cohort_of(run: Run, arrival: Token) -> Cohort:
    step, number = run.step(arrival), cohort_number(run.workflow, arrival, arrival.step)
    members = [token for token in run.branches() if cohort_number(run.workflow, token, step.name) == number]
    feeders = run.workflow.graph.feeders(step.name)
    arrived = [token for token in members if token.step == step.name and token.phase is Phase.JOIN]
    return Cohort(
        step, step.join or Join("all"), number, arrived, [token for token in members if token.step in feeders]
    )


def arrive(run: Run, token: Token) -> None:
    # The mark is higher than the cohort's number if the join closed a nearer split when it fired, in another version.
    if token.late_for.get(token.step, -1) >= cohort_number(run.workflow, token, token.step):
        run.end(token)
    else:
        run.update(token, state=TokenState.WAITING)


def ask_all(run: Run) -> bool:
    """Fire one join that is ready. If there is none, arm deadlines and report counts that are out of reach."""
    waiting = {
        (token.step, cohort_number(run.workflow, token, token.step)): token
        for token in run.branches()
        if token.phase is Phase.JOIN and token.step in run.workflow.steps
    }
    cohorts = [cohort_of(run, token) for token in waiting.values()]
    for cohort in cohorts:
        if not cohort.on_the_way if cohort.join.wait == "all" else len(cohort.arrived) >= cohort.join.wait:
            fire(run, cohort)
            return True
    for cohort in cohorts:
        _keep_waiting(run, cohort)
    return False


def _keep_waiting(run: Run, cohort: Cohort) -> None:
    first, wait = cohort.arrived[0], cohort.join.wait
    if any(token.timers or token.state is TokenState.ERROR for token in cohort.arrived):
        return
    if cohort.join.after:
        run.update(first, timers=(Timer(run.calendar.after(first.created_at, cohort.join.after)),))
    elif (
        wait != "all"
        and len(cohort.arrived) + sum(_most_arrivals(run, cohort, token) for token in cohort.on_the_way) < wait
    ):
        short = Message("This join needs %(needed)s arrivals, which can no longer happen.", needed=wait)
        run.halt(first, IncidentKind.JOIN, short)


def _most_arrivals(run: Run, cohort: Cohort, token: Token) -> float:
    """Count the arrivals that a token can give: one, unless the token may still fork on its way."""
    graph = run.workflow.graph
    feeders = graph.feeders(cohort.step.name) - {graph.split_of(cohort.step.name)}
    for name in {token.step} | (graph.reachable_from(token.step) & feeders):
        step = run.workflow.steps[name]
        towards = [flow for flow in step.flows if flow.to in feeders or flow.to == cohort.step.name]
        if len(towards) > 1 and not step.takes_first:
            return math.inf
    return 1


def fire(run: Run, cohort: Cohort) -> None:
    """Fire a join. The first arrival goes on for all; no other keeps a deadline that could fire it again."""
    name, wait = cohort.step.name, cohort.join.wait
    counted = cohort.arrived if wait == "all" else cohort.arrived[:wait]
    for token in counted[1:]:
        run.end(token)
    for token in cohort.arrived[len(counted) :]:
        run.end(token, TokenState.DONE if cohort.join.keeps_late else TokenState.WITHDRAWN)
    for token in cohort.on_the_way:
        if cohort.join.keeps_late:
            run.update(token, late_for={**token.late_for, name: cohort.number})
        else:
            run.withdraw(token)
    first, lineage = counted[0], latest(token.lineage for token in counted)
    run.close_incidents(first)
    run.update(
        first,
        lineage={**lineage, name: first.number},
        previous=lineage.get(name),
        sees=latest(token.sees for token in counted),
        late_for=latest(token.late_for for token in counted),
    )
    run.record("join.fired", first, cohort=cohort.number, arrivals=len(counted))
    run.queue(first, Phase.ENTER)


def latest(maps: Iterable[Mapping[str, int]]) -> dict[str, int]:
    merged: dict[str, int] = {}
    for each in maps:
        for step, number in each.items():
            merged[step] = max(number, merged.get(step, 0))
    return merged


def merged(tokens: list[Token]) -> Token:
    """Give a copy of the first token, with the latest visits and answers of them all."""
    return tokens[0].but(lineage=latest(each.lineage for each in tokens), sees=latest(each.sees for each in tokens))


def report_stall(run: Run) -> None:
    """Report a stall: every live token waits at a join, none has a deadline, and no join can fire."""
    branches = run.branches()
    if branches and all(t.phase is Phase.JOIN and t.state is TokenState.WAITING and not t.timers for t in branches):
        run.halt(branches[0], IncidentKind.JOIN, Message("Every branch is waiting at a join, and none can go on."))
