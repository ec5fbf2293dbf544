"""Binds a page of settings to the values that it showed, so that nobody's change is undone in silence."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from typing import TypeAlias

from portal.errors import Stale
from portal.i18n import Message
from portal.services.sites import Site
from portal.store.database import atomically
from portal.store.sites import lock_tenant

# By the name of its input: a text, or the values of the boxes that are ticked.
Values: TypeAlias = Mapping[str, str | list[str]]


class EditedMeanwhile(Stale):
    """Someone else has saved first. `merged` has both edits; where both changed a text, it has what was typed."""

    def __init__(self, stored: Values, merged: Values, conflicts: Collection[str]) -> None:
        super().__init__(Message("Nothing was saved: this has just been changed elsewhere. Check it, and save again."))
        self.stored, self.merged, self.conflicts = stored, merged, conflicts


def fingerprint(value: str | list[str]) -> str:
    """Name a value briefly, or each of several."""
    texts = [value] if isinstance(value, str) else sorted(value)
    return " ".join(hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12] for text in texts)


def save_as_shown(
    site: Site, shown: Mapping[str, str], typed: Values, read: Callable[[], Values], save: Callable[[], object]
) -> None:
    """Save under the tenant's lock, unless a value has left the fingerprint that was `shown` for another than typed."""

    def work() -> None:
        lock_tenant(site.id)
        stored = read()
        merged: dict[str, str | list[str]] = {}
        conflicts = []
        for name in shown.keys() & typed.keys():
            theirs, mine = stored[name], typed[name]
            if fingerprint(theirs) in (shown[name], fingerprint(mine)):
                continue
            if isinstance(theirs, list):
                merged[name] = _merge_ticks(shown[name].split(), mine, theirs)
            elif fingerprint(mine) == shown[name]:
                merged[name] = theirs
            else:
                merged[name] = mine
                conflicts.append(name)
        if merged:
            raise EditedMeanwhile(stored, merged, conflicts)
        save()

    atomically(work)


def _merge_ticks(shown: Collection[str], mine: Collection[str], theirs: Collection[str]) -> list[str]:
    """Keep a box that was ticked if neither unticked it, and one that was not if either ticked it."""
    return [each for each in {*mine, *theirs} if fingerprint(each) not in shown or (each in mine and each in theirs)]
