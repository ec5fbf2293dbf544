"""Each tenant's log, chained and signed like a case's trail."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, String, bindparam, func, insert, or_, select, type_coerce, update

from portal.i18n import Message
from portal.links import Keyring
from portal.store import chain
from portal.store.database import execute, table, touch_or_add
from portal.store.models.proof import SiteEventRow, SiteLogRow
from portal.store.redaction import Redactor

ERASURE = "person.erased"
BATCH = 1000

_events, _logs = table(SiteEventRow), table(SiteLogRow)


def lock_log(tenant_id: int) -> Row[Any]:
    """Lock the site's log by writing its row, which then reads as it now is on every database."""
    touch = update(_logs).filter_by(tenant_id=tenant_id).values(revision=_logs.c.revision + 1)
    touch_or_add(touch, _logs, {"tenant_id": tenant_id})
    return execute(select(_logs).filter_by(tenant_id=tenant_id)).one()


def add_event(
    keyring: Keyring,
    tenant_id: int,
    at: datetime,
    event_type: str,
    actor: str | None,
    data: Mapping[str, Any],
    redacts: Mapping[str, str] | None = None,
) -> None:
    head = lock_log(tenant_id)
    row = {"tenant_id": tenant_id, "number": head.event_count + 1, "at": at, "type": event_type, "redacts": redacts}
    row |= {"actor": actor, "data": data, "salt": secrets.token_hex(16)}
    row["digest"] = _digest(row)
    row["mac"] = _mac(keyring, head.last_mac, row)
    execute(insert(_events), row)
    moved = {"tenant_id": tenant_id, "event_count": row["number"], "last_mac": row["mac"]}
    is_sound = chain.may_sign_over(keyring, head.signed_head, head.last_mac, _head_holds(keyring, head))
    signed = _head_signature(keyring, moved) if is_sound else head.signed_head or "altered"
    execute(update(_logs).filter_by(tenant_id=tenant_id).values(**moved, signed_head=signed))


def page_of_events(tenant_id: int, before: int | None, limit: int, event_type: str | None) -> Sequence[Row[Any]]:
    """Give a page of the site's log, newest first."""
    query = select(_events).filter_by(tenant_id=tenant_id, **({"type": event_type} if event_type else {}))
    older = [_events.c.number < before] if before else []
    return execute(query.where(*older).order_by(_events.c.number.desc()).limit(limit)).all()


def events_naming(tenant_id: int, redactor: Redactor) -> list[Row[Any]]:
    """List the events that name a person. This reads the whole log."""
    texts = (_events.c.actor, type_coerce(_events.c.data, String))
    likely = or_(*(func.lower(text).contains(each, autoescape=True) for text in texts for each in redactor.spellings))
    return [row for row in _in_order(tenant_id, likely) if redactor.finds([row.actor, row.data])]


def redact(tenant_id: int, redactor: Redactor) -> dict[str, str]:
    """Take an address out of a locked log. Give the new digests, which the same transaction must sign into it."""
    expected, rewritten, digests = _redacted_digests(tenant_id), [], {}
    for row in events_naming(tenant_id, redactor):
        new = {"actor": redactor.apply(row.actor), "data": redactor.apply(row.data), "salt": secrets.token_hex(16)}
        rewritten.append({"this_event": row.number, **new})
        if _digest(row._asdict()) == expected.get(str(row.number), row.digest):
            digests[str(row.number)] = _digest(new)
    if rewritten:
        execute(update(_events).filter_by(tenant_id=tenant_id, number=bindparam("this_event")), rewritten)
    return digests


def flaw_in_log(keyring: Keyring, tenant_id: int) -> Message | None:
    head = execute(select(_logs).filter_by(tenant_id=tenant_id)).first()
    count, previous, reaches_head, redacted = 0, "", False, _redacted_digests(tenant_id)
    if head and not chain.has_key_of(keyring, head.signed_head):
        return chain.UNKNOWN_SECRET
    for row in _in_order(tenant_id):
        count += 1
        if row.number != count:
            return Message("Event %(number)s is missing.", number=count)
        if not chain.has_key_of(keyring, row.mac):
            return chain.UNKNOWN_SECRET
        is_signed = row.mac == _mac(keyring, previous, row._asdict(), like=row.mac)
        if not is_signed or _digest(row._asdict()) != redacted.get(str(count), row.digest):
            return Message("Event %(number)s was altered.", number=count)
        previous = row.mac
        # Events may have been added since the head was read.
        reaches_head |= head is not None and (count, previous) == (head.event_count, head.last_mac)
    is_whole = reaches_head and _head_holds(keyring, head) if head else not count
    return None if is_whole else Message("The end of the trail is missing or was replaced.")


def _in_order(tenant_id: int, *conditions: ColumnElement[bool]) -> Iterator[Row[Any]]:
    query, last = select(_events).filter_by(tenant_id=tenant_id).where(*conditions).order_by("number").limit(BATCH), 0
    while rows := execute(query.where(_events.c.number > last)).all():
        yield from rows
        last = rows[-1].number


def _redacted_digests(tenant_id: int) -> dict[str, str]:
    erasures = _in_order(tenant_id, _events.c.type == ERASURE)
    return {number: digest for row in erasures for number, digest in (row.redacts or {}).items()}


def _digest(row: Mapping[str, Any]) -> str:
    return chain.salted_digest(row["salt"], row["actor"], row["data"])


def _mac(keyring: Keyring, previous: str, row: Mapping[str, Any], like: str | None = None) -> str:
    covered = [row[name] for name in ("tenant_id", "number", "type", "digest", "redacts")]
    return chain.signature(keyring, "site event", [previous, chain.instant(row["at"]), *covered], like)


def _head_signature(keyring: Keyring, head: Mapping[str, Any], like: str | None = None) -> str:
    return chain.signature(
        keyring, "site head", [head[name] for name in ("tenant_id", "event_count", "last_mac")], like
    )


def _head_holds(keyring: Keyring, head: Row[Any]) -> bool:
    if not head.signed_head:
        return not head.event_count
    return bool(head.signed_head == _head_signature(keyring, head._asdict(), like=head.signed_head))
