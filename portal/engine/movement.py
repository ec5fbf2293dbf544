"""Moves tokens until each one has parked, is waiting or has ended."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from portal.engine import clock, endings, for_each, joins, places, teams
from portal.engine.changes import Event, SendMessage
from portal.engine.run import Run
from portal.engine.state import CaseState, IncidentKind, Phase, Token, TokenState
from portal.i18n import Message
from portal.workflow import limits
from portal.workflow.evaluation import Scope, holds
from portal.workflow.model import Flow, Step
from portal.workflow.operations import ExpressionError
from portal.workflow.reads import paths_read


def settle(run: Run) -> None:
    moves = 0
    for token in _in_turn(run):
        # Twenty items of a for_each count as one step, so that a loop over wide lists is stopped early too.
        moves += (token.phase is Phase.ENTER) * (1 if token.fan else 20)
        if token.phase is Phase.ENTER and moves > 20 * limits.STEPS_WITHOUT_WAITING:
            _stop_runaway(run, token)
            continue
        try:
            _MOVES[token.phase](run, token)
        except ExpressionError as error:
            run.halt(run.update(token, phase=token.phase), IncidentKind.EXPRESSION, error.message)
    joins.report_stall(run)
    _drop_idle_branches(run)
    if run.case.state is CaseState.RUNNING and not run.branches():
        _complete(run)
    clock.settle(run)
    _quote_due_date_again(run)


def _drop_idle_branches(run: Run) -> None:
    """Withdraw the last branches, if all of them only wait for something that need never happen."""
    last, steps = run.last_ended, run.workflow.steps
    if all(
        token.state is TokenState.PARKED and token.step in steps and not run.step(token).work.keeps_case_open
        for token in run.branches()
    ):
        for token in run.branches():
            run.withdraw(token)
        run.last_ended = last


def _quote_due_date_again(run: Run) -> None:
    """Write the status anew if it quotes a due date that has moved."""
    before, now = run.clock_before, run.case.clock
    if before and (not now or now.due != before.due) and (number := (now or before).quoted_by):
        with suppress(ExpressionError):
            if run[number].step in run.workflow.steps:
                show_status(run, run[number])


def _in_turn(run: Run) -> Iterator[Token]:
    """Yield each token that can move. A grant goes last, so that a refusal in the same command comes before it."""
    grants = deque[int]()
    while run.ready or joins.ask_all(run) or grants:
        is_last = not run.ready
        token = run[(run.ready or grants).popleft()]
        if token.state is not TokenState.ACTIVE:
            continue
        if is_last or not endings.would_grant(run, token):
            yield token
        else:
            grants.append(token.number)


def _stop_runaway(run: Run, token: Token) -> None:
    """Halt a loop that never waits. A step that sent its message on every turn sends it once."""
    turns = Counter[tuple[str, str]]()

    def is_repeat(message: SendMessage) -> bool:
        turns[key := (run[message.token].step, repr(message.to))] += 1
        return turns[key] > 1

    run.effects[:] = [effect for effect in run.effects if not (isinstance(effect, SendMessage) and is_repeat(effect))]
    endless = Message("The case went through %(limit)s steps without waiting.", limit=limits.STEPS_WITHOUT_WAITING)
    run.halt(token, IncidentKind.LOOP, endless)


def visit(run: Run, step: str, source: Token | None) -> Token:
    """Put a new token on a step. At a join it has only arrived: the visit begins when the join fires."""
    lineage = source.lineage if source else {}
    inherited = {"sees": source.sees, "late_for": source.late_for} if source else {}
    if source and run.workflow.steps[step].join:
        return run.create(step, Phase.JOIN, lineage=lineage, **inherited)
    token = run.create(step, Phase.ENTER, previous=lineage.get(step), **inherited)
    return run.update(token, lineage={**lineage, step: token.number})


def enter(run: Run, token: Token) -> None:
    step = run.step(token)
    if endings.is_overruled(run, token):
        endings.halt(run, token)
        return
    if run.case.awaits_opinion and not run.case.ending and endings.would_grant(run, token):
        early = Message("This step would grant the request while the case is waiting for an opinion.")
        run.halt(token, IncidentKind.ENDING, early)
        return
    clock.note_visit(run, token)
    texts = endings.texts_of(run, token)
    if step.status and not token.fan:
        show_status(run, token)
    endings.reach(run, token, texts)
    if step.for_each and not token.fan:
        for_each.spread(run, token, step.for_each)
    else:
        step.work.enter(run, run.update(token, phase=Phase.WORK))


def _leave(run: Run, token: Token) -> None:
    if token.fan:
        run.end(token)
        for_each.count_out(run, token)
        return
    if token.fixes and (task := run.step(token).task) and not task.take_replacements(run, token):
        return
    if endings.is_overruled(run, token):
        run.withdraw(token)
        return
    if run.workflow.team and token.step in teams.steps_read_by_team(run):
        teams.follow_answers(run, run[token.number])
    # A first form and a skipped step are left without having been entered.
    endings.reach(run, token, endings.texts_of(run, token, strictly=False))
    flows = flows_taken(run.step(token), run.scope(token))
    if run.step(token).flows and not flows:
        run.halt(token, IncidentKind.DEAD_END, Message("None of this step’s flows can be taken."))
        return
    for flow in flows:
        for other in run.branches() if flow.withdraw else ():
            if other.number != token.number and (flow.withdraw is True or other.step in (flow.withdraw or ())):
                run.withdraw(other)
    run.end(token)
    run.ready.extend(visit(run, flow.to, token).number for flow in flows)


def flows_taken(step: Step, scope: Scope) -> list[Flow]:
    if step.takes_first:
        first = next((flow for flow in step.flows if not flow.is_else and holds(flow.when, scope)), None)
        return [first] if first else [flow for flow in step.flows if flow.is_else][:1]
    held = [flow for flow in step.flows if flow.when and holds(flow.when, scope)]
    return [flow for flow in step.flows if (not held if flow.is_else else not flow.when or flow in held)]


_MOVES = {Phase.JOIN: joins.arrive, Phase.ENTER: enter, Phase.GATHER: for_each.gather, Phase.LEAVE: _leave}


def show_status(run: Run, token: Token | None) -> None:
    """Show the status of the token's step, or none. A step after the case's ending has that one's by default."""
    text = (run.step(token).status or endings.status_before(run, token)) if token else None
    status = text.in_every_language(run.scope(token)) if text and token else None
    if run.case.clock:
        quoted_by = token.number if token and ("case", "due") in paths_read(text) else None
        run.case = replace(run.case, clock=replace(run.case.clock, quoted_by=quoted_by))
    if status != run.case.status:
        run.case = replace(run.case, status=status)
        quotes_answers = text and any(text.expressions)
        parts = {"personal" if quotes_answers else "data": {"status": status}}
        run.events.append(Event("case.status", answer=None, **parts))


def _complete(run: Run) -> None:
    last = run.last_ended
    try:
        if not (last and endings.is_overruled(run, last)):
            show_status(run, last if last and last.state is TokenState.DONE else None)
    except ExpressionError:
        show_status(run, None)
    run.case = replace(run.case, state=CaseState.COMPLETED)
    places.stop_waiting(run)
    run.events.append(Event("case.completed", {"step": last.step} if last else {}))


def stop(run: Run, state: CaseState) -> None:
    """Cancel or fail the whole case. Failing one that is cancelled only gives up the steps that followed that."""
    if run.case.state is not CaseState.RUNNING:
        for token in run.branches():
            run.withdraw(token)
        return
    first = run.workflow.on_cancel if state is CaseState.CANCELLED else None
    sees = run.latest_answers() if first else {}
    run.events.append(Event(f"case.{state}"))
    for token in run.branches():
        run.withdraw(token)
    show_status(run, None)
    endings.take_back_grant(run)
    run.case = replace(run.case, state=state)
    places.give_back(run, run.workflow.place_fields)
    if first:
        run.ready.append(run.update(visit(run, first, None), sees=sees).number)
