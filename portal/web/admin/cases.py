"""The list of cases, and the page of one."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from portal.errors import Refusal
from portal.i18n import Message
from portal.services.casework import case_list, notes, saved_views
from portal.services.casework.case_file import CaseFile
from portal.services.casework.incidents import incidents_of
from portal.services.casework.rescue import possible_moves
from portal.services.casework.subjects import whole_reading
from portal.services.casework.trail import trail_of
from portal.services.operations.warnings import warnings_for
from portal.services.records.documents import documents_of
from portal.web import access
from portal.web.admin.case_request import file_for
from portal.web.admin.drawing import diagram_of
from portal.web.downloads import send_document, send_upload
from portal.web.errors import status_of
from portal.web.language import current_language
from portal.web.menu import add_to_menu
from portal.web.parameters import typed
from portal.web.session import signed_in
from portal.web.tenancy import current_site

blueprint = Blueprint("cases", __name__, url_prefix="/admin")
blueprint.add_app_template_test(case_list.is_late, "late")
blueprint.add_app_template_global(warnings_for)
_CASE_PAGES = ("bulk", "case_appointments", "corrections", "linked_cases", "maps", "opinions", "paper", "rescue")
add_to_menu("cases.index", Message("Cases"), 20, also_covers=_CASE_PAGES)


@blueprint.get("", strict_slashes=False)
@access.right("read")
def index() -> ResponseReturnValue:
    site, staff, language = current_site(), signed_in(), current_language()
    filters = case_list.read_filters(site, staff, request.args, language)
    if quoted := case_list.case_quoted(site, staff, filters.search):
        return redirect(url_for(".show", reference=quoted.reference))
    after = request.args.get("after" if filters.is_by_answers else "before", "")
    return render_template(
        "admin/cases.html",
        filters=filters,
        page=case_list.list_cases(site, staff, filters, language, after),
        statuses=case_list.status_steps(filters.workflow.workflow) if filters.workflow else [],
        views=saved_views.views_of(staff, saved_views.ListPage.CASES),
        language=language,
    ), 422 if filters.answers.mistakes else 200


@blueprint.get("/cases/<reference>")
@access.right("read")
def show(reference: str) -> str:
    return _case_page(file_for("read", reference))


@blueprint.post("/cases/<reference>/notes")
@access.right("operate")
def add_note(reference: str) -> ResponseReturnValue:
    file = file_for("operate", reference)
    try:
        notes.add_note(file.case, typed("note"), signed_in().acting())
    except Refusal as refusal:
        return _case_page(file, refusal), status_of(refusal)
    return redirect(url_for(".show", reference=file.case.reference, _anchor="notes"), 303)


@blueprint.get("/cases/<reference>/files/<key>")
@access.right("read")
def file(reference: str, key: str) -> ResponseReturnValue:
    return send_upload(file_for("read", reference).history.files, key)


@blueprint.get("/cases/<reference>/documents/<int:number>")
@access.right("read")
def document(reference: str, number: int) -> ResponseReturnValue:
    file = file_for("read", reference)
    return send_document(file.site, file.case, documents_of(file.history), number)


def _case_page(file: CaseFile, note_refusal: Refusal | None = None) -> str:
    language, may_operate = current_language(), signed_in().may_on("operate", file.case)
    return render_template(
        "admin/case.html",
        file=file,
        case=file.case,
        subject=whole_reading(file.history).subject(language),
        may_operate=may_operate,
        moves=possible_moves(file) if may_operate else {},
        incidents=incidents_of(file, language),
        documents=documents_of(file.history),
        trail=trail_of(file, language, signed_in().reach("read")),
        diagram=diagram_of(file.version),
        file_url=lambda stored: url_for("cases.file", reference=file.case.reference, key=stored.key),
        note_refusal=note_refusal,
    )
