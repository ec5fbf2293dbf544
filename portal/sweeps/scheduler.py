"""Runs work at intervals with APScheduler, and survives a jump of the clock by which that plans it."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.interval import IntervalTrigger


class _FromNow(IntervalTrigger):  # type: ignore[misc]
    """Counts from the present, where its parent would list every tick that a jump forward has skipped."""

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        following: datetime = now + self.interval
        return following


class Scheduler:
    def __init__(self) -> None:
        logging.getLogger("apscheduler").setLevel(logging.ERROR)
        self.apscheduler = BackgroundScheduler(timezone="UTC", job_defaults={"misfire_grace_time": None})

    def add(self, seconds: float, work: Callable[[], object]) -> None:
        self.apscheduler.add_job(work, _FromNow(seconds=seconds, timezone="UTC"))

    def start(self) -> None:
        self.apscheduler.start()

    def stop(self) -> None:
        self.apscheduler.shutdown(wait=False)

    def follow_clock(self) -> None:
        """Run at once a tick that is more than its interval away, which means that the clock was set back."""
        for job in self.apscheduler.get_jobs():
            if job.next_run_time > (now := datetime.now(UTC)) + job.trigger.interval:
                job.modify(next_run_time=now)
