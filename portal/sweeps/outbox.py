"""Works through the outbox: claim under a lease, do the work outside any transaction, settle."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, partial
from typing import TypeVar

from sqlalchemy.exc import OperationalError

from portal import current
from portal.delivery.failures import DeliveryError, FailureScope
from portal.delivery.mail_settings import MailServer, relay, relay_connections
from portal.delivery.smtp_pool import SmtpPool
from portal.discovery import import_all
from portal.engine.changes import TransactionEffect
from portal.errors import NotFound, Stale, Unavailable
from portal.i18n import Message
from portal.services import destinations
from portal.services.commands import perform
from portal.services.letters import gathered, screening
from portal.services.mail import mailing
from portal.services.mail.mailing import MailContext
from portal.services.outbox import JOB_KINDS, GivingUp, JobKind
from portal.services.transaction_effects import Performed, apply_effect
from portal.services.workflows import RELOAD_AFTER, Unloadable
from portal.store import outages, outbox, queues
from portal.store.database import atomically, end_reading
from portal.store.outages import Outage
from portal.store.outbox import Job, JobInCase, Lane, Result
from portal.sweeps import leases

T = TypeVar("T")
log = logging.getLogger(__name__)

# How a try ended. A moment is when a task mail is to leave with others.
Outcome = Result | DeliveryError | datetime

FIRST_RETRY_SECONDS = 4
LONGEST_RETRY_SECONDS = 3600
# With those pauses, about three days.
ATTEMPTS = 80
# A job that keeps killing its worker is given up too.
TAKEOVERS = 10
# A fault in Portal or in a site's template does not pass with time: after about a minute it becomes an incident.
ATTEMPTS_AFTER_A_FAULT = 5


def work_through(queue: str, should_stop: Callable[[], bool] = lambda: False) -> int:
    """Do a queue's jobs until none is due or its destination is paused, and say how many that was."""
    destination, done = destinations.destination_of(queue), 0
    smtp = _smtp_pool() if destination == destinations.RELAY else None
    turns = current.shared("turns").setdefault(queue, queues.Turns())

    def next_mail() -> JobInCase | None:
        return None if should_stop() else queues.next_mail(queue, destination, turns, current.now())

    try:
        while not should_stop() and (job := queues.next_job(queue, turns, current.now())):
            outage = outages.outage_of(destination)
            if outage and outage.paused_until and not (outage := destinations.begin_trial(outage)):
                break
            if job.lane is Lane.MAIL and queue != destinations.GATHERED_MAIL:
                count, outcome = _send_in_a_row(job, smtp, next_mail)
            elif claimed := _claim(job):
                count, outcome = 1, _do_work(claimed) if job.lane is Lane.WORK else _send_together(claimed, smtp)
            else:
                count, outcome = 0, None
            done += count
            _record_health(destination, outage, outcome)
            end_reading()
    finally:
        end_reading()
        if smtp:
            smtp.close_one()
    return done


def _smtp_pool() -> SmtpPool | None:
    pools: dict[MailServer, SmtpPool] = current.shared("smtp_pools")
    return pools.setdefault(server, SmtpPool(server, relay_connections())) if (server := relay()) else None


def drain(lane: Lane) -> int:
    """Do what is due in this thread, one queue after another, and say how many jobs that was."""
    leases.sort_older_jobs()
    leases.take_over_ended_leases()
    done = 0
    while more := sum(work_through(queue) for queue in _queues_in(lane)):
        done += more
    return done


def _queues_in(lane: Lane) -> list[str]:
    due, for_mail = list(queues.queues_with_work(current.now())), destinations.queues_of(destinations.RELAY)
    end_reading()
    return [queue for queue in due if (queue in for_mail) == (lane is Lane.MAIL)]


def drain_all() -> None:
    while drain(Lane.WORK) + drain(Lane.MAIL):
        pass


def _claim(job: Job) -> Job | None:
    return atomically(lambda: outbox.claim(job, current.now(), current.now() + leases.LEASE))


def _record_health(destination: str, outage: Outage | None, outcome: Outcome | None) -> None:
    """Record what a job has shown about its destination."""
    if isinstance(outcome, DeliveryError) and outcome.blame is not FailureScope.JOB:
        destinations.record_failure(destination, outage, outcome)
    elif outage and outcome in (Result.DONE, Result.KEPT):
        atomically(partial(outages.end, outage))
    elif outage and outage.paused_until:
        destinations.abandon_trial(outage)


@cache
def _job_kinds() -> dict[str, JobKind]:
    import_all("portal.services.jobs")
    return JOB_KINDS


@contextmanager
def _holding(jobs: Sequence[Job]) -> Iterator[None]:
    """Have these jobs' leases renewed meanwhile."""
    held = current.shared("held_jobs")
    held.update({job.id: job for job in jobs})
    try:
        yield
    finally:
        for job in jobs:
            if held.get(job.id) is job:  # or else another worker here has claimed it since
                del held[job.id]


@contextmanager
def _waiting_if_unloadable(job: Job) -> Iterator[None]:
    try:
        yield
    except Unloadable as error:
        atomically(partial(outbox.release, job, current.now() + RELOAD_AFTER, error.message))


def _do_work(job: Job) -> Outcome | None:
    with _holding([job]), _waiting_if_unloadable(job):
        _record_outcome(job, outcome := _attempt(job, lambda: _job_kinds()[job.kind].handle(job)))
        return outcome
    return None


