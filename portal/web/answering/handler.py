"""Draws a form, or takes what was posted: a page turned, a row added, a draft saved, the answers sent."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from portal.engine.signatures import Signature
from portal.errors import AwaitsOpinion, Refusal, Unavailable
from portal.fields.places import NoPlaceLeft
from portal.forms.building import FormProblem
from portal.i18n import Message
from portal.services import case_links
from portal.services.answering import drafts
from portal.services.commands import Origin
from portal.services.invitations.invitees import Invited, effects_of_sending
from portal.services.rate_limits import STARTS, Spend, TooManyRequests
from portal.services.signatures.signing import to_sign
from portal.services.submissions import Submitted, submit
from portal.services.tasks import Assignment, TaskClosed
from portal.store.database import end_reading
from portal.store.drafts import Draft
from portal.web.abuse import client, is_robot
from portal.web.answering import navigation, saving, seen
from portal.web.answering.drawing import closed_page, draw_page
from portal.web.answering.files import send_asked_file
from portal.web.answering.form_request import FormRequest
from portal.web.answering.form_state import FormState
from portal.web.answering.restoring import merge_stored, read_typed
from portal.web.answering.sending_back import serve_send_back
from portal.web.answering.signing import send_document_to_sign, take_signature
from portal.web.errors import status_of
from portal.web.interrupted import note_form
from portal.web.posted import read_posted
from portal.workflow.signing import SIGN

After = Callable[[Submitted], str]

_MERGE_ATTEMPTS = 3
_SESSION_LOST = Message(
    "Nothing has been sent or saved yet, because this page had expired. Your answers are still here: press the "
    "button again. If this keeps happening, allow cookies for this site."
)
_LOOKS_AUTOMATIC = Message("Nothing has been sent yet. Check your answers and send them again.")


def answer(
    assignment: Assignment,
    after: After | None = None,
    *,
    draft: Draft | None = None,
    invited: Invited | None = None,
    template: str = "forms/page.html",
    **context: Any,
) -> ResponseReturnValue:
    """Serve a form. `after` gives the address to go to once it is accepted. `template` extends the default one."""
    assignment.tables.remote.client = client
    form_request = FormRequest(assignment, template, context, draft, invited)
    if "send_back" in request.args and assignment.token:
        return serve_send_back(form_request)
    if request.method != "POST":
        return _open(form_request)
    task = assignment.step.task
    state = read_typed(form_request, read_posted(task.form if task else ()), with_files=True)
    note_form(state.form)
    if "live" in request.args and not assignment.closed:
        return draw_page(form_request, state)
    try:
        return _merge_and_take(form_request, state, after)
    except TaskClosed as closed:
        return closed_page(form_request, closed.why, state.form)


def _open(form_request: FormRequest) -> ResponseReturnValue:
    assignment = form_request.assignment
    try:
        if assignment.closed:
            raise TaskClosed(assignment.closed)
        if "document" in request.args:
            return send_document_to_sign(assignment)
        return send_asked_file(assignment) if "file" in request.args else navigation.open_page(form_request)
    except TaskClosed as closed:
        # A task's dead link opens no draft, and what was sent is not shown as unsent.
        copy = form_request.copy
        kept = navigation.read_kept(form_request) if (not copy.is_sent if copy else form_request.linked_draft) else None
        return closed_page(form_request, closed.why, kept.form if kept else None)


def _merge_and_take(form_request: FormRequest, posted: FormState, after: After | None) -> ResponseReturnValue:
    page, is_changing = posted.pages.current, posted.pages.is_changing
    for _ in range(_MERGE_ATTEMPTS):
        state = replace(posted, feedback=replace(posted.feedback))
        if form_request.is_genuine and not form_request.assignment.closed:
            state = merge_stored(form_request, state)
        with suppress(drafts.Overtaken):
            return _take(form_request, state, after)
        end_reading()
        form_request.forget_stored()
        posted.form.page, posted.form.summary, posted.pages.is_changing = page, [], is_changing
    raise Unavailable(Message("The database is busy. Try again in a moment."))


def _take(form_request: FormRequest, state: FormState, after: After | None) -> ResponseReturnValue:
    form, feedback, closed = state.form, state.feedback, form_request.assignment.closed
    command, _, subject = request.form.get("_do", "").partition(":")
    is_sending = not command and state.pages.can_send
    if closed:
        # It goes through: `submit` tells a double click from a late answer.
        if is_sending and form_request.is_genuine and form.validate():
            return _submit(form_request, state, after)
        raise TaskClosed(closed)
    try:
        if state.is_outdated or (is_sending and feedback.merged):
            feedback.status = 422
            form.report_refused_files()
        elif is_sending:
            if _is_ready(state, None) and _may_submit(form_request, state):
                is_confirmed, signature = _confirm_signature(form_request, state)
                if is_confirmed:
                    return _submit(form_request, state, after, signature)
        else:
            _move(form_request, state, command, subject)
    except NoPlaceLeft as refusal:
        refusal.mark(form.walk())
        form.report(form.walk())
    except TooManyRequests as refusal:
        _refuse(state, refusal.message, 429)
    except AwaitsOpinion as refusal:
        end_reading()
        _refuse(state, refusal.message, status_of(refusal))
    return _stay(form_request, state)


def _move(form_request: FormRequest, state: FormState, command: str, subject: str) -> None:
    """Save, or turn the page. A refused file holds up neither a save nor the check of the page that it is on."""
    form, pages = state.form, state.pages
    form.report_refused_files(but_on_page=None if command else pages.current)
    if command in ("save", "mail") and form_request.can_save:
        if form_request.is_genuine:
            saving.save(form_request, state, command)
        else:
            _refuse(state, _SESSION_LOST)
    elif form.summary or state.refused:
        return
    elif command == "back":
        pages.go_back()
    elif command == "change":
        pages.go_to(subject)
    elif not command and _is_ready(state, pages.current):
        pages.go_on()


def _is_ready(state: FormState, page: int | None) -> bool:
    """Check one page, or the whole form: its answers must be right, and all of it must have been shown."""
    form, pages = state.form, state.pages
    form.validate(page=page)
    if "seen" in request.args:
        seen.report_unseen(pages, page, state.seen)
    else:
        # No button was pressed, so a program sent this, and it looks at no page.
        state.seen = seen.with_current_page(state.seen, pages)
    return not form.summary and not state.refused


def _may_submit(form_request: FormRequest, state: FormState) -> bool:
    assignment = form_request.assignment
    if not form_request.is_genuine:
        return _refuse(state, _SESSION_LOST)
    if assignment.by_applicant and not assignment.token:
        if is_robot():
            return _refuse(state, _LOOKS_AUTOMATIC)
        if address := saving.address_to_confirm(form_request, state.form):
            saving.ask_for_confirmation(form_request, state, address)
            return False
    return True


def _confirm_signature(form_request: FormRequest, state: FormState) -> tuple[bool, Signature | None]:
    """Say whether the answers can go, and with what signature. Those that sign wait until their signer confirms."""
    document, language = to_sign(form_request.assignment), state.form.context.language
    if not document or state.form.context.outcome != SIGN:
        return True, None
    try:
        signature = take_signature(document, language)
    except Refusal as refusal:
        if not document.has_code or document.obstacle:
            return _refuse(state, refusal.message), None
        state.form.summary.append(FormProblem("", refusal.message.in_language(language), "", "signing-code"))
        return False, None
    return bool(signature), signature


def _refuse(state: FormState, reason: Message, status: int = 422) -> bool:
    state.feedback.warning, state.feedback.status = reason.in_language(state.form.context.language), status
    return False


def _stay(form_request: FormRequest, state: FormState) -> ResponseReturnValue:
    """Lead to the first problem if there is one, and keep what was posted."""
    form, feedback = state.form, state.feedback
    state.pages.go_to_problems()
    form.summary += state.refused
    if form.summary:
        statuses = [status_of(each.refusal) for each in form.walk() if each.refusal]
        feedback.status = max(feedback.status, 422, *statuses)
    if not state.is_outdated and not feedback.is_just_saved:
        saving.bring_up_to_date(form_request, state)
    return navigation.show_next(form_request, state)


def _submit(
    form_request: FormRequest, state: FormState, after: After | None, signature: Signature | None = None
) -> ResponseReturnValue:
    assignment, form = form_request.assignment, state.form
    token = assignment.token.number if assignment.token else None
    effects = effects_of_sending(form_request.owner)
    if form_request.may_have_draft:
        effects.append(drafts.CloseDrafts(form_request.owner, token, form_request.draft))
    if assignment.by_applicant and not token:
        effects.append(Spend(assignment.site, STARTS, client()))
    submitted = submit(assignment, form, Origin(form_request.owner, form.context.language), effects, signature)
    navigation.close_copy(form_request, state, submitted)
    return redirect(after(submitted) if after else _next_address(assignment, submitted), 303)


def _next_address(assignment: Assignment, submitted: Submitted) -> str:
    site, case = assignment.site, submitted.case
    if task := submitted.next_task:
        return url_for("tasks.task", link=site.mint(case_links.task_link(case, task.number, 0, task.generation)))
    link = case_links.confirmation_link(case, submitted.token, assignment.by_applicant)
    return url_for("status.confirmation", link=site.mint(link))
