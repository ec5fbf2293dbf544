"""Removes the rate limits' counters once their period has ended."""

from datetime import timedelta

from portal import current
from portal.store import counters
from portal.store.database import atomically
from portal.sweeps.registry import sweep

BATCH = 500


@sweep(every=timedelta(minutes=10))
def remove_ended_counters() -> None:
    while atomically(lambda: counters.delete_ended(current.now(), BATCH)) == BATCH:
        pass
