"""A workflow's start form, and a task reached by its link."""

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from portal.links import Purpose
from portal.services import tasks
from portal.services.actors import Actor
from portal.services.case_links import read_link
from portal.web import access
from portal.web.answering import answer
from portal.web.session import current_staff
from portal.web.tenancy import current_site

blueprint = Blueprint("tasks", __name__)


@blueprint.route("/f/<key>", methods=["GET", "POST"])
@access.anyone
@access.checks_csrf_itself
def start(key: str) -> ResponseReturnValue:
    assignment = tasks.open_start(current_site(), key, Actor("form"))
    if assignment.version.workflow.sign_in:
        if not (staff := current_staff()):
            return access.sign_in_first()
        assignment = tasks.open_start(current_site(), key, staff.acting(), applicant=staff.email)
    return answer(assignment)


@blueprint.route("/t/<link>", methods=["GET", "POST"])
@access.link_holder
@access.checks_csrf_itself
def task(link: str) -> ResponseReturnValue:
    site, staff = current_site(), current_staff()
    assignment = tasks.open_link(site, read_link(site, Purpose.TASK, link), staff.email if staff else None)
    if request.method != "POST" and (later := tasks.later_round(assignment)):
        return redirect(url_for(".task", link=site.mint(later), lang=request.args.get("lang")))
    return answer(assignment)
