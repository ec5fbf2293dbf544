"""Checks a case's chain against everything that it covers."""

import json
from typing import Any

from sqlalchemy import Row

from portal.i18n import Message
from portal.links import Keyring
from portal.store import chain
from portal.store.history import History

# Its data lists the `events` and `answers` whose personal values were removed.
ERASURE = "case.erased"


def flaw_in(keyring: Keyring, history: History) -> Message | None:
    """The first sign of an edit, a gap, a swap or a cut tail."""
    case, previous = history.case, ""
    if case.signed_head.partition(":")[0] not in keyring.key_ids:
        return Message("It was signed with a secret that this portal does not have.")
    for number, row in enumerate(history.event_rows, 1):
        if row.number != number:
            return Message("Event %(number)s is missing.", number=number)
        if not row.mac or row.mac != chain.event_mac(keyring, case.reference, previous, row._asdict(), like=row.mac):
            return Message("Event %(number)s was altered.", number=number)
        previous = row.mac
    if (len(history.event_rows), previous) != (case.event_count, case.last_mac):
        return Message("The end of the trail is missing or was replaced.")
    if case.signed_head != chain.head_signature(keyring, vars(case), like=case.signed_head):
        return Message("The case’s own record was altered.")
    return _flaw_in_personal_values(history) or _flaw_in_tokens(history) or _flaw_in_status(history)


def _flaw_in_personal_values(history: History) -> Message | None:
    signed = [(row, json.loads(row.data)) for row in history.event_rows]
    erasures = [data for row, data in signed if row.type == ERASURE]
    erased_events = {number for data in erasures for number in data["events"]}
    erased_answers = {number for data in erasures for number in data["answers"]}
    answers = {row.number: row for row in history.answer_rows}
    for row, data in signed:
        if not _personal_part_holds(row, row.number in erased_events):
            return Message("Event %(number)s was altered.", number=row.number)
        if "answer" in data:
            answer = answers.pop(data["answer"], None)
            was_erased = answer is not None and answer.content is None and answer.number in erased_answers
            if not was_erased and (answer is None or chain.answer_digest(answer._asdict()) != data["digest"]):
                return Message("The answers of “%(step)s” were altered or removed.", step=data.get("step", row.type))
    if answers:
        return Message("The answers of “%(step)s” are not in the trail.", step=next(iter(answers.values())).step)
    return None


def _flaw_in_tokens(history: History) -> Message | None:
    """A token says which answer stands for its step, so changing that would hide one or bring an old one back."""
    signed = (json.loads(row.data) for row in history.event_rows)
    written = {data["token"]: (data["step"], data["answer"]) for data in signed if data.keys() >= {"token", "answer"}}
    standing = {row.number: (row.step, row.answer) for row in history.token_rows if row.answer}
    for number in sorted(written.keys() | standing.keys()):
        step, _ = written.get(number) or standing[number]
        if number not in written or number not in standing or written[number][1] != standing[number][1]:
            return Message("The answers of “%(step)s” were altered or removed.", step=step)
    return None


def _personal_part_holds(row: Row[Any], was_erased: bool) -> bool:
    if row.personal is None:
        return row.digest is None or was_erased
    return bool(row.digest == chain.salted_digest(row.salt, row.personal))


def _flaw_in_status(history: History) -> Message | None:
    last = next((event.details for event in reversed(history.events) if event.type == "case.status"), {"status": None})
    if "status" in last and last["status"] != history.case.status:
        return Message("The case’s own record was altered.")
    return None
