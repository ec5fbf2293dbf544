"""Daily digests, and sessions that nobody came back to."""

from datetime import timedelta

from portal.services.identity import preferences, sessions
from portal.sweeps.registry import sweep


@sweep(every=timedelta(minutes=5))
def send_digests() -> None:
    preferences.queue_digests()


@sweep(every=timedelta(hours=1))
def forget_idle_sessions() -> None:
    sessions.forget_idle_sessions()
