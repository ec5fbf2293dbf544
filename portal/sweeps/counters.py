"""Removes the rate limits' counters once their period has ended."""

from datetime import timedelta

from portal.services import rate_limits
from portal.sweeps.registry import sweep


@sweep(every=timedelta(minutes=10))
def remove_ended_counters() -> None:
    rate_limits.forget_ended_periods()
