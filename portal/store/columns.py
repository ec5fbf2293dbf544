"""Column types that behave alike on SQLite, PostgreSQL and MariaDB."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import BigInteger, DateTime, Dialect, Index, Integer, LargeBinary, String, Text, TypeDecorator, text
from sqlalchemy.dialects import mysql

# SQLite numbers rows only through a plain INTEGER key.
Id = BigInteger().with_variant(Integer, "sqlite")
LongText = Text().with_variant(mysql.LONGTEXT(), "mysql")
Bytes = LargeBinary().with_variant(mysql.LONGBLOB(), "mysql")
Name = String(64)
Address = String(254)

# MariaDB's defaults may be latin1, and take "René" for "rene".
TABLE_OPTIONS: dict[str, Any] = {"mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
# Links and caches name rows by id, so SQLite must never give a deleted row's id to a new one.
NUMBERED_TABLE_OPTIONS = {**TABLE_OPTIONS, "sqlite_autoincrement": True}

_ENCODER, _DECODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")), json.JSONDecoder()


class Moment(TypeDecorator[datetime]):
    """Stored as UTC to the microsecond: two of the three databases would drop an offset without converting."""

    impl = DateTime().with_variant(mysql.DATETIME(fsp=6), "mysql")
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def result_processor(self, dialect: Dialect, coltype: Any) -> Callable[[Any], datetime | None]:
        """Read it in one call, where `process_result_value` would take three, for each moment of each row."""
        if dialect.name == "sqlite":
            return lambda text: text and datetime.fromisoformat(text + "Z")
        return lambda value: value and datetime.combine(value, value.time(), UTC)


class Json(TypeDecorator[Any]):
    """JSON kept as text, so that every database gives back the same keys in the same order."""

    impl = LongText
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else _ENCODER.encode(value)

    def result_processor(self, dialect: Dialect, coltype: Any) -> Callable[[Any], Any]:
        return lambda text: text and _DECODER.raw_decode(text)[0]


def partial_index(name: str, *columns: str, where_set: str) -> Index:
    """Index only the rows where a column is set. MariaDB cannot, and indexes them all."""
    condition = text(f"{where_set} IS NOT NULL")
    return Index(name, *columns, sqlite_where=condition, postgresql_where=condition)
