"""A staff member's tasks: their own, their roles', and those of the colleagues for whom they stand in."""

from dataclasses import dataclass, replace

from portal import current
from portal.engine.changes import TransactionEffect
from portal.engine.rescue import Claim
from portal.engine.state import Token
from portal.errors import NotFound, Refusal
from portal.i18n import Message
from portal.services import tasks
from portal.services.commands import perform
from portal.services.identity.staff import ADMIN_ROLE, Staff, reach_of
from portal.services.identity.teams import members_for
from portal.services.mail.case_letters import RoleTask
from portal.services.paging import cut_page
from portal.services.sites import Site
from portal.services.transaction_effects import Performed, QueueJobs, apply_effect
from portal.services.workflows import version_by_id
from portal.store import cases, staff
from portal.store.inbox import EVERY_TASK, Narrowing, OpenTask, Place, open_tasks
from portal.store.models.staff import UserRow
from portal.store.records import StoredCase, role_inbox
from portal.store.teams import Reach
from portal.workflow.model import Step, Workflow

PAGE = 50


@dataclass(frozen=True)
class Inbox:
    """Whose tasks one person answers today."""

    site: Site
    owner: Staff
    absent: list[UserRow]
    roles: dict[str, str | None]  # each with the absent colleague from whom it comes, if it is not the owner's
    reach: Reach  # of all those roles together

    @property
    def addresses(self) -> dict[int, str]:
        return {self.owner.id: self.owner.email} | {user.id: user.email for user in self.absent}

    @property
    def inboxes(self) -> list[str]:
        return [*self.addresses.values(), *map(role_inbox, self.roles)]

    def covers(self, case: StoredCase, token: Token) -> bool:
        if token.role:
            return token.role in self.roles and not self.reach.hides(case)
        return not token.for_applicant and any(address in token.recipients for address in self.addresses.values())

    def acts_for(self, token: Token) -> str | None:
        """Give the absent colleague whose task this is, if it is not the owner's."""
        if token.claimed_by != self.owner.id and token.claimed_by in self.addresses:
            return self.addresses[token.claimed_by]
        if token.role or self.owner.email in token.recipients:
            return self.roles.get(token.role or "")
        return next(user.email for user in self.absent if user.email in token.recipients)


@dataclass(frozen=True)
class InboxRow:
    task: OpenTask
    workflow: Workflow
    step: Step
    holder: str | None  # the name of whoever has it, if that is not the inbox's owner
    is_late: bool


@dataclass(frozen=True)
class Opened:
    assignment: tasks.Assignment
    holder: UserRow | None
    is_held_elsewhere: bool
    colleagues: list[UserRow]  # to whom it can be handed


def inbox_of(site: Site, member: Staff) -> Inbox:
    absent = staff.replaced_by(member.id, site.calendar.today(current.now()))
    theirs = staff.roles_by_user([user.id for user in absent]) if absent else {}
    roles: dict[str, str | None] = {role: user.email for user in absent for role in theirs[user.id]}
    grants = member.grants | staff.grants_of(site.id, roles) if roles else member.grants
    reach = reach_of(member.roles | (roles.keys() - {ADMIN_ROLE}), grants, "read")
    return Inbox(site, member, absent, roles | dict.fromkeys(member.roles), reach)


def entries(
    user_inbox: Inbox,
    *,
    only_mine: bool = False,
    after: Place | None = None,
    limit: int = PAGE,
    narrowing: Narrowing = EVERY_TASK,
) -> tuple[list[InboxRow], Place | None]:
    """Give one page by due date, and where the next one starts."""
    inboxes = user_inbox.addresses.values() if only_mine else user_inbox.inboxes
    holders = user_inbox.addresses if only_mine else ()
    found = open_tasks(user_inbox.site.id, inboxes, holders, after, limit + 1, user_inbox.reach, narrowing)
    listed, following = cut_page(found, limit, lambda task: task.place)
    others = {task.token.claimed_by for task in listed if task.token.claimed_by} - {user_inbox.owner.id}
    names: dict[int | str, str] = {user.email: user.label for user in user_inbox.absent}
    names |= {user.id: user.label for user in staff.users_by_id(user_inbox.site.id, others)} if others else {}
    now, page = current.now(), []
    for task in listed:
        token, workflow = task.token, version_by_id(task.case.version_id).outline
        holder, is_late = names.get(token.claimed_by or task.inbox), bool(token.due and token.due <= now)
        page.append(InboxRow(task, workflow, workflow.steps[token.step], holder, is_late))
    return page, following


def _own_task(user_inbox: Inbox, reference: str, number: int) -> tuple[StoredCase, Token]:
    found = cases.case_and_token(user_inbox.site.id, reference, number)
    if not found or not user_inbox.covers(*found):
        raise NotFound(Message("This task is not in your inbox. It may have been given to someone else."))
    return found


def open_task(user_inbox: Inbox, reference: str, number: int) -> Opened:
    case, token = _own_task(user_inbox, reference, number)
    actor = replace(user_inbox.owner.acting(), on_behalf_of=user_inbox.acts_for(token))
    is_held_here = token.claimed_by in user_inbox.addresses
    assignment = tasks.open_token(
        user_inbox.site, case, number, actor, token.claimed_by if is_held_here else user_inbox.owner.id
    )
    if not assignment.token or assignment.token.generation != token.generation:
        return open_task(user_inbox, reference, number)  # reassigned between the two reads
    if assignment.closed or not token.role:
        return Opened(assignment, None, False, [])
    holder = staff.user_by_id(user_inbox.site.id, token.claimed_by) if token.claimed_by else None
    members = members_for(case, token.role)
    colleagues = [user for user in members if user.id not in (user_inbox.owner.id, token.claimed_by)]
    return Opened(assignment, holder, bool(holder and not is_held_here), colleagues)


def give(user_inbox: Inbox, reference: str, number: int, *, seen_with: int | None, to: int | None) -> UserRow | None:
    """Claim, release (`to` is None) or hand over. Refused if it is no longer with whom the page showed."""
    case, token = _own_task(user_inbox, reference, number)
    is_handed_over = to not in (None, user_inbox.owner.id)
    members = members_for(case, token.role or "") if is_handed_over else []
    taker = next((user for user in members if user.id == to), None)
    if is_handed_over and not taker:
        raise Refusal(Message("A task can be handed only to someone who has its role."))
    if token.role and token.claimed_by == to:
        return taker  # a double click

    effects: list[TransactionEffect] = [RequireGeneration(number, token.generation)]
    if taker and not taker.digest_at:
        letter = RoleTask(generation=token.generation, handed_by=user_inbox.owner.name)
        mail = letter.job(user_inbox.site.id, taker.email, taker.language, case.id, number)
        effects.append(QueueJobs([mail]))
    perform(case.id, Claim(number, seen_with, to), user_inbox.owner.acting(), effects=effects)
    return taker


@dataclass(frozen=True)
class RequireGeneration(TransactionEffect):
    """Refuse the command if the task has been given to other people since it was read."""

    token: int
    generation: int


@apply_effect.register
def _require_generation(effect: RequireGeneration, performed: Performed) -> None:
    if performed.changes.tokens[effect.token].generation != effect.generation:
        raise NotFound(Message("This task is not in your inbox. It may have been given to someone else."))
