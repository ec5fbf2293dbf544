"""Queries on signed-in browsers."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Row, delete, insert, select, update

from portal.store.database import execute, table
from portal.store.models.staff import SessionRow


def add_session(digest: str, user_id: int, now: datetime) -> None:
    execute(insert(SessionRow).values(digest=digest, user_id=user_id, started_at=now, seen_at=now))


def session_by_digest(digest: str) -> Row[Any] | None:
    return execute(select(table(SessionRow)).filter_by(digest=digest)).first()


def touch_session(digest: str, now: datetime) -> None:
    execute(update(SessionRow).filter_by(digest=digest).values(seen_at=now))


def delete_session(digest: str) -> None:
    execute(delete(SessionRow).filter_by(digest=digest))


def sessions_of(user_id: int) -> Sequence[Row[Any]]:
    return execute(select(table(SessionRow)).filter_by(user_id=user_id).order_by(SessionRow.started_at.desc())).all()


def delete_sessions_of(user_id: int, kept_digest: str) -> None:
    execute(delete(SessionRow).where(SessionRow.user_id == user_id, SessionRow.digest != kept_digest))


def delete_sessions_unseen_since(moment: datetime) -> None:
    execute(delete(SessionRow).where(SessionRow.seen_at < moment))
