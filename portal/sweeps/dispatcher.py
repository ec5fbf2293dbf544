"""Starts threads for each queue that has work, up to that queue's own bound. A thread ends when its queue is empty."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

from flask import Flask

from portal import current
from portal.logs import summary_of
from portal.services.destinations import workers_for
from portal.store.queues import queues_with_work
from portal.sweeps.leases import sort_older_jobs
from portal.sweeps.outbox import work_through

log = logging.getLogger(__name__)

# How soon work that another process queued, or a retry, is noticed.
LOOK_EVERY_SECONDS = 1
PAUSE_AFTER_ERROR_SECONDS = 2


def run_in_app(app: Flask, work: Callable[[], object]) -> bool:
    """Run background work, and tell whether it ended without error."""
    try:
        with app.app_context():
            work()
    except Exception as error:
        log.error("Background work failed and will be tried again: %s", summary_of(error))
        return False
    return True


class Dispatcher:
    def __init__(self, app: Flask) -> None:
        self.app = app
        self.stopping = threading.Event()
        self.changed = threading.Condition()  # guards the two below
        self.workers: Counter[str] = Counter()
        self.missed: set[str] = set()  # queues that were woken while all their workers were busy
        self.looker = threading.Thread(target=self._look, name="dispatcher", daemon=True)

    def start(self) -> None:
        with self.app.app_context():
            current.shared("dispatcher")["wake"] = self.wake
        self.looker.start()

    def stop(self, patience: float) -> None:
        self.stopping.set()
        with self.changed:
            self.changed.wait_for(lambda: not self.workers.total(), patience)

    def wake(self, queues: Iterable[str]) -> None:
        """Give each of these queues one more worker, if its bound allows."""
        with self.changed:
            for queue in queues:
                if self.workers[queue] >= workers_for(queue):
                    self.missed.add(queue)
                elif not self.stopping.is_set():
                    self._add_worker(queue)

    def _add_worker(self, queue: str) -> None:
        try:
            threading.Thread(target=self._work, args=(queue,), name=queue, daemon=True).start()
        except RuntimeError:
            # The caller may be a request whose answer is already stored. The next look tries again.
            log.error("No thread could be started for the queue %s", queue)
        else:
            self.workers[queue] += 1

    def _look(self) -> None:
        run_in_app(self.app, sort_older_jobs)
        while not self.stopping.is_set():
            has_looked = run_in_app(self.app, lambda: self.wake(list(queues_with_work(current.now()))))
            self.stopping.wait(LOOK_EVERY_SECONDS if has_looked else PAUSE_AFTER_ERROR_SECONDS)

    def _work(self, queue: str) -> None:
        try:
            if not run_in_app(self.app, partial(work_through, queue, self.stopping.is_set)):
                self.stopping.wait(PAUSE_AFTER_ERROR_SECONDS)
        finally:
            with self.changed:
                self.workers -= Counter([queue])
                if queue in self.missed:
                    self.missed.remove(queue)
                    self.wake([queue])
                self.changed.notify_all()
