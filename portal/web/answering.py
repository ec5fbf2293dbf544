"""The one handler that starts a case and resumes a task, whether it was reached by a link or from the inbox."""

import secrets
from collections.abc import Callable

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import validate_csrf
from wtforms import ValidationError

from portal.forms.building import StepForm, build_form
from portal.forms.showing import show_answers
from portal.services import case_links
from portal.services.commands import Origin
from portal.services.tasks import Assignment, Closed, Submitted, TaskClosed, submit
from portal.web.language import current_language


def answer(assignment: Assignment, after: Callable[[Submitted], str] | None = None) -> ResponseReturnValue:
    """Draw the form, or take it. `after` gives the address to go to once it is accepted."""
    language = current_language()
    if request.method != "POST":
        if assignment.closed:
            return _closed_page(assignment, assignment.closed)
        return _form_page(
            assignment, build_form(assignment.step, assignment.scope, language, initial=assignment.earlier_answers)
        )
    form = build_form(
        assignment.step, assignment.scope, language, typed=request.form, initial=assignment.earlier_answers
    )
    nonce = request.form.get("_nonce", "")
    if not (form.validate() and _has_csrf_token() and (assignment.token or len(nonce) >= 16)):
        return _closed_page(assignment, assignment.closed) if assignment.closed else (_form_page(assignment, form), 422)
    try:
        submitted = submit(assignment, form.answers, Origin(nonce, language))
    except TaskClosed as closed:
        return _closed_page(assignment, closed.why)
    return redirect(after(submitted) if after else _next_address(assignment, submitted), 303)


def _has_csrf_token() -> bool:
    try:
        validate_csrf(request.form.get("csrf_token"))
    except ValidationError:
        return False
    return True


def _next_address(assignment: Assignment, submitted: Submitted) -> str:
    site, case = assignment.site, submitted.case
    if task := submitted.next_task:
        return url_for("tasks.task", link=site.mint(case_links.task_link(case, task.number, 0, task.generation)))
    link = case_links.confirmation_link(case, submitted.token, assignment.by_applicant)
    return url_for("status.confirmation", link=site.mint(link))


def _form_page(assignment: Assignment, form: StepForm) -> str:
    shown = [
        (step, show_answers(step, values, current_language(), only=only, scope=assignment.scope))
        for step, values, only in assignment.shown_answers()
    ]
    nonce = request.form.get("_nonce") or secrets.token_urlsafe(16)
    return render_template("forms/page.html", assignment=assignment, form=form, shown=shown, nonce=nonce)


def _closed_page(assignment: Assignment, why: Closed) -> ResponseReturnValue:
    return render_template("public/closed.html", assignment=assignment, why=why), 410
