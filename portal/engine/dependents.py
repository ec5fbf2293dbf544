"""Updates the open tasks, for_each items and dates that read an answer, when that answer is replaced."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import cast

from portal.engine import for_each, people, timers
from portal.engine.run import Run
from portal.engine.state import IncidentKind, Phase, Timer, Token, TokenState
from portal.errors import Refusal
from portal.i18n import Message
from portal.workflow import limits
from portal.workflow.evaluation import evaluate
from portal.workflow.model import When
from portal.workflow.operations import ExpressionError, entries
from portal.workflow.values import Value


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
