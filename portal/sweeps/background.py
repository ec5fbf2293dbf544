"""The threads of a serving process: APScheduler ticks the sweeps, and a dispatcher works through the outbox."""

import os
import threading
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from flask import Flask

from portal import current
from portal.store import checkpoints, outbox
from portal.store.database import atomically, db
from portal.sweeps import leases
from portal.sweeps.dispatcher import Dispatcher, run_in_app
from portal.sweeps.registry import split_round

# A smaller step back is taken for a difference between two nodes' clocks.
CLOCK_TOLERANCE = timedelta(seconds=10)
# After the clock is set back, a job that was this near its turn does not wait for the clock to catch up.
NEARLY_DUE = timedelta(minutes=1)


class Background:
    """A process's background threads. Start it after any fork: threads do not survive one."""

    def __init__(self, app: Flask) -> None:
        from portal.sweeps.scheduler import Scheduler

        self.app = app
        self.stopping = threading.Event()
        self.scheduler, self.dispatcher = Scheduler(), Dispatcher(app)
        self.watch, self.clock = leases.LeaseWatch(), ClockWatch()

    def start(self, sweeps: bool = True) -> "Background":
        """Start the threads. Without `sweeps` they only keep the leases of jobs that this process is working on."""
        between_renewals = leases.LEASE.total_seconds() / leases.RENEWALS_IN_A_LEASE
        self._repeat(between_renewals, leases.extend_leases)
        if sweeps:
            self._repeat(between_renewals, self.watch.take_over_silent_leases)
            self._repeat(1, self._follow_clock)
            with self.app.app_context():
                if seconds := current.settings().sweep_seconds:
                    for part in split_round():
                        self.scheduler.add(seconds, partial(run_in_app, self.app, part))
            self.dispatcher.start()
        self.scheduler.start()
        return self

    def stop(self, patience: float = 10) -> None:
        """Let the jobs in hand finish, so that a restart sends nothing twice."""
        self.dispatcher.stop(patience)
        self.stopping.set()
        self.scheduler.stop()

    def _follow_clock(self) -> None:
        self.scheduler.follow_clock()
        self.clock.look()

    def _repeat(self, seconds: float, work: Callable[[], object]) -> None:
        """Run something in a thread of its own, at a pace that does not depend on the time of day."""

        def repeat() -> None:
            while not self.stopping.wait(seconds):
                run_in_app(self.app, work)

        threading.Thread(target=repeat, daemon=True).start()


class ClockWatch:
    """Notices that the clock was set back, even across a restart, and frees the jobs that this left in the future."""

    def __init__(self) -> None:
        self.last_seen: datetime | None = None

    def look(self) -> None:
        now = current.now()
        before = self.last_seen or checkpoints.last_sweep() or now
        if before - now > CLOCK_TOLERANCE:
            atomically(lambda: outbox.bring_forward(now, before + NEARLY_DUE))
        self.last_seen = now


def start_once_serving(app: Flask) -> None:
    """Start the background work in the process that serves.

    For a WSGI server that may or may not fork after loading the application. A process that forks within a second is a
    master: then its children start the threads, and it does not.
    """
    timer = threading.Timer(1, lambda: Background(app).start())
    timer.daemon = True
    loaded_in = os.getpid()
    is_master = False

    def before_fork() -> None:
        nonlocal is_master
        is_master = os.getpid() == loaded_in and (is_master or timer.is_alive())
        timer.cancel()

    def in_child() -> None:
        if is_master:
            with app.app_context():
                db.engine.dispose(close=False)
            Background(app).start()

    os.register_at_fork(before=before_fork, after_in_child=in_child)
    timer.start()
