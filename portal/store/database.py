"""The connection, and the one place that commits."""

import logging
import random
import re
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from typing import Any, ClassVar, TypeVar, cast
from urllib.parse import urlsplit

from flask import Flask
from flask_sqlalchemy import SQLAlchemy
from flask_sqlalchemy.session import Session
from sqlalchemy import (
    URL,
    Connection,
    CursorResult,
    Executable,
    Insert,
    MetaData,
    Table,
    Update,
    event,
    insert,
    make_url,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import DeclarativeBase

from portal import current
from portal.errors import Refusal, Unavailable, needs_extra
from portal.i18n import Message
from portal.settings import Settings
from portal.store.connections import Failures, is_read_only, supervise
from portal.store.policy import Policy

T = TypeVar("T")
log = logging.getLogger(__name__)

ATTEMPTS = 8
_FLUSH_ATTEMPTS = 10
_DRIVERS = {
    "postgres": ("postgresql+psycopg", "psycopg", "postgresql"),
    "mysql": ("mysql+pymysql", "pymysql", "mariadb"),
    "mariadb": ("mysql+pymysql", "pymysql", "mariadb"),
}
_SEVERAL_HOSTS = re.compile(r"(postgres[^/]*//(?:[^/]*@)?)([^/?@]*,[^/?@]*)([/?].*|)")
_POSTGRESQL_COLLISIONS = ("40001", "40P01")
_MARIADB_COLLISIONS = (1020, 1205, 1213)


class Model(DeclarativeBase):
    policy: ClassVar[Policy]
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )


@dataclass
class Transaction:
    """What one try of `atomically` has gathered. A rollback drops it all."""

    callbacks: list[Callable[[], object]] = field(default_factory=list)
    cached: dict[str, dict[Any, Any]] = field(default_factory=dict)
    first_lock: object = None


class _Holder:
    """Holds an application context's connection and transaction. The ORM's way costs more than a short query."""

    connection: Connection | None = None  # until its transaction ends
    transaction: Transaction | None = None

    def connect(self) -> Connection:
        self.connection = connection = db.engine.connect()
        # Outside `atomically`, PostgreSQL reads need no transaction. The ROLLBACK that ended one would make psycopg
        # forget its prepared statements, and planning them again takes longer than running them.
        if not self.transaction and connection.dialect.name == "postgresql":
            connection.execution_options(isolation_level="AUTOCOMMIT")
        connection.begin()
        return connection

    def commit(self) -> None:
        if db.session.registry.has():
            db.session.commit()
        if self.connection:
            self.connection.commit()
        self._let_go()

    def rollback(self) -> None:
        try:
            if db.session.registry.has():
                db.session.rollback()
            if self.connection:
                self.connection.rollback()
        finally:
            self._let_go()

    def close(self) -> None:
        try:
            db.session.remove()
        finally:
            self._let_go()

    def _let_go(self) -> None:
        """Give the connection back. A lost one has nothing to give back, and what it read or committed stands."""
        connection, self.connection = self.connection, None
        try:
            if connection:
                connection.close()
        except DBAPIError as error:
            if not error.connection_invalidated:
                raise


def _holder() -> _Holder:
    kept = current.context_values()
    holder: _Holder = kept.get("database") or kept.setdefault("database", _Holder())
    return holder


class _Session(Session):
    """Makes the few queries that go through the ORM join the context's transaction."""

    def get_bind(self, *arguments: Any, **options: Any) -> Connection:
        return (holder := _holder()).connection or holder.connect()


db = SQLAlchemy(
    model_class=Model,
    session_options={"class_": _Session, "expire_on_commit": False, "join_transaction_mode": "rollback_only"},
)


class Conflict(Exception):
    """A guarded write found its row changed. The whole transaction is tried again."""


def connect(app: Flask, settings: Settings) -> None:
    url = database_url(settings)
    # The connection used last is used first, so that few of them fill a cache.
    options: dict[str, Any] = {"pool_size": 8, "max_overflow": 16, "pool_use_lifo": True, "hide_parameters": True}
    if url.get_backend_name() == "sqlite":
        options["connect_args"] = {"timeout": 30}
    else:
        options["pool_pre_ping"] = True
        # Portal does not depend on READ COMMITTED; it only spares retries.
        if url.query.get("isolation") != "server":
            options["isolation_level"] = "READ COMMITTED"
    app.config.update(
        SQLALCHEMY_DATABASE_URI=url.difference_update_query(["isolation"]), SQLALCHEMY_ENGINE_OPTIONS=options
    )
    db.init_app(app)
    app.teardown_appcontext(lambda error: _holder().close())
    with app.app_context():
        is_server = url.get_backend_name() != "sqlite"
        app.extensions["portal.database_failures"] = supervise(db.engine) if is_server else Failures()
        if not is_server:
            event.listen(db.engine, "connect", _configure_sqlite)
            if settings.is_demo:
                # Its data is thrown away, so it need not wait for the disk.
                event.listen(db.engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=OFF"))


def database_url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.data_dir / "portal.sqlite3"))
    url = _read_url(settings.database_url)
    for prefix, (driver, module, extra) in _DRIVERS.items():
        if url.drivername.startswith(prefix):
            if not find_spec(module):
                raise Refusal(needs_extra(extra))
            return url.set(drivername=driver)
    return url


