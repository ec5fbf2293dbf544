"""Opens and saves drafts. A page names the text that it showed by its digest, so nobody overwrites anyone unawares."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from portal import current
from portal.caching import cached_property
from portal.designer.conflicts import Edits
from portal.designer.validation import Validation, validate_with_files
from portal.errors import NotFound, Stale
from portal.i18n import Message
from portal.services.identity.staff import Staff
from portal.services.sites import Site
from portal.services.workflows import Published, all_published, published, versions_of
from portal.store import designs as store
from portal.store.database import atomically

CHANGED = Message("The draft has changed since this page was shown. Look at it again first.")


def digest_of(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Draft:
    """A published workflow that nobody is changing has a draft too: its live text."""

    site: Site
    key: str
    source: str
    live: Published | None = None
    number: int = 0  # of the newest saving
    is_stored: bool = False
    undoes_to: int | None = None
    based_on: int = 0
    left_out: tuple[Message, ...] = ()
    saved_at: datetime | None = None
    saved_by: str | None = None

    @property
    def digest(self) -> str:
        return digest_of(self.source)

    @cached_property
    def validation(self) -> Validation:
        return validate_with_files(self.site.id, self.key, self.source)

    @property
    def is_changed(self) -> bool:
        return not self.live or self.live.workflow.source != self.source

    @property
    def is_overtaken(self) -> bool:
        """Say whether a version was published from elsewhere since this draft began."""
        return bool(self.live and self.is_changed and self.live.version.number > self.based_on)

    def title(self, language: str) -> str:
        workflow = self.validation.workflow or (self.live and self.live.workflow)
        return workflow.title.render(language) if workflow else self.key


class Overlap(Stale):
    """Someone else changed the same thing, or something that this change needs."""

    def __init__(self, theirs: Draft, edits: Edits) -> None:
        super().__init__(Message("Someone else changed this draft while you were working on it."))
        self.theirs, self.edits = theirs, edits


def find_draft(site: Site, key: str) -> Draft | None:
    live = None
    with suppress(NotFound):
        live = published(site, key)
    return _draft(site, key, live, store.newest_saving(site.id, key))


def _draft(site: Site, key: str, live: Published | None, row: Any) -> Draft | None:
    if live and (not row or _was_left_unchanged(row.source, row.based_on, live)):
        return Draft(site, key, live.workflow.source, live, row.number if row else 0, based_on=live.version.number)
    if not row:
        return None
    left_out = tuple(map(Message.from_json, row.left_out))
    return Draft(
        site, key, row.source, live, row.number, True, row.undoes_to, row.based_on, left_out, row.saved_at, row.saved_by
    )


def _was_left_unchanged(source: str, based_on: int, live: Published) -> bool:
    """Say whether a draft changes nothing. Such a draft follows what is published from the command line."""
    if based_on == live.version.number:
        return False
    return any(version.outline.source == source for version in versions_of(live.id)[max(based_on - 1, 0) :])


def may_design(staff: Staff, draft: Draft) -> bool:
    """Say whether someone may edit a workflow. One never published is shared by all of the tenant's designers."""
    return staff.may("design", draft.live.id if draft.live else None)


def open_draft(site: Site, staff: Staff, key: str) -> Draft:
    if not (draft := find_draft(site, key)) or not may_design(staff, draft):
        raise NotFound(Message("There is no workflow “%(key)s” that you may design.", key=key[:80]))
    return draft


def keys_in_use(site: Site) -> set[str]:
    return {*store.drafted_keys(site.id), *(each.workflow.key for each in all_published(site))}


def drafts_for(site: Site, staff: Staff) -> list[Draft]:
    live = {each.workflow.key: each for each in all_published(site)}
    rows = {row.key: row for row in store.newest_savings(site.id)}
    found = (_draft(site, key, live.get(key), rows.get(key)) for key in live | rows)
    return [draft for draft in found if draft and may_design(staff, draft)]


def text_with_digest(draft: Draft, digest: str) -> str | None:
    if digest == draft.digest:
        return draft.source
    if row := store.newest_saving(draft.site.id, draft.key, digest=digest):
        return str(row.source)
    sources = (version.outline.source for version in versions_of(draft.live.id)) if draft.live else ()
    return next((source for source in sources if digest_of(source) == digest), None)


def write(draft: Draft, author: str | None) -> None:
    """Store a draft's text, within a transaction that read `draft`."""
    store.add_saving(
        draft.site.id,
        draft.key,
        draft.number + 1,
        source=draft.source,
        digest=draft.digest,
        undoes_to=draft.undoes_to,
        based_on=draft.based_on,
        left_out=[message.to_json() for message in draft.left_out],
        saved_at=current.now(),
        saved_by=author,
    )


def save(site: Site, staff: Staff, key: str, began_from: str, mine: str) -> Draft | None:
    """Save a text, merged with what was saved since `began_from`. Raises Overlap if the two cannot be merged.

    After a merge, give the draft that the other person had left.
    """

    def work() -> Draft | None:
        draft, texts = open_draft(site, staff, key), [mine]
        if is_merged := draft.digest != began_from and draft.source != mine:
            edits = Edits(key, text_with_digest(draft, began_from), mine, draft.source)
            if (merged := edits.combined()) is None:
                raise Overlap(draft, edits)
            # My own text is kept too: the page on which I am still typing shows it, and will name it.
            texts.append(merged)
        if texts != [draft.source]:
            if not draft.is_stored:
                write(draft, None)
            number = draft.number + (not draft.is_stored)
            undoes_to = draft.undoes_to if texts[-1] == draft.source else number
            for count, text in enumerate(texts):
                write(replace(draft, source=text, number=number + count, undoes_to=undoes_to), staff.email)
        return draft if is_merged else None

    return atomically(work)


def unchanged_draft(site: Site, staff: Staff, key: str, seen: str) -> Draft:
    if (draft := open_draft(site, staff, key)).digest != seen:
        raise Stale(CHANGED)
    return draft


def last_change(draft: Draft) -> tuple[str, str | None] | None:
    """Give the text that Undo would bring back, and who made the change that it would discard."""
    if not draft.undoes_to:
        return None
    before, after = (store.newest_saving(draft.site.id, draft.key, number=draft.undoes_to + n) for n in (0, 1))
    return (before.source, after.saved_by) if before and after else None


def undo(site: Site, staff: Staff, key: str, seen: str) -> None:
    def work() -> None:
        draft = unchanged_draft(site, staff, key, seen)
        if not (earlier := store.newest_saving(site.id, key, number=draft.undoes_to or 0)):
            raise Stale(Message("There is nothing more to undo."))
        write(replace(draft, source=earlier.source, undoes_to=earlier.undoes_to), staff.email)

    atomically(work)


def delete_unpublished(site: Site, staff: Staff, key: str, seen: str) -> None:
    def work() -> None:
        if (draft := unchanged_draft(site, staff, key, seen)).live:
            raise Stale(Message("This workflow is published. Close its form instead."))
        write(draft, staff.email)  # takes the next number, as a saving under way would
        store.delete_savings(site.id, key, draft.number + 1)

    atomically(work)
