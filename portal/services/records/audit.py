"""Verifies the trails, the sites' logs and the seals."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from portal import current
from portal.errors import NotFound
from portal.i18n import Message
from portal.services.answering.uploads import is_intact
from portal.services.cases import batches_of_cases
from portal.services.paging import cut_page
from portal.services.sites import Site, all_sites
from portal.store import cases, chain, seals, site_log
from portal.store.database import atomically
from portal.store.history import History, histories, history
from portal.store.records import StoredCase
from portal.store.seals import Seal
from portal.store.verification import flaw_in

LOG_PAGE = 50


@dataclass(frozen=True)
class AuditFinding:
    subject: str | Message  # a case's reference, a log or a seal
    flaw: Message


def verify_case(read: History) -> Message | None:
    """Give what is wrong with the trail, if anything."""
    keyring = current.settings().keyring

    def look_again() -> Message | None:
        case = cases.locked_case(read.case.id)
        return flaw_in(keyring, history(case)) if case else None

    # A case that moved while it was being read looks cut short: only what shows under its lock counts.
    return flaw_in(keyring, read) and atomically(look_again)


def verify_files(read: History) -> Message | None:
    """Name the first of a case's files that is not stored as its trail signed it."""
    for file in dict.fromkeys(read.files):
        try:
            if not is_intact(file):
                return Message("The file %(key)s was altered.", key=file.key)
        except NotFound:
            # An erasure may have come since the case was read.
            if (case := cases.case_by_id(read.case.id)) and file in history(case).files:
                return Message("The file %(key)s is missing.", key=file.key)
    return None


def verify_all(with_files: bool = False) -> Iterator[tuple[StoredCase, Message | None]]:
    for batch in batches_of_cases():
        for read in histories(batch):
            yield read.case, verify_case(read) or (verify_files(read) if with_files else None)


def verify_log(site: Site) -> Message | None:
    keyring = current.settings().keyring
    # An erasure made during the first reading looks like an alteration, and no longer does in the second.
    return site_log.flaw_in_log(keyring, site.id) and site_log.flaw_in_log(keyring, site.id)


def log_page(site: Site, before: int | None, event_type: str | None) -> tuple[Sequence[Row[Any]], int | None]:
    """Give a page of the site's log, newest first, and where the next one starts."""
    rows = site_log.page_of_events(site.id, before, LOG_PAGE + 1, event_type)
    return cut_page(rows, LOG_PAGE, lambda row: row.number)


def verify_logs_and_seals(copy: Iterable[Seal] = ()) -> Iterator[AuditFinding]:
    """Verify the site logs and the seals. `copy` is what was kept elsewhere: all of the seals, or only the latest."""
    for site in all_sites().values():
        if flaw := verify_log(site):
            yield AuditFinding(_log_of(site.id), flaw)
    yield from _verify_seals()
    for kept in copy:
        if seals.seal_numbered(kept.number) != kept:
            yield AuditFinding(_name_of(kept.number), Message("It is missing, or differs from the copy."))
            yield from _broken_by(kept)


def _verify_seals() -> Iterator[AuditFinding]:
    keyring, number, previous = current.settings().keyring, 0, ""
    for seal in seals.every_seal():
        if seal.number != number + 1:
            yield AuditFinding(_name_of(number + 1), Message("It is missing."))
        elif not chain.has_key_of(keyring, seal.mac):
            yield AuditFinding(_name_of(seal.number), chain.UNKNOWN_SECRET)
        elif seal.mac != seal.signature(keyring, previous, like=seal.mac):
            yield AuditFinding(_name_of(seal.number), Message("It was altered."))
        else:
            yield from _broken_by(seal)
        number, previous = seal.number, seal.mac


def _broken_by(seal: Seal) -> Iterator[AuditFinding]:
    yield from (AuditFinding(*found) for found in seals.flawed_cases(current.settings().keyring, seal))
    yield from (AuditFinding(_log_of(tenant_id), flaw) for tenant_id, flaw in seals.flawed_logs(seal))


def _name_of(number: int) -> Message:
    return Message("Seal %(number)s", number=number)


def _log_of(tenant_id: int) -> Message:
    site = all_sites().get(tenant_id)
    return Message("Site log (%(tenant)s)", tenant=site.slug if site else tenant_id)
