"""Staff members, and what each may do."""

from dataclasses import dataclass
from typing import Literal

from portal.engine.people import usable_address
from portal.errors import Refusal
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.passwords import hash_new_password
from portal.services.sites import Site, record_site_event
from portal.store import staff as store
from portal.store.database import atomically

Right = Literal["read", "operate", "design"]
ADMIN_ROLE = "admin"


@dataclass(frozen=True)
class Staff:
    id: int
    email: str
    name: str
    roles: frozenset[str]
    grants: frozenset[tuple[str, int]]

    @property
    def is_admin(self) -> bool:
        return ADMIN_ROLE in self.roles

    def workflow_ids(self, right: Right) -> set[int] | None:
        """The workflows on which they have a right; None for all of their tenant's. Operating includes reading."""
        enough = (right, "operate") if right == "read" else (right,)
        return None if self.is_admin else {workflow_id for held, workflow_id in self.grants if held in enough}

    def may(self, right: Right, workflow_id: int | None = None) -> bool:
        """With no workflow: on at least one."""
        allowed = self.workflow_ids(right)
        return allowed is None or (bool(allowed) if workflow_id is None else workflow_id in allowed)

    def acting(self, reason: str | None = None) -> Actor:
        return Actor("staff", self.email, reason=reason, sender=f"staff:{self.id}")


def staff_by_id(site: Site, user_id: int) -> Staff | None:
    user = store.user_by_id(site.id, user_id)
    if not user or user.is_disabled:
        return None
    roles = store.roles_of(user.id)
    grants = frozenset() if ADMIN_ROLE in roles else store.grants_of(site.id, roles)
    return Staff(user.id, user.email, user.name or user.email, roles, grants)


def add_staff(site: Site, email: str, roles: list[str], password: str | None, actor: Actor) -> int:
    if not (address := usable_address(email)):
        raise Refusal(Message("%(value)s is not an email address.", value=email[:80]))
    password_hash = None if password is None else hash_new_password(password, address)

    def work() -> int:
        if store.user_by_email(site.id, address):
            raise Refusal(Message("%(email)s already has an account.", email=address))
        record_site_event(site, "user.added", actor, email=address, roles=roles)
        return store.add_user(site.id, address, password_hash, roles).id

    return atomically(work)
