"""What an administrator does to accounts: invite, give roles, disable."""

from collections.abc import Iterable

from portal.errors import Refusal, Stale
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.identity.sessions import end_sessions_of
from portal.services.identity.staff import ADMIN_ROLE, add_staff, clean_roles, find_account
from portal.services.mail.site_letters import Invitation
from portal.services.outbox import queue
from portal.services.sites import Site, record_site_event
from portal.store import staff as store
from portal.store.database import atomically
from portal.store.models.staff import UserRow
from portal.store.outbox import Job
from portal.store.sites import lock_tenant


def staff_list(site: Site, after: str = "", limit: int | None = None) -> list[tuple[UserRow, list[str]]]:
    users = store.staff_after(site.id, after, limit)
    roles = store.roles_by_user([user.id for user in users])
    return [(user, roles[user.id]) for user in users]


def roles_of(user: UserRow) -> frozenset[str]:
    return store.roles_of(user.id)


def invite(site: Site, email: str, name: str, roles: list[str], actor: Actor) -> int:
    def work() -> int:
        user_id = add_staff(site, email, roles, None, actor, name=name)
        send_invitation(site, user_id, actor)
        return user_id

    return atomically(work)


def send_invitation(site: Site, user_id: int, actor: Actor) -> None:
    """Mail an invitation. An earlier invitation stops working."""

    def work() -> None:
        lock_tenant(site.id)
        user = find_account(site, user_id)
        if user.has_joined or user.is_disabled:
            raise Stale(Message("This account is no longer waiting for an invitation."))
        store.update_user(user.id, generation=user.generation + 1)
        record_site_event(site, "user.invited", actor, email=user.email)
        queue([Invitation(user=user.id, generation=user.generation + 1).job(site.id, user.email)])

    atomically(work)


def set_roles(site: Site, user_id: int, roles: Iterable[str], actor: Actor, seen: Iterable[str] | None = None) -> None:
    """Change a person's roles.

    `seen` is what the page showed: a stale page must not give back a role that was just taken away.
    """
    wanted = clean_roles(roles)

    def work() -> None:
        lock_tenant(site.id)
        user = find_account(site, user_id)
        if seen is not None and store.roles_of(user.id) not in (wanted, frozenset(seen)):
            raise Stale(Message("Someone else has just changed this. Check it, and save again."))
        if ADMIN_ROLE not in wanted:
            _keep_an_administrator(site, user)
        replace_roles(site, user, wanted, actor)

    atomically(work)


def replace_roles(site: Site, user: UserRow, wanted: frozenset[str], actor: Actor) -> None:
    """Write a person's roles. Within the caller's transaction, under the tenant's lock."""
    held = store.roles_of(user.id)
    if held != wanted:
        store.set_roles(user.id, wanted)
        changes = {"added": sorted(wanted - held), "removed": sorted(held - wanted)}
        record_site_event(site, "user.roles_changed", actor, email=user.email, **changes)
    if held - wanted:
        _return_tasks(site, user, held - wanted)


def set_disabled(site: Site, user_id: int, is_disabled: bool, actor: Actor) -> None:
    def work() -> None:
        lock_tenant(site.id)
        user = find_account(site, user_id)
        if user.is_disabled == is_disabled:
            return
        if is_disabled:
            _keep_an_administrator(site, user)
            _return_tasks(site, user, store.roles_of(user.id))
        store.update_user(user.id, is_disabled=is_disabled, generation=UserRow.generation + 1)
        end_sessions_of(user.id)
        record_site_event(site, "user.disabled" if is_disabled else "user.enabled", actor, email=user.email)

    atomically(work)


def is_last_administrator(site: Site, user: UserRow) -> bool:
    """Tell it under the tenant's lock. One who was only invited does not count: the mail may never have arrived."""
    return [admin.id for admin in store.members_of(site.id, ADMIN_ROLE) if admin.has_joined] == [user.id]


def _keep_an_administrator(site: Site, leaving: UserRow) -> None:
    if is_last_administrator(site, leaving):
        raise Refusal(Message("This is the last administrator who can sign in. Name another one first."))


def _return_tasks(site: Site, user: UserRow, roles: frozenset[str]) -> None:
    queue([Job("return_tasks", site.id, {"user": user.id, "roles": sorted(roles)})])
