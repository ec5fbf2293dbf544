"""Every case of a workflow as one file, made a batch at a time while it is sent."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement

from portal import current
from portal.answers.tables import Table, table_of
from portal.caching import cached_property
from portal.delivery.spreadsheets import MEDIA_TYPES, Cell, Heading, write_csv, write_xlsx
from portal.i18n import Message, pick
from portal.services.actors import Actor
from portal.services.cases import batches_of_cases
from portal.services.casework.linked_cases import describe_links, readable_cases
from portal.services.casework.subjects import reading_of
from portal.services.correspondence.objects import LISTINGS, correspondence_cells
from portal.services.correspondence.reading import has_correspondence
from portal.services.records.case_objects import case_object
from portal.services.records.downloads import Download
from portal.services.records.state_names import ENDINGS, STATES
from portal.services.sites import Site, record_site_event
from portal.services.workflows import Published, version_by_id, versions_of
from portal.store import cases
from portal.store.case_summaries import CaseSummary, summaries_after
from portal.store.correspondence import any_correspondence
from portal.store.database import atomically, end_reading
from portal.store.date_ranges import ALL_TIME, DateRange
from portal.store.history import History, histories, history
from portal.store.latest_answers import latest_answers_of
from portal.store.models.cases import CaseRow
from portal.store.records import StoredCase
from portal.store.teams import EVERY_CASE, Reach
from portal.store.workflows import has_cases
from portal.workflow.values import Answers, Value

BATCH = 500
_CLOCKS = {
    "running": Message("Time limit running"),
    "paused": Message("Time limit suspended"),
    "stopped": Message("Time limit stopped"),
    "expired": Message("Time limit passed"),
}
_ABOUT_THE_CLOCK = (Message("Arrived"), Message("Last day"), Message("Time limit"))
_REFERENCE = Message("Reference")
_ABOUT_THE_CASE = (
    *(_REFERENCE, Message("Version"), Message("State"), Message("Status")),
    *(Message("Applicant"), Message("Started"), Message("Ended")),
)


def count_cases(site: Site, form: Published, days: DateRange) -> int:
    return cases.count_of_workflow(form.id, days.arrivals(site.calendar))


def export_cases(
    site: Site,
    form: Published,
    file_format: str,
    language: str,
    actor: Actor,
    progress: Callable[[int], object] = lambda count: None,
    reach: Reach = EVERY_CASE,
    days: DateRange = ALL_TIME,
) -> Download:
    """Export a workflow's cases. The export is in the site's log before its first byte leaves."""
    key, (media_type, write) = form.workflow.key, FORMATS[file_format]
    chunks = write(_Export(site, form, language, progress, days, reach))
    atomically(
        lambda: record_site_event(site, "cases.exported", actor, workflow=key, format=file_format, **days.written)
    )
    name = f"{key}-{site.calendar.today(current.now())}.{file_format}"
    return Download(name, media_type, chunks)


@dataclass(slots=True)
class _AnsweredCase:
    summary: CaseSummary
    whole: StoredCase | None  # read only if a cell needs it
    version: int  # its number
    answers: Answers


@dataclass(frozen=True)
class _Export:
    site: Site
    form: Published
    language: str
    progress: Callable[[int], object]
    days: DateRange
    reach: Reach

    def json_lines(self) -> Iterator[bytes]:
        for batch in batches_of_cases(EVERY_CASE, *self._conditions):
            for past in histories(batch):
                yield json.dumps(case_object(self.site, past, self.reach), ensure_ascii=False).encode() + b"\n"
            self.progress(len(batch))

    def csv(self) -> Iterator[bytes]:
        table, zone = self._table(), self.site.calendar.zone
        listed = [each.title for each in LISTINGS] if any_correspondence([self.form.id], self.reach) else []
        heading = Heading(table.title, [*self._about_labels(), *table.flat_labels, *self._say(*listed)])

        def row(case: _AnsweredCase) -> list[Cell]:
            cells = self._about(case)
            cells += table.flat_cells(case.answers, case.version)
            if listed:
                cells += correspondence_cells(case.whole, self.language, zone) if case.whole else [None] * len(listed)
            return cells

        return write_csv(heading, map(row, self._answered_cases()), self.language)

    def xlsx(self) -> Iterator[bytes]:
        """Write a workbook. What repeats has a sheet of its own, tied to its case by the reference."""
        sheets = list(self._sheets(self._table(), self._about_labels(), self._say(_REFERENCE)))
        places = {id(table): place for place, (table, _) in enumerate(sheets)}

        def rows(
            table: Table, record: Value, version: int, first: Sequence[Cell], keys: Sequence[Cell]
        ) -> Iterator[tuple[int, list[Cell]]]:
            yield places[id(table)], [*first, *table.cells(record, version)]
            for inner, records in table.inner_records(record):
                for number, each in enumerate(records, 1):
                    if inner.inner:
                        yield from rows(inner, each, version, [*keys, number], [*keys, number])
                    else:
                        yield places[id(inner)], [*keys, number, *inner.cells(each, version)]

        def every_row() -> Iterator[tuple[int, list[Cell]]]:
            for case in self._answered_cases():
                yield from rows(sheets[0][0], case.answers, case.version, self._about(case), [case.summary.reference])
                if case.whole and has_correspondence(case.whole):
                    yield from self._correspondence(history(case.whole), len(sheets))

        listings = [
            Heading(each.title.in_language(self.language), self._say(_REFERENCE, *each.labels), is_optional=True)
            for each in LISTINGS
        ]
        return write_xlsx([*(heading for _, heading in sheets), *listings], every_row())

    def _correspondence(self, past: History, first_sheet: int) -> Iterator[tuple[int, list[Cell]]]:
        for place, listing in enumerate(LISTINGS, first_sheet):
            for row in listing.rows(past, self.language):
                cells = (self.site.calendar.wall_clock(cell) if isinstance(cell, datetime) else cell for cell in row)
                yield place, [past.case.reference, *cells]

    def _sheets(self, table: Table, first: list[str], keys: list[str]) -> Iterator[tuple[Table, Heading]]:
        yield table, Heading(table.title, [*first, *table.labels])
        for inner in table.inner.values():
            inner_keys = [*keys, *self._say(Message("%(rows)s – row", rows=inner.title))]
            yield from self._sheets(inner, inner_keys, inner_keys)

    def _table(self) -> Table:
        """Lay out the columns. Raises Unloadable, rather than leave out those of a version that has cases."""
        versions = [each for each in versions_of(self.form.id) if not each.problem or has_cases(self.form.id, each.id)]
        return table_of({each.number: each.workflow for each in versions or [self.form.version]}, self.language)

    @cached_property
    def _conditions(self) -> list[ColumnElement[bool]]:
        of_workflow = CaseRow.tenant_id == self.site.id, CaseRow.workflow_id == self.form.id
        return [*of_workflow, self.reach.condition(), self.days.arrivals(self.site.calendar)]

    def _answered_cases(self) -> Iterator[_AnsweredCase]:
        """Yield each case with its latest answers, oldest first, in constant memory."""
        last_id, needs_whole = 0, self._has_clock or self._has_subjects
        while batch := summaries_after(last_id, BATCH, *self._conditions):
            numbers = {each: version_by_id(each).number for each in {case.version_id for case in batch}}
            wanted = (case.id for case in batch if needs_whole or case.has_links_or_correspondence)
            whole, answers = readable_cases(wanted, self.reach), latest_answers_of([case.id for case in batch])
            end_reading()
            for case, latest in zip(batch, answers, strict=True):
                yield _AnsweredCase(case, whole.get(case.id), numbers[case.version_id], latest)
            last_id = batch[-1].id
            self.progress(len(batch))

    @cached_property
    def _states(self) -> dict[str, str]:
        return {state: words.in_language(self.language) for state, words in STATES.items()}

    @cached_property
    def _has_endings(self) -> bool:
        return any(version.outline.has_endings for version in versions_of(self.form.id))

    @cached_property
    def _has_subjects(self) -> bool:
        return any(version.outline.subject for version in versions_of(self.form.id))

    @cached_property
    def _has_links(self) -> bool:
        return bool(cases.cases_after(0, 1, self.reach, workflow_id=self.form.id, is_linked=True))

    @cached_property
    def _has_clock(self) -> bool:
        return any(version.outline.clock for version in versions_of(self.form.id))

    def _about_clock(self, case: StoredCase) -> list[Cell]:
        """Give the day of arrival and the last day, which nobody knows during a pause."""
        clock = case.for_engine().clock
        due = clock.calendar.today(clock.due) if clock and not clock.paused_at else None
        return [
            case.arrival_day(self.site.calendar),
            due,
            _CLOCKS[clock.state].in_language(self.language) if clock else None,
        ]

    def _about_labels(self) -> list[str]:
        return self._say(
            *_ABOUT_THE_CASE,
            *[Message("Ending")] * self._has_endings,
            *_ABOUT_THE_CLOCK * self._has_clock,
            *[Message("Subject")] * self._has_subjects,
            *[Message("Linked cases")] * self._has_links,
        )

    def _about(self, answered: _AnsweredCase) -> list[Cell]:
        case, whole, wall_clock = answered.summary, answered.whole, self.site.calendar.wall_clock
        cells: list[Cell] = [
            case.reference,
            answered.version,
            self._states[case.state],
            pick(case.status, self.language) if case.status else "",
            case.applicant,
            wall_clock(case.created_at),
            case.ended_at and wall_clock(case.ended_at),
        ]
        if self._has_endings:
            cells.append(case.ending and ENDINGS[case.ending].in_language(self.language))
        if self._has_clock:
            cells += self._about_clock(whole) if whole else [None] * len(_ABOUT_THE_CLOCK)
        if self._has_subjects:
            cells.append(reading_of(whole, answered.answers).subject(self.language) if whole else None)
        if self._has_links:
            cells.append(describe_links(whole, self.reach, self.language) if whole else None)
        return cells

    def _say(self, *messages: Message) -> list[str]:
        return [message.in_language(self.language) for message in messages]


FORMATS: dict[str, tuple[str, Callable[[_Export], Iterator[bytes]]]] = {
    "xlsx": (MEDIA_TYPES["xlsx"], _Export.xlsx),
    "csv": (MEDIA_TYPES["csv"], _Export.csv),
    "jsonl": ("application/jsonl", _Export.json_lines),
}
