"""Verifies the trails."""

from collections.abc import Iterator

from portal import current
from portal.i18n import Message
from portal.services.cases import batches_of_cases
from portal.store import cases
from portal.store.database import atomically
from portal.store.history import History, histories, history
from portal.store.records import StoredCase
from portal.store.verification import flaw_in


def verify_case(read: History) -> Message | None:
    """What is wrong with the trail, if anything."""
    keyring = current.settings().keyring

    def look_again() -> Message | None:
        case = cases.case_by_id(read.case.id) if cases.lock_case(read.case.id) else None
        return flaw_in(keyring, history(case)) if case else None

    # A case that moved while it was being read looks cut short: only what shows under its lock counts.
    return flaw_in(keyring, read) and atomically(look_again)


def verify_all() -> Iterator[tuple[StoredCase, Message | None]]:
    for batch in batches_of_cases():
        for read in histories(batch):
            yield read.case, verify_case(read)
