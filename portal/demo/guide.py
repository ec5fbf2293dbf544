"""The demo's guide: a page of buttons, each of which shows one capability as the right person sees it."""

from flask import Blueprint, abort, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.delivery import office
from portal.demo.sights import SIGHTS, Gone, Sight
from portal.errors import NotFound
from portal.services.identity import sessions
from portal.services.identity.staff import account_of
from portal.web import access
from portal.web.session import enter_session, leave_session, signed_in_address
from portal.web.tenancy import current_site

blueprint = Blueprint("guide", __name__)

_BY_NAME = {sight.name: sight for sights in SIGHTS.values() for sight in sights}


@blueprint.get("/demo")
@access.anyone
def index() -> str:
    return render_template("demo/guide.html", sights=SIGHTS, office_lack=office.why_unavailable())


@blueprint.post("/demo")
@access.anyone
def show() -> ResponseReturnValue:
    sight = _BY_NAME.get(request.form.get("sight", "")) or abort(400)
    try:
        address = sight.address()
        _become_viewer_of(sight)
    except (Gone, NotFound):
        flash(gettext("This has changed since the demo started. Start it again to see this page."), "warning")
        return redirect(url_for(".index"), 303)
    return redirect(address, 303)


def _become_viewer_of(sight: Sight) -> None:
    if sight.staff and sight.staff == signed_in_address():
        return
    site, token = current_site(), session["csrf_token"]
    if sight.staff:
        enter_session(sessions.open_session(account_of(site, sight.staff).id))
    elif sight.resident:
        enter_session(sessions.open_resident_session(site, sight.resident, id_token=""), of_resident=True)
    else:
        leave_session()
    session["csrf_token"] = token  # so that the guide still works in another tab
