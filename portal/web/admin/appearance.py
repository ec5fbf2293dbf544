"""The admin's page for the site's name, logo, colour, contact and legal notices."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.i18n import Message
from portal.services.operations.branding import LOGO_BYTES, InvalidBranding, save_branding
from portal.web import access
from portal.web.menu import add_to_menu
from portal.web.replies import done
from portal.web.session import signed_in
from portal.web.tenancy import current_site

blueprint = Blueprint("appearance", __name__)
add_to_menu("appearance.edit", Message("Appearance"), 85)


@blueprint.route("/admin/appearance", methods=["GET", "POST"])
@access.admin
def edit() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("admin/appearance.html", mistakes={})
    upload = request.files.get("logo")
    logo = upload.read(LOGO_BYTES + 1) if upload else None
    try:
        save_branding(current_site(), request.form, logo, bool(request.form.get("remove_logo")), signed_in().acting())
    except InvalidBranding as invalid:
        return render_template("admin/appearance.html", mistakes=invalid.mistakes), 422
    return done(gettext("The site’s appearance is saved."), url_for(".edit"))
