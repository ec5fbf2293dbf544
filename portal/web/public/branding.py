"""A tenant's colour, logo and legal notices."""

from flask import Blueprint, Response, abort, render_template, request

from portal.i18n import Message, pick
from portal.services.operations.branding import branding_of, image_type, logo_of
from portal.web import access
from portal.web.language import current_language
from portal.web.static_files import FOR_GOOD
from portal.web.tenancy import current_site

blueprint = Blueprint("branding", __name__)


@blueprint.get("/brand.css")
@access.anyone
def stylesheet() -> Response:
    look = branding_of(current_site())
    rules = (
        f":root{{--brand:{look.on_light}}}.site-header{{border-top-color:{look.colour or look.on_light}}}"
        f"@media screen and (prefers-color-scheme:dark){{:root{{--brand:{look.on_dark}}}}}"
    )
    return _kept_while(look.colour[1:], Response(rules, mimetype="text/css"))


@blueprint.get("/logo")
@access.anyone
def logo() -> Response:
    site = current_site()
    content = logo_of(site)
    response = Response(content, content_type=image_type(content))
    # An SVG file may hold a script, which must not run if someone opens the logo's own address.
    response.headers["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'; sandbox"
    return _kept_while(branding_of(site).logo, response)


@blueprint.get("/privacy")
@access.anyone
def privacy() -> str:
    return _notice(Message("Privacy notice"), branding_of(current_site()).privacy)


@blueprint.get("/accessibility")
@access.anyone
def accessibility() -> str:
    return _notice(Message("Accessibility statement"), branding_of(current_site()).accessibility)


def _notice(title: Message, written: dict[str, str]) -> str:
    if not written:
        abort(404)
    written_in = pick({language: language for language in written}, current_language())
    return render_template("public/notice.html", title=title, words=written[written_in], written_in=written_in)


def _kept_while(version: str, response: Response) -> Response:
    # Another worker may not have heard of a change yet: what it sends under the new address must not be kept.
    if request.args.get("v") == version:
        response.headers["Cache-Control"] = FOR_GOOD
    return response
