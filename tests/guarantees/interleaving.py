"""Forces two callers into a chosen order, and makes a chosen statement fail.

Both watch the SQL that really goes to the database, so Portal needs no hook for them, and nothing here sleeps.
"""

import re
import threading
from contextlib import contextmanager

from sqlalchemy import Engine, event

from portal.errors import Refusal

PATIENCE_SECONDS = 60
WRITE = r"(UPDATE|INSERT|DELETE|BEGIN IMMEDIATE)"
CASE_WRITE = r"(UPDATE|INSERT INTO) (cases|tokens)\b"
COMMIT = "COMMIT"


@contextmanager
def watching(see):
    """Calls `see(sql)` just before each statement, and before the commit of each transaction that wrote."""

    def before_statement(connection, cursor, statement, *_):
        sql = re.sub(r'["`]', "", " ".join(statement.split()))
        see(sql)
        if re.match(WRITE, sql):
            connection.info["has_written"] = True

    def before_commit(connection):
        if connection.info.pop("has_written", False):
            see(COMMIT)

    def before_rollback(connection):
        if not connection.invalidated:
            connection.info.pop("has_written", None)

    listeners = {"before_cursor_execute": before_statement, "commit": before_commit, "rollback": before_rollback}
    for name, listener in listeners.items():
        event.listen(Engine, name, listener)
    try:
        yield
    finally:
        for name, listener in listeners.items():
            event.remove(Engine, name, listener)


class Caller(threading.Thread):
    """Runs a function on its own connection, and stops just before the first statement that matches `stop_at`."""

    def __init__(self, function, stop_at):
        super().__init__(daemon=True)
        self.function, self.stop_at = function, stop_at
        self.has_stopped = False
        self.value = self.error = None
        self.is_still = threading.Event()
        self.may_go_on = threading.Event()

    def run(self):
        try:
            self.value = self.function()
        except Refusal as refusal:
            self.value = refusal
        except BaseException as error:
            self.error = error
        finally:
            self.is_still.set()

    def run_to_its_stop(self):
        self.start()
        assert self.is_still.wait(PATIENCE_SECONDS), "the caller is stuck"
        if self.error:
            raise self.error

    def see(self, sql):
        if not self.has_stopped and re.match(self.stop_at, sql):
            self.has_stopped = True
            self.is_still.set()
            assert self.may_go_on.wait(PATIENCE_SECONDS)

    def finish(self):
        """What the function returned, or the Refusal that it raised."""
        self.may_go_on.set()
        self.join(PATIENCE_SECONDS)
        assert not self.is_alive(), "the caller is stuck"
        if self.error:
            raise self.error
        return self.value


@contextmanager
def stopping(*callers):
    def see(sql):
        if threading.current_thread() in callers:
            threading.current_thread().see(sql)

    with watching(see):
        try:
            yield callers
        finally:
            for caller in callers:
                caller.may_go_on.set()
            for caller in filter(Caller.is_alive, callers):
                caller.join(PATIENCE_SECONDS)


def overtake(slow, fast, at=WRITE):
    """`slow` makes every read that comes before its write; `fast` runs from start to end; then `slow` writes."""
    with stopping(Caller(slow, at), Caller(fast, "(?!)")) as (first, second):
        first.run_to_its_stop()
        assert first.has_stopped, f"the slow caller never reached {at}, and gave {first.value!r}"
        second.run_to_its_stop()
        return first.finish(), second.finish()


def collide(winner, loser):
    """`winner` has written and not yet committed when `loser` reads and sends its first write."""
    with stopping(Caller(winner, COMMIT), Caller(loser, WRITE)) as (first, second):
        first.run_to_its_stop()
        assert first.has_stopped, f"the winner never committed, and gave {first.value!r}"
        second.run_to_its_stop()
        assert second.has_stopped, f"the loser never wrote, and gave {second.value!r}"
        second.may_go_on.set()
        return first.finish(), second.finish()


class Fault(Exception):
    """An error that Portal cannot have foreseen."""


class Crash(BaseException):
    """The process dies: no `except Exception` gets to tidy up."""


@contextmanager
def failing(at, error=Fault, skip=0):
    """The statement that matches `at`, after `skip` earlier matches, raises instead of running."""
    matches = []

    def see(sql):
        if re.match(at, sql):
            matches.append(sql)
            if len(matches) == skip + 1:
                raise error

    with watching(see):
        yield
    assert len(matches) > skip, f"no statement matched {at}"


@contextmanager
def recording():
    statements = []
    with watching(statements.append):
        yield statements
