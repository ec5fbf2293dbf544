"""Opens, reads and ends sessions. They are in the database, so that ending one ends every copy of its cookie."""

import hashlib
import secrets
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Row, Table

from portal import current
from portal.services.identity.staff import Staff, staff_by_id
from portal.services.sites import Site
from portal.store import sessions as store
from portal.store.database import atomically

# Noting every request would make each page a write.
NOTED_EVERY = timedelta(minutes=1)


def session_limits() -> tuple[timedelta, timedelta]:
    """Give how long a session may stay idle, and how long it may last."""
    given = current.settings().variables
    idle, lifetime = given.duration("SESSION_IDLE", "30m"), given.duration("SESSION_LIFETIME", "12h")
    return timedelta(seconds=idle.seconds), timedelta(seconds=lifetime.seconds)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def open_session(user_id: int, id_token: str | None = None, is_multi_factor: bool = False) -> str:
    """Open an account's session, and give the secret for the cookie."""
    return _open(store.ACCOUNTS, user_id=user_id, id_token=id_token, is_multi_factor=is_multi_factor)


def open_resident_session(site: Site, email: str, id_token: str) -> str:
    return _open(store.RESIDENTS, tenant_id=site.id, email=email, id_token=id_token)


def _open(kind: Table, **columns: Any) -> str:
    secret = secrets.token_urlsafe(32)
    atomically(lambda: store.add_session(kind, _digest(secret), current.now(), **columns))
    return secret


def holder_of(site: Site, secret: str) -> Staff | None:
    found = _live(store.ACCOUNTS, secret)
    if not found or not (holder := staff_by_id(site, found.user_id)):
        return None
    _note_use(store.ACCOUNTS, found)
    return replace(holder, has_second_factor=True) if found.is_multi_factor else holder


def resident_of(site: Site, secret: str) -> str | None:
    """Give the address of the resident whose session this is."""
    found = _live(store.RESIDENTS, secret)
    if not found or found.tenant_id != site.id:
        return None
    _note_use(store.RESIDENTS, found)
    return str(found.email)


def _live(kind: Table, secret: str) -> Row[Any] | None:
    found = store.session_by_digest(kind, _digest(secret))
    return found if found and _is_live(found) else None


def _note_use(kind: Table, session: Row[Any]) -> None:
    now = current.now()
    if now - session.seen_at >= min(NOTED_EVERY, session_limits()[0] / 2):
        atomically(lambda: store.touch_session(kind, session.digest, now))


def began_within(secret: str, period: timedelta) -> bool:
    found = _live(store.ACCOUNTS, secret)
    return bool(found and current.now() - found.started_at < period)


def end_session(secret: str, *, of_resident: bool = False) -> str | None:
    """End a session, and give its ID token if a provider opened it."""
    kind = store.RESIDENTS if of_resident else store.ACCOUNTS
    return atomically(lambda: store.delete_session(kind, _digest(secret)))


def end_sessions_of(user_id: int, but: str = "") -> None:
    atomically(lambda: store.delete_sessions_of(user_id, _digest(but)))


def other_sessions(user_id: int, secret: str) -> list[tuple[datetime, datetime]]:
    """Give when each of a person's other live sessions began, and when it was last used."""
    rows = store.sessions_of(user_id)
    return [(row.started_at, row.seen_at) for row in rows if row.digest != _digest(secret) and _is_live(row)]


def forget_idle_sessions() -> None:
    atomically(lambda: store.delete_sessions_unseen_since(current.now() - session_limits()[0]))


def _is_live(session: Row[Any]) -> bool:
    now, (idle, lifetime) = current.now(), session_limits()
    return bool(now - session.seen_at < idle and now - session.started_at < lifetime)
