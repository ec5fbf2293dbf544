"""Opens connections to a database server, and keeps a silent or read-only one from holding up the process."""

import time
from dataclasses import dataclass, field
from datetime import datetime
from threading import Lock
from typing import Any

from flask import has_request_context
from sqlalchemy import Connection, Dialect, Engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import OperationalError

from portal import current

# How long the server may take to answer.
CONNECT_SECONDS = 5
PING_SECONDS: float = 3
REQUEST_SECONDS: float = 15
BACKGROUND_SECONDS = 300
# How long nobody tries a server that has kept a new connection waiting.
PAUSE_SECONDS: float = 2

_POSTGRESQL_READ_ONLY = "25006"
_MARIADB_READ_ONLY = (1290, 1792, 1836)


@dataclass
class Failures:
    """What this process has seen of its database, which cannot be written down there."""

    last_at: datetime | None = None
    silence: Exception | None = None  # of the last try to connect, if that timed out
    paused_until: float = 0
    lock: Lock = field(default_factory=Lock)


def supervise(engine: Engine) -> Failures:
    """Put a time limit on every answer of the engine's server, and treat a read-only server as one that is away."""
    failures, ping = Failures(), engine.dialect.do_ping
    if engine.dialect.name == "postgresql":
        engine.dialect.do_ping = lambda connection: connection.is_evidently_alive() or ping(connection)  # type: ignore[method-assign, assignment]

    @event.listens_for(engine, "do_connect")
    def connect(dialect: Dialect, record: object, arguments: list[Any], options: dict[str, Any]) -> Any:
        # One thread at a time waits for a silent server. The others stay free, for the outage page and /healthz.
        with failures.lock:
            began = time.monotonic()
            if failures.silence:
                if began < failures.paused_until:
                    raise dialect.loaded_dbapi.OperationalError(*failures.silence.args)
                failures.paused_until = float("inf")
        silence, options = None, {"connect_timeout": CONNECT_SECONDS, **options}
        try:
            return _open(dialect, arguments, options)
        except dialect.loaded_dbapi.OperationalError as error:
            silence = error if time.monotonic() - began >= float(options["connect_timeout"]) else None
            raise
        finally:
            with failures.lock:
                failures.silence, failures.paused_until = silence, time.monotonic() + PAUSE_SECONDS

    @event.listens_for(engine, "checkout")
    def allow_for_work(connection: Any, *_: object) -> None:
        _set_time_limit(connection, REQUEST_SECONDS if has_request_context() else BACKGROUND_SECONDS)

    @event.listens_for(engine, "checkin")
    def allow_for_ping(connection: Any, *_: object) -> None:
        if connection is not None:
            _set_time_limit(connection, PING_SECONDS)

    @event.listens_for(engine, "handle_error")
    def note_failure(context: ExceptionContext) -> OperationalError | None:
        error = context.original_exception
        is_refused = is_read_only(error)
        if not context.is_pre_ping and (is_refused or context.is_disconnect or context.connection is None):
            failures.last_at = current.now()
        if not is_refused:
            return None
        context.is_disconnect = True  # A new connection may reach the server that has taken over.
        return OperationalError(None, None, error, connection_invalidated=True)

    return failures


def is_read_only(error: BaseException | None) -> bool:
    """Tell whether a driver's error says that the server takes no writes."""
    code = error.args[0] if error and error.args else None
    return getattr(error, "sqlstate", None) == _POSTGRESQL_READ_ONLY or code in _MARIADB_READ_ONLY


def lift_time_limit(connection: Connection) -> None:
    """Let statements take as long as they need, until the connection is given back."""
    if connection.dialect.name != "sqlite":
        _set_time_limit(connection.connection.dbapi_connection, None)


def _open(dialect: Dialect, arguments: list[Any], options: dict[str, Any]) -> Any:
    if dialect.name == "postgresql":
        from portal.store import postgresql

        return postgresql.connect(arguments, options, CONNECT_SECONDS)
    # PyMySQL's `connect_timeout` does not cover the server's greeting.
    connection = dialect.connect(*arguments, **{**options, "read_timeout": options["connect_timeout"]})
    _set_time_limit(connection, REQUEST_SECONDS)
    return connection


def _set_time_limit(connection: Any, seconds: float | None) -> None:
    if hasattr(connection, "time_limit"):
        connection.time_limit = seconds
    else:
        # PyMySQL takes these only as it connects, but reads them anew for each packet.
        connection._read_timeout = connection._write_timeout = seconds
