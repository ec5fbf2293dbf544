"""Says how a move would leave the case as a whole: its ending, status, team and places."""

from collections.abc import Iterator

from portal.engine.state import CaseState, Phase, Token
from portal.i18n import Message, pick
from portal.services.casework.consequences.played import Consequence, PlayedMove
from portal.workflow.model import Result

_STOPS = {
    CaseState.CANCELLED: Message("This case would be cancelled."),
    CaseState.FAILED: Message("This case would be marked as failed."),
}
_RESULTS = {
    Result.GRANTED: Message("The request would be granted"),
    Result.REFUSED: Message("The request would be refused"),
}


def describe_result(move: PlayedMove) -> Iterator[Consequence]:
    was, case, passed_over = move.before.case, move.after.case, _passed_over(move)
    status = pick(case.status or {}, move.language)
    if case.ending != was.ending and not case.ending:
        yield move.say(Message("The request would no longer be granted."), is_warning=True)
    if case.ending != was.ending and case.ending:
        yield _with_missing_steps(move, passed_over, _RESULTS[case.ending])
    if case.state is was.state:
        if case.status != was.status and status:
            yield move.say(Message("The status would become “%(status)s”.", status=status))
        if not case.ending and passed_over and (ends := _ends_in_reach(move, passed_over)):
            yield _with_missing_steps(
                move, passed_over, Message("This case could then still end as %(ends)s", ends=ends)
            )
        return
    if case.state is not CaseState.COMPLETED:
        yield move.say(_STOPS[case.state])
    elif status:
        yield _with_missing_steps(move, passed_over, Message("This case would end as “%(status)s”", status=status))
    else:
        yield _with_missing_steps(move, passed_over, Message("This case would be completed"))
    if move.file.case.parent_id:
        yield move.say(Message("The case that started this one would go on."))


def describe_team(move: PlayedMove) -> Iterator[Consequence]:
    was, team = move.before.case.team, move.after.case.team
    if was and team != was:
        moves = Message("The case would leave the team “%(former)s” for the team “%(team)s”.", former=was, team=team)
        yield move.say(moves, is_warning=not move.after.case.is_passed_on)


def describe_places(move: PlayedMove) -> Iterator[Consequence]:
    kept = {place.id for place in move.after.shared.places}
    if lost := [place.label for place in move.before.shared.places if place.id not in kept]:
        names = move.list_names(pick(label or {}, move.language) for label in lost)
        yield move.say(Message("It would lose its place, or its turn on the waiting list: %(names)s.", names=names))


def _with_missing_steps(move: PlayedMove, passed_over: list[Token], result: Message) -> Consequence:
    """Say a result, as a warning if it would be reached without some steps."""
    if not passed_over or move.after.case.ending is Result.REFUSED:
        return move.say(Message("%(result)s.", result=result))
    left_out = [token for token in passed_over if token.phase is not Phase.JOIN]
    steps = move.list_names(
        move.quote(title) + (f" ({move.people(tokens)})" if tokens[0].fan and tokens[0].recipients else "")
        for title, tokens in move.by_title(left_out or passed_over)
    )
    if not left_out:
        lacking = Message("%(result)s, without all that %(steps)s waits for.", result=result, steps=steps)
    elif any((task := move.file.step(token.step).task) and task.outcomes for token in left_out):
        lacking = Message("%(result)s, with no approval at %(steps)s.", result=result, steps=steps)
    else:
        lacking = Message("%(result)s, without %(steps)s.", result=result, steps=steps)
    return move.say(lacking, is_warning=True)


def _passed_over(move: PlayedMove) -> list[Token]:
    """List the tasks that would end unanswered, the steps that would be skipped and the joins that would be forced.

    A case that is sent back will come to the steps after that point again, so those are left out.
    """
    events = (event.data for event in move.changes.events)
    forced = {data["token"] for data in events if data.get("how") == "skip" or data.get("do") == "join"}
    again = [token.step for token in move.changes.created if token.is_live and token.previous and not token.fan]
    coming = {*again, *(name for step in again for name in move.after.workflow.graph.ahead_of(step))}

    def is_passed_over(old: Token, new: Token) -> bool:
        if old.phase is Phase.JOIN:
            return old.number in forced
        is_task = old.phase is Phase.WORK and move.file.step(old.step).task is not None
        return old.is_live and not new.is_live and (is_task or old.number in forced)

    return [old for old, new in move.changes.updated if is_passed_over(old, new) and new.step not in coming]


def _ends_in_reach(move: PlayedMove, passed_over: list[Token]) -> str:
    """Name the grants that open branches can come to; in a workflow without endings, every last status."""
    workflow = move.after.workflow
    first, avoided = (token.step for token in move.after.branches()), {token.step for token in passed_over}
    reachable = workflow.graph.reachable_avoiding(first, avoided)
    steps = (step for step in workflow.steps.values() if step.name in reachable)
    if workflow.has_endings:
        last = [step for step in steps if step.ending and step.ending.result is Result.GRANTED]
    else:
        last = [step for step in steps if step.status and not step.flows]
    ends = [move.quote((step.status or step.title).render(move.language)) for step in last]
    return f" {Message('or').in_language(move.language)} ".join(dict.fromkeys(ends))
