"""Counters that start again when their period ends. The guard is in the UPDATE, so workers cannot overshoot."""

from datetime import datetime

from sqlalchemy import case, delete, literal, or_, select, update

from portal.store.columns import Moment
from portal.store.database import execute, insert_unless_present, table
from portal.store.models.counters import CounterRow


def count(digest: str, amount: int, most: int, now: datetime, period_end: datetime) -> bool:
    """False, with nothing counted, if the counter has reached `most` in its present period."""
    has_ended = CounterRow.ends_at <= now
    counting = (
        update(table(CounterRow))
        .where(CounterRow.digest == digest, or_(has_ended, CounterRow.used < most))
        # MariaDB assigns from left to right, so `ends_at` must change last.
        .ordered_values(
            ("used", case((has_ended, amount), else_=CounterRow.used + amount)),
            ("ends_at", case((has_ended, literal(period_end, Moment)), else_=CounterRow.ends_at)),
        )
    )
    if execute(counting).rowcount:
        return True
    execute(insert_unless_present(table(CounterRow)), {"digest": digest, "used": 0, "ends_at": period_end})
    return bool(execute(counting).rowcount)


def uncount_one(digest: str) -> None:
    counted = (CounterRow.digest == digest, CounterRow.used > 0)
    execute(update(table(CounterRow)).where(*counted).values(used=CounterRow.used - 1))


def end_of_period(digest: str) -> datetime | None:
    return execute(select(CounterRow.ends_at).filter_by(digest=digest)).scalar()


def delete_ended(now: datetime, limit: int) -> int:
    has_ended = CounterRow.ends_at <= now
    digests = execute(select(CounterRow.digest).where(has_ended).limit(limit)).scalars().all()
    if digests:
        execute(delete(table(CounterRow)).where(CounterRow.digest.in_(digests), has_ended))
    return len(digests)
