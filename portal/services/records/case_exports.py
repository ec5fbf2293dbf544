"""One case to keep or to hand over: as a PDF, or as a ZIP with its files."""

import io
import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, TypeAlias

from portal import current
from portal.answers.showing import ShownAnswer, show_answers
from portal.delivery import pdf
from portal.delivery.archives import write_zip
from portal.errors import NotFound
from portal.i18n import Message, pick
from portal.services.actors import Actor
from portal.services.answering.uploads import open_file
from portal.services.casework.linked_cases import describe_links
from portal.services.correspondence.objects import LISTINGS
from portal.services.correspondence.reading import messages_of, opinions_of
from portal.services.files.scanning import ScanPending
from portal.services.records.case_objects import case_object
from portal.services.records.documents import CaseDocument, document_file, documents_of
from portal.services.records.downloads import Download
from portal.services.records.state_names import ENDINGS, STATES
from portal.services.sites import Site, record_site_event
from portal.services.workflows import workflow_of
from portal.steps import empty_step
from portal.store.database import atomically, end_reading
from portal.store.history import History, history
from portal.store.records import StoredCase
from portal.store.teams import Reach
from portal.workflow.model import Step
from portal.workflow.text import Text, format_value
from portal.workflow.values import Value, files_in, plain

ArchiveMember: TypeAlias = tuple[tuple[str, ...], IO[bytes]]


def export_case(site: Site, case: StoredCase, file_format: str, language: str, actor: Actor, reach: Reach) -> Download:
    read = history(case)
    end_reading()
    if file_format == "pdf":
        download = Download(f"{case.reference}.pdf", "application/pdf", [_summary(site, read, language, reach)])
    else:
        download = zipped(site, case.reference, entries_of(site, read, language, reach))
    atomically(lambda: record_site_event(site, "case.exported", actor, reference=case.reference, format=file_format))
    return download


def zipped(site: Site, name: str, entries: Iterable[ArchiveMember]) -> Download:
    return Download(f"{name}.zip", "application/zip", write_zip(entries, current.now().astimezone(site.calendar.zone)))


def entries_of(site: Site, read: History, language: str, reach: Reach) -> Iterator[ArchiveMember]:
    """List the case's data with every round, its summary where PDFs can be made, its documents and its files."""
    folder = read.case.reference
    rounds = [{"step": answer.step, "answers": plain(answer.values)} for answer in read.answers.values()]
    yield json_entry((folder, "case.json"), {**case_object(site, read, reach), "rounds": rounds})
    if pdf.is_available():
        yield (folder, f"{folder}.pdf"), io.BytesIO(_summary(site, read, language, reach))
    yield from document_entries(site, read.case, documents_of(read))
    for step_name in dict.fromkeys(answer.step for answer in read.answers.values()):
        values = [answer.values for answer in read.answers.values() if answer.step == step_name]
        yield from file_entries((folder, step_name), values)
    yield from file_entries((folder, "messages"), [message.files for message in messages_of(read)])
    yield from file_entries((folder, "opinions"), [each.answer.files for each in opinions_of(read) if each.answer])


def document_entries(site: Site, case: StoredCase, documents: Iterable[CaseDocument]) -> Iterator[ArchiveMember]:
    for document in documents:
        file = document_file(site, case, document.number)
        yield (case.reference, "documents", file.name), io.BytesIO(file.content)


def json_entry(path: tuple[str, ...], content: object) -> ArchiveMember:
    return path, io.BytesIO(json.dumps(content, ensure_ascii=False, indent=2).encode())


def file_entries(folder: tuple[str, ...], values: Value) -> Iterator[ArchiveMember]:
    for file in dict.fromkeys(files_in(values)):
        try:
            yield (*folder, file.name), open_file(file)
        except (NotFound, ScanPending) as missing:
            yield (*folder, f"{file.name}.missing.txt"), io.BytesIO(str(missing).encode())


def _steps(read: History) -> Iterator[tuple[Step, Value]]:
    """Give the steps that have answers, including any that a migration left behind."""
    steps = workflow_of(read.case).steps
    for name, values in read.latest_answers.items():
        yield steps.get(name) or empty_step(name, Text.from_name(name)), values


def _documents(step: Step, values: Value) -> list[Value]:
    made = values if isinstance(values, list) else [values]
    return [each for each in made if "markdown" in each] if step.work.document else []


def _summary(site: Site, read: History, language: str, reach: Reach) -> bytes:
    def moment(at: datetime | None) -> str:
        local = at and at.astimezone(site.calendar.zone)
        return f"{format_value(local.date(), language)}, {local:%H:%M}" if local else ""

    case = read.case
    facts = [
        (Message("Reference"), case.reference),
        (Message("State"), STATES[case.state].in_language(language)),
        (Message("Status"), pick(case.status or {}, language)),
        (Message("Ending"), case.ending and ENDINGS[case.ending].in_language(language)),
        (Message("Applicant"), case.applicant),
        (Message("Started"), moment(case.created_at)),
        (Message("Ended"), moment(case.ended_at)),
        (Message("Linked cases"), describe_links(case, reach, language)),
    ]
    sections = [pdf.Section("", [(label.in_language(language), text) for label, text in facts if text])]
    for step, values in _steps(read):
        if documents := _documents(step, values):
            lines = [(Message("Document").in_language(language), each["title"]) for each in documents]
        else:
            lines = list(_lines(show_answers(step, values, language)))
        if lines:
            sections.append(pdf.Section(step.title.render(language), lines))
    for listing in LISTINGS:
        rows = listing.rows(read, language)
        labels = [label.in_language(language) for label in listing.labels]
        lines = [
            (label, moment(cell) if isinstance(cell, datetime) else format_value(cell, language))
            for row in rows
            for label, cell in zip(labels, row, strict=True)
            if cell
        ]
        if lines:
            sections.append(pdf.Section(listing.title.in_language(language), lines))
    title = workflow_of(case).title.render(language)
    return pdf.from_sections(pdf.Sheet(title, language, site.name, case.reference), sections)


def _lines(shown: list[ShownAnswer], within: str = "") -> Iterator[tuple[str, str]]:
    for each in shown:
        if not each.rows:
            yield within + each.label, each.text or "—"
        for number, row in enumerate(each.rows, 1):
            yield from _lines(row, f"{within}{each.label} {number} – ")
