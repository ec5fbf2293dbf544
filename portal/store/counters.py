"""Counters that start again when their period ends. The guard is in the UPDATE, so workers cannot overshoot."""

from datetime import datetime
from functools import cache
from importlib import import_module

from sqlalchemy import Executable, Integer, bindparam, case, or_, select, update

from portal.store.columns import Moment
from portal.store.database import add_if_absent, db, execute, table
from portal.store.models.counters import CounterRow

_counters = table(CounterRow)
_HAS_ENDED, _AMOUNT = _counters.c.ends_at <= bindparam("now"), bindparam("amount", type_=Integer)
_PERIOD_END = bindparam("period_end", type_=Moment)
_HAS_ROOM = or_(_HAS_ENDED, _counters.c.used < bindparam("most"))
# MariaDB assigns from left to right, so `ends_at` must change last.
_COUNTED = {
    "used": case((_HAS_ENDED, _AMOUNT), else_=_counters.c.used + _AMOUNT),
    "ends_at": case((_HAS_ENDED, _PERIOD_END), else_=_counters.c.ends_at),
}
_COUNT = (
    update(_counters).where(_counters.c.digest == bindparam("counter"), _HAS_ROOM).ordered_values(*_COUNTED.items())
)


def count(digest: str, amount: int, most: int, now: datetime, period_end: datetime) -> bool:
    """Count one more, or return False if the counter has reached `most` in its present period."""
    given = {"counter": digest, "amount": amount, "most": most, "now": now, "period_end": period_end}
    if (dialect := db.engine.dialect.name) != "mysql":
        return bool(execute(_add_or_count(dialect), given).rowcount)
    # MariaDB has such a statement too, but gives the same count for a row that it added and one that it left alone.
    if execute(_COUNT, given).rowcount:
        return True
    if add_if_absent(_counters, {"digest": digest, "used": amount, "ends_at": period_end}):
        return True
    return bool(execute(_COUNT, given).rowcount)  # another may have added it since


@cache
def _add_or_count(dialect: str) -> Executable:
    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert
    first = insert(_counters).values(digest=bindparam("counter"), used=_AMOUNT, ends_at=_PERIOD_END)
    statement: Executable = first.on_conflict_do_update(index_elements=["digest"], set_=_COUNTED, where=_HAS_ROOM)
    return statement.execution_options(preserve_rowcount=True)


def uncount_one(digest: str) -> None:
    counted = (CounterRow.digest == digest, CounterRow.used > 0)
    execute(update(_counters).where(*counted).values(used=CounterRow.used - 1))


def end_of_period(digest: str) -> datetime | None:
    return execute(select(CounterRow.ends_at).filter_by(digest=digest)).scalar()
