"""Corrects an answer, and brings along what is still open and reads it: tasks, reviewers, dates and branches."""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import cast

from portal.engine import for_each, movement, people, places, teams, timers, work
from portal.engine.changes import Event
from portal.engine.commands import applicant_named_by
from portal.engine.run import Run
from portal.engine.scopes import scope_of
from portal.engine.state import Answer, IncidentKind, Phase, Timer, Token, TokenState
from portal.errors import Refusal, Stale
from portal.i18n import Message
from portal.workflow import limits
from portal.workflow.authors import recorded_names
from portal.workflow.evaluation import evaluate
from portal.workflow.model import Flow, When
from portal.workflow.operations import ExpressionError, entries
from portal.workflow.reads import paths_read
from portal.workflow.signing import signings_of, steps_computed_for
from portal.workflow.values import Answers, Value


def correct(run: Run, answer: int, values: Answers) -> None:
    [old] = run.answers([answer])
    author = run.find(old.token)
    if not author or author.answer != old.number or not isinstance(old.values, dict):
        raise Stale(Message("This answer has been corrected already, or cannot be."))
    step = run.workflow.steps.get(author.step)
    own = ("outcome", "item", *(recorded_names(step) if step else ()))
    kept = {name: old.values[name] for name in own if name in old.values}
    routes = routes_behind(run, run.branches())
    claimed = places.claims_by(run, author)
    seen = {token.number: token.sees.get(author.step) for token in run.branches()}
    with following(run):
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
        [gathered] = run.answers([fan.answer])
        [new] = run.answers([number])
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
    computed = {(name, run.answers([n])[0].token): each for each in readers for name, n in each.sees.items()}
    for (name, number), reader in sorted(computed.items(), key=lambda entry: entry[0][1]):
        author, step = run[number], run.workflow.steps.get(name)
        is_computed = step and name in among and not (step.for_each or step.work.parks) and form in author.sees
        formulas = step.work.formulas if step and is_computed else {}
        reads = {read for formula in formulas.values() for read in formula.names}
        # A step that reads its own last value, such as a count of rounds, cannot be run again.
        if not author.answer or name in reads or changed.isdisjoint(reads):
            continue
        stored = run.answers([author.answer])[0].values
        values = work.evaluate_all(run, run[reader.number], formulas)
        if values != stored:
            replace_answer(run, author, values, "answer.recomputed")
            changed.add(name)


@contextmanager
def following(run: Run) -> Iterator[None]:
    """Bring the open tasks, reviewers and dates into line with the answers that the block replaces."""
    live = run.live_tokens()
    lists = {token.number: _listed(run, token) for token in live if token.is_fan}
    addresses = {token.number: _addresses(run, token) for token in live}
    moments = {token.number: _moments(run, token) for token in live}
    roles = {token.number: people.roles_named_for(run, token) for token in live}
    yield
    for fan_number, listed in lists.items():
        _follow_list(run, run[fan_number], listed)
    for token in (run[each.number] for each in live if run[each.number].is_live):
        _follow_role(run, token, roles[token.number])
        _follow_addresses(run, token, addresses[token.number])
        _follow_dates(run, token, moments[token.number])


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


def _listed(run: Run, fan: Token) -> list[Value] | None:
    with suppress(ExpressionError):
        if fan.phase is Phase.GATHER and (items := run.step(fan).for_each):
            return list(entries(evaluate(items, run.scope(fan))))
    return None


def _follow_list(run: Run, fan: Token, before: list[Value] | None) -> None:
    """Change, withdraw or add the items of a for_each. An item that has been answered stands."""
    after = _listed(run, fan)
    if before is None or after is None or before == after:
        return
    items = [item for item in run.items(fan) if item.state is not TokenState.WITHDRAWN]
    held, had, has = (set(map(_hashable, each)) for each in ([item.item for item in items], before, after))
    new = deque(value for value in after if _hashable(value) not in had)
    open_items = defaultdict[Hashable, deque[Token]](deque)
    for each in items:
        if each.is_live:
            open_items[_hashable(each.item)].append(each)
    if len(items) + len(after) - len(before) > limits.FOR_EACH_WIDTH:
        raise Refusal(Message("This step no longer takes new reviewers."))
    for former in (value for value in before if _hashable(value) not in has):
        item = waiting.popleft() if (waiting := open_items[_hashable(former)]) else None
        successors = [new.popleft()] if new else []
        if item and successors and _hashable(successors[0]) not in held:
            run.update(item, item=successors[0])
        elif item:
            run.record("task.withdrawn", item)
            run.withdraw(item)
            for_each.count_out(run, item)
    for value in (value for value in new if _hashable(value) not in held):
        run.record("item.added", fan, {"item": str(value)})
        for_each.add_item(run, fan, value)


def _hashable(value: Value) -> Hashable:
    """Give a key that is equal for equal values, so that a long list need not be searched for each of its entries."""
    if isinstance(value, dict):
        return frozenset((name, _hashable(part)) for name, part in value.items())
    return tuple(map(_hashable, value)) if isinstance(value, list) else cast(Hashable, value)


