"""Seals: a chain of its own over the other chains' heads, so that a case deleted or wound back whole still shows.

A seal lists only what moved since the one before. Its cost follows the traffic, not the number of cases.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, insert, select, update
from sqlalchemy.exc import IntegrityError

from portal.i18n import Message
from portal.links import Keyring
from portal.store import chain
from portal.store.database import Conflict, execute, table
from portal.store.models.cases import CaseRow, EventRow
from portal.store.models.proof import SealRow, SiteEventRow, SiteLogRow, TombstoneRow
from portal.store.records import StoredCase

CASES_PER_SEAL = 500
_MAC_DIGITS = 32

_seals, _cases, _logs = table(SealRow), table(CaseRow), table(SiteLogRow)
_WOUND_BACK = Message("Its trail is not the one that was sealed.")


@dataclass(frozen=True)
class Seal:
    number: int
    at: datetime
    # "cases": [id, reference, count of events, end of the last MAC]; "logs": [tenant, count, end of the last MAC]
    heads: dict[str, list[list[Any]]]
    mac: str = ""

    def signature(self, keyring: Keyring, previous: str, like: str | None = None) -> str:
        return chain.signature(keyring, "seal", [previous, self.number, chain.instant(self.at), self.heads], like)


def last_seal() -> Seal | None:
    row = execute(select(_seals).order_by(_seals.c.number.desc()).limit(1)).first()
    return Seal(**row._asdict()) if row else None


def seal_numbered(number: int) -> Seal | None:
    row = execute(select(_seals).filter_by(number=number)).first()
    return Seal(**row._asdict()) if row else None


def every_seal() -> Iterator[Seal]:
    last = 0
    while rows := execute(select(_seals).where(_seals.c.number > last).order_by(_seals.c.number).limit(20)).all():
        yield from (Seal(**row._asdict()) for row in rows)
        last = rows[-1].number


def add_seal(keyring: Keyring, now: datetime) -> int:
    """Seal what has moved, if anything has, and say how many cases that was."""
    columns = _cases.c.id, _cases.c.reference, _cases.c.event_count, _cases.c.last_mac
    cases = execute(select(*columns).filter_by(awaits_seal=1).order_by(_cases.c.id).limit(CASES_PER_SEAL)).all()
    moved = _logs.c.event_count != _logs.c.sealed_count
    logs = execute(select(_logs.c.tenant_id, _logs.c.event_count, _logs.c.last_mac).where(moved)).all()
    if not cases and not logs:
        return 0
    heads = {
        name: [[*row[:-1], row.last_mac[-_MAC_DIGITS:]] for row in rows]
        for name, rows in {"cases": cases, "logs": logs}.items()
    }
    before = last_seal()
    seal = Seal(before.number + 1 if before else 1, now, heads)
    try:
        execute(insert(_seals), vars(replace(seal, mac=seal.signature(keyring, before.mac if before else ""))))
    except IntegrityError:
        raise Conflict from None
    if cases:
        # A case that has moved since it was read keeps its mark, for the next seal.
        unmoved = update(_cases).filter_by(id=bindparam("case"), event_count=bindparam("count"))
        execute(unmoved.values(awaits_seal=None), [{"case": row.id, "count": row.event_count} for row in cases])
    if logs:
        sealed = [{"tenant": row.tenant_id, "sealed_count": row.event_count} for row in logs]
        execute(update(_logs).filter_by(tenant_id=bindparam("tenant")), sealed)
    return len(cases)


def add_tombstone(keyring: Keyring, case: StoredCase, now: datetime) -> None:
    signature = _tombstone_signature(keyring, case.id, case.reference, now)
    execute(insert(TombstoneRow).values(case_id=case.id, reference=case.reference, at=now, signature=signature))


def _tombstone_signature(keyring: Keyring, case_id: int, reference: str, at: datetime, like: str | None = None) -> str:
    return chain.signature(keyring, "tombstone", [case_id, reference, chain.instant(at)], like)


def flawed_cases(keyring: Keyring, seal: Seal) -> Iterator[tuple[str, Message]]:
    """Yield the reference of each sealed case whose trail no longer passes through its sealed head."""
    heads = seal.heads["cases"]
    ids, counts = [head[0] for head in heads], {head[2] for head in heads}
    query = select(EventRow.case_id, CaseRow.reference, EventRow.number, EventRow.mac).join(CaseRow)
    rows = execute(query.where(EventRow.case_id.in_(ids), EventRow.number.in_(counts)))
    found = {(*row[:-1], row.mac[-_MAC_DIGITS:]) for row in rows}
    if not (lost := {head[0]: head[1] for head in heads if tuple(head) not in found}):
        return
    # Tombstones are read last, so a case that retention deletes meanwhile has one.
    present = set(execute(select(CaseRow.id).where(CaseRow.id.in_(lost))).scalars())
    for row in execute(select(table(TombstoneRow)).where(TombstoneRow.case_id.in_(lost))).all():
        signed = _tombstone_signature(keyring, row.case_id, lost[row.case_id], row.at, like=row.signature)
        if signed and signed == row.signature:
            del lost[row.case_id]
    for case_id, reference in lost.items():
        yield reference, _WOUND_BACK if case_id in present else Message("It was deleted, and not by retention.")


def flawed_logs(seal: Seal) -> Iterator[tuple[int, Message]]:
    """Yield the id of each tenant whose log no longer passes through its sealed head."""
    if heads := seal.heads["logs"]:
        query = select(SiteEventRow.tenant_id, SiteEventRow.number, SiteEventRow.mac).where(
            SiteEventRow.tenant_id.in_([head[0] for head in heads]),
            SiteEventRow.number.in_([head[1] for head in heads]),
        )
        found = {(*row[:-1], row.mac[-_MAC_DIGITS:]) for row in execute(query)}
        yield from ((head[0], _WOUND_BACK) for head in heads if tuple(head) not in found)
