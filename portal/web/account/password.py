"""Choosing a password through a mailed link: an invitation, or a reset."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.errors import Refusal, WrongEntry
from portal.links import Purpose
from portal.services.actors import Actor
from portal.services.case_links import read_link
from portal.services.identity import password_changes
from portal.services.rate_limits import MAIL_REQUESTS
from portal.web import abuse, access
from portal.web.replies import done, refused
from portal.web.session import signed_in_address
from portal.web.tenancy import current_site

blueprint = Blueprint("password", __name__)


@blueprint.route("/sign-in/forgotten", methods=["GET", "POST"])
@access.anyone
def forgotten() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("account/forgotten.html")
    try:
        abuse.limit_client(MAIL_REQUESTS)
        password_changes.request_reset(current_site(), request.form.get("email", ""))
    except Refusal as refusal:
        return refused("account/forgotten.html", refusal)
    return done(
        gettext("If this address has an account, a link is on its way. It works for one hour."),
        url_for("account.sign_in"),
    )


@blueprint.route("/p/<link>", methods=["GET", "POST"])
@access.link_holder
def choose(link: str) -> ResponseReturnValue:
    site = current_site()
    try:
        user = password_changes.holder_of(site, read_link(site, Purpose.PASSWORD, link))
        if request.method != "POST":
            return render_template("account/choose_password.html", user=user)
        actor = Actor("link", signed_in_address() or user.email)
        password_changes.set_password(site, user, request.form.get("password", ""), actor)
    except password_changes.LinkSpent:
        return render_template("account/link_spent.html"), 410
    except WrongEntry as refusal:
        return refused("account/choose_password.html", refusal, user=user)
    # The link opens no session: a mailbox alone must not get past the second factor.
    return done(gettext("Your password is saved. You can now sign in."), url_for("account.sign_in"))
