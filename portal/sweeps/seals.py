"""Seals the trails that have moved."""

from datetime import timedelta

from portal.services.records.seals import seal_what_moved
from portal.sweeps.registry import sweep


@sweep(every=timedelta(minutes=5))
def seals() -> None:
    seal_what_moved()
