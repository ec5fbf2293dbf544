"""A staff member's tasks, answered through the same handler as a mailed link."""

from functools import partial
from typing import Any

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.errors import NotFound, Refusal
from portal.i18n import Message
from portal.services.casework import inbox, saved_views, task_list
from portal.services.submissions import Submitted
from portal.web import access, interrupted, next_task, parameters
from portal.web.answering import answer
from portal.web.language import current_language
from portal.web.menu import add_to_menu
from portal.web.posted import read_posted
from portal.web.replies import done
from portal.web.session import signed_in
from portal.web.templating import message
from portal.web.tenancy import current_site

blueprint = Blueprint("inbox", __name__, url_prefix="/inbox")
add_to_menu("inbox.index", Message("Inbox"), 10, also_covers=("inbox_batches",))


def _own_inbox() -> inbox.Inbox:
    return inbox.inbox_of(current_site(), signed_in())


@blueprint.get("")
@access.staff
def index() -> ResponseReturnValue:
    user_inbox, language = _own_inbox(), current_language()
    query = task_list.read_task_query(user_inbox, request.args, language)
    return render_template(
        "inbox/index.html",
        user_inbox=user_inbox,
        query=query,
        page=task_list.list_tasks(user_inbox, query, language, request.args.get("after", "")),
        views=saved_views.views_of(user_inbox.owner, saved_views.ListPage.INBOX),
        language=language,
        most_read=task_list.MOST_READ,
    ), 422 if query.answers.mistakes else 200


@blueprint.route("/<reference>/<int:number>", methods=["GET", "POST"])
@access.staff
@access.checks_csrf_itself
def task(reference: str, number: int) -> ResponseReturnValue:
    try:
        opened = inbox.open_task(_own_inbox(), reference, number)
    except NotFound as refusal:
        if not interrupted.is_answering():
            raise
        # Without the form's labels, which may quote a case that is no longer this person's to read.
        typed = interrupted.typed_texts(read_posted().items(multi=True))
        return render_template("inbox/gone.html", reason=refusal.message, texts=typed), 410
    next_task.note_origin()
    if opened.is_held_elsewhere and request.method != "POST":
        return render_template("inbox/held.html", opened=opened, assignment=opened.assignment)
    context: dict[str, Any] = {
        "layout": "staff/layout.html",
        "opened": opened,
        "back_url": next_task.origin_address(reference),
    }
    return answer(opened.assignment, partial(_go_back, opened), template="inbox/task.html", **context)


def _go_back(opened: inbox.Opened, submitted: Submitted) -> str:
    if not submitted.is_repeat:
        flash(gettext("Your answer on case %(reference)s is recorded.", reference=submitted.case.reference), "success")
    return next_task.leave_answered(opened.assignment)


@blueprint.post("/<reference>/<int:number>/holder")
@access.staff
def give(reference: str, number: int) -> ResponseReturnValue:
    seen_with, to = parameters.number("seen_with"), parameters.number("to")
    listed = next_task.list_address(request.form.get("list", ""))
    try:
        taker = inbox.give(_own_inbox(), reference, number, seen_with=seen_with, to=to)
    except NotFound:
        raise
    except Refusal as refusal:
        return done(message(refusal.message), listed, "error")
    if taker:
        return done(gettext("The task is now with %(name)s.", name=taker.label), listed)
    if to:
        return redirect(url_for(".task", reference=reference, number=number), 303)
    return done(gettext("The task is available to your colleagues again."), listed)
