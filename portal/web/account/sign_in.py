"""Signing in and out."""

import re

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext
from werkzeug import Response

from portal.services.passwords import WrongEntry
from portal.services.sign_in import sign_in_with_password
from portal.web import access
from portal.web.menu import staff_menu
from portal.web.session import current_staff, enter_session, leave_session
from portal.web.tenancy import current_site

blueprint = Blueprint("account", __name__)

# One slash, then printable ASCII with no backslash: browsers read "//host", "/\host" and "/<tab>/host" as other sites.
_LOCAL_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,2000}")


def onward(wanted: str | None) -> Response:
    """To the page that was asked for, if it is one of ours; else to the first that this person may open."""
    if wanted and _LOCAL_PATH.fullmatch(wanted):
        return redirect(wanted, 303)
    return redirect(next((address for _, address, _ in staff_menu()), url_for("home.index")), 303)


@blueprint.route("/sign-in", methods=["GET", "POST"])
@access.anyone
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return onward(request.args.get("next")) if current_staff() else render_template("account/sign_in.html")
    try:
        secret = sign_in_with_password(current_site(), request.form.get("email", ""), request.form.get("password", ""))
    except WrongEntry as refusal:
        return render_template("account/sign_in.html", refusal=refusal), 422
    enter_session(secret)
    return onward(request.args.get("next"))


@blueprint.post("/sign-out")
@access.anyone
def sign_out() -> Response:
    leave_session()
    flash(gettext("You have signed out."), "success")
    return redirect(url_for(".sign_in"), 303)
