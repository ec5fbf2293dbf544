"""Signing in and out."""

from flask import Blueprint, redirect, session, url_for
from werkzeug import Response

from portal.web import access

blueprint = Blueprint("account", __name__)


@blueprint.get("/sign-in")
@access.anyone
def sign_in() -> Response:
    return redirect(url_for("home.index"))


@blueprint.post("/sign-out")
@access.anyone
def sign_out() -> Response:
    session.clear()
    return redirect(url_for("home.index"), 303)
