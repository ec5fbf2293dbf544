"""Every row, in a form that any of the three databases takes back.

Tables are read from the database and not from the models, so that an older schema's dump loads as it was made.
"""

import base64
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from typing import Any

from sqlalchemy import Boolean, Column, Connection, Date, DateTime, MetaData, Table, func, insert, select, text, update

from portal.store.connections import lift_time_limit
from portal.store.database import db

BATCH = 1000
# Links mailed after the dump was made name numbers that it does not hold. Those must not be given out again.
ID_GAP = 1_000_000
TOKEN_GAP = 100_000


def tables_in(connection: Connection) -> list[Table]:
    """List the database's tables, parents before their children."""
    found = MetaData()
    found.reflect(connection, only=lambda name, _: name != "alembic_version")
    return found.sorted_tables


@contextmanager
def snapshot() -> Iterator[Connection]:
    """Open a snapshot, in which every read sees the same moment, and holds up no writer."""
    with db.engine.connect() as connection:
        lift_time_limit(connection)
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
        connection.execute(text("SELECT version_num FROM alembic_version")).all()
        yield connection


def rows_of(connection: Connection, table: Table) -> Iterator[list[Any]]:
    query = select(table).order_by(*table.primary_key).execution_options(yield_per=BATCH)
    with connection.execute(query) as rows:
        for row in rows:
            yield [_portable(value) for value in row]


def _portable(value: Any) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if hasattr(value, "isoformat") else value


def holds_data() -> bool:
    with db.engine.connect() as connection:
        kept = [table for table in tables_in(connection) if table.name in ("workflows", "users")]
        return any(connection.execute(select(table).limit(1)).first() for table in kept)


def drop_everything() -> None:
    with db.engine.begin() as connection:
        found = MetaData()
        found.reflect(connection)
        found.drop_all(connection)


def load_tables(lines_of: Callable[[str], Iterator[list[Any]]]) -> None:
    """Fill the tables in one transaction. `lines_of` gives a table's columns' names and then its rows."""
    with db.engine.begin() as connection:
        lift_time_limit(connection)
        tables = tables_in(connection)
        for table in tables:
            lines = lines_of(table.name)
            _load(connection, table, next(lines), lines)
        _leave_gaps(connection, tables)


def _load(connection: Connection, table: Table, columns: list[str], rows: Iterable[list[Any]]) -> None:
    readers, remaining = [_reader(table.c[name]) for name in columns], iter(rows)
    while batch := list(islice(remaining, BATCH)):
        typed = [
            {
                name: None if value is None else read(value)
                for name, read, value in zip(columns, readers, row, strict=True)
            }
            for row in batch
        ]
        connection.execute(insert(table), typed)


def _reader(column: Column[Any]) -> Callable[[Any], Any]:
    if isinstance(column.type, DateTime):
        return datetime.fromisoformat
    if isinstance(column.type, Date):
        return lambda day: datetime.fromisoformat(day).date()
    if isinstance(column.type, Boolean):
        return bool
    return base64.b64decode if column.type.python_type is bytes else lambda value: value


def _leave_gaps(connection: Connection, tables: list[Table]) -> None:
    """Move ids and token numbers past those that may have been given since. MariaDB commits here, so it comes last."""
    cases, tokens = (next(table for table in tables if table.name == name) for name in ("cases", "tokens"))
    # A cancelled case may still be going through the steps that follow that.
    can_move = (cases.c.state == "running") | cases.c.id.in_(select(tokens.c.case_id).filter_by(ended_at=None))
    connection.execute(update(cases).where(can_move).values(next_number=cases.c.next_number + TOKEN_GAP))
    for table in tables:
        if table.primary_key.columns.keys() == ["id"] and table.c.id.type.python_type is int:
            _number_from(connection, table.name, (connection.scalar(select(func.max(table.c.id))) or 0) + ID_GAP)


def _number_from(connection: Connection, table: str, last_id: int) -> None:
    values = {"name": table, "last": last_id}
    if connection.dialect.name == "postgresql":
        connection.execute(text("SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)"), values)
    elif connection.dialect.name == "sqlite":
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
        connection.execute(text("INSERT INTO sqlite_sequence (name, seq) VALUES (:name, :last)"), values)
    else:
        connection.exec_driver_sql(f"ALTER TABLE `{table}` AUTO_INCREMENT = {last_id + 1}")
