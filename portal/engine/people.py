"""Who a task or a message goes to."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from portal.addresses import usable_address
from portal.engine.changes import Audience, Invite, SendReceipt
from portal.engine.run import Run
from portal.engine.state import IncidentKind, Token, TokenState
from portal.i18n import Message
from portal.workflow import limits
from portal.workflow.model import Assign
from portal.workflow.operations import ExpressionError, describe
from portal.workflow.roles import RoleText
from portal.workflow.values import RowCopy, Value


def _written_addresses(run: Run, token: Token, assign: Assign) -> list[Value]:
    if assign.is_applicant:
        return [run.case.applicant]
    values = [text.value(run.case.language, run.scope(token)) for text in assign.emails or ()]
    return [entry for value in values for entry in (value if isinstance(value, list) else [value])]


class Addresses(NamedTuple):
    usable: tuple[str, ...]
    wrong: Message | None  # what is wrong with the others


def _separate(written: list[Value]) -> Addresses:
    """Separate the usable addresses from the others. A blank optional answer is not wrong."""
    given = [value for value in written if value not in (None, "")]
    usable = tuple(dict.fromkeys(filter(None, map(usable_address, given))))
    if len(usable) > limits.RECIPIENTS:
        return Addresses((), Message("A step can be sent to %(limit)s addresses at most.", limit=limits.RECIPIENTS))
    unusable = [describe(value) for value in given if not usable_address(value)]
    wrong = Message("%(value)s is not an email address.", value=", ".join(unusable[:5])) if unusable else None
    return Addresses(usable, wrong)


def addresses_of(run: Run, token: Token, assign: Assign) -> Addresses:
    try:
        return _separate(_written_addresses(run, token, assign))
    except ExpressionError as error:
        return Addresses((), error.message)


def role_of(run: Run, token: Token, role: RoleText) -> str:
    """Work out a role. Once staff have passed the case on, its team stands for the one that the answers name."""
    case, team = run.case, run.workflow.team
    if case.is_passed_on and case.team and team:
        with suppress(ExpressionError):
            if role == team or role.name_in(run.scope(token)) == team.name_in(run.scope(token)):
                return case.team
    return role.name_in(run.scope(token)) if role.expressions else role.written


def _role_with_members(run: Run, token: Token, role: RoleText) -> str:
    """Work out who gets a message. The case goes on once it is queued, so a computed role is checked beforehand."""
    name = role_of(run, token, role)
    if role.expressions and (members := run.members_of(name)) is not None and not members:
        raise ExpressionError(Message("Nobody has the role “%(role)s”.", role=name))
    return name


def assigns_of(run: Run, token: Token) -> list[Assign]:
    """List what may have given an open task its people: its step, then the step's timeouts."""
    step = run.step(token)
    if not step.task or token.state is not TokenState.PARKED:
        return []
    return [step.task.assign, *(each.to for each in step.timeouts if each.to and each.do == "reassign")]


def roles_named_for(run: Run, token: Token) -> list[str | None]:
    """Give the role that each of `assigns_of` names as the case stands, or None."""

    def named(assign: Assign) -> str | None:
        with suppress(ExpressionError):
            return role_of(run, token, assign.role) if assign.role else None
        return None

    return [named(assign) for assign in assigns_of(run, token)]


def role_in_place_of(run: Run, token: Token, former: list[str | None]) -> str | None:
    """Give the role that is named where this task's was, if it is another. `former` is from `roles_named_for`."""
    pairs = zip(former, roles_named_for(run, token), strict=True)
    return next((new for old, new in pairs if old == token.role and new not in (None, old)), None)


def give_to_role(run: Run, token: Token, role: str) -> None:
    record_reassignment(run, token, (), role)
    hand_over(run, token, (), role, for_applicant=False)


def with_address(value: Value, former: str, address: str) -> Value:
    """Copy a value, with one address in place of another wherever that is a whole answer."""
    if isinstance(value, dict):
        parts = {name: with_address(entry, former, address) for name, entry in value.items()}
        return value.but(parts) if isinstance(value, RowCopy) else parts
    if isinstance(value, list):
        return [with_address(entry, former, address) for entry in value]
    return address if usable_address(value) == former else value


def audience(run: Run, token: Token, assigns: Iterable[Assign]) -> Audience:
    """Work out who gets a message. Raises ExpressionError if it could not reach everyone that it names."""
    assigns = list(assigns)
    addresses, wrong = _separate([value for assign in assigns for value in _written_addresses(run, token, assign)])
    roles = tuple(_role_with_members(run, token, assign.role) for assign in assigns if assign.role)
    if wrong or not (addresses or roles):
        raise ExpressionError(wrong or Message("There is nobody to send this message to."))
    return Audience(addresses, roles)


def assign_task(run: Run, token: Token, assign: Assign) -> None:
    """Give a parked task to its people. If there are none it stays parked, and an incident says so."""
    addresses, wrong = addresses_of(run, token, assign)
    try:
        role = role_of(run, token, assign.role) if assign.role else None
    except ExpressionError as error:
        role, wrong = None, error.message
    # An applicant who has just pressed Send is led to the task and needs no address.
    reachable = addresses or role or (assign.is_applicant and run.applicant_is_here)
    hand_over(run, token, addresses, role, for_applicant=assign.is_applicant)
    if token.generation and (task := run.step(token).task) and assign == task.assign:
        run.update(token, assigned_again=run[token.number].generation)
    if wrong or not reachable:
        run.report(token, IncidentKind.NOBODY, wrong or Message("Nobody is assigned to this task."))


def record_reassignment(run: Run, token: Token, addresses: tuple[str, ...], role: str | None = None) -> None:
    run.record("task.reassigned", token, {"from": list(token.recipients), "to": list(addresses)}, role=role)


def name_reviewer(run: Run, token: Token, by: str | None) -> Token:
    """Make an item that names its reviewer name whoever answers it, if it was handed on."""
    by = token.recipients[0] if len(token.recipients) == 1 else usable_address(by)
    if not (token.fan and by and token.generation > 1 and (task := run.step(token).task) and task.assign.emails):
        return token
    named = addresses_of(run, token, task.assign).usable
    if by in named:
        return token
    return run.update(token, item=with_address(token.item, named[0], by)) if named else token


def hand_over(run: Run, token: Token, addresses: tuple[str, ...], role: str | None, for_applicant: bool) -> None:
    """Give a task to these people, and invite them. Earlier links to it die."""
    token = run[token.number]
    run.close_incidents(token, IncidentKind.NOBODY)
    run.update(
        token,
        recipients=addresses,
        role=role,
        for_applicant=for_applicant,
        claimed_by=None,
        generation=token.generation + 1,
    )
    run.effects.append(Invite(token.number))


def name_applicant(run: Run, token: Token, address: str) -> None:
    """Change the applicant's address, and move the tasks sent to the former one, which may be a stranger's."""
    former = run.case.applicant
    if address == former:
        return
    run.case = replace(run.case, applicant=address)
    run.effects.append(SendReceipt(token.number))
    for other in run.live_tokens() if former else ():
        if other.is_task and other.for_applicant and other.recipients and other.number != token.number:
            record_reassignment(run, other, (address,))
            hand_over(run, other, (address,), None, for_applicant=True)
