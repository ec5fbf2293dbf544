"""The confirmation after sending, and the applicant's status page."""

from flask import Blueprint, render_template

from portal.links import Purpose
from portal.services.case_links import read_link
from portal.services.status import case_of_link
from portal.store.history import history
from portal.web import access
from portal.web.tenancy import current_site

blueprint = Blueprint("status", __name__)


@blueprint.get("/c/<link>")
@access.link_holder
def confirmation(link: str) -> str:
    case = case_of_link(current_site(), read_link(current_site(), Purpose.CONFIRMATION, link))
    return render_template("public/confirmation.html", case=case)


@blueprint.get("/s/<link>")
@access.link_holder
def show(link: str) -> str:
    case = case_of_link(current_site(), read_link(current_site(), Purpose.STATUS, link))
    return render_template("public/status.html", case=case, history=history(case))