def _send_in_a_row(
    first: Job, smtp: SmtpPool | None, next_mail: Callable[[], JobInCase | None]
) -> tuple[int, Outcome | None]:
    """Send mails until one fails or none is next. Give their number, and the last one's outcome.

    One commit records a mail and claims the next. So a worker holds one mail at a time, and a crash repeats no other.
    """

    def claim_and_screen(mail: JobInCase | None) -> tuple[Job, MailContext | Outcome] | None:
        if mail and (claimed := _claim(mail.job)):
            return claimed, _attempt(claimed, partial(screening.screen, replace(mail, job=claimed)))
        return None

    def record_and_claim(job: Job, outcome: Outcome) -> tuple[Job, MailContext | Outcome] | None:
        _record_outcome(job, outcome)
        return claim_and_screen(next_mail())

    count = 0
    outcome: Outcome | None = None
    in_hand = atomically(partial(claim_and_screen, JobInCase(first)))
    while in_hand:
        job, screened = in_hand
        count, outcome, in_hand = count + 1, None, None
        with _holding([job]), _waiting_if_unloadable(job):
            if isinstance(screened, MailContext):
                outcome = _attempt(job, partial(mailing.deliver, screened, smtp))
            else:
                outcome = screened
            if outcome is Result.DROPPED:
                screening.drop_others_like(job)
            if isinstance(outcome, DeliveryError):
                _record_outcome(job, outcome)
            else:
                in_hand = atomically(partial(record_and_claim, job, outcome))
    return count, outcome


def _send_together(first: Job, smtp: SmtpPool | None) -> Outcome | None:
    """Send as one mail the task mails that are held for an address. Each shares its outcome."""
    now, entries = current.now(), {}
    others = atomically(lambda: outbox.claim_alongside(first, gathered.MOST_IN_ONE_MAIL - 1, now, now + leases.LEASE))
    with _holding(jobs := [first, *others]):
        for job in jobs:
            with _waiting_if_unloadable(job):
                if isinstance(entry := _attempt(job, partial(gathered.entry_for, job)), tuple):
                    entries[job.id] = entry
                else:
                    _record_outcome(job, entry or Result.DROPPED)
        if not (carried := [job for job in jobs if job.id in entries]):
            return None
        newest = max(carried, key=lambda job: job.id)
        carrier = mailing.context_of(gathered.job_carrying(entries, newest))
        outcome = _attempt(newest, partial(mailing.deliver, carrier, smtp))
        if isinstance(outcome, Result):
            # At one moment, by which a bounce of this mail finds them all.
            sent_at, result = current.now(), outcome
            atomically(lambda: [outbox.settle(job, result, sent_at) for job in carried])
        else:
            for job in carried:
                _record_outcome(job, outcome)
        return outcome


def _record_outcome(job: Job, result: Outcome) -> None:
    if isinstance(result, Result):
        atomically(lambda: outbox.settle(job, result, current.now()))
    elif isinstance(result, datetime):
        atomically(lambda: outbox.release(replace(job, queue=destinations.GATHERED_MAIL), result, None))
    elif result.blame is FailureScope.DESTINATION:
        # To the back of its queue, so that another job makes the next trial.
        atomically(lambda: outbox.release(job, current.now(), result.message))
    elif result.is_permanent or job.failures + 1 >= job.payload.get("attempts", ATTEMPTS):
        _give_up(job, result.message)
    else:
        first = job.payload.get("retry_after", FIRST_RETRY_SECONDS)
        pause = max(min(first * 2**job.failures, max(first, LONGEST_RETRY_SECONDS)), result.retry_after or 0)
        atomically(lambda: outbox.postpone(job, current.now() + timedelta(seconds=pause), result.message))


def _attempt(job: Job, work: Callable[[], T]) -> T | DeliveryError:
    if job.claims > job.failures + TAKEOVERS:
        return DeliveryError(Message("The process stopped each time that it tried."), is_permanent=True)
    try:
        return work()
    except DeliveryError as error:
        log.warning("Job %s (%s) failed on try %s", job.id, job.kind, job.failures + 1)
        return error
    except (OperationalError, Unloadable):
        raise  # No failure of the job. After the database's outage, it is taken over when its lease ends.
    except Exception as error:
        log.exception("Job %s (%s) failed unexpectedly", job.id, job.kind)
        may_pass = isinstance(error, Unavailable | OSError)
        is_hopeless = not may_pass and job.failures + 1 >= ATTEMPTS_AFTER_A_FAULT and bool(_way_to_give_up(job))
        unexpected = Message("An unexpected error occurred (%(error)s).", error=type(error).__name__)
        return DeliveryError(unexpected, is_permanent=is_hopeless)


def _way_to_give_up(job: Job) -> GivingUp | None:
    kind = mailing.writers().get(job.kind) if job.lane is Lane.MAIL else _job_kinds().get(job.kind)
    return kind.give_up if kind else None


@dataclass(frozen=True)
class FailJob(TransactionEffect):
    """Settle a job as failed, or undo the command if another worker holds the job."""

    job: Job
    reason: Message


@apply_effect.register
def _fail_job(effect: FailJob, performed: Performed) -> None:
    if not outbox.settle(effect.job, Result.FAILED, current.now(), effect.reason):
        raise Stale(Message("Another worker has taken this over."))


def _give_up(job: Job, reason: Message) -> None:
    if job.case_id and (tell_case := _way_to_give_up(job)) and (command := tell_case(job, reason)):
        with suppress(Stale, NotFound):
            perform(job.case_id, command, effects=[FailJob(job, reason)])
            return
    atomically(lambda: outbox.settle(job, Result.FAILED, current.now(), reason))
