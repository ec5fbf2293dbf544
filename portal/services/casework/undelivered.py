"""Lists the mail that failed and is still worth sending, and sends it again in one move."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from portal.engine.changes import Event
from portal.engine.commands import Command
from portal.engine.run import Run
from portal.engine.state import IncidentKind
from portal.errors import NotFound, Stale
from portal.i18n import Message
from portal.services.casework.case_file import CaseFile
from portal.services.casework.confirming import Plan, make
from portal.services.identity.staff import Staff
from portal.services.mail import mailing
from portal.services.mail.case_letters import LinkedTask, RoleTask, TasksWithdrawn
from portal.services.mail.correspondence_letters import OpinionRequest
from portal.services.mail.letter import Letter, Resend, kinds, letter_of
from portal.services.sites import Site
from portal.services.transaction_effects import QueueJobs
from portal.store import cases, sent_mail, staff
from portal.store.history import histories
from portal.store.outbox import Job, Result
from portal.workflow import values

MOST_MAILS = 500
MOST_CASES_READ = 1000
_BATCH = 100
# Two mails that differ only in these say the same thing.
_INCIDENTAL = ("copy_of", "generation", "is_reminder", "is_requested", "language", "handed_by")


@dataclass(frozen=True)
class Undelivered:
    file: CaseFile
    failed: Job
    copy: Job

    @property
    def caption(self) -> Message:
        return letter_of(self.failed).caption


def list_undelivered(site: Site, reader: Staff, before: int | None) -> tuple[list[Undelivered], int | None]:
    """List the mail of the cases that this person may operate, newest first, and say where the next page starts."""
    found: list[Undelivered] = []
    for _ in range(MOST_CASES_READ // _BATCH):
        batch = sent_mail.cases_with_failed_mail(site.id, reader.reach("operate"), before, _BATCH)
        mails = sent_mail.mails_by_case([case.id for case in batch])
        for past in histories(batch, with_trail=False):
            more = list(_undelivered(CaseFile(site, past), mails[past.case.id]))[:MOST_MAILS]
            if len(found) + len(more) > MOST_MAILS:
                return found, before
            found += more
            before = past.case.id
        if len(batch) < _BATCH:
            return found, None
    return found, before


def resend(site: Site, operator: Staff, chosen: Mapping[str, Collection[int]], language: str) -> int:
    """Send again the chosen mails, by case reference, that are still undelivered. Say how many those were."""
    found = cases.cases_by_reference(site.id, list(chosen)[:MOST_MAILS])
    sent = 0
    for past in histories([case for case in found if operator.may_on("operate", case)]):
        plan_for = partial(_plan, chosen[past.case.reference])
        try:
            # The page has shown each mail, and sending one has no other consequence.
            performed = make(CaseFile(site, past), plan_for, lambda *_: None, operator.acting(), language)
        except (Stale, NotFound):
            continue
        sent += sum(event.type == "mail.resent" for event in performed.changes.events)
    return sent


def _plan(chosen: Collection[int], file: CaseFile) -> Plan:
    if not (copies := [each.copy for each in _undelivered(file, file.mails) if each.failed.id in chosen]):
        raise Stale(Message("These mails have been sent again already, or are no longer needed."))
    return Plan(_Resend(copies), effects=[QueueJobs(copies)])


@dataclass(frozen=True)
class _Resend(Command):
    """Record mails as sent again, and close the incidents that their failure opened. Links stay as they are."""

    copies: Sequence[Job]
    needs_running_case = False

    def apply(self, run: Run) -> None:
        for copy in self.copies:
            run.events.append(Event("mail.resent", personal={"to": copy.recipient}))
        for copy in (each for each in self.copies if each.kind == LinkedTask.kind):
            for incident in run.incidents_of(copy.token or 0):
                if incident.kind is IncidentKind.NOBODY and incident.message.values.get("address") == copy.recipient:
                    run.close_incident(incident)
                    run.record("incident.resolved", run[incident.token], incident=incident.number, how="retry")


def _undelivered(file: CaseFile, mails: Sequence[Job]) -> Iterator[Undelivered]:
    """Yield each failed mail that no later one repeats. `mails` are newest first."""
    resent, said = {job.payload.get("copy_of") for job in mails}, set()
    for job in mails:
        if job.result is Result.DROPPED or not _can_be_resent(kinds().get(job.kind)):
            continue
        copy = _copy_of(file, job)
        gist = {name: value for name, value in job.payload.items() if name not in _INCIDENTAL}
        saying = (job.kind, job.token, copy.recipient, values.dumps(gist))
        if job.result is Result.FAILED and job.id not in resent and saying not in said and _is_wanted(file, copy):
            yield Undelivered(file, job, copy)
        said.add(saying)


def _can_be_resent(kind: type[Letter] | None) -> bool:
    return kind is not None and (
        kind.resend is not Resend.NEVER or kind in (LinkedTask, RoleTask, TasksWithdrawn, OpinionRequest)
    )


def _copy_of(file: CaseFile, job: Job) -> Job:
    copy = Job(job.kind, job.tenant_id, {**job.payload, "copy_of": job.id}, job.case_id, job.token, job.recipient)
    if kinds()[job.kind].resend is not Resend.TO_APPLICANT:
        return copy
    copy.payload["generation"] = file.case.status_generation
    return replace(copy, recipient=file.case.applicant)


def _is_wanted(file: CaseFile, copy: Job) -> bool:
    token = file.history.tokens.get(copy.token or 0)
    if not copy.recipient or file.version.problem:
        return False
    if copy.kind == RoleTask.kind and not (token and token.role and _has_role(file.site, copy.recipient, token.role)):
        return False
    # Asked as for a retry, which uses up none of the recipient's rate limit.
    return mailing.MailContext(replace(copy, claims=2), file.site).knowing(file.case, token).is_wanted


def _has_role(site: Site, address: str, role: str) -> bool:
    user = staff.user_by_email(site.id, address)
    return bool(user and not user.is_disabled and role in staff.roles_of(user.id))
