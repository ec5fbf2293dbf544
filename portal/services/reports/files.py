"""A report as a file."""

import json
from collections.abc import Iterator

from portal.delivery import spreadsheets
from portal.delivery.spreadsheets import Cell, Heading, write_csv, write_xlsx
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.records.downloads import Download
from portal.services.reports.tables import ReportTable
from portal.services.sites import Site, record_site_event
from portal.services.workflows import Published
from portal.store.database import atomically

MEDIA_TYPES = {**spreadsheets.MEDIA_TYPES, "json": "application/json"}


def report_file(form: Published, table: ReportTable, file_format: str, language: str) -> Download:
    name = "-".join([form.workflow.key, table.name, *table.days.written.values()])
    return Download(f"{name}.{file_format}", MEDIA_TYPES[file_format], _chunks(table, file_format, language))


def export_report(
    site: Site, form: Published, table: ReportTable, file_format: str, language: str, actor: Actor
) -> Download:
    """Export a report. The export is in the site's log before its first byte leaves."""
    about = {"workflow": form.workflow.key, "report": table.name, "format": file_format, **table.days.written}
    atomically(lambda: record_site_event(site, "report.exported", actor, **about))
    return report_file(form, table, file_format, language)


def _chunks(table: ReportTable, file_format: str, language: str) -> Iterator[bytes]:
    if file_format == "json":
        return iter([json.dumps(table.as_object(), ensure_ascii=False).encode() + b"\n"])
    heading = Heading(table.title, [*table.group_headings, *table.figure_headings])
    rows: list[list[Cell]] = [[*(group.label for group in row.groups), *row.figures] for row in table.rows]
    label: list[Cell] = [Message("All cases").in_language(language), None]
    rows.append([*label[: len(table.group_headings)], *table.total])
    if file_format == "csv":
        return write_csv(heading, rows, language)
    return write_xlsx([heading], ((0, row) for row in rows))
