"""Starts and cancels child cases, and tells their parents. These are jobs because a transaction locks one case."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from portal import current
from portal.answers.step_form import read_parent_answers
from portal.delivery.failures import DeliveryError
from portal.engine.commands import Finish, Start
from portal.engine.rescue import Cancel
from portal.engine.scopes import with_tables
from portal.errors import NotFound, Stale
from portal.fields.places import NoPlaceLeft
from portal.i18n import Message
from portal.services.actors import PORTAL
from portal.services.casework.passing import can_be_passed
from portal.services.commands import AlreadyStarted, Origin, perform, start_case
from portal.services.jobs.actions import awaiting, give_up
from portal.services.jobs.teams import pass_down_team
from portal.services.outbox import job
from portal.services.sites import site_by_id
from portal.services.tables.reading import SiteTables
from portal.services.workflows import published
from portal.store import cases
from portal.store.database import end_reading
from portal.store.outbox import Job, Result
from portal.workflow import limits
from portal.workflow.evaluation import Scope


@job("start_child", give_up)
def start_child(work: Job) -> Result:
    if found := awaiting(work):
        parent, token = found
        if parent.depth >= limits.CHILD_DEPTH:
            too_deep = Message("Child cases nest %(limit)s deep at most.", limit=limits.CHILD_DEPTH)
            raise DeliveryError(too_deep, is_permanent=True)
        site = site_by_id(parent.tenant_id)
        try:
            version = published(site, work.payload["workflow"]).version
        except NotFound as error:
            raise DeliveryError(error.message, is_permanent=True) from None
        step = version.workflow.steps[version.workflow.start]
        today = site.calendar.today(current.now())
        names = {} if "case" in version.workflow.steps else {"case": {"applicant": parent.applicant, "received": today}}
        scope = Scope(today, names=names)
        scope = with_tables(scope, version.workflow, SiteTables(site), parent.language)
        answers = read_parent_answers(step, scope, parent.language, work.payload["answers"], site.calendar.country)
        # An earlier try may have started a child, and then have been given up.
        _cancel_children(work, up_to=token.generation - 1)
        origin = Origin(f"child:{parent.id}:{token.number}:{work.id}", parent.language, parent=found)
        with suppress(AlreadyStarted), _failing_if_full():
            start_case(site, version, Start(answers, False, parent.applicant), origin, PORTAL)
    end_reading()
    if found and can_be_passed(found[0]):
        pass_down_team(found[0].id)  # it may have been passed on while its child was starting
    # The parent may have been cancelled meanwhile, and have looked for its child too early.
    return Result.DONE if awaiting(work) else cancel_child(work)


@contextmanager
def _failing_if_full() -> Iterator[None]:
    try:
        yield
    except NoPlaceLeft as refusal:
        raise DeliveryError(refusal.message, is_permanent=True) from None


@job("cancel_child")
def cancel_child(work: Job) -> Result:
    _cancel_children(work, up_to=work.payload["generation"])
    return Result.DONE


def _cancel_children(work: Job, up_to: int) -> None:
    for child in cases.running_children_of(work.case_id or 0, work.token or 0, up_to):
        with suppress(Stale, NotFound):
            perform(child.id, Cancel())


@job("report_to_parent")
def report_to_parent(work: Job) -> Result:
    child = cases.case_by_id(work.case_id or 0)
    token = cases.token_of(child.parent_id, child.parent_token or 0) if child and child.parent_id else None
    if child and child.parent_id and token and token.is_live:
        answers = {"outcome": child.state} | ({"ending": child.ending} if child.ending else {})
        with suppress(Stale, NotFound):
            perform(child.parent_id, Finish(token.number, answers, child.parent_generation))
    return Result.DONE
