"""Gives a case its team, from its answers or by a move of staff, and brings its open tasks along."""

from collections.abc import Iterable
from dataclasses import replace

from portal.engine import people
from portal.engine.changes import Event, Invite
from portal.engine.run import Run
from portal.engine.scopes import scope_of
from portal.engine.state import Token
from portal.workflow.operations import ExpressionError

TEAM_EVENT = "case.team"


def steps_read_by_team(run: Run) -> set[str]:
    """Name the steps from whose answers the team comes. A team that reads none is known from the start."""
    if not (team := run.workflow.team) or run.case.is_passed_on:
        return set()
    names = {name for expression in team.expressions for name in expression.names}
    return names & run.workflow.steps.keys() or {run.workflow.start}


def follow_answers(run: Run, token: Token) -> None:
    """Give the case the team that this token's answers name. Raises ExpressionError if all are in and name none."""
    assert run.workflow.team
    scope = scope_of(run.workflow, run.case, token, run.answer, run.calendar.today(run.now))
    try:
        team = run.workflow.team.name_in(scope)
    except ExpressionError:
        if steps_read_by_team(run) <= token.sees.keys():
            raise
    else:
        move_to_team(run, team)


def follow_latest_answers(run: Run) -> None:
    """Work out the team again after a correction or a migration, on the branch that has read the most."""
    if not (read := steps_read_by_team(run)):
        return
    tokens = run.branches() or [max(run.all_branches(), key=lambda each: each.number)]
    token = max(tokens, key=lambda each: len(read & each.sees.keys()))
    if not token.is_live:  # corrections reach only live tokens
        answers = zip(token.sees, run.answers(list(token.sees.values())), strict=True)
        token = token.but(sees={step: run[answer.token].answer for step, answer in answers})
    follow_answers(run, token)


def move_to_team(run: Run, team: str, *, is_passed_on: bool = False) -> None:
    """Change the team. Every task of a role is announced anew, which ends its claim and its earlier mails."""
    if (former := run.case.team) == team:
        return
    tasks = [token for token in run.live_tokens() if token.is_task and not token.for_applicant]
    roles = {token.number: people.roles_named_for(run, token) for token in tasks if token.role}
    run.case = replace(run.case, team=team, is_passed_on=is_passed_on)
    how = "passed" if is_passed_on else "changed" if former else "given"
    run.events.append(Event(TEAM_EVENT, {"team": team, "former": former, "how": how}))
    leaving = _members(run, former) - _members(run, team) if any(token.recipients for token in tasks) else set()
    invited = {effect.token for effect in run.effects if isinstance(effect, Invite)}
    for token in tasks:
        if token.role:
            role = people.role_in_place_of(run, token, roles[token.number])
            role = role or (team if token.role == former else token.role)
            if token.number not in invited:
                people.give_to_role(run, token, role)
            elif role != token.role:  # its mail, which this command has already asked for, will go to the new role
                people.record_reassignment(run, run.update(token, role=role), (), role)
        elif token.was_handed_over and leaving.intersection(token.recipients):
            _take_from(run, token, leaving, team)


def _members(run: Run, team: str | None) -> set[str]:
    return set(run.members_of(team) or ()) if team else set()


def _take_from(run: Run, token: Token, leaving: Iterable[str], team: str) -> None:
    """End the links that members of the former team were given. A task that is left with nobody goes to the new one."""
    if staying := tuple(address for address in token.recipients if address not in leaving):
        people.record_reassignment(run, token, staying)
        people.hand_over(run, token, staying, None, for_applicant=False)
    else:
        people.give_to_role(run, token, team)
