"""What every request goes through, and the search for blueprints."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, abort, request
from flask_wtf import CSRFProtect
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.routing import IntegerConverter

import portal.web
from portal import current
from portal.web import access, errors, language, observation, static_files, templating, tenancy

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)
FRAMED_POLICY = CONTENT_SECURITY_POLICY.replace("ancestors 'none'", "ancestors 'self'")
_HEADERS = {
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "X-Content-Type-Options": "nosniff",
    # Not "no-referrer": over HTTPS, the CSRF check needs the Referer.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# A view that takes files raises this for its own request.
BODY_BYTES = 4_000_000


class BoundedInteger(IntegerConverter):
    regex = r"[0-9]{1,9}"


def install(app: Flask) -> None:
    settings = current.settings()
    session_key, *old_session_keys = (settings.keyring.sign("session", b"", key) for key in settings.keyring.key_ids)
    is_https = urlsplit(settings.base_url).scheme == "https"
    app.config.update(
        SECRET_KEY=session_key,
        SECRET_KEY_FALLBACKS=old_session_keys,
        SESSION_COOKIE_NAME="portal",
        SESSION_COOKIE_PATH=settings.path_prefix or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=is_https,
        MAX_CONTENT_LENGTH=BODY_BYTES,
        # A long form must not be lost to a token that expired over lunch.
        WTF_CSRF_TIME_LIMIT=None,
        WTF_CSRF_SECRET_KEY=[*old_session_keys, session_key],
        WTF_CSRF_CHECK_DEFAULT=False,
    )
    app.url_map.converters["int"] = BoundedInteger
    CSRFProtect(app)
    for part in (observation, tenancy, language, templating, static_files, errors):
        part.install(app)
    app.before_request(_refuse_unstorable_address)
    app.before_request(access.enforce)
    app.after_request(_add_headers)
    if settings.path_prefix:
        app.wsgi_app = _mounted_at(settings.path_prefix, app.wsgi_app)  # type: ignore[assignment, method-assign]
    if settings.proxies:
        hops = settings.proxies
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=hops, x_proto=hops)  # type: ignore[method-assign]
    for found in pkgutil.walk_packages(portal.web.__path__, "portal.web."):
        blueprint = getattr(import_module(found.name), "blueprint", None)
        if blueprint and blueprint.import_name == found.name:
            app.register_blueprint(blueprint)


def _mounted_at(prefix: str, application: WSGIApplication) -> WSGIApplication:
    """Serve under PORTAL_BASE_URL's path, whether or not the proxy strips it."""

    def mounted(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        if not environ.get("SCRIPT_NAME") and f"{path}/".startswith(f"{prefix}/"):
            path = path.removeprefix(prefix)
        return application({**environ, "SCRIPT_NAME": prefix, "PATH_INFO": path}, start_response)

    return mounted


def _refuse_unstorable_address() -> None:
    if "\x00" in request.path or b"%00" in request.query_string:
        abort(404)


def _add_headers(response: Response) -> Response:
    if response.status_code >= 400 and request.headers.get("Sec-Fetch-Dest") == "iframe":
        # Where a page frames a file that has gone, the frame must be able to say so.
        response.headers.setdefault("Content-Security-Policy", FRAMED_POLICY)
    present = {name.lower() for name, _ in response.headers}
    response.headers.extend((name, value) for name, value in _HEADERS.items() if name.lower() not in present)
    if request.is_secure or current.settings().base_url.startswith("https"):
        response.headers.setdefault("Strict-Transport-Security", "max-age=31536000")
    return response
