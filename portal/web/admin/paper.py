"""A request that came on paper, which a staff member types in on the applicant's behalf."""

from dataclasses import replace

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from portal.services import tasks
from portal.services.casework.case_list import workflows_for
from portal.services.casework.paper import PaperAssignment
from portal.web import access
from portal.web.admin.case_request import url_after_change
from portal.web.answering import answer
from portal.web.session import signed_in
from portal.web.tenancy import current_site

blueprint = Blueprint("paper", __name__, url_prefix="/admin/new")


@blueprint.get("")
@access.right("operate")
def choose() -> str:
    return render_template("admin/paper.html", workflows=workflows_for(current_site(), signed_in(), "operate"))


@blueprint.route("/<key>", methods=["GET", "POST"])
@access.right("operate")
@access.checks_csrf_itself
def enter(key: str) -> ResponseReturnValue:
    """Serve the start form to staff, even once it has closed: the paper may have come in time."""
    actor = replace(signed_in().acting(), via="paper")
    assignment = tasks.open_start(current_site(), key, actor, by_applicant=False)
    access.require("operate", assignment.version.workflow_id)
    return answer(
        PaperAssignment(assignment.site, assignment.version, actor),
        lambda submitted: url_after_change(submitted.case.reference),
        template="admin/paper_form.html",
        layout="staff/layout.html",
        is_closed_to_public=assignment.closed is not None,
    )
