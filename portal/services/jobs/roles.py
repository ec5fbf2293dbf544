"""Finds a role's members when something is sent to it, and queues a mail for each."""

from portal import current
from portal.delivery.failures import DeliveryError
from portal.engine.commands import ReportUnreachable
from portal.i18n import Message
from portal.services.jobs.actions import awaiting
from portal.services.outbox import job, queue
from portal.store import outbox, staff
from portal.store.database import atomically
from portal.store.models.staff import UserRow
from portal.store.outbox import Job, Result


def queue_once(work: Job, mails: list[Job]) -> Result:
    """The mails are queued in the transaction that settles the job, so a second run adds none."""

    def settle_and_queue() -> None:
        if outbox.settle(work, Result.DONE, current.now()):
            queue(mails)

    atomically(settle_and_queue)
    return Result.DONE


def _members(work: Job) -> list[UserRow]:
    if not (members := staff.members_of(work.tenant_id, work.payload["role"])):
        nobody = Message("Nobody has the role “%(role)s”.", role=work.payload["role"])
        raise DeliveryError(nobody, is_permanent=True)
    return members


def _mail(letter: str, work: Job, user: UserRow, details: dict[str, object]) -> Job:
    return Job(letter, work.tenant_id, {"language": user.language, **details}, work.case_id, work.token, user.email)


@job("mail_role")
def mail_role(work: Job) -> Result:
    return queue_once(
        work, [_mail(work.payload["letter"], work, user, work.payload["details"]) for user in _members(work)]
    )


@job("announce_role_task", lambda work, reason: ReportUnreachable(work.token or 0, reason, work.payload["generation"]))
def announce_role_task(work: Job) -> Result:
    if not awaiting(work):
        return Result.DROPPED
    return queue_once(work, [_mail("role_task", work, user, work.payload) for user in _members(work)])
