"""One page for each move on a case: it says what will happen, and asks why."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from portal.errors import Refusal, Stale
from portal.services.casework import rescue
from portal.services.casework.case_file import CaseFile
from portal.services.casework.confirming import CHANGED, Review, Unconfirmed, as_shown, read_again, unless_warned
from portal.services.casework.consequences import consequences_of
from portal.services.casework.incidents import incidents_of
from portal.services.casework.migration import unplaced_answers
from portal.services.casework.passing import other_teams
from portal.services.casework.rescue import MOVES, Order
from portal.services.identity.staff import roles_in_use
from portal.web import access
from portal.web.admin.case_request import acting_with_reason, file_for, url_after_change
from portal.web.errors import status_of
from portal.web.language import current_language
from portal.web.parameters import number, typed
from portal.web.replies import done
from portal.web.templating import message

blueprint = Blueprint("rescue", __name__, url_prefix="/admin/cases/<reference>")


@blueprint.app_template_global()
def move_url(file: CaseFile, name: str, on: int) -> str:
    return url_for("rescue.move", reference=file.case.reference, name=name, on=on, seen=file.case.event_count)


@blueprint.app_template_global()
def move_label(name: str) -> str:
    return message(MOVES[name].label)


@blueprint.route("/<name>", methods=["GET", "POST"])
@access.right("operate")
def move(reference: str, name: str) -> ResponseReturnValue:
    if name not in MOVES:
        abort(404)
    file = file_for("operate", reference)
    renames = {each.removeprefix("step."): typed(each) for each in request.form if each.startswith("step.")}
    on, seen = read_subject()
    order = Order(
        on,
        seen,
        typed("addresses"),
        typed("role"),
        typed("moment"),
        typed("item"),
        renames,
        corrects_answer=typed("extent") == "answer",
    )
    if request.method != "POST":
        return _move_page(file, name, order)
    try:
        rescue.make_move(file, name, order, acting_with_reason(), read_review(), current_language())
    except Unconfirmed as unconfirmed:
        file = read_again(file)
        # For a move that takes no input, other consequences can only come from a case that has moved on.
        if MOVES[name].takes_input or "_shown" not in request.form:
            return _move_page(file, name, order, consequences=unconfirmed.consequences, is_news=True)
        return _move_page(file, name, order, Stale(CHANGED))
    except Refusal as refusal:
        return _move_page(read_again(file), name, order, refusal)
    return move_made(file, name)


def _move_page(
    file: CaseFile, name: str, order: Order, refusal: Refusal | None = None, **context: Any
) -> ResponseReturnValue:
    """Draw a move for the case as it is now, with what was typed."""
    if not rescue.is_possible(file, name, order.on):
        return stale_page(file)
    order, language = replace(order, seen=file.case.event_count), current_language()
    token = rescue.subject_token(file, name, order.on)
    if not MOVES[name].takes_input:
        try:
            context["consequences"] = consequences_of(file, rescue.plan_move(file, name, order).command, language)
        except Refusal as certain:
            refusal = certain
    incidents = incidents_of(file, language) if name in ("retry", "skip", "fail") else []
    page = render_template(
        "admin/rescue.html",
        file=file,
        name=name,
        move=MOVES[name],
        order=order,
        token=token,
        refusal=refusal,
        incident=next((each for each in incidents if each.number == order.on), None),
        roles=roles_in_use(file.site) if name == "reassign" else [],
        teams=other_teams(file.site, file.case) if name == "pass" else [],
        questions=rescue.address_questions(file, token, language) if token and name == "reassign" else [],
        unplaced=unplaced_answers(file, order.renames, language) if name == "migrate" else [],
        **context,
    )
    return page, status_of(refusal) if refusal else 200


def read_subject() -> tuple[int, int]:
    """Read what the page was about. Its form says so better than its address, which may come from an older page."""
    on, seen = (number(f"_{name}") if f"_{name}" in request.form else number(name) for name in ("on", "seen"))
    return on or 0, seen or 0


def read_review() -> Review:
    return as_shown([typed("_shown")]) if "_shown" in request.form else unless_warned


def stale_page(file: CaseFile, texts: Sequence[str] = ()) -> ResponseReturnValue:
    return render_template("admin/stale.html", file=file, why=CHANGED, texts=texts), 409


def move_made(file: CaseFile, name: str) -> ResponseReturnValue:
    return done(message(MOVES[name].done), url_after_change(file.case.reference))
