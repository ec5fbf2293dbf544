"""A list as a spreadsheet: the rows, the order and the columns of its pages."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from portal import current
from portal.answers.columns import ListColumn, is_number
from portal.answers.readings import Reading
from portal.delivery.spreadsheets import MEDIA_TYPES, Cell, Heading, write_csv, write_xlsx
from portal.i18n import Message, pick
from portal.services.casework import case_list, task_list
from portal.services.casework.case_list import Filters, Line
from portal.services.casework.inbox import Inbox
from portal.services.casework.task_list import ListedTask, TaskQuery
from portal.services.correspondence.objects import LISTINGS, correspondence_cells
from portal.services.identity.staff import Staff
from portal.services.records.downloads import Download
from portal.services.records.state_names import ENDINGS, STATES
from portal.services.sites import Site, record_site_event
from portal.services.workflows import Published
from portal.store.correspondence import any_correspondence
from portal.store.database import atomically

LIST_FORMATS = ("xlsx", "csv")


def export_tasks(user_inbox: Inbox, query: TaskQuery, file_format: str, language: str) -> Download:
    query.answers.require_valid()
    site, has_budget = user_inbox.site, bool(query.budgeted)
    has_subject = any(each.workflow.workflow.subject for each in query.chosen)
    exchanges = _correspondence_labels(user_inbox.owner, [each.workflow for each in query.chosen])
    labels: list[Message | ListColumn] = [
        *(Message("Reference"), *[Message("Subject")] * has_subject, Message("Workflow"), Message("Step")),
        *query.columns,
        *(*[Message("Running total")] * has_budget, Message("Due"), Message("Handled by")),
        *exchanges,
    ]

    def row(listed: ListedTask) -> list[Cell]:
        entry, task = listed.entry, listed.entry.task
        may_read = exchanges and user_inbox.owner.may_on("read", task.case)
        is_free = task.token.role and not task.token.claimed_by
        return [
            task.case.reference,
            *[listed.subject(language)] * has_subject,
            entry.workflow.title.render(language),
            entry.step.title.render(language),
            *_cells(listed.reading, query.columns, language),
            *[listed.running_total] * has_budget,
            task.token.due and site.calendar.wall_clock(task.token.due),
            None if is_free else entry.holder or user_inbox.owner.name,
            *(correspondence_cells(task.case, language, site.calendar.zone) if may_read else [None] * len(exchanges)),
        ]

    rows = map(row, task_list.every_task(user_inbox, query, language))
    heading = _heading(Message("Inbox"), labels, language)
    return _download(site, user_inbox.owner, query.workflow, heading, rows, file_format, language)


def export_case_list(site: Site, reader: Staff, filters: Filters, file_format: str, language: str) -> Download:
    filters.answers.require_valid()
    has_subject = any(each.workflow.subject for each in filters.workflows)
    exchanges = _correspondence_labels(reader, filters.workflows)
    labels: list[Message | ListColumn] = [
        *(Message("Reference"), *[Message("Subject")] * has_subject, Message("Workflow"), Message("Applicant")),
        Message("Started"),
        *filters.columns,
        *(Message("State"), Message("Status"), Message("Waiting at")),
        *exchanges,
    ]

    def row(line: Line) -> list[Cell]:
        case, steps = line.case, line.workflow.steps
        states = STATES[case.state], *([ENDINGS[case.ending]] if case.ending else [])
        return [
            case.reference,
            *[line.subject(language)] * has_subject,
            line.workflow.title.render(language),
            case.applicant,
            site.calendar.wall_clock(case.created_at),
            *_cells(line.reading, filters.columns, language),
            ", ".join(each.in_language(language) for each in states),
            pick(case.status or {}, language),
            ", ".join(steps[name].title.render(language) if name in steps else name for name in line.waiting_at),
            *(correspondence_cells(case, language, site.calendar.zone) if exchanges else ()),
        ]

    rows = map(row, case_list.every_line(site, reader, filters, language))
    heading = _heading(Message("Cases"), labels, language)
    return _download(site, reader, filters.workflow, heading, rows, file_format, language)


def _correspondence_labels(reader: Staff, workflows: Sequence[Published]) -> list[Message]:
    is_wanted = any_correspondence([each.id for each in workflows], reader.reach("read"))
    return [each.title for each in LISTINGS] if is_wanted else []


def _cells(reading: Reading | None, columns: Sequence[ListColumn], language: str) -> Iterator[Cell]:
    for column in columns:
        value = reading.value(column.path) if reading else None
        yield value if not reading or is_number(value) or type(value) is date else reading.cell(column, language)


def _heading(title: Message, labels: Sequence[Message | ListColumn], language: str) -> Heading:
    words = [
        each.in_language(language) if isinstance(each, Message) else each.label.render(language) for each in labels
    ]
    return Heading(title.in_language(language), words)


def _download(
    site: Site,
    reader: Staff,
    form: Published | None,
    heading: Heading,
    rows: Iterable[list[Cell]],
    file_format: str,
    language: str,
) -> Download:
    """Log the export, before its first byte leaves."""
    about = {"workflow": form.workflow.key} if form else {}
    atomically(lambda: record_site_event(site, "list.exported", reader.acting(), **about, format=file_format))
    is_csv = file_format == "csv"
    chunks = write_csv(heading, rows, language) if is_csv else write_xlsx([heading], ((0, row) for row in rows))
    name = f"{about.get('workflow', 'list')}-{site.calendar.today(current.now())}.{file_format}"
    return Download(name, MEDIA_TYPES[file_format], chunks)