def _follow_team(run: Run) -> None:
    try:
        teams.follow_latest_answers(run)
    except ExpressionError as error:
        if run.case.team:
            raise Refusal(error.message) from None


def _follow_role(run: Run, token: Token, former: list[str | None]) -> None:
    """Take a task from a role that was corrected away. One that staff gave to other people stays with them."""
    if token.recipients or token.for_applicant:
        return
    for assign, old, new in zip(people.assigns_of(run, token), former, people.roles_named_for(run, token), strict=True):
        if token.role == old != new:
            people.record_reassignment(run, token, (), new)
            people.assign_task(run, token, assign)
            return


def _addresses(run: Run, token: Token) -> list[people.Addresses]:
    return [people.addresses_of(run, token, assign) for assign in people.assigns_of(run, token) if assign.emails]


def _follow_addresses(run: Run, token: Token, former: list[people.Addresses]) -> None:
    """Take a task from an address that was corrected away. One that staff gave to someone else stays with them."""
    for assign, before in zip((each for each in people.assigns_of(run, token) if each.emails), former, strict=True):
        after = people.addresses_of(run, token, assign)
        if after == before or token.role or token.for_applicant:
            continue
        is_the_steps = assign is people.assigns_of(run, token)[0]
        if token.recipients == before.usable and (is_the_steps or token.recipients):
            people.record_reassignment(run, token, after.usable)
            people.assign_task(run, token, assign)
            return
        if wrong := set(token.recipients) & set(before.usable) - set(after.usable):
            added = (address for address in after.usable if address not in before.usable)
            holders = tuple(dict.fromkeys((*(each for each in token.recipients if each not in wrong), *added)))
            people.record_reassignment(run, token, holders or after.usable)
            if holders:
                people.hand_over(run, token, holders, None, for_applicant=False)
            else:
                people.assign_task(run, token, assign)
            return


def _moments(run: Run, token: Token) -> dict[int | None, datetime | ExpressionError]:
    """Work out each wait or timeout that reads a date, by its place among the timeouts; None is the step's own."""
    if token.phase is not Phase.WORK or not token.parked_at or token.state is TokenState.ERROR:
        return {}
    step = run.step(token)
    whens: list[tuple[int | None, When]] = [(None, each) for each in vars(step.work).values() if isinstance(each, When)]
    whens += [
        (index, timeout.when) for index, timeout in enumerate(step.timeouts) if timers.is_subject_to(token, timeout)
    ]
    moments: dict[int | None, datetime | ExpressionError] = {}
    for index, when in whens:
        try:
            if when.at:
                moments[index] = timers.moment_of(run, token, when, token.parked_at)
        except ExpressionError as error:
            moments[index] = error
    return moments


def _follow_dates(run: Run, token: Token, before: dict[int | None, datetime | ExpressionError]) -> None:
    """Move what reads a corrected date. A timeout that has fired is armed again only for a date still to come."""
    for index, moment in _moments(run, token).items():
        former, held = before[index], run[token.number].timers
        if moment == former or (isinstance(moment, ExpressionError) and isinstance(former, ExpressionError)):
            continue
        if isinstance(moment, ExpressionError):
            raise Refusal(moment.message)
        others = tuple(timer for timer in held if timer.timeout != index)
        if others != held or moment > run.now or isinstance(former, ExpressionError):
            for incident in run.incidents_of(token.number) if isinstance(former, ExpressionError) else ():
                if incident.kind is IncidentKind.TIMEOUT and incident.timeout == index:
                    run.close_incident(incident)
            timers.set_due(run, run.update(token, timers=(*others, Timer(moment, index))))
            run.record("deadline.extended", token, to=moment.isoformat())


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
                scope = scope_of(run.workflow, run.case, visit, lambda each: run.answers([each])[0], day)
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


@dataclass(frozen=True)
class AddressSource:
    """The field of a form in which one of a task's addresses was typed."""

    step: str
    field: str
    answer: int
    address: str | None  # None for what is not an address, or was left blank


def address_sources(run: Run, token: Token) -> list[AddressSource]:
    """Find the answers from which a task has its addresses."""
    step = run.step(token)
    if not step.task or token.role:
        return []
    read = paths_read(run.workflow.applicant if token.for_applicant else (step.task.assign, step.for_each))
    sources = []
    for name, field in sorted({path[:2] for path in read if len(path) > 1 and path[0] in token.sees}):
        [answer] = run.answers([token.sees[name]])
        form = run.workflow.steps[name].fields if name in run.workflow.steps else {}
        if field in form and isinstance(answer.values, dict):
            value = answer.values.get(field)
            held = [each for each in token.recipients if people.with_address(value, each, "") != value]
            sources += [AddressSource(name, field, answer.number, address) for address in held]
            if not token.recipients and len(read) == 1 and not token.fan and not isinstance(value, list | dict):
                sources.append(AddressSource(name, field, answer.number, None))
    return sources
