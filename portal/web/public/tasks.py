"""A workflow's start form, a saved draft of it, an invitation to it, and a task reached by its link."""

from dataclasses import replace

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from portal.links import Purpose
from portal.services import tasks
from portal.services.actors import Actor
from portal.services.answering import drafts
from portal.services.case_links import read_link
from portal.services.invitations.invitees import Invited, invited_by
from portal.services.workflows import version_by_id
from portal.store.drafts import Draft
from portal.web import access
from portal.web.answering import answer
from portal.web.session import current_resident, current_staff, signed_in_address
from portal.web.tenancy import current_site

blueprint = Blueprint("tasks", __name__)


@blueprint.route("/f/<key>", methods=["GET", "POST"])
@access.anyone
@access.checks_csrf_itself
def start(key: str) -> ResponseReturnValue:
    return _start(key)


@blueprint.route("/d/<link>", methods=["GET", "POST"])
@access.link_holder
@access.checks_csrf_itself
def draft(link: str) -> ResponseReturnValue:
    site = current_site()
    opened = read_link(site, Purpose.DRAFT, link)
    workflow, saved = version_by_id(opened.token).outline, drafts.draft_of_link(site, opened)
    # A page that was open when its draft expired is still a start form, and what is on it can be sent.
    if request.method == "POST" or (saved and saved.inputs is not None):
        return _start(workflow.key, saved)
    return render_template("forms/draft_gone.html", workflow=workflow, was_sent=bool(saved)), 410


@blueprint.route("/i/<link>", methods=["GET", "POST"])
@access.link_holder
@access.checks_csrf_itself
def invitation(link: str) -> ResponseReturnValue:
    site = current_site()
    opened = read_link(site, Purpose.INVITATION, link)
    workflow, invited = version_by_id(opened.token).outline, invited_by(site, opened)
    was_sent = bool(invited and invited.invitee.answered_at)
    is_open = invited and not invited.has_ended and not was_sent
    # A page that was open when its invitation ended is still a start form too.
    if is_open or request.method == "POST":
        return _start(workflow.key, invited=invited if is_open or was_sent else None)
    return render_template("forms/draft_gone.html", workflow=workflow, was_sent=was_sent, is_invitation=True), 410


def _start(key: str, saved: Draft | None = None, invited: Invited | None = None) -> ResponseReturnValue:
    assignment = tasks.open_start(current_site(), key, Actor("form"))
    if (saved and saved.inputs is None) or (invited and invited.invitee.answered_at):
        assignment = replace(assignment, closed=tasks.Closed.ALREADY_SENT)
    if assignment.version.workflow.sign_in:
        if staff := current_staff():
            assignment = replace(assignment, actor=staff.acting(), applicant=staff.email)
        elif resident := current_resident():
            assignment = replace(assignment, actor=Actor("form", resident), applicant=resident)
        elif not assignment.closed:
            return access.sign_in_first()
    return answer(assignment, draft=saved, invited=invited)


@blueprint.route("/t/<link>", methods=["GET", "POST"])
@access.link_holder
@access.checks_csrf_itself
def task(link: str) -> ResponseReturnValue:
    site = current_site()
    assignment = tasks.open_link(site, read_link(site, Purpose.TASK, link), signed_in_address())
    if request.method != "POST" and (later := tasks.later_round(assignment)):
        return redirect(url_for(".task", link=site.mint(later), lang=request.args.get("lang")))
    return answer(assignment)
