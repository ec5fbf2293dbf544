"""Staff members, and what each may do."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from portal.errors import NotFound, WrongEntry
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.entries import clean_address, clean_name
from portal.services.identity.passwords import hash_new_password
from portal.services.sites import Site, record_site_event
from portal.store import staff as store
from portal.store.database import atomically
from portal.store.models.staff import UserRow
from portal.store.sites import lock_tenant
from portal.store.teams import EVERY_CASE, Filed, Reach
from portal.workflow import limits

Right = Literal["read", "operate", "design"]
Grant = Literal["read", "read_team", "operate", "operate_team", "design"]
ADMIN_ROLE = "admin"
MOST_ROLES = 100  # each is two branches of the inbox's query, and SQLite takes 500


class AddressTaken(WrongEntry):
    pass


@dataclass(frozen=True)
class Staff:
    id: int
    email: str
    name: str
    roles: frozenset[str]
    grants: frozenset[tuple[str, int]]
    has_second_factor: bool = False

    def lacks_second_factor(self, site: Site) -> bool:
        """Tell whether they must set one up before any staff page opens."""
        return site.requires_second_factor and bool(self.roles) and not self.has_second_factor

    @property
    def is_admin(self) -> bool:
        return ADMIN_ROLE in self.roles

    def reach(self, right: Right) -> Reach:
        """Give the cases on which they have a right."""
        return reach_of(self.roles, self.grants, right)

    def workflow_ids(self, right: Right) -> frozenset[int] | None:
        """Give the workflows on which they have a right, if only for their team; None for all of their tenant's."""
        return self.reach(right).workflow_ids

    def may_on_all(self, right: Right, workflow_id: int) -> bool:
        """Say whether they have a right on every case of a workflow, whatever its team."""
        return self.may(right, workflow_id) and workflow_id not in self.reach(right).limited

    def may_on(self, right: Right, case: Filed) -> bool:
        return self.reach(right).covers(case)

    def may(self, right: Right, workflow_id: int | None = None) -> bool:
        """Say whether they have a right on a workflow, or on at least one. About a case, ask `may_on`."""
        allowed = self.workflow_ids(right)
        return allowed is None or (bool(allowed) if workflow_id is None else workflow_id in allowed)

    def may_edit_table(self, table_id: int | None = None) -> bool:
        """Say whether they may edit a table, or at least one."""
        own = {subject for held, subject in self.grants if held == store.EDIT_TABLE}
        return self.is_admin or (bool(own) if table_id is None else table_id in own)

    def acting(self, reason: str | None = None) -> Actor:
        return Actor("staff", self.email, reason=reason, sender=f"staff:{self.id}")


def reach_of(roles: frozenset[str], grants: Collection[tuple[str, int]], right: Right) -> Reach:
    """Work out the cases on which these roles, with their grants, give a right. Operating includes reading."""
    if ADMIN_ROLE in roles:
        return EVERY_CASE
    enough = (right, "operate") if right == "read" else (right,)
    whole = frozenset(workflow_id for held, workflow_id in grants if held in enough)
    some = frozenset(workflow_id for held, workflow_id in grants if held.removesuffix("_team") in enough)
    return Reach(whole, some - whole, roles)


def staff_by_id(site: Site, user_id: int) -> Staff | None:
    user = store.user_by_id(site.id, user_id)
    if not user or user.is_disabled:
        return None
    roles = store.roles_of(user.id)
    grants = frozenset() if ADMIN_ROLE in roles else store.grants_of(site.id, roles)
    return Staff(user.id, user.email, user.label, roles, grants, bool(user.totp_seed))


def roles_in_use(site: Site) -> list[str]:
    """List the roles that someone who may sign in has."""
    return store.roles_in_use(site.id)


def find_account(site: Site, user_id: int) -> UserRow:
    if not (user := store.user_by_id(site.id, user_id)):
        raise NotFound(Message("There is no such account."))
    return user


def account_of(site: Site, email: str) -> UserRow:
    if not (user := store.user_by_email(site.id, clean_address(email))):
        raise NotFound(Message("%(email)s has no account.", email=email))
    return user


def add_staff(
    site: Site, email: str, roles: Iterable[str], password: str | None, actor: Actor, *, name: str = ""
) -> int:
    address, held, name = clean_address(email), clean_roles(roles), clean_name(name)
    password_hash = None if password is None else hash_new_password(password, address)

    def work() -> int:
        lock_tenant(site.id)
        if store.user_by_email(site.id, address):
            raise AddressTaken("email", Message("%(email)s already has an account.", email=address))
        record_site_event(site, "user.added", actor, email=address, roles=sorted(held))
        return store.add_user(site.id, address, held, name=name, password_hash=password_hash).id

    return atomically(work)


def clean_roles(typed: Iterable[str]) -> frozenset[str]:
    roles = frozenset(filter(None, (role.strip() for role in typed)))
    if len(roles) > MOST_ROLES or any(len(role) > limits.NAME_LENGTH or not role.isprintable() for role in roles):
        raise WrongEntry(
            "new_role",
            Message(
                "Give %(most)s roles at most, of up to %(length)s characters.",
                most=MOST_ROLES,
                length=limits.NAME_LENGTH,
            ),
        )
    return roles
