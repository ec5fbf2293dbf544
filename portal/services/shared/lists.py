"""Who holds a place and who waits, and each counter's register, as staff and applicants read them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any

from sqlalchemy import Row

from portal import current
from portal.delivery.spreadsheets import Cell, Heading, write_csv
from portal.engine.changes import Event
from portal.engine.commands import Record
from portal.engine.places import ChangePlaces, Difference
from portal.engine.shared import Place
from portal.errors import NotFound, Stale
from portal.i18n import Message, pick
from portal.services.casework.subjects import subjects_of
from portal.services.commands import perform
from portal.services.identity.staff import Staff
from portal.services.records.downloads import Download
from portal.services.records.state_names import STATES
from portal.services.shared.places import free_places
from portal.services.sites import Site, record_site_event
from portal.services.workflows import outline_of
from portal.store import cases, numbers, places
from portal.store.database import atomically
from portal.store.models.cases import CaseRow
from portal.store.places import Pool, Standing
from portal.store.records import StoredCase
from portal.store.sharing import lock_shared

PAGE = 200
MOST_FREED = 1_000


@dataclass(frozen=True)
class CasePlace:
    label: str
    pool_id: int
    rank: int | None  # on the waiting list; None if it is held


def places_of(case: StoredCase, language: str) -> list[CasePlace]:
    rows = places.places_shown(case.id) if outline_of(case).place_fields else ()
    return [
        CasePlace(pick(row.label, language), row.pool_id, row.rank if row.standing == Standing.WAITING else None)
        for row in rows
    ]


def find_pool(site: Site, staff: Staff, pool_id: int) -> Pool:
    pool = places.pool_by_id(site.id, pool_id)
    reach = staff.reach("read")
    if not pool or (reach.whole is not None and not places.page_of_places(pool.id, reach, 0, 1)):
        raise NotFound(Message("There is no such list."))
    return pool


def may_free(staff: Staff, place: Row[Any]) -> bool:
    """Say whether they may free a place. A running case gives its own back when it is corrected or cancelled."""
    return staff.is_admin if place.case_id is None else place.state != "running" and staff.may_on("operate", place)


def freeable(staff: Staff, pool: Pool, ids: Collection[int] | None) -> list[Row[Any]]:
    """List the places that they may free, among these or among all."""
    rows = chain.from_iterable(_pages_of_places(staff, pool))
    return [row for row in rows if may_free(staff, row) and (ids is None or row.id in ids)][:MOST_FREED]


@dataclass(frozen=True)
class _FreePlaces(ChangePlaces):
    ids: Collection[int]

    def difference(self, places: list[Place]) -> Difference:
        if not (dropped := [place for place in places if place.id in self.ids]):
            raise Stale(Message("This place has been freed already."))
        return Difference(dropped)


def free_by_staff(site: Site, staff: Staff, pool: Pool, ids: Collection[int], reason: str) -> int:
    """Free places of ended cases, one transaction a case, and count those that were still there."""
    by_case, freed = defaultdict(list), 0
    for row in freeable(staff, pool, ids):
        by_case[row.case_id].append(row.id)

    def free_orphans() -> int:
        lock_shared(site.id)
        if rows := places.locked_orphans(pool.id, orphans):
            free_places(rows, places.locked_pools([pool.id]))
            record_site_event(site, "places.freed", staff.acting(), name=pool.name, count=len(rows), reason=reason)
        return len(rows)

    if orphans := by_case.pop(None, []):
        freed += atomically(free_orphans)
    for case_id, own in by_case.items():
        with suppress(Stale, NotFound):
            perform(case_id, Record(Event("place.freed")), staff.acting(reason), effects=[_FreePlaces(own)])
            freed += len(own)
    return freed


def _pages_of_places(staff: Staff, pool: Pool) -> Iterator[Sequence[Row[Any]]]:
    return _in_pages(lambda after: places.page_of_places(pool.id, staff.reach("read"), after or 0, PAGE))


def _in_pages(read: Callable[[int | None], Sequence[Row[Any]]]) -> Iterator[Sequence[Row[Any]]]:
    last = None
    while rows := read(last):
        yield rows
        last = rows[-1].id


def subjects_in(rows: Sequence[Row[Any]], language: str) -> dict[int, str]:
    """Give the subjects of the cases that places or numbers belong to."""
    return subjects_of(cases.cases_where(CaseRow.id.in_({row.case_id for row in rows if row.case_id})), language)


def _with_subjects(pages: Iterable[Sequence[Row[Any]]], language: str) -> Iterator[tuple[Row[Any], str]]:
    for rows in pages:
        subjects = subjects_in(rows, language)
        yield from ((row, subjects.get(row.case_id, "")) for row in rows)


def export_places(site: Site, staff: Staff, pool: Pool, language: str) -> Download:
    ranks, held, waiting = places.ranks(pool.id), Message("Has a place"), Message("On the waiting list")
    cells: Iterable[list[Cell]] = (
        [
            (waiting if row.id in ranks else held).in_language(language),
            ranks.get(row.id),
            *_about_case(site, row, row.asked_at, subject, language),
        ]
        for row, subject in _with_subjects(_pages_of_places(staff, pool), language)
    )
    return _export(site, staff, "places", pool.name, [Message("Place"), Message("Rank")], cells, language)


def export_register(site: Site, staff: Staff, counter: str, language: str) -> Download:
    lines = _in_pages(lambda before: numbers.page_of_register(site.id, counter, staff.reach("read"), before, PAGE))
    rows: Iterable[list[Cell]] = (
        [line.written, line.year, *_about_case(site, line, line.given_at, subject, language)]
        for line, subject in _with_subjects(lines, language)
    )
    return _export(site, staff, "register", counter, [Message("Number"), Message("Year")], rows, language)


def _about_case(site: Site, row: Row[Any], at: datetime, subject: str, language: str) -> list[Cell]:
    state = STATES[row.state] if row.state else Message("Deleted case")
    return [site.calendar.wall_clock(at), row.reference, subject, row.applicant, state.in_language(language)]


def _export(
    site: Site, staff: Staff, stem: str, name: str, first: list[Message], rows: Iterable[list[Cell]], language: str
) -> Download:
    about = Message("Date"), Message("Reference"), Message("Subject"), Message("Applicant"), Message("State")
    heading = Heading(stem, [each.in_language(language) for each in (*first, *about)])
    atomically(lambda: record_site_event(site, "places.exported", staff.acting(), name=name))
    return Download(f"{stem}-{site.calendar.today(current.now())}.csv", "text/csv", write_csv(heading, rows, language))
