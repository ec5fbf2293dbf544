"""Where some background work has got to, and when it was last there."""

from datetime import datetime
from typing import Any

from sqlalchemy import Row, select, update

from portal.store.database import execute, table, touch_or_add
from portal.store.models.sites import MarkRow

HEARTBEAT = "sweeps"  # the mark that each round of sweeps sets

_marks = table(MarkRow)


def read_mark(name: str) -> Row[Any] | None:
    return execute(select(_marks).filter_by(name=name)).first()


def set_mark(name: str, at: datetime, position: int = 0) -> None:
    values = {"at": at, "position": position}
    touch_or_add(update(_marks).filter_by(name=name).values(values), _marks, {"name": name, **values})


def lock_mark(name: str, at: datetime) -> int:
    """Its position, which no other transaction can move until this one ends."""
    touch_or_add(update(_marks).filter_by(name=name).values(at=at), _marks, {"name": name, "at": at, "position": 0})
    return int(execute(select(MarkRow.position).filter_by(name=name)).scalar_one())


def last_sweep() -> datetime | None:
    heartbeat = read_mark(HEARTBEAT)
    return heartbeat.at if heartbeat else None
