"""Passes links, and a first case's end, on to the other cases. These are jobs because a transaction locks one case."""

import json
from collections.abc import Iterator
from functools import partial

from portal import current
from portal.addresses import usable_address
from portal.engine.changes import AnnounceEnding, Event
from portal.engine.commands import Record
from portal.engine.duplicates import ChangeStanding
from portal.engine.state import CaseState
from portal.fields.case import references_in
from portal.services import outbox
from portal.services.actors import Actor
from portal.services.casework.linked_cases import ADDED, FIRST_ENDED, REMOVED, SEEN_FROM_OTHER
from portal.services.commands import perform
from portal.services.mail.linking_letters import FirstCaseEnded
from portal.services.outbox import job
from portal.services.shared.linking import announce
from portal.services.workflows import workflow_of
from portal.store import cases
from portal.store import linked_cases as store
from portal.store.database import atomically, end_reading
from portal.store.history import history
from portal.store.linked_cases import LinkKind
from portal.store.outbox import Job, Result, settle
from portal.store.records import StoredCase
from portal.store.sharing import lock_shared

MOST_NAMED = 100
_BATCH = 500


@job("link_named_cases")
def link_named_cases(work: Job) -> Result:
    """Make a case's links agree with its answers as they stand."""

    def link() -> Result:
        if not (case := cases.locked_case(work.case_id or 0)):
            return Result.DROPPED
        wanted = {each.id for each in cases.cases_by_reference(case.tenant_id, _named_by(case))} - {case.id}
        stored = {each.other_id: each for each in store.links_from(case.id, LinkKind.NAMES)}
        for other in sorted(wanted ^ stored.keys()):
            if other in wanted:
                store.add_link(case.id, LinkKind.NAMES, other)
            else:
                store.delete_link(stored[other].id)
            event = Event(ADDED if other in wanted else REMOVED, {"how": LinkKind.NAMES.value, "other": other})
            announce(perform(case.id, Record(event)))
        return Result.DONE

    return atomically(link)


def _named_by(case: StoredCase) -> list[str]:
    answers, steps = history(case).latest_answers, workflow_of(case).steps.values()
    named = (each for step in steps for each in references_in(step.fields.values(), answers.get(step.name)))
    return list(dict.fromkeys(named))[:MOST_NAMED]


@job("announce_link")
def announce_link(work: Job) -> Result:
    """Write a link in the other case's trail. From then on that case's end is passed on; so is one that came before."""
    if not (case := cases.case_by_id(work.case_id or 0)):
        return Result.DROPPED
    own = history(case).events[work.payload["event"] - 1]
    other_id, how = own.details["other"], SEEN_FROM_OTHER[own.details["how"]]
    event, actor = Event(own.type, {"how": how, "other": case.id}), Actor(own.details["via"], own.details.get("actor"))

    def record() -> None:
        exists = cases.lock_case(other_id)
        if not settle(work, Result.DONE, current.now()):
            return
        if exists:
            store.flag_as_linked(other_id)
            perform(other_id, Record(event), actor)
        if how == "has_duplicate":
            outbox.queue([Job("tell_duplicates", work.tenant_id, {"case": work.case_id})], work.workflow_id)

    atomically(record)
    return Result.DONE


@job("tell_duplicates")
def tell_duplicates(work: Job) -> Result:
    """Tell a case, its duplicates and theirs how the first of their chain ended, if it has."""
    chain = store.chain_from(work.payload["case"])
    first = cases.case_by_id(chain[-1].other_id if chain else work.payload["case"])
    if first and not first.is_running:
        for case_id in list(_with_duplicates(work.payload["case"])):
            end_reading()
            atomically(partial(_tell, case_id))
    return Result.DONE


def _with_duplicates(case_id: int) -> Iterator[int]:
    seen, pending = {case_id}, [case_id]
    while pending:
        batch, pending = pending[:_BATCH], pending[_BATCH:]
        yield from batch
        found = [mark.case_id for mark in store.duplicates_of(batch) if mark.case_id not in seen]
        seen.update(found)
        pending += found


def _tell(case_id: int) -> None:
    if not (case := cases.locked_case(case_id)):
        return
    lock_shared(case.tenant_id)
    chain = store.chain_from(case.id, for_update=True)
    first = cases.case_by_id(chain[-1].other_id) if chain else None
    if not first or first.is_running:
        return
    outcome = first.ending or ("completed" if first.state == CaseState.COMPLETED else "stopped")
    if not store.claim_telling(chain[0].id, outcome):
        return
    # A mark that was undone and made again brings no news.
    is_news = not any(each.type == FIRST_ENDED and each.details["other"] == first.id for each in history(case).events)
    status = _fixed_status(first)
    event = Event(FIRST_ENDED, {"other": first.id, "outcome": outcome, "first_status": status})
    performed = perform(case.id, ChangeStanding(event, outcome))
    has_own_mail = any(isinstance(effect, AnnounceEnding) for effect in performed.changes.effects)
    if is_news and not has_own_mail and (to := usable_address(case.applicant)):
        letter = FirstCaseEnded(generation=case.status_generation, outcome=outcome, status=status)
        outbox.queue([letter.job(case.tenant_id, to, case.language, case.id)], case.workflow_id)


def _fixed_status(first: StoredCase) -> dict[str, str] | None:
    """Give a case's last status, unless it quotes answers: the trail keeps such a one among the personal values."""
    statuses = [json.loads(row.data) for row in history(first).event_rows if row.type == "case.status"]
    return statuses[-1].get("status") if statuses else None
