"""Error pages that say what happened and what to do."""

from flask import Flask, render_template
from werkzeug.exceptions import HTTPException

from portal.errors import NotFound, Refusal, Stale, Unavailable
from portal.services.rate_limits import TooManyRequests

_STATUSES = {NotFound: 404, Stale: 409, TooManyRequests: 429, Unavailable: 503}


def install(app: Flask) -> None:
    app.register_error_handler(Refusal, _refusal_page)
    app.register_error_handler(HTTPException, _http_page)


def status_of(refusal: Refusal) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(refusal, kind)), 422)


def _refusal_page(refusal: Refusal) -> tuple[str, int]:
    return render_template("public/error.html", status=status_of(refusal), reason=refusal.message), status_of(refusal)


def _http_page(error: HTTPException) -> tuple[str, int]:
    return render_template("public/error.html", status=error.code, reason=None), error.code or 500
