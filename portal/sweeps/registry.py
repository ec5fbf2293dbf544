"""The list of sweeps, and one round of them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from sqlalchemy.exc import OperationalError

from portal import current
from portal.discovery import import_all
from portal.store import checkpoints
from portal.store.database import atomically, end_reading

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sweep:
    run: Callable[[], object]
    every: timedelta | None
    thorough: Callable[[], object] | None
    has_own_thread: bool


_sweeps: dict[str, Sweep] = {}


def sweep(
    every: timedelta | None = None, thorough: Callable[[], object] | None = None, own_thread: bool = False
) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Register idempotent work, in a module of this package: for each round, or at most once in `every`.

    `portal sweep` runs it whatever `every` says, or runs `thorough` in its place. Ask for `own_thread` if it is
    urgent, or if it calls an outside service and so could hold up the others.
    """

    def register(run: Callable[[], None]) -> Callable[[], None]:
        _sweeps[run.__name__] = Sweep(run, every, thorough, own_thread)
        return run

    return register


@contextmanager
def passing_over_failure(subject: str) -> Iterator[None]:
    """Log a failure on one item, so that it holds up none of those after it. A database outage still ends the sweep."""
    try:
        yield
    except OperationalError:
        raise
    except Exception:
        log.exception("A sweep could not handle %s", subject)


def run_sweeps(thorough: bool = False, shared_only: bool = False) -> bool:
    """Run a round, and tell whether every sweep ran without error. One that fails does not stop the others."""
    import_all("portal.sweeps")
    chosen = {name: each for name, each in _sweeps.items() if not (shared_only and each.has_own_thread)}
    results = [_run(name, each, thorough) for name, each in chosen.items()]
    atomically(lambda: checkpoints.set_checkpoint(checkpoints.HEARTBEAT, current.now()))
    return all(results)


def split_round() -> list[Callable[[], bool]]:
    """Split a round into the parts that run side by side, each in a thread."""
    import_all("portal.sweeps")
    apart = [partial(_run, name, each, thorough=False) for name, each in _sweeps.items() if each.has_own_thread]
    return [*apart, partial(run_sweeps, shared_only=True)]


def _run(name: str, each: Sweep, thorough: bool) -> bool:
    try:
        if each.every and not thorough:
            last = checkpoints.read_checkpoint(f"sweep:{name}")
            if last and timedelta() <= current.now() - last.at < each.every:
                return True
            atomically(lambda: checkpoints.set_checkpoint(f"sweep:{name}", current.now()))
        (each.thorough if thorough and each.thorough else each.run)()
    except Exception:
        log.exception("The sweep %s failed", name)
        return False
    finally:
        end_reading()
    return True
