"""The published forms."""

from flask import Blueprint, render_template

from portal.services.workflows import all_published
from portal.web import access
from portal.web.tenancy import current_site

blueprint = Blueprint("home", __name__)


@blueprint.get("/")
@access.anyone
def index() -> str:
    forms = [form for form in all_published(current_site()) if form.workflow.listed and not form.is_closed]
    return render_template("public/home.html", forms=forms)
