"""Lists, reads and publishes workflows."""

from typing import Any

from flask import Blueprint, request

from portal.analysis.check import check
from portal.i18n import Message
from portal.loader import load_workflow
from portal.loader.files import attach_files, file_names
from portal.services import workflows
from portal.services.reports.tables import compute_report
from portal.services.signatures.certificates import what_is_missing
from portal.services.workflow_files import files_of, missing_programs
from portal.services.workflows import Published
from portal.web import access
from portal.web.api.keys import current_key, key_reach, require_workflow
from portal.web.api.problems import ApiError, language, say
from portal.web.api.request_parsing import period, refuse_unknown
from portal.web.tenancy import current_site
from portal.workflow.files import FILE_BYTES, MOST_FILES
from portal.workflow.model import Workflow

routes = Blueprint("workflows", __name__, url_prefix="/workflows")


@routes.get("")
@access.program
def index() -> dict[str, Any]:
    found = workflows.all_published(current_site())
    return {"workflows": [_summary(each) for each in found if current_key().reaches(each.workflow.key)]}


@routes.get("/<key>")
@access.program
def read(key: str) -> dict[str, Any]:
    found = workflows.published(current_site(), require_workflow(key))
    return {**_summary(found), "source": found.workflow.source}


@routes.get("/<key>/reports/<name>")
@access.program
def report(key: str, name: str) -> dict[str, Any]:
    refuse_unknown(request.args, ("from", "to"))
    site = current_site()
    found = workflows.published(site, require_workflow(key))
    return compute_report(site, found, name, period(), language(), key_reach()).as_object()


@routes.post("")
@access.program
def publish() -> tuple[dict[str, Any], int]:
    site, workflow = current_site(), _posted_workflow()
    # A child step would start cases of another workflow, and read how they end.
    for key in filter(None, (workflow.key, *(step.work.child_workflow for step in workflow.steps.values()))):
        require_workflow(key)
    problems = [
        *(each.problem for each in check(workflow).problems),
        *missing_programs(workflow),
        *what_is_missing(site, workflow),
    ]
    warnings = [{"line": problem.line, "detail": say(problem.message)} for problem in problems]
    _, is_new = workflows.publish(site, workflow, current_key().acting())
    return {**_summary(workflows.published(site, workflow.key)), "warnings": warnings}, 201 if is_new else 200


def _posted_workflow() -> Workflow:
    """Read the body: the YAML alone, or a part named `workflow` and a part for each file, under the file's name."""
    sent = {}
    if request.mimetype == "multipart/form-data":
        request.max_content_length = (MOST_FILES + 1) * FILE_BYTES
        sent = {name: part.read(FILE_BYTES + 1) for name, part in request.files.items()}
        if not (text := sent.pop("workflow", None) or request.form.get("workflow")):
            raise ApiError(422, Message("This is required."), "workflow")
        workflow = load_workflow(text)
        refuse_unknown(sent, file_names(workflow))
    else:
        workflow = load_workflow(request.get_data())
    workflow, problems = attach_files(workflow, files_of(current_site().id, workflow.source) | sent)
    problems.raise_if_any()
    return workflow


def _summary(found: Published) -> dict[str, Any]:
    return {
        "key": found.workflow.key,
        "title": found.workflow.title.render(language()),
        "version": found.version.number,
        "published_at": found.version.published_at.isoformat(),
        "closed": found.is_closed,
        "problem": found.version.problem and say(found.version.problem),
    }
