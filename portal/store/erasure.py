"""Erases personal values from a locked case, and signs into its trail what was erased."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Row, bindparam, delete, select, update

from portal.engine.changes import Event
from portal.engine.masking import ERASED
from portal.engine.signatures import entries_of
from portal.i18n import Message
from portal.links import Keyring
from portal.store import chain, uploads
from portal.store.changes import append_event
from portal.store.database import Model, execute, table
from portal.store.history import History, attached_files
from portal.store.models.cases import AnswerRow, CaseRow, EventRow, IncidentRow, TokenRow
from portal.store.models.outbox import JobRow
from portal.store.outbox import Job
from portal.store.people import delete_rows_of_case
from portal.store.records import StoredCase
from portal.store.search_index import reindex_case
from portal.store.verification import flaw_in
from portal.workflow import values
from portal.workflow.authors import SIGNATURE
from portal.workflow.model import Workflow
from portal.workflow.values import Answers, Value


@dataclass(frozen=True)
class Rewrite:
    """What is left of each part of a case. None leaves nothing."""

    answers: Mapping[int, Value]
    quotations: Mapping[int, Answers]  # by event: the personal parts that change
    jobs: Sequence[Job]  # the others are deleted
    readers: Collection[int]  # the tokens that saw what is erased, whose incidents may quote it
    keep: Callable[[Value], Value]
    items: Mapping[int, Value] = field(default_factory=dict)  # by token, those that change
    is_whole: bool = False


def erase(
    keyring: Keyring, history: History, workflow: Workflow, rewrite: Rewrite, event: Event, now: datetime
) -> StoredCase:
    """Rewrite a case, and add to its trail `event`, which says who erased, with what was erased."""
    case = history.case
    # New digests must not make good what someone had already altered.
    is_suspect = flaw_in(keyring, history) not in (None, chain.UNKNOWN_SECRET)
    people = {row.number: _personal_left(row, rewrite) for row in history.event_rows if row.personal}
    erased = {"answers": _rewrite_answers(history, rewrite), "events": _rewrite_events(history, people)}
    _rewrite_tokens(history, rewrite)
    _rewrite_incidents(history, rewrite)
    _rewrite_jobs(history, rewrite)
    sealed = _sealed_without(history, erased["answers"])
    delete_rows_of_case(case.id, sealed)
    _forget_files(history, rewrite, people)
    columns = _case_columns(history, rewrite, people)
    execute(update(CaseRow).filter_by(id=case.id).values(**columns))
    reindex_case(replace(case, **columns), workflow)
    data = {**event.data, **erased, "whole": rewrite.is_whole} | ({"was_altered": True} if is_suspect else {})
    data |= {"kept_sealed": sealed} if sealed else {}
    return append_event(keyring, replace(case, **columns), replace(event, data=data), now)


def _sealed_without(history: History, changed: Collection[int]) -> list[int]:
    """List the sealed documents that hold nothing of these answers: neither in their words nor as a signature."""
    given = (entry.get(SIGNATURE) for number in changed for entry in entries_of(history.answers[number]))
    touched = [*changed, *(each.get("document") for each in given if isinstance(each, dict))]
    sealed = (event.details["document"] for event in history.events if event.type == "document.sealed")
    return [number for number in sealed if number not in touched]


def _personal_left(row: Row[Any], rewrite: Rewrite) -> Value:
    quotations = rewrite.quotations.get(row.number, {})
    return rewrite.keep({name: quotations.get(name, value) for name, value in json.loads(row.personal).items()})


def _case_columns(history: History, rewrite: Rewrite, people: Mapping[int, Value]) -> dict[str, Any]:
    case = history.case
    last = next((row for row in reversed(history.event_rows) if row.type == "case.status"), None)
    quotes_answers = last and last.number in people and "status" not in json.loads(last.data)
    return {
        "applicant": rewrite.keep(case.applicant),
        "external_reference": rewrite.keep(case.external_reference),
        "status": (people[last.number] or {}).get("status") if last and quotes_answers else case.status,
        "status_generation": case.status_generation + rewrite.is_whole,
        **({"unread_by_staff": None, "unread_by_applicant": None} if rewrite.is_whole else {}),
    }


def _rewrite_answers(history: History, rewrite: Rewrite) -> dict[int, str | None]:
    rows, digests = [], dict[int, str | None]()
    for row in history.answer_rows:
        answer, left = history.answers[row.number], rewrite.answers[row.number]
        if row.content and left != answer.values:
            new = None if left is None else chain.answer_rows([replace(answer, values=left)])[row.number]
            digests[row.number] = chain.answer_digest(new) if new else None
            rows.append({"this": row.number, "content": new and new["content"], "salt": new and new["salt"]})
    _update_parts(AnswerRow, history, rows)
    return digests


def _rewrite_events(history: History, people: Mapping[int, Value]) -> dict[int, str | None]:
    changed = {
        row.number: chain.personal_columns(people[row.number] or {})
        for row in history.event_rows
        if row.personal and people[row.number] != json.loads(row.personal)
    }
    rows = [{"this": number, "personal": new["personal"], "salt": new["salt"]} for number, new in changed.items()]
    _update_parts(EventRow, history, rows)
    return {number: new["digest"] for number, new in changed.items()}


def _rewrite_tokens(history: History, rewrite: Rewrite) -> None:
    rows = []
    for token in history.tokens.values():
        recipients = tuple(rewrite.keep(token.recipients) or ())
        item = rewrite.keep(rewrite.items.get(token.number, token.item))
        if (recipients, item) != (token.recipients, token.item):
            stored = {"recipients": recipients or None, "item": values.dumps(item or ERASED) if token.fan else None}
            rows.append({"this": token.number, "generation": token.generation + 1, **stored})
    _update_parts(TokenRow, history, rows)


def _rewrite_incidents(history: History, rewrite: Rewrite) -> None:
    erased = Message("The details were erased.").to_json()
    quoting = [
        row for row in history.incident_rows if row.token in rewrite.readers or rewrite.keep(row.message) != row.message
    ]
    _update_parts(IncidentRow, history, [{"this": row.number, "message": erased} for row in quoting])


def _update_parts(model: type[Model], history: History, rows: list[dict[str, Any]]) -> None:
    if rows:
        execute(update(table(model)).filter_by(case_id=history.case.id, number=bindparam("this")), rows)


def _rewrite_jobs(history: History, rewrite: Rewrite) -> None:
    jobs, kept = table(JobRow), {job.id: job for job in rewrite.jobs}
    stored = execute(select(jobs.c.id, jobs.c.error).filter_by(case_id=history.case.id)).all()
    if gone := [{"this": row.id} for row in stored if row.id not in kept]:
        execute(delete(jobs).filter_by(id=bindparam("this")), gone)
    rows = [
        {"this": row.id, "payload": values.dumps(kept[row.id].payload), "error": rewrite.keep(row.error)}
        for row in stored
        if row.id in kept
    ]
    if rows:
        execute(update(jobs).filter_by(id=bindparam("this")), rows)


def _forget_files(history: History, rewrite: Rewrite, people: Mapping[int, Value]) -> None:
    """Release the uploads that nothing names any longer."""
    case_id = history.case.id
    had = set(history.files)
    kept = set(values.files_in(list(rewrite.answers.values())))
    kept.update(file for left in people.values() for file in attached_files(left or {}))
    uploads.forget(case_id, {file.key for file in had} - {file.key for file in kept})
    uploads.rename(case_id, {file.key: file.name for file in kept - had})
