"""Signs that the background work is not being done, which no single case would show."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from portal import current
from portal.services.identity.providers import Provider
from portal.services.operations.destinations import FailingDestination, holding_up
from portal.services.operations.sign_on import failing_providers
from portal.services.sites import Site
from portal.services.workflows import Version, unloadable_versions
from portal.store import cases, checkpoints, gauges, health, outbox
from portal.store.outages import Outage
from portal.store.outbox import Job
from portal.store.records import StoredCase

PATIENCE = timedelta(minutes=5)
# With PORTAL_SWEEP_SECONDS=0 something outside runs `portal sweep`, at a pace that is not known here.
PATIENCE_WITH_OUTSIDE_SWEEPS = timedelta(minutes=90)


@dataclass(frozen=True)
class StuckMail:
    mail: Job
    case: StoredCase | None
    is_deferred: bool  # it failed on its own and waits for its next try; otherwise nothing has picked it up


@dataclass(frozen=True)
class Warnings:
    sweeps_have_stopped: bool
    last_sweep: datetime | None
    stuck_mail: StuckMail | None
    unloadable: list[Version]
    destinations: list[FailingDestination]
    providers: list[tuple[Provider, Outage]]
    database_failed_at: datetime | None  # if this process has lately found it away or read-only


def patience_with_sweeps() -> timedelta:
    """Give how long the sweeps may stay silent before they count as stopped."""
    seconds = current.settings().sweep_seconds
    return max(PATIENCE, timedelta(seconds=3 * seconds)) if seconds else PATIENCE_WITH_OUTSIDE_SWEEPS


def warnings_for(site: Site) -> Warnings:
    now, patience = current.now(), patience_with_sweeps()
    last = checkpoints.last_sweep()
    # A portal that has only just been set up has not swept yet, and has nothing to sweep.
    have_stopped = now - last > patience if last else gauges.has_deadline_before(site.id, now - patience)
    failing = holding_up(site)
    stuck = None if any(each.is_relay for each in failing) else _stuck_mail(site, now - PATIENCE)
    failed_at = health.last_failure()
    lately = failed_at if failed_at and now - failed_at < PATIENCE else None
    return Warnings(have_stopped, last, stuck, unloadable_versions(site), failing, failing_providers(site), lately)


def _stuck_mail(site: Site, due_before: datetime) -> StuckMail | None:
    if not (mail := outbox.stuck_mail(site.id, due_before)):
        return None
    case = cases.case_by_id(mail.case_id) if mail.case_id else None
    return StuckMail(mail, case, is_deferred=mail.due_at is not None and mail.due_at >= due_before)
