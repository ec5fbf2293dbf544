"""Exports. Each is a POST, because it is written in the site's log."""

from flask import Blueprint, Response, abort, render_template, request, stream_with_context

from portal.delivery import pdf
from portal.i18n import Message, languages
from portal.services import exports
from portal.services.case_exports import export_case
from portal.services.cases import find_case
from portal.services.workflows import all_published, published
from portal.web import access
from portal.web.language import current_language
from portal.web.menu import add_to_menu
from portal.web.session import signed_in
from portal.web.tenancy import current_site

blueprint = Blueprint("exports", __name__, url_prefix="/admin/exports")
blueprint.add_app_template_global(pdf.is_available, "can_make_pdfs")
add_to_menu("exports.index", Message("Exports"), 60)


@blueprint.get("")
@access.right("read")
def index() -> str:
    forms = [form for form in all_published(current_site()) if signed_in().may("read", form.id)]
    return render_template("admin/data/exports.html", forms=forms, chosen=request.args.get("workflow"))


@blueprint.post("")
@access.right("read")
def download() -> Response:
    form = published(current_site(), request.form["workflow"])
    access.require("read", form.id)
    file_format, language = request.form["format"], request.form.get("language", current_language())
    if file_format not in exports.FORMATS or language not in languages():
        abort(400)
    return sent(exports.export_cases(current_site(), form, file_format, language, signed_in().acting()))


@blueprint.post("/case")
@access.right("read")
def case_file() -> Response:
    case = find_case(current_site(), request.form["reference"])
    access.require("read", case.workflow_id)
    if (file_format := request.form["format"]) not in ("pdf", "zip"):
        abort(400)
    return sent(export_case(current_site(), case, file_format, current_language(), signed_in().acting()))


def sent(file: exports.Download) -> Response:
    response = Response(stream_with_context(iter(file.chunks)), mimetype=file.media_type)
    response.headers.set("Content-Disposition", "attachment", filename=file.name)
    return response