def _read_url(text: str) -> URL:
    """Read an address, which for PostgreSQL may list hosts as libpq does: `@one:5432,two:5432/`."""
    if listed := _SEVERAL_HOSTS.fullmatch(text):
        start, hosts, rest = listed.groups()
        places = [urlsplit(f"//{host}") for host in hosts.split(",")]
        names, ports = ",".join(at.hostname or "" for at in places), ",".join(str(at.port or 5432) for at in places)
        url = make_url(start + rest).update_query_dict({"host": names, "port": ports})
    else:
        url = make_url(text)
    if "," in ",".join(url.normalized_query.get("host", ())) and "target_session_attrs" not in url.query:
        return url.update_query_dict({"target_session_attrs": "read-write"})
    return url


def _configure_sqlite(connection: sqlite3.Connection, record: object) -> None:
    # Each connection has a page cache of its own, which any other's write empties. So it is kept to 256 kB, not 2 MB.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "cache_size=-256"):
        connection.execute(f"PRAGMA {pragma}")


def table(model: type[Model]) -> Table:
    return cast(Table, model.__table__)


def execute(
    statement: Executable, parameters: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
) -> CursorResult[Any]:
    """Run a statement without the ORM, whose remembered objects cannot be trusted under a lock."""
    holder = _holder()
    return (holder.connection or holder.connect()).execute(statement, parameters)


def insert_unless_present(into: Table) -> Insert:
    """Build an INSERT that skips rows whose key is taken."""
    return _insert_unless_present(into, db.engine.dialect.name)


@cache
def _insert_unless_present(into: Table, dialect: str) -> Insert:
    if dialect == "postgresql":
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(into).on_conflict_do_nothing()
    return insert(into).prefix_with("OR IGNORE" if dialect == "sqlite" else "IGNORE")


def add_if_absent(into: Table, row: Mapping[str, Any]) -> bool:
    """Insert a row unless its key is taken, and say whether it was inserted."""
    # Without this option, PostgreSQL's driver does not say how many rows an INSERT added.
    return bool(execute(insert_unless_present(into).execution_options(preserve_rowcount=True), row).rowcount)


def touch_or_add(touch: Update, into: Table, row: Mapping[str, Any]) -> None:
    """Lock a row that may not exist yet. `touch` is an UPDATE of that row alone."""
    if not execute(touch).rowcount:
        execute(insert_unless_present(into), row)
        execute(touch)


def end_reading() -> None:
    """Give the connection back, before slow work or to see others' commits on the next read."""
    if current_transaction():
        raise RuntimeError("end_reading() inside atomically() would drop the writes so far, and commit the rest.")
    _holder().close()


def flush_old_pages() -> None:
    """Empty SQLite's write-ahead log, which keeps the pages of what was deleted, unless a reader still needs it."""
    if db.engine.dialect.name != "sqlite":
        return
    end_reading()
    with db.engine.connect() as connection:
        connection.detach()  # so that the pool never lends it out with this setting
        # A checkpoint that waited for a reader, such as a backup, would keep every writer waiting too.
        connection.exec_driver_sql("PRAGMA busy_timeout=0")
        for _ in range(_FLUSH_ATTEMPTS):
            if not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                return
            time.sleep(0.02)


def current_transaction() -> Transaction | None:
    return _holder().transaction


def require_first(lock: object) -> None:
    """Refuse to take this lock unless the transaction begins with it. Taking the same one again is harmless."""
    transaction = current_transaction()
    if not transaction or (transaction.first_lock != lock and _holder().connection):
        raise RuntimeError(f"The lock on {lock} must be the first statement of atomically().")
    transaction.first_lock = lock


def atomically(work: Callable[[], T]) -> T:
    """Run `work` as one transaction, again from the start after a deadlock. Nested, it joins the outer one.

    Whatever was read before is forgotten, so the first statement of `work` can be the write that takes a lock.
    """
    holder = _holder()
    if holder.transaction:
        return work()
    for attempt in range(ATTEMPTS):
        holder.close()
        transaction = holder.transaction = Transaction()
        try:
            result = work()
            holder.commit()
        except BaseException as error:
            holder.rollback()
            if not attempt and is_read_only(getattr(error, "orig", None)):
                continue  # on a new connection, which may reach the server that has taken over
            if not _is_collision(error):
                raise
            log.info("A transaction collided with another and is tried again")
            time.sleep(random.uniform(0, 0.01 * 2**attempt))
            continue
        finally:
            holder.transaction = None
        for callback in transaction.callbacks:
            callback()
        return result
    raise Unavailable(Message("The database is busy. Try again in a moment."))


def after_commit(callback: Callable[[], object]) -> None:
    """Run something only if, and once, the current transaction commits."""
    transaction = current_transaction()
    assert transaction
    transaction.callbacks.append(callback)


def _is_collision(error: BaseException) -> bool:
    if not isinstance(error, DBAPIError) or not error.orig:
        return isinstance(error, Conflict)
    code = next(iter(error.orig.args), None)
    return getattr(error.orig, "sqlstate", None) in _POSTGRESQL_COLLISIONS or code in _MARIADB_COLLISIONS
