"""Who may reach each route. A route with no rule answers nobody."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from flask import abort, current_app, make_response, redirect, request, url_for
from werkzeug import Response
from werkzeug.urls import iri_to_uri

from portal.services.cases import find_case, no_such_case
from portal.services.identity.staff import Right, Staff
from portal.store.records import StoredCase
from portal.web import interrupted
from portal.web.session import current_staff, signed_in
from portal.web.tenancy import current_site

View = TypeVar("View", bound=Callable[..., Any])
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


@dataclass(frozen=True)
class Rule:
    """Used as a decorator, under the route's own."""

    name: str
    needs_sign_in: bool = False
    admits: Callable[[Staff], bool] = lambda staff: True

    def __call__(self, view: View) -> View:
        vars(view)["access"] = self
        return view


anyone = Rule("anyone")
link_holder = Rule("link holder")  # the view verifies the link
program = Rule("program")  # the view's blueprint verifies a key, so no cookie is trusted and no CSRF token needed
account_holder = Rule("account holder", needs_sign_in=True)  # with no role, that is an applicant
staff = Rule("staff", needs_sign_in=True, admits=lambda member: bool(member.roles))
admin = Rule("admin", needs_sign_in=True, admits=lambda member: member.is_admin)


def right(needed: Right) -> Rule:
    """Admit those who have a right on some workflow. The view must then call `require` or `case_for`."""
    return Rule(needed, needs_sign_in=True, admits=lambda member: member.may(needed))


def require(needed: Right, workflow_id: int) -> None:
    if not signed_in().may(needed, workflow_id):
        abort(403)


def case_for(needed: Right, reference: str) -> StoredCase:
    """Find a case on which the person signed in has a right. Another team's is as one that does not exist."""
    member = signed_in()
    case = find_case(current_site(), reference)
    readable = member.reach("read")
    if not readable.covers(case) and (case.team or readable.limited):
        raise no_such_case(reference)
    if not member.may_on(needed, case):
        abort(403)
    return case


def checks_csrf_itself(view: View) -> View:
    """Mark a view whose form must be drawn again, with what was typed, when its token is missing."""
    vars(view)["checks_csrf_itself"] = True
    return view


def takes_up_to(body_bytes: int) -> Callable[[View], View]:
    """Raise a view's limit on the request's body, before the CSRF check reads it."""

    def mark(view: View) -> View:
        vars(view)["body_bytes"] = body_bytes
        return view

    return mark


def before_second_factor(view: View) -> View:
    """Mark the one page that opens to staff who must still set up their second factor."""
    vars(view)["before_second_factor"] = True
    return view


def rule_of(endpoint: str) -> Rule:
    rule: Rule = anyone if endpoint == "static" else vars(current_app.view_functions[endpoint])["access"]
    return rule


def sign_in_first() -> Response:
    if interrupted.is_answering():
        return make_response(interrupted.signed_out_page())
    # After a POST, the way back is the page that held the form.
    page = iri_to_uri(request.url) if request.method != "POST" else request.referrer or ""
    back = re.sub(r"^[^/]*//[^/]*", "", page)
    return redirect(url_for("account.sign_in", next=back or None))


def _second_factor_first() -> Response:
    if interrupted.is_answering():
        return make_response(interrupted.signed_out_page())
    return redirect(url_for("profile.two_step"), 303)


def enforce() -> Response | None:
    if not request.endpoint:
        return None
    rule, view = rule_of(request.endpoint), current_app.view_functions[request.endpoint]
    if rule.needs_sign_in:
        if not (member := current_staff()):
            return sign_in_first()
        if not rule.admits(member):
            abort(403)
        if member.lacks_second_factor(current_site()) and not hasattr(view, "before_second_factor"):
            return _second_factor_first()
    is_left_to_view = request.method == "POST" and hasattr(view, "checks_csrf_itself")
    if request.method not in SAFE_METHODS and rule is not program and not is_left_to_view:
        # Flask-WTF lets through any method that it does not know.
        if request.method not in current_app.config["WTF_CSRF_METHODS"]:
            abort(405)
        request.max_content_length = getattr(view, "body_bytes", None)
        current_app.extensions["csrf"].protect()
        if any("\x00" in value for values in request.form.listvalues() for value in values):
            abort(400)
    return None
