"""The page on which staff correct the answers that someone gave."""

from dataclasses import replace
from functools import partial
from typing import Any

from flask import Blueprint, current_app, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext
from werkzeug.datastructures import MultiDict

from portal.answers.showing import show_answers
from portal.engine.state import Token
from portal.errors import Refusal
from portal.forms.building import FormProblem, StepForm, build_form
from portal.services.answering import uploads
from portal.services.casework import corrections, rescue
from portal.services.casework.case_file import CaseFile
from portal.services.casework.confirming import Unconfirmed, always_ask, read_again
from portal.services.casework.consequences import decisions_on
from portal.services.casework.rescue import MOVES, Order
from portal.services.tables.reading import SiteTables
from portal.services.workflows import versions_of
from portal.web import access
from portal.web.admin.case_request import case_url, file_for
from portal.web.admin.rescue import move_made, read_review, read_subject, stale_page
from portal.web.answering.seen import marks
from portal.web.answering.typed import list_typed
from portal.web.downloads import send_upload
from portal.web.errors import status_of
from portal.web.interrupted import typed_texts
from portal.web.language import current_language
from portal.web.parameters import number, typed
from portal.web.posted import read_posted
from portal.web.replies import done
from portal.web.session import signed_in
from portal.web.templating import message
from portal.workflow.model import Step
from portal.workflow.values import Answers, files_in

blueprint = Blueprint("corrections", __name__, url_prefix="/admin/cases/<reference>")


@blueprint.route("/correct", methods=["GET", "POST"])
@access.right("operate")
@access.checks_csrf_itself
def correct(reference: str) -> ResponseReturnValue:
    file = file_for("operate", reference)
    if request.method == "POST":
        read_posted()
        current_app.extensions["csrf"].protect()
    on, seen = read_subject()
    if not (token := corrections.latest_round(file, on)):
        return stale_page(file, typed_texts(request.form.items(multi=True)))
    is_sent = request.method == "POST"
    if is_sent and (earlier := _earlier_step(file, token)):
        return _migrated_page(file, token, earlier), 409
    form = _correction_form(file, token, is_sent=is_sent)
    if key := request.args.get("file"):
        return send_upload(list(form.context.attachments.known.values()), key)
    order = Order(on, seen) if is_sent else Order(token.number, file.case.event_count)
    page = partial(_correction_page, file, token, order, form)
    if not is_sent or form.is_being_edited:
        form.report_refused_files()
        return page()
    reason = typed("_reason").replace("\x00", "") or None
    if not form.validate():
        return page(refusal=_report_reason(form, reason)), 422
    try:
        # The form may have been sent again by its author since, which is one more change to merge with.
        corrections.check_correction(file, token, corrections.answers_seen(file, on, seen), form.answers)
        named = typed("_decided").split() if "_decided" in request.form else None
        checked = Order(token.number, file.case.event_count, answers=form.answers, decisions=named)
        review = read_review() if _was_shown(form) else always_ask
        rescue.make_move(file, "correct", checked, signed_in().acting(reason), review, current_language())
    except corrections.NothingToCorrect:
        return done(gettext("The answers are already as you typed them."), case_url(file))
    except corrections.AnswersChanged as changed:
        return _merge_page(read_again(file), token, changed.merge, refusal=changed), 409
    except Unconfirmed as unconfirmed:
        decisions = decisions_on(read_again(file), token, current_language())
        return page(consequences=unconfirmed.consequences, is_news=True, decisions=decisions)
    except Refusal as refusal:
        return page(refusal=refusal), status_of(refusal)
    return move_made(file, "correct")


def _report_reason(form: StepForm, reason: str | None) -> Refusal | None:
    """Add what is wrong with the reason to the form's own problems."""
    try:
        rescue.check_reason(reason)
    except Refusal as refusal:
        form.summary.append(FormProblem("reason", message(refusal.message), anchor="reason"))
        return refusal
    return None


def _was_shown(form: StepForm) -> bool:
    """Say whether the page had these questions and totals. One of release 1.0.0 does not tell."""
    return "_drawn" not in request.form or marks(form.walk()) <= set(typed("_drawn").split())


def _earlier_step(file: CaseFile, token: Token) -> Step | None:
    """Find the form that the page had, if the case has been migrated since."""
    if (drawn := number("_version")) in (None, file.version.id):
        return None
    versions = (each for each in versions_of(file.case.workflow_id) if each.id == drawn and not each.problem)
    return next((each.workflow.steps.get(token.step) for each in versions), None)


def _migrated_page(file: CaseFile, token: Token, earlier: Step) -> str:
    """Carry a correction over to the new version's form, and list its edits, since some may have no place there."""
    on, seen = read_subject()
    old, shown = _correction_form(file, token, is_sent=True, step=earlier), corrections.answers_seen(file, on, seen)
    edited = {name for name, value in old.answers.items() if value != shown.get(name)}
    edited |= {each.name.partition(".")[0] for each in old.walk() if each.mistake}
    edits = [each for each in list_typed(old) if each.name.partition(".")[0] in edited]
    merge = corrections.merge_across_versions(file, token, seen, shown, old.answers)
    return _merge_page(file, token, merge, has_new_version=True, edits=edits)


def _correction_form(
    file: CaseFile, token: Token, is_sent: bool, merged: Answers | None = None, step: Step | None = None
) -> StepForm:
    """Build the form as on the day it was answered, with the decision that was given then."""
    answers = file.history.answers[token.answer or 0].values
    owner = f"correction:{signed_in().id}:{file.case.id}"
    rounds = [answer.values for answer in file.history.answers.values() if answer.step == token.step]
    known = {each.key: each for each in files_in(rounds)} | uploads.files_of(file.site, owner)
    arriving = request.files if is_sent else MultiDict()
    sent = request.form.copy()
    sent["outcome"] = answers.get("outcome") or ""
    return build_form(
        step or file.step(token.step),
        replace(file.scope(token), tables=SiteTables(file.site)),
        current_language(),
        typed=sent if is_sent else None,
        initial=merged or answers,
        attachments=replace(uploads.attachments(file.site, owner), known=known, arriving=arriving),
        country=file.site.calendar.country,
    )


def _merge_page(file: CaseFile, token: Token, merge: corrections.Merge, **context: Any) -> str:
    step, language = file.step(token.step), current_language()
    theirs, conflicts = (
        show_answers(step, {name: merge.stored.get(name) for name in names}, language, scope=file.scope(token))
        for names in (merge.theirs, merge.conflicts)
    )
    form = _correction_form(file, token, is_sent=False, merged=merge.merged)
    order = Order(token.number, merge.seen)
    return _correction_page(file, token, order, form, theirs=theirs, conflicts=conflicts, **context)


def _correction_page(file: CaseFile, token: Token, order: Order, form: StepForm, **context: Any) -> str:
    context.setdefault("decisions", decisions_on(file, token, current_language()))
    context |= {"move": MOVES["correct"], "order": order, "form": form}
    context["drawn"] = " ".join(sorted(marks(form.walk())))
    return render_template("admin/correct.html", file=file, token=token, **context)
