"""The pages on which staff ask for an opinion and look after the request."""

import secrets

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal import current
from portal.errors import Refusal, Stale
from portal.i18n import languages
from portal.services.casework import inbox
from portal.services.casework.case_file import CaseFile
from portal.services.casework.confirming import read_again
from portal.services.correspondence import opinions
from portal.services.correspondence.excerpts import offered_sections, shown_sections
from portal.services.correspondence.reading import opinions_of
from portal.services.correspondence.writing import digest
from portal.web import access, parameters
from portal.web.admin.case_request import case_url, file_for
from portal.web.downloads import send_upload
from portal.web.errors import status_of
from portal.web.language import current_language
from portal.web.parameters import typed
from portal.web.replies import done
from portal.web.session import signed_in
from portal.web.templating import message
from portal.web.tenancy import current_site

blueprint = Blueprint("opinions", __name__)
blueprint.add_app_template_global(opinions_of)
blueprint.add_app_template_global(opinions.opinions_for_task)
blueprint.add_app_template_global(opinions.is_overdue, "is_opinion_overdue")
blueprint.add_app_template_global(opinions.last_request, "last_opinion_request")


@blueprint.route("/admin/cases/<reference>/opinions", methods=["GET", "POST"])
@access.right("operate")
def ask(reference: str) -> ResponseReturnValue:
    file = file_for("operate", reference)
    if request.method != "POST":
        return _asking_page(file)
    terms, question, ticked = _terms(), typed("question"), request.form.getlist("show")
    language = typed("language") if typed("language") in languages() else file.site.language
    sending = digest(typed("_nonce") or secrets.token_hex(), terms, question, ticked, language)
    try:
        opinions.ask(file, terms, question, ticked, language, signed_in().acting(), sending)
    except Refusal as refusal:
        return _asking_page(read_again(file), refusal), status_of(refusal)
    return done(gettext("The request for an opinion is on its way."), case_url(file))


@blueprint.route("/admin/cases/<reference>/opinions/<int:number>", methods=["GET", "POST"])
@access.right("operate")
def change(reference: str, number: int) -> ResponseReturnValue:
    file = file_for("operate", reference)
    if request.method != "POST":
        return _request_page(file, number)
    try:
        opinions.change(file.site, file.case, number, _seen(), _terms(), signed_in().acting())
    except Refusal as refusal:
        return _request_page(read_again(file), number, refusal), status_of(refusal)
    return done(gettext("The request for an opinion has been changed."), case_url(file))


@blueprint.post("/admin/cases/<reference>/opinions/<int:number>/remind")
@access.right("operate")
def remind(reference: str, number: int) -> ResponseReturnValue:
    file = file_for("operate", reference)
    try:
        opinions.remind(file.case, number, _seen(), signed_in().acting())
    except Stale as refusal:
        return done(message(refusal.message), case_url(file), "error")
    return done(gettext("The reminder is on its way."), case_url(file))


@blueprint.post("/admin/cases/<reference>/opinions/<int:number>/withdraw")
@access.right("operate")
def withdraw(reference: str, number: int) -> ResponseReturnValue:
    file = file_for("operate", reference)
    try:
        opinions.withdraw(file.case, number, signed_in().acting())
    except Stale as refusal:
        return done(message(refusal.message), case_url(file), "error")
    return done(gettext("The request for an opinion has been withdrawn."), case_url(file))


@blueprint.get("/inbox/<reference>/<int:number>/opinions/<key>")
@access.staff
def file(reference: str, number: int, key: str) -> Response:
    """Send an opinion's file to whoever has a task, for which they need no right to read the case."""
    opened = inbox.open_task(inbox.inbox_of(current_site(), signed_in()), reference, number)
    shown = opinions.opinions_for_task(opened.assignment)
    return send_upload([each.answer.files for each in shown if each.answer], key)


def _terms() -> opinions.Terms:
    return opinions.Terms(typed("expert"), parameters.day("due"), bool(typed("waits")))


def _seen() -> int:
    return parameters.number("_seen") or 0


def _asking_page(file: CaseFile, refusal: Refusal | None = None) -> str:
    return render_template(
        "correspondence/ask.html",
        file=file,
        sections=offered_sections(file, current_language()),
        language=current_language(),
        usual_due=file.site.calendar.today(current.now()) + opinions.USUAL_DELAY,
        nonce=typed("_nonce") or secrets.token_urlsafe(16),
        refusal=refusal,
    )


def _request_page(file: CaseFile, number: int, refusal: Refusal | None = None) -> str:
    opinion = opinions.opinion_numbered(file.history, number)
    sections = shown_sections(file, opinion.shown, current_language())
    return render_template(
        "correspondence/request.html", file=file, opinion=opinion, sections=sections, refusal=refusal
    )
