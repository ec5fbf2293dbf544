"""Keys for programs. Only a digest is stored: a key is random enough that no slow hash is needed."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Row

from portal import current
from portal.errors import NotFound, Refusal
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.sites import Site, record_site_event
from portal.store import api_keys as store
from portal.store.database import atomically


@dataclass(frozen=True)
class ApiKey:
    id: int
    name: str
    may_write: bool
    created_at: datetime

    def acting(self, reason: str | None = None) -> Actor:
        return Actor("api", self.name, reason=reason, sender=f"api:{self.id}")


def add_key(site: Site, name: str, may_write: bool, actor: Actor) -> str:
    """The key itself, which cannot be shown again."""
    if not re.fullmatch(r"[\w.-]{1,64}", name):
        raise Refusal(Message("A key’s name is 64 letters, digits, dots or dashes at most."))
    secret = f"portal_{secrets.token_urlsafe(32)}"

    def work() -> None:
        if not store.add_key(site.id, name, _digest(secret), may_write, current.now()):
            raise Refusal(Message("There is already a key named “%(name)s”.", name=name))
        record_site_event(site, "key.added", actor, name=name, write=may_write)

    atomically(work)
    return secret


def revoke_key(site: Site, name: str, actor: Actor) -> None:
    def work() -> None:
        if not store.delete_key(site.id, name):
            raise NotFound(Message("There is no key named “%(name)s”.", name=name[:64]))
        record_site_event(site, "key.revoked", actor, name=name)

    atomically(work)


def keys_of(site: Site) -> list[ApiKey]:
    return [_key_from(row) for row in store.keys_of(site.id)]


def recognise(site: Site, secret: str) -> ApiKey | None:
    row = store.key_by_digest(site.id, _digest(secret))
    return _key_from(row) if row else None


def _key_from(row: Row[Any]) -> ApiKey:
    return ApiKey(row.id, row.name, row.may_write, row.created_at)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
