"""Signing in and out."""

import re
from dataclasses import asdict
from datetime import timedelta

from flask import Blueprint, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext
from werkzeug import Response

from portal.errors import Refusal
from portal.services.identity import providers, single_sign_on
from portal.services.identity import sign_in as proofs
from portal.services.identity.providers import RETURN_PATHS, SIGNED_OUT_PATH, Audience, Provider, providers_of
from portal.services.rate_limits import Limit
from portal.web import abuse, access
from portal.web.menu import staff_menu
from portal.web.replies import done, refused
from portal.web.session import current_resident, current_staff, enter_session, is_by_link, leave_session
from portal.web.tenancy import current_site

blueprint = Blueprint("account", __name__)

# One slash, then printable ASCII with no backslash: browsers read "//host", "/\host" and "/<tab>/host" as other sites.
_LOCAL_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,1500}")
_HALF = "half_signed_in"
_ATTEMPTS = {Audience.STAFF: "oidc_attempt", Audience.RESIDENTS: "resident_attempt"}
# Each visit makes Portal call the provider.
PROVIDER_VISITS = Limit("provider visits", 1200, timedelta(minutes=10))


def _wanted() -> str | None:
    """Give the page to go on to, if it is one of ours."""
    address = request.args.get("next", "")
    return address if _LOCAL_PATH.fullmatch(address) else None


def _onward(wanted: str | None) -> Response:
    staff = current_staff()
    # All staff are told to sign in at /admin, though some only answer tasks.
    if staff and not staff.may("read") and (wanted or "").rstrip("/") == url_for("cases.index"):
        wanted = None
    return redirect(wanted or next((entry.url for entry in staff_menu()), url_for("home.index")), 303)


def _enter(proven: str | proofs.HalfSignedIn, wanted: str | None) -> Response:
    if isinstance(proven, proofs.HalfSignedIn):
        leave_session()
        session[_HALF] = asdict(proven)
        return redirect(url_for(".code", next=wanted), 303)
    enter_session(proven)
    return _onward(wanted)


def _sign_in_page(wanted: str | None, refusal: Refusal | None = None) -> ResponseReturnValue:
    offered = providers_of(current_site())
    context = {"wanted": wanted, "providers": offered, "has_provider": Audience.STAFF in offered}
    if refusal:
        return refused("account/sign_in.html", refusal, **context)
    return render_template("account/sign_in.html", **context)


@blueprint.route("/sign-in", methods=["GET", "POST"])
@access.anyone
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return _onward(_wanted()) if current_staff() else _sign_in_page(_wanted())
    email, password = request.form.get("email", ""), request.form.get("password", "")
    try:
        return _enter(proofs.with_password(current_site(), email, password, abuse.client()), _wanted())
    except Refusal as refusal:
        return _sign_in_page(_wanted(), refusal)


@blueprint.route("/sign-in/code", methods=["GET", "POST"])
@access.anyone
def code() -> ResponseReturnValue:
    if _HALF not in session:
        return redirect(url_for(".sign_in", next=_wanted()), 303)
    if request.method != "POST":
        return render_template("account/code.html")
    try:
        half = proofs.HalfSignedIn(**session[_HALF])
        return _enter(proofs.with_code(current_site(), half, request.form.get("code", "")), _wanted())
    except proofs.StartAgain as refusal:
        return _sign_in_page(_wanted(), refusal)
    except Refusal as refusal:
        return refused("account/code.html", refusal)


def _provider(audience: Audience) -> Provider:
    return providers_of(current_site()).get(audience) or abort(404)


@blueprint.get("/sign-in/oidc")
@access.anyone
def to_provider() -> ResponseReturnValue:
    return _visit(_provider(Audience.STAFF))


@blueprint.get("/sign-in/residents")
@access.anyone
def to_residents_provider() -> ResponseReturnValue:
    return _visit(_provider(Audience.RESIDENTS))


@blueprint.get(RETURN_PATHS[Audience.STAFF])
@access.anyone
def from_provider() -> ResponseReturnValue:
    return _come_back(_provider(Audience.STAFF))


@blueprint.get(RETURN_PATHS[Audience.RESIDENTS])
@access.anyone
def from_residents_provider() -> ResponseReturnValue:
    return _come_back(_provider(Audience.RESIDENTS))


def _visit(provider: Provider) -> ResponseReturnValue:
    try:
        abuse.limit_client(PROVIDER_VISITS)
        attempt, address = providers.begin(provider)
    except Refusal as refusal:
        return _sign_in_page(_wanted(), refusal)
    session[_ATTEMPTS[provider.audience]] = asdict(attempt), _wanted()
    return redirect(address)


def _come_back(provider: Provider) -> ResponseReturnValue:
    kept, wanted = session.pop(_ATTEMPTS[provider.audience], (None, None))
    try:
        abuse.limit_client(PROVIDER_VISITS)
        attempt = providers.Attempt(**kept) if kept else None
        if provider.audience is Audience.STAFF:
            return _enter(single_sign_on.admit_staff(provider, attempt, request.args), wanted)
        enter_session(single_sign_on.admit_resident(provider, attempt, request.args), of_resident=True)
    except Refusal as refusal:
        return _sign_in_page(wanted, refusal)
    return _onward(wanted)


@blueprint.post("/sign-out")
@access.anyone
def sign_out() -> ResponseReturnValue:
    was_by_link = is_by_link()
    if (left := leave_session()) and (provider := providers_of(current_site()).get(left[0])):
        try:
            if address := providers.sign_out_address(provider, left[1]):
                return render_template("account/signing_out.html", address=address)
        except Refusal:
            partly = gettext(
                "You have signed out of this site, but the sign-in service is not answering. "
                "On a shared computer, close the browser."
            )
            return done(partly, url_for(".sign_in"), "warning")
    return done(gettext("You have signed out."), url_for("home.index")) if was_by_link else signed_out()


@blueprint.get(SIGNED_OUT_PATH)
@access.anyone
def signed_out() -> Response:
    """Say that it is done. Nothing changes here, so the provider's `state` has nothing to protect."""
    if current_staff() or current_resident():
        return _onward(None)
    return done(gettext("You have signed out."), url_for(".sign_in"))
