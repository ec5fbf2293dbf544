"""Gives each page of a form an address, so that Back, Forward and reload fetch it rather than post again."""

import json
from contextlib import suppress
from urllib.parse import urlencode

from flask import Flask, Response, make_response, redirect, request, request_finished, session, url_for
from flask.typing import ResponseReturnValue

from portal import current
from portal.i18n import Message
from portal.services.answering import working_copies
from portal.services.answering.drafts import Overtaken
from portal.services.rate_limits import WORKING_COPY_KB, allows
from portal.services.submissions import Submitted
from portal.store.working_copies import WorkingCopy
from portal.web.abuse import client
from portal.web.answering.drawing import draw_page
from portal.web.answering.form_request import HAS_COPIES, FormRequest
from portal.web.answering.form_state import FormState
from portal.web.answering.restoring import merge_stored, read_blank, read_draft, read_stored

# Back brings the very same blank page, with its nonce, while a new visit still asks for a new one.
_KEPT_FOR_BACK = "private, max-age=0"
_NOT_KEPT = Message(
    "The answers for this page are not here. They are kept for a day, and only in the browser where they were typed. "
    "If you saved the form, use the link in the email."
)


def read_kept(form_request: FormRequest) -> FormState | None:
    """Read what this browser last posted, or else the draft."""
    if copy := form_request.copy:
        return read_stored(form_request, copy.unmerged or copy.inputs)
    return read_draft(form_request, form_request.draft) if form_request.draft else None


def open_page(form_request: FormRequest) -> ResponseReturnValue:
    """Answer a GET, which stores nothing."""
    kept, copy = read_kept(form_request), form_request.copy
    state = kept or read_blank(form_request)
    if "_page" not in request.args and form_request.has_several_pages:
        form_request.start_copy()
        return redirect(_address_of(form_request, state, *request.args.items(multi=True)))
    if not kept:
        return _open_blank(form_request, state)
    if copy and (copy.unmerged or form_request.draft):
        state = merge_stored(form_request, state)
    state.pages.open(request.args.get("_page", "0"))
    state.pages.is_changing = "_changing" in request.args
    # Only the form itself can say what has changed.
    state.feedback.view = "" if state.is_outdated else request.args.get("_view", "")
    state.form.report_refused_files()
    if copy and not state.form.summary:
        state.load_feedback(copy.feedback)
    return draw_page(form_request, state)


def _open_blank(form_request: FormRequest, state: FormState) -> ResponseReturnValue:
    if request.args.get("_page", str(state.pages.current)) != str(state.pages.current):
        state.feedback.warning = _NOT_KEPT.in_language(state.form.context.language)
    response = make_response(draw_page(form_request, state))
    if not form_request.is_named_by_path and not form_request.copy_id:
        response.headers["Cache-Control"] = _KEPT_FOR_BACK
    return response


@request_finished.connect
def _drop_vary(app: Flask, response: Response) -> None:
    """Undo the session's `Vary: Cookie`. The blank page sets a cookie, so Chromium would never use it again."""
    if response.headers.get("Cache-Control") == _KEPT_FOR_BACK:
        response.headers.remove("Vary")


def show_next(form_request: FormRequest, state: FormState) -> ResponseReturnValue:
    """Answer a POST that leaves the person on the form: with a redirect where they can follow one, else in place."""
    if _follows_redirect(form_request, state) and _keep(form_request, state):
        return redirect(_address_of(form_request, state), 303)
    return draw_page(form_request, state)


def _follows_redirect(form_request: FormRequest, state: FormState) -> bool:
    """Say whether to answer with a redirect.

    A program takes a 303 for acceptance, so only a browser is redirected to a refusal, which keeps its status.
    """
    is_browser, status = "text/html" in request.accept_mimetypes.values(), state.feedback.status
    is_from_this_release = "_base" in request.form
    return form_request.is_genuine and is_from_this_release and (status == 200 or (is_browser and status in (202, 422)))


def _keep(form_request: FormRequest, state: FormState, case_id: int | None = None) -> bool:
    """Write the working copy, unless this client has written too much. Raises Overtaken."""
    assignment, copy = form_request.assignment, form_request.copy
    if not copy and not form_request.is_named_by_path and (form_request.stored_copy or not form_request.copy_id):
        form_request.start_copy()
    inputs = [*state.inputs(), ["outcome", state.form.context.outcome or ""]]
    if not allows(assignment.site, WORKING_COPY_KB, client(), len(json.dumps(inputs)) // 1000 + 1):
        return False
    with_base, unmerged = [*inputs, ["_base", state.spell_base()]], None
    if form_request.draft and not case_id:
        inputs = with_base
    elif copy and state.conflicts:
        inputs, unmerged = copy.inputs, with_base
    expires_at = current.now() + (working_copies.LIFETIME_ONCE_SENT if case_id else working_copies.LIFETIME)
    if copy and copy.is_sent:
        case_id, expires_at = copy.case_id, copy.expires_at
    session[HAS_COPIES] = True
    working_copies.write(
        WorkingCopy(
            tenant_id=assignment.site.id,
            browser_key=form_request.copy_key,
            revision=(form_request.stored_copy.revision if form_request.stored_copy else 0) + 1,
            nonce=form_request.nonce,
            case_id=assignment.case.id if assignment.case else case_id,
            token=assignment.token.number if assignment.token else None,
            email=form_request.author(state.form),
            inputs=inputs,
            unmerged=unmerged,
            feedback=state.dump_feedback(),
            expires_at=expires_at,
        )
    )
    return True


def close_copy(form_request: FormRequest, state: FormState, submitted: Submitted) -> None:
    """Close a sent form's copies: delete a task's, and tie a start form's to its case so that Back can say so."""
    if form_request.assignment.token:
        if form_request.stored_copy:
            working_copies.delete_of_task(submitted.case.id, submitted.token)
    elif (form_request.copy or form_request.copy_id) and not submitted.is_repeat:
        with suppress(Overtaken):
            _keep(form_request, state, submitted.case.id)


def _address_of(form_request: FormRequest, state: FormState, *more: tuple[str, str]) -> str:
    assignment, pages = form_request.assignment, state.pages
    # A page whose draft's link has died goes on as a start form.
    is_public_start = assignment.by_applicant and not form_request.is_named_by_path
    path = url_for("tasks.start", key=assignment.version.workflow.key) if is_public_start else ""
    place = {
        "_copy": form_request.copy_id,
        "_page": str(pages.current),
        "_changing": "1" if pages.is_changing else "",
        "_view": state.feedback.view,
    }
    query = [(name, text) for name, text in more if name not in place] + [each for each in place.items() if each[1]]
    return f"{path or url_for(str(request.endpoint), **request.view_args or {})}?{urlencode(query)}"
