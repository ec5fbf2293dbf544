"""Decides, as a mail is claimed, whether it is to be sent now, held or dropped."""

from datetime import datetime

from portal import current
from portal.services.letters import gathered
from portal.services.mail.case_letters import LinkedTask, Receipt, RoleTask, TaskLetter
from portal.services.mail.mailing import MailContext, context_of
from portal.store import outbox, queues
from portal.store.database import atomically
from portal.store.outbox import Job, JobInCase, Result

_TASK_MAILS = (LinkedTask.kind, RoleTask.kind)


def screen(claimed: JobInCase) -> MailContext | Result | datetime:
    """Give what the mail is to be written from, or its result, or the moment until which it waits for others.

    This runs in the claim's transaction, so that counting a mail against its address needs no commit of its own. The
    kinds that are not counted may read a great deal to know whether they are wanted, and are asked afterwards.
    """
    context = context_of(claimed.job).knowing(claimed.case, claimed.token)
    if isinstance(context.letter, TaskLetter | Receipt) and not context.is_wanted:
        return Result.DROPPED
    return gathered.held_until(context) or context


def drop_others_like(dropped: Job) -> None:
    """After a task mail that came too late, drop together those behind it whose tasks have ended too."""
    if dropped.kind in _TASK_MAILS and (ended := queues.jobs_of_ended_tokens(dropped, _TASK_MAILS, current.now())):
        atomically(lambda: outbox.drop_waiting(ended, current.now()))
