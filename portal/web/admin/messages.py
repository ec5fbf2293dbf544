"""A case's thread as staff use it, and the list of cases with unread messages."""

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.errors import Refusal, WrongEntry
from portal.i18n import Message
from portal.services.casework.case_file import CaseFile
from portal.services.casework.confirming import read_again
from portal.services.correspondence import standard_replies, thread
from portal.services.correspondence.reading import messages_of
from portal.web import access, parameters
from portal.web.admin.case_request import case_url, file_for
from portal.web.composing import Composer
from portal.web.errors import status_of
from portal.web.language import current_language
from portal.web.menu import add_to_menu
from portal.web.replies import done
from portal.web.session import signed_in
from portal.web.tenancy import current_site

blueprint = Blueprint("messages", __name__, url_prefix="/admin")
blueprint.add_app_template_global(Composer, "new_composer")
blueprint.add_app_template_global(messages_of)
blueprint.add_app_template_global(thread.why_closed, "why_thread_is_closed")
blueprint.add_app_template_global(standard_replies.list_replies, "standard_replies")
blueprint.add_app_template_global(standard_replies.text_for, "reply_text")
add_to_menu(
    "messages.index",
    Message("Messages"),
    22,
    also_covers=("standard_replies",),
    count=lambda staff: thread.count_unread(current_site(), staff),
)


@blueprint.get("/messages")
@access.right("read")
def index() -> str:
    unread, next_before = thread.list_unread(current_site(), signed_in(), current_language(), parameters.cursor())
    return render_template("correspondence/unread.html", unread=unread, next_before=next_before)


@blueprint.route("/cases/<reference>/messages", methods=["GET", "POST"])
@access.right("operate")
@access.checks_csrf_itself
def write(reference: str) -> ResponseReturnValue:
    file, composer, staff = file_for("operate", reference), Composer(), signed_in()
    if request.method != "POST":
        return _page(file, composer)
    try:
        composer.read(file.case, f"staff:{staff.id}")
        if request.form.get("_do") == "insert":
            composer.text = f"{composer.text}\n\n{_chosen_reply(file)}".strip()
            return _page(file, composer)
        thread.write_to_applicant(file.case, composer.contribution, staff.acting(), composer.sending, _seen())
    except Refusal as refusal:
        return _page(read_again(file), composer, refusal), status_of(refusal)
    return done(gettext("Your message is on its way to the applicant."), case_url(file))


@blueprint.post("/cases/<reference>/messages/read")
@access.right("operate")
def mark_read(reference: str) -> ResponseReturnValue:
    file = file_for("operate", reference)
    if thread.mark_read(file.case, "unread_by_staff", _seen()):
        return redirect(case_url(file) + "#messages", 303)
    return done(gettext("Another message has come meanwhile. It is still unread."), case_url(file), "warning")


def _chosen_reply(file: CaseFile) -> str:
    if not (chosen := parameters.number("_reply")):
        raise WrongEntry("reply", Message("Choose a standard reply."))
    return standard_replies.text_for(standard_replies.find_reply(file.site, chosen), file.case)


def _seen() -> int:
    return parameters.number("_seen") or 0


def _page(file: CaseFile, composer: Composer, refusal: Refusal | None = None) -> str:
    return render_template(
        "correspondence/staff_page.html", file=file, case=file.case, composer=composer, refusal=refusal
    )
