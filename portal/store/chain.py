"""Each case's audit chain: an event's MAC covers the one before, and the case's row carries the signed head.

Personal values stay outside the chain, which holds their salted digest, so they can be erased and leave it whole.
"""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from portal.engine.changes import Event
from portal.engine.state import Answer
from portal.i18n import Message
from portal.links import Keyring
from portal.workflow import values

UNKNOWN_SECRET = Message("It was signed with a secret that this portal does not have.")

_canonical = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def signature(keyring: Keyring, use: str, parts: list[Any], like: str | None = None) -> str:
    """Sign with the current key, or with the key that made `like`. Give "" if that key is not known."""
    key_id = keyring.key_ids[0] if like is None else like.partition(":")[0]
    if key_id not in keyring.key_ids:
        return ""
    return f"{key_id}:{keyring.sign(use, _canonical(parts).encode(), key_id).hex()}"


def has_key_of(keyring: Keyring, signed: str) -> bool:
    return signed.partition(":")[0] in keyring.key_ids


def instant(at: datetime) -> str:
    return at.astimezone(UTC).isoformat()


def salted_digest(salt: str, *parts: object) -> str:
    return hashlib.sha256(_canonical([salt, *parts]).encode()).hexdigest()


def answer_digest(row: Mapping[str, Any]) -> str:
    return salted_digest(row["salt"], row["step"], row["token"], row["content"])


def event_mac(keyring: Keyring, reference: str, previous: str, row: Mapping[str, Any], like: str | None = None) -> str:
    parts = [reference, previous, row["number"], row["type"], instant(row["at"]), row["data"], row["digest"]]
    return signature(keyring, "event", parts, like)


def head_signature(keyring: Keyring, case: Mapping[str, Any], like: str | None = None) -> str:
    covered = ("tenant_id", "reference", "version_id", "state", "event_count", "last_mac")
    return signature(keyring, "head", [case[name] for name in covered], like)


def head_holds(keyring: Keyring, case: Mapping[str, Any]) -> bool:
    signed = case["signed_head"]
    return has_key_of(keyring, signed) and signed == head_signature(keyring, case, like=signed)


def may_sign_over(keyring: Keyring, head: str, last_mac: str, holds: bool) -> bool:
    """Say whether a head may be signed again: not if that would hide an alteration, but yes if its key is unknown."""
    return holds or not (has_key_of(keyring, head) or has_key_of(keyring, last_mac) or not last_mac)


def personal_columns(personal: Mapping[str, Any]) -> dict[str, str | None]:
    if not personal:
        return {"personal": None, "salt": None, "digest": None}
    text, salt = _canonical(personal), secrets.token_hex(16)
    return {"personal": text, "salt": salt, "digest": salted_digest(salt, text)}


def answer_rows(answers: Iterable[Answer]) -> dict[int, dict[str, Any]]:
    return {
        answer.number: {
            "number": answer.number,
            "step": answer.step,
            "token": answer.token,
            "content": values.dumps(answer.values),
            "salt": secrets.token_hex(16),
        }
        for answer in answers
    }


def event_rows(
    keyring: Keyring,
    reference: str,
    head: tuple[int, str],
    events: Iterable[Event],
    answers: Mapping[int, Mapping[str, Any]],
    at: datetime,
) -> list[dict[str, Any]]:
    """Make the rows that extend a chain whose `head` is its count and its last MAC."""
    (count, previous), rows = head, []
    for number, event in enumerate(events, count + 1):
        proof = {"answer": event.answer, "digest": answer_digest(answers[event.answer])} if event.answer else {}
        row = {"number": number, "type": event.type, "at": at, "data": _canonical(event.data | proof)}
        row |= personal_columns(event.personal)
        row["mac"] = previous = event_mac(keyring, reference, previous, row)
        rows.append(row)
    return rows
