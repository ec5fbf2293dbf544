"""Error pages that say what happened and what to do. They appear even while the database is away."""

import logging
from contextlib import suppress

from flask import Flask, Response, g, make_response, render_template, request
from sqlalchemy.exc import OperationalError, SQLAlchemyError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from werkzeug.exceptions import HTTPException

from portal import current
from portal.durations import Calendar
from portal.errors import AwaitsOpinion, FileHeld, NotFound, Refusal, Stale, Unavailable
from portal.i18n import Message
from portal.services.applicants.status import LinkEnded
from portal.services.files.scanning import ScanPending
from portal.services.rate_limits import TooManyRequests
from portal.services.sites import Site, last_known_sites
from portal.services.workflows import Unloadable
from portal.store.database import end_reading
from portal.web import access, interrupted
from portal.web.session import current_staff, signed_in
from portal.web.tenancy import current_site, last_known_site

log = logging.getLogger(__name__)

_STATUSES = {
    FileHeld: 403,
    NotFound: 404,
    LinkEnded: 410,
    Stale: 409,
    AwaitsOpinion: 409,
    TooManyRequests: 429,
    Unavailable: 503,
}
OUTAGE_RETRY_SECONDS = 30


def install(app: Flask) -> None:
    app.register_error_handler(Refusal, _refusal_page)
    app.register_error_handler(HTTPException, _http_page)
    app.register_error_handler(OperationalError, _outage_page)
    app.register_error_handler(PoolTimeout, _outage_page)


def status_of(refusal: Refusal) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(refusal, kind)), 422)


def _refusal_page(refusal: Refusal) -> Response:
    # For an unknown key the refusal suggests another, which may be that of an unlisted form.
    is_discreet = isinstance(refusal, NotFound) and access.rule_of(request.endpoint or "static") is access.anyone
    if isinstance(refusal, Unloadable):
        return _unloadable_page(refusal)
    if isinstance(refusal, FileHeld | ScanPending):
        return _closed_file_page(refusal)
    response = _page(status_of(refusal), None if is_discreet else refusal.message)
    if isinstance(refusal, TooManyRequests):
        response.headers["Retry-After"] = refusal.retry_after
    return response


def _closed_file_page(refusal: Refusal) -> Response:
    response = make_response(render_template("public/file_closed.html", reason=refusal.message), status_of(refusal))
    if isinstance(refusal, ScanPending):
        response.headers["Retry-After"] = OUTAGE_RETRY_SECONDS
    return response


def _unloadable_page(refusal: Unloadable) -> Response:
    """Give staff the cause, which quotes the workflow's source, and anyone else what it means for them."""
    if access.rule_of(request.endpoint or "static").needs_sign_in and signed_in().roles:
        return _page(503, refusal.message, has_database=True)
    broken = Message("This form needs a repair, and the site’s staff have been warned. Nothing already sent is lost.")
    return _page(503, broken)


def _http_page(error: HTTPException) -> Response:
    response = _page(error.code or 500)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def _outage_page(error: SQLAlchemyError) -> Response:
    log.error("The database cannot be used: %s", getattr(error, "orig", error))
    if "site" not in g:
        g.site = last_known_site() or _fallback_site()  # Asking a silent database again would double the wait.
    return _page(503)


def _page(status: int, reason: Message | None = None, has_database: bool = False) -> Response:
    with suppress(SQLAlchemyError):
        end_reading()  # The transaction may be the very thing that failed.
    try:
        current_site()
        is_staff = (status < 500 or has_database) and bool((member := current_staff()) and member.roles)
    except (SQLAlchemyError, Refusal):
        g.site, is_staff = g.get("site") or _fallback_site(), False
    if status == 503 and interrupted.is_answering():
        response = make_response(interrupted.outage_page())
    else:
        layout = "staff/layout.html" if is_staff else "layout.html"
        page = render_template("public/error.html", status=status, reason=reason, layout=layout)
        response = make_response(page, status)
    if status == 503:
        response.headers["Retry-After"] = OUTAGE_RETRY_SECONDS
    return response


def _fallback_site() -> Site:
    settings = current.settings()
    unnamed = Site(0, "", "Portal", None, settings.language, Calendar(settings.time_zone), {}, settings.base_url)
    return next((site for site in last_known_sites().values() if site.is_default), unnamed)
