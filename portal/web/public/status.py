"""The confirmation after sending, and the applicant's status page."""

from flask import Blueprint, Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.errors import Refusal, Stale
from portal.links import Purpose
from portal.services.applicants import status
from portal.services.applicants.overview import Overview
from portal.services.applicants.receipts import receipt_pdf
from portal.services.applicants.status import LinkEnded, case_of_link
from portal.services.case_links import read_link, status_link
from portal.services.correspondence import thread
from portal.services.rate_limits import MESSAGES, PDFS, spend
from portal.services.records.documents import can_make_pdfs
from portal.services.tasks import START_TOKEN
from portal.store.database import end_reading
from portal.store.records import StoredCase
from portal.web import access, parameters
from portal.web.abuse import limit_client
from portal.web.composing import Composer
from portal.web.downloads import send_attachment, send_document, send_upload
from portal.web.language import current_language
from portal.web.posted import read_posted
from portal.web.replies import done, refused
from portal.web.session import signed_in_address
from portal.web.tenancy import current_site

blueprint = Blueprint("status", __name__)


@blueprint.get("/c/<link>")
@access.link_holder
def confirmation(link: str) -> str:
    site, language = current_site(), current_language()
    signed = read_link(site, Purpose.CONFIRMATION, link)
    case = case_of_link(site, signed)
    return render_template(
        "public/confirmation.html",
        overview=overview_of_case(case),
        is_start=signed.token == START_TOKEN,
        has_signed=status.has_signed(case, signed.token),
        number=signed.token,
        words=status.confirmation_text(site, case, signed.token, language),
        link=site.mint(status_link(case)) if signed.recipient else None,
        has_pdfs=can_make_pdfs(),
    )


@blueprint.get("/s/<link>")
@access.link_holder
def show(link: str) -> str:
    return render_template("public/status.html", overview=overview_of(link), link=link, has_pdfs=can_make_pdfs())


@blueprint.get("/s/<link>/receipt")
@blueprint.get("/s/<link>/receipts/<int:number>")
@access.link_holder
def receipt(link: str, number: int = START_TOKEN) -> Response:
    sending = overview_of(link).sending(number)
    limit_client(PDFS)
    return send_attachment(receipt_pdf(sending, current_language()))


@blueprint.get("/s/<link>/files/<key>")
@access.link_holder
def file(link: str, key: str) -> Response:
    return send_upload(overview_of(link).readable_files, key)


@blueprint.get("/s/<link>/documents/<int:number>")
@access.link_holder
def document(link: str, number: int) -> Response:
    overview = overview_of(link)
    return send_document(overview.site, overview.case, overview.documents, number)


@blueprint.route("/s/<link>/messages", methods=["GET", "POST"])
@access.link_holder
@access.checks_csrf_itself
def messages(link: str) -> ResponseReturnValue:
    site, composer = current_site(), Composer()
    signed = read_link(site, Purpose.STATUS, link)
    if request.method != "POST":
        return redirect(url_for(".show", link=link, lang=request.args.get("lang"), _anchor="messages"))
    read_posted()  # If the link has ended, its page gives the text back.
    case = case_of_link(site, signed)
    try:
        composer.read(case, "applicant")
        spend(site, MESSAGES, case.reference)
        actor, seen = status.acting_for(case, signed_in_address()), parameters.number("_seen") or 0
        thread.write_to_staff(case, composer.contribution, actor, composer.sending, seen)
    except Refusal as refusal:
        end_reading()
        template = "correspondence/applicant_page.html"
        return refused(template, refusal, overview=overview_of(link), link=link, composer=composer)
    return done(gettext("Your message is sent. We will email you when we answer."), url_for(".show", link=link))


@blueprint.post("/s/<link>/messages/read")
@access.link_holder
def mark_read(link: str) -> ResponseReturnValue:
    thread.mark_read(overview_of(link).case, "unread_by_applicant", parameters.number("_seen") or 0)
    return redirect(url_for(".show", link=link), 303)


@blueprint.route("/s/<link>/withdraw", methods=["GET", "POST"])
@access.link_holder
def withdraw(link: str) -> ResponseReturnValue:
    if request.method == "POST":
        site = current_site()
        try:
            status.withdraw(site, read_link(site, Purpose.STATUS, link), current_language(), signed_in_address())
        except Stale:
            if overview_of(link).case.is_running:
                raise
            flash(gettext("Your request was not withdrawn: we had already finished with it."), "error")
            return show(link), 409
    elif (overview := overview_of(link)).can_be_withdrawn:
        return render_template("public/withdraw.html", overview=overview, link=link)
    return redirect(url_for(".show", link=link), 303)


@blueprint.errorhandler(LinkEnded)
def link_ended(ended: LinkEnded) -> ResponseReturnValue:
    return render_template("public/link_ended.html", ended=ended, link=(request.view_args or {})["link"]), 410


@blueprint.app_template_global()
def overview_of_case(case: StoredCase) -> Overview:
    return Overview(current_site(), case, current_language())


def overview_of(link: str) -> Overview:
    site = current_site()
    return overview_of_case(case_of_link(site, read_link(site, Purpose.STATUS, link)))
