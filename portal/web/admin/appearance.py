"""The admin's page for the site's name, logo, colour, contact and legal notices."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.forms.reading.texts import clean_line, clean_text
from portal.i18n import Message, languages
from portal.services.branding import LOGO_BYTES, Branding, image_type, save_branding
from portal.services.colours import read_colour
from portal.web import access
from portal.web.menu import add_to_menu
from portal.web.replies import done
from portal.web.session import signed_in
from portal.web.tenancy import current_site

blueprint = Blueprint("appearance", __name__)
add_to_menu("appearance.edit", Message("Appearance"), 85)

NOTICES = ("privacy", "accessibility")
LONGEST_LINE = 200
LONGEST_NOTICE = 30_000


@blueprint.route("/admin/appearance", methods=["GET", "POST"])
@access.admin
def edit() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("admin/appearance.html", mistakes={})
    typed = {name: clean_line(request.form.get(name, "")) for name in ("name", "colour", "contact")}
    typed |= {name: clean_text(request.form.get(name, "")) for name in _notice_fields()}
    upload = request.files.get("logo")
    logo = upload.read(LOGO_BYTES + 1) if upload else None
    if mistakes := _mistakes(typed, logo):
        return render_template("admin/appearance.html", mistakes=mistakes), 422
    if logo is None and request.form.get("remove_logo"):
        logo = b""
    privacy, accessibility = (
        {language: words for language in languages() if (words := typed[f"{notice}_{language}"])} for notice in NOTICES
    )
    branding = Branding(read_colour(typed["colour"]) or "", typed["contact"], privacy, accessibility)
    save_branding(current_site(), typed["name"], branding, logo, signed_in().acting())
    return done(gettext("The site’s appearance is saved."), url_for(".edit"))


def _notice_fields() -> list[str]:
    return [f"{notice}_{language}" for notice in NOTICES for language in languages()]


def _mistakes(typed: dict[str, str], logo: bytes | None) -> dict[str, Message]:
    found = {}
    if not typed["name"]:
        found["name"] = Message("Enter the name of the site.")
    if logo is not None and len(logo) > LOGO_BYTES:
        found["logo"] = Message(
            "The logo must be %(size)s kB at most: every visitor downloads it.", size=LOGO_BYTES // 1000
        )
    elif logo is not None and not image_type(logo):
        found["logo"] = Message("The logo must be a PNG, JPEG, WebP or SVG image.")
    if typed["colour"] and not read_colour(typed["colour"]):
        found["colour"] = Message("Write the colour as a code such as #1c4f8f.")
    longest = {"name": LONGEST_LINE, "contact": LONGEST_LINE, **dict.fromkeys(_notice_fields(), LONGEST_NOTICE)}
    for name, most in longest.items():
        if len(typed[name]) > most:
            found[name] = Message("Shorten this text to %(most)s characters.", most=most)
    return found
