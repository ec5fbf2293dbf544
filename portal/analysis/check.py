"""Finds the flaws of a workflow that loads, before any case meets them.

Nothing here is asked of a stored version, so a new check can never stop one from loading.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from portal.analysis.exploration.grants import GrantSearch
from portal.analysis.exploration.routing import Routing
from portal.analysis.exploration.samples import Samples
from portal.analysis.exploration.search import Search, SearchModel
from portal.analysis.exploration.states import Flaw
from portal.analysis.failures import failing_expressions
from portal.analysis.findings import Finding, Kind
from portal.analysis.moves import FIRST_DAY
from portal.analysis.static_checks import written_flaws
from portal.analysis.work_lists import wrong_columns
from portal.i18n import Message
from portal.workflow.model import Result, Step, Workflow
from portal.workflow.problems import Problems

# In tokens handled by the engine: about a second.
BOUND = 20_000


@dataclass(frozen=True)
class Report:
    problems: list[Finding]
    is_complete: bool  # the search ran out of states, and tried or ruled out every step
    states: int
    notes: list[Message] = field(default_factory=list)  # what was left unexplored, and why


def require_publishable(workflow: Workflow) -> None:
    """Raise InvalidWorkflow if no case of the workflow could ever get through."""
    found = [*wrong_columns(workflow), *failing_expressions(Samples(Routing(workflow), FIRST_DAY))]
    Problems(each.problem for each in found if not each.is_warning).raise_if_any()


def check(workflow: Workflow, bound: int = BOUND) -> Report:
    search = Search(SearchModel(workflow), bound)
    search.run()
    problems = [*written_flaws(workflow), *wrong_columns(workflow), *failing_expressions(search.model.samples)]
    reported = {(each.kind, each.line) for each in problems}
    problems += [flaw.finding() for flaw in _shortest(search) if (flaw.kind, flaw.line) not in reported]
    notes = []
    if search.is_cut_short:
        bounded = Message(
            "The search reached its bound after %(count)s states: there may be flaws beyond.", count=len(search.seen)
        )
        notes.append(bounded)
    elif search.met_endless_flaw:
        notes.append(Message("The search did not go past a loop that keeps adding tokens: there may be flaws beyond."))
    else:
        missed = _missed(search)
        proved = [step for step in missed if _is_proved_missed(search, step)]
        problems += _never(search, proved)
        if untried := [step.name for step in missed if step not in proved]:
            notes.append(
                Message(
                    "None of the answers tried leads through %(steps)s: what follows was not checked.",
                    steps=", ".join(untried),
                )
            )
    if any(step.ending and step.ending.result is Result.GRANTED for step in workflow.steps.values()):
        grants = GrantSearch(search.model, bound if search.is_cut_short else 2 * bound)
        grants.run()
        problems += [flaw.finding() for flaw in grants.found]
        if grants.is_cut_short and not search.is_cut_short:
            notes.append(Message("The search for a grant with no decision reached its bound: there may be more."))
    different = {(each.line, each.step, str(each.message)): each for each in problems}
    return Report(sorted(different.values(), key=lambda each: each.line), not notes, len(search.seen), notes)


def _shortest(search: Search) -> list[Flaw]:
    """Look for shorter ways to the flaws, by trying parallel answers in every order."""
    flaws = {identity: flaw for identity, flaw in search.flaws.items() if flaw.message}
    if flaws:
        again = Search(search.model, max(search.budget, BOUND // 4) // 2, every_order=True)
        again.run(until_found=frozenset(flaws))
        for identity in flaws.keys() & again.flaws.keys():
            found = again.flaws[identity]
            if found.message and len(found.state.trail) < len(flaws[identity].state.trail):
                flaws[identity] = found
    return list(flaws.values())


def _missed(search: Search) -> list[Step]:
    """Find the first steps that never ran. Those after them add nothing to what the author has to fix."""
    workflow = search.model.workflow
    return [
        step
        for name, step in workflow.steps.items()
        if name not in search.fired
        and (name == workflow.start or not search.fired.isdisjoint(workflow.graph.predecessors[name]))
    ]


def _is_proved_missed(search: Search, step: Step) -> bool:
    """Say whether the samples stand for all possible answers, at every step on the way."""
    model = search.model
    earlier = [model.workflow.steps[name] for name in model.workflow.graph.leading_to(step.name) & search.fired]
    if step.name in model.workflow.cancellation_steps:
        earlier = [model.workflow.steps[name] for name in search.fired]
    if search.chooser.met_refusal:
        # A refused sample undoes its whole move, so a later step that reads one can hide this step too.
        earlier += [model.workflow.steps[name] for name in {step.name} | model.workflow.graph.reachable_from(step.name)]
    routing = model.samples.routing
    computed = {name for name, _ in routing.needed if name in model.workflow.steps}
    return all(
        all(map(model.samples.is_exhaustive, routing.expressions(other)))
        and not (other.work.formulas and other.name in computed)
        for other in earlier
    )


def _never(search: Search, steps: list[Step]) -> Iterator[Finding]:
    for step in steps:
        if step.name in search.entered:
            message = Message("The join “%(step)s” can never fire, whatever the answers.", step=step.name)
        else:
            message = Message("No case can reach “%(step)s”, whatever the answers.", step=step.name)
        yield Finding(Kind.STEP_NEVER_RUNS, step.line, message, step.name)
