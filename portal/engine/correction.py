"""Corrects an answer, works out again what was computed from it, and opens the branches that it now calls for."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from portal.engine import dependents, movement, people, places, teams, work
from portal.engine.changes import Event
from portal.engine.commands import applicant_named_by
from portal.engine.run import Run
from portal.engine.scopes import scope_of
from portal.engine.state import Answer, Phase, Token, TokenState
from portal.errors import Refusal, Stale
from portal.i18n import Message
from portal.workflow.authors import recorded_names
from portal.workflow.model import Flow
from portal.workflow.operations import ExpressionError
from portal.workflow.signing import signings_of, steps_computed_for
from portal.workflow.values import Answers, Value


def correct(run: Run, answer: int, values: Answers) -> None:
    old = run.answer(answer)
    author = run.find(old.token)
    if not author or author.answer != old.number or not isinstance(old.values, dict):
        raise Stale(Message("This answer has been corrected already, or cannot be."))
    step = run.workflow.steps.get(author.step)
    own = ("outcome", "item", *(recorded_names(step) if step else ()))
    kept = {name: old.values[name] for name in own if name in old.values}
    routes = routes_behind(run, run.branches())
    claimed = places.claims_by(run, author)
    seen = {token.number: token.sees.get(author.step) for token in run.branches()}
    with dependents.following(run):
        _replace_everywhere(run, author, old, {**values, **kept})
        readers = [token for token in run.branches() if token.sees.get(author.step) != seen[token.number]]
        _compute_for_signing(run, author.step, readers)
    if author.step in teams.steps_read_by_team(run):
        _follow_team(run)
    places.follow_correction(run, claimed, places.claims_by(run, author))
    _open_missed_branches(run, routes)


def _replace_everywhere(run: Run, author: Token, old: Answer, values: Answers) -> None:
    number = replace_answer(run, author, values, "answer.corrected")
    if author.fan and (fan := run[author.fan]).answer:
        gathered = run.answer(fan.answer)
        new = run.answer(number)
        corrected = list(gathered.values)
        if old.values in corrected:  # Two equal items may have equal answers, and only one is corrected.
            corrected[corrected.index(old.values)] = new.values
        replace_answer(run, fan, corrected, "answer.corrected")
    elif not author.fan:
        # An address left as it was must not undo a reassignment that has since replaced it.
        named = applicant_named_by(run, run.update(author, sees={**author.sees, author.step: old.number}))
        author = run.update(author, sees={**author.sees, author.step: number})
        if (address := applicant_named_by(run, author)) and address != named:
            people.name_applicant(run, author, address)


def _compute_for_signing(run: Run, form: str, readers: list[Token]) -> None:
    """Work out again what an unsealed document quotes, so that nobody signs a new answer beside an old total."""
    steps = {
        name
        for signing in signings_of(run.workflow).values()
        if any(token.step in signing.between or token.sees.keys().isdisjoint(signing.seals) for token in readers)
        for name in steps_computed_for(run.workflow, signing)
    }
    try:
        if steps:
            compute_again(run, form, readers, steps)
    except ExpressionError as error:
        raise Refusal(error.message) from None


def compute_again(run: Run, form: str, readers: list[Token], among: Collection[str]) -> None:
    """Work out again, in their order, those of these computed steps that read the form's answer, or one another."""
    changed = {form}
    computed = {(name, run.answer(n).token): each for each in readers for name, n in each.sees.items()}
    for (name, number), reader in sorted(computed.items(), key=lambda entry: entry[0][1]):
        author, step = run[number], run.workflow.steps.get(name)
        is_computed = step and name in among and not (step.for_each or step.work.parks) and form in author.sees
        formulas = step.work.formulas if step and is_computed else {}
        reads = {read for formula in formulas.values() for read in formula.names}
        # A step that reads its own last value, such as a count of rounds, cannot be run again.
        if not author.answer or name in reads or changed.isdisjoint(reads):
            continue
        stored = run.answer(author.answer).values
        values = work.evaluate_all(run, run[reader.number], formulas)
        if values != stored:
            replace_answer(run, author, values, "answer.recomputed")
            changed.add(name)


def replace_answer(run: Run, author: Token, values: Value, event: str) -> int:
    """Store other values in place of a token's answer, for every live branch that reads it."""
    number = run.store(author.step, author.number, values)
    data = {"step": author.step, "token": author.number, "replaces": author.answer}
    run.events.append(Event(event, data, answer=number))
    # No branch reads one item's answer, only the list that its for_each gathers.
    for token in () if author.fan else run.live_tokens():
        run.update(token, sees={step: number if seen == author.answer else seen for step, seen in token.sees.items()})
    if author.fan:
        run.update(run[author.fan], totals=None)
    run.update(author, answer=number)
    return number


def _follow_team(run: Run) -> None:
    try:
        teams.follow_latest_answers(run)
    except ExpressionError as error:
        if run.case.team:
            raise Refusal(error.message) from None


@dataclass(frozen=True)
class Route:
    """A visit that is over, under today's step names and answers, and the flows that these would make it take."""

    visit: Token
    flows: list[Flow]


def routes_behind(run: Run, tokens: Iterable[Token]) -> dict[int, Route]:
    """Work out again the conditions of each step's latest visit on the way to these tokens."""
    latest: dict[str, int] = {}
    fixed: dict[str, int] = {}  # answers that replaced those that were sent back, which no ended visit sees
    for token in tokens:
        seen = zip(token.sees, run.answers(list(token.sees.values())), strict=True)
        fixed |= {name: answer.number for name, answer in seen if run[answer.token].fixes}
        latest |= {name: max(number, latest.get(name, 0)) for name, number in token.lineage.items()}
    names = {number: name for name, number in latest.items() if name in run.workflow.steps}
    routes = {}
    for number, name in names.items():
        step = run.workflow.steps[name]
        if step.flows and run[number].state is TokenState.DONE:
            read = zip(run[number].sees, run.answers(list(run[number].sees.values())), strict=True)
            sees = {names.get(answer.token, seen): run[answer.token].answer for seen, answer in read}
            visit = run[number].but(step=name, sees={step: fixed.get(step, each) for step, each in sees.items()})
            day = run.calendar.today(visit.ended_at or run.now)
            with suppress(ExpressionError):
                scope = scope_of(run.workflow, run.case, visit, run.answer, day)
                routes[number] = Route(visit, movement.flows_taken(step, scope))
    return routes


def _open_missed_branches(run: Run, before: dict[int, Route]) -> None:
    """Start a parallel branch that the corrected answers call for, if a join that it leads to is still ahead."""
    for number, route in routes_behind(run, run.branches()).items():
        if number not in before or any(flow not in route.flows for flow in before[number].flows):
            continue
        visit, graph = route.visit, run.workflow.graph
        siblings = [token for token in run.branches() if token.lineage.get(visit.step) == number]
        passed = {name for token in siblings for name, later in token.lineage.items() if later > number}
        for flow in (flow for flow in route.flows if flow not in before[number].flows and not flow.withdraw):
            joins = [step.name for step in run.workflow.joins if flow.to in graph.feeders(step.name)]
            is_awaited = any(
                token.step in graph.feeders(join) or (token.step == join and token.phase is Phase.JOIN)
                for join in joins
                if join not in passed
                for token in siblings
            )
            if is_awaited and flow.to not in passed:
                lineage = {name: each for name, each in siblings[0].lineage.items() if each <= number}
                run.ready.append(movement.visit(run, flow.to, replace(visit, lineage=lineage)).number)
