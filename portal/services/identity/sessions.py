"""Sessions are kept in the database, so that ending one ends every copy of its cookie."""

import hashlib
import secrets
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Row

from portal import current
from portal.services.identity.staff import Staff, staff_by_id
from portal.services.sites import Site
from portal.store import sessions as store
from portal.store.database import atomically

# Noting every request would make each page a write.
NOTED_EVERY = timedelta(minutes=1)


def session_limits() -> tuple[timedelta, timedelta]:
    """How long a session may stay idle, and how long it may last."""
    given = current.settings().variables
    idle, lifetime = given.duration("SESSION_IDLE", "30m"), given.duration("SESSION_LIFETIME", "12h")
    return timedelta(seconds=idle.seconds), timedelta(seconds=lifetime.seconds)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def open_session(user_id: int) -> str:
    """Returns the secret for the cookie."""
    secret = secrets.token_urlsafe(32)
    atomically(lambda: store.add_session(_digest(secret), user_id, current.now()))
    return secret


def holder_of(site: Site, secret: str) -> Staff | None:
    found = store.session_by_digest(_digest(secret))
    if not found or not _is_live(found):
        return None
    holder, now, idle = staff_by_id(site, found.user_id), current.now(), session_limits()[0]
    if holder and now - found.seen_at >= min(NOTED_EVERY, idle / 2):
        atomically(lambda: store.touch_session(found.digest, now))
    return holder


def end_session(secret: str) -> None:
    atomically(lambda: store.delete_session(_digest(secret)))


def end_sessions_of(user_id: int, but: str = "") -> None:
    atomically(lambda: store.delete_sessions_of(user_id, _digest(but)))


def other_sessions(user_id: int, secret: str) -> list[tuple[datetime, datetime]]:
    """When each of a person's other live sessions began, and when it was last used."""
    rows = store.sessions_of(user_id)
    return [(row.started_at, row.seen_at) for row in rows if row.digest != _digest(secret) and _is_live(row)]


def forget_idle_sessions() -> None:
    atomically(lambda: store.delete_sessions_unseen_since(current.now() - session_limits()[0]))


def _is_live(session: Row[Any]) -> bool:
    now, (idle, lifetime) = current.now(), session_limits()
    return bool(now - session.seen_at < idle and now - session.started_at < lifetime)
