"""Gives staff pages a title for each table, column, calendar and counter, which are stored under a name alone.

Titles come from the published workflows. What has none is shown by its name.
"""

from collections.abc import Callable, Collection

from flask import Blueprint, g
from flask_babel import gettext

from portal.services.workflows import Published, all_published
from portal.web.language import current_language
from portal.web.session import signed_in
from portal.web.tenancy import current_site
from portal.workflow.model import Workflow
from portal.workflow.tables import DeclaredTable, column_name, is_label

blueprint = Blueprint("titles", __name__)


@blueprint.app_template_global()
def table_title(name: str) -> str:
    return next((table.label.render(current_language()) for table in _declarations(name) if table.label), name)


@blueprint.app_template_global()
def column_title(table: str, column: str) -> str:
    if column == "key":
        return str(gettext("Key"))
    if is_label(column):
        language = column.removeprefix("label").lstrip("_")
        return str(gettext("Label")) + (f" ({language})" if language else "")
    labels = (
        text
        for each in _declarations(table)
        for name, text in each.column_labels.items()
        if column_name(name) == column
    )
    return next((label.render(current_language()) for label in labels), column)


@blueprint.app_template_global()
def calendar_title(name: str) -> str:
    return _title_of_users(name, lambda workflow: workflow.calendars.keys())


@blueprint.app_template_global()
def counter_title(name: str) -> str:
    return _title_of_users(name, lambda workflow: {step.work.counter_name for step in workflow.steps.values()} - {None})


def _title_of_users(name: str, used_by: Callable[[Workflow], Collection[str | None]]) -> str:
    """Give the titles of the workflows that use this. Its name is added if one of them uses another too."""
    users = [form.workflow for form in _forms() if name in used_by(form.workflow) and signed_in().may("read", form.id)]
    titles = ", ".join(workflow.title.render(current_language()) for workflow in users)
    return f"{titles} ({name})" if any(len(used_by(workflow)) > 1 for workflow in users) else titles or name


def _declarations(table: str) -> list[DeclaredTable]:
    return [form.workflow.tables[table] for form in _forms() if table in form.workflow.tables]


def _forms() -> list[Published]:
    if "published_forms" not in g:
        g.published_forms = all_published(current_site())
    forms: list[Published] = g.published_forms
    return forms
