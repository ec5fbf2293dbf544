"""Tells operators that a case needs them."""

from portal.services.jobs.roles import queue_once
from portal.services.outbox import job, mail_job
from portal.services.staff import ADMIN_ROLE
from portal.store import staff
from portal.store.outbox import Job, Result


@job("announce_incident")
def announce_incident(work: Job) -> Result:
    operators = staff.members_of(work.tenant_id, ADMIN_ROLE)
    mails = [
        mail_job("incident", work.tenant_id, user.email, user.language, case_id=work.case_id) for user in operators
    ]
    return queue_once(work, mails)
