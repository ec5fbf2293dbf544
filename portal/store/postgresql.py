"""A PostgreSQL connection that gives up on a silent server, and that works through a pooler."""

import select
import time
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus

# So that a server whose machine has gone is noticed even by a statement that has no time limit.
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}
# A connection that answered this recently is not pinged, which would add a round trip to each transaction.
TRUSTED_SECONDS = 0.5


class Connection(psycopg.Connection[Any]):
    time_limit: float | None = None
    answered_at: float = 0

    def is_evidently_alive(self) -> bool:
        """Say whether the server has just answered, and has sent nothing since. One that closes sends its reason."""
        if self.closed or time.monotonic() - self.answered_at > TRUSTED_SECONDS:
            return False
        socket = select.poll()
        socket.register(self, select.POLLIN)
        return not socket.poll(0)

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            result = super().wait(gen, interval, self.time_limit if timeout is None else timeout)
        except psycopg.OperationalError as error:
            if error.sqlstate or self.pgconn.transaction_status != TransactionStatus.ACTIVE:
                raise
            # The statement is still under way, so the connection is of no further use.
            self.pgconn.finish()
            raise psycopg.OperationalError(f"the server did not answer: {error}") from None
        self.answered_at = time.monotonic()
        return result


def connect(arguments: list[Any], options: dict[str, Any], seconds: float) -> Connection:
    connection = Connection.connect(*arguments, **{**_KEEPALIVES, **options, "autocommit": True})
    connection.time_limit = seconds
    # A pooler greets its client with a process number of its own making. It may give each transaction to another
    # server process, which would not know the statements prepared so far, or would know others by the same names.
    if connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,):
        connection.prepare_threshold = None
    connection.autocommit = False
    return connection
