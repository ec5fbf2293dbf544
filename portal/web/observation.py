"""An id and one log line for each request."""

import logging
import re
import secrets
import time

from flask import Flask, Response, g, request

from portal.logs import request_id

log = logging.getLogger("portal.access")

_HEADER = "X-Request-ID"
_ID_FROM_PROXY = re.compile(r"[0-9a-fA-F-]{16,64}")


def install(app: Flask) -> None:
    app.before_request(_begin)
    app.after_request(_log_request)
    app.teardown_request(lambda error: request_id.set(None))  # type: ignore[type-var]


def _begin() -> None:
    given = request.headers.get(_HEADER, "")
    request_id.set(given if _ID_FROM_PROXY.fullmatch(given) else secrets.token_hex(8))
    g.began_at = time.perf_counter()


def _log_request(response: Response) -> Response:
    response.headers[_HEADER] = request_id.get() or ""
    if log.isEnabledFor(logging.INFO):
        # The rule and not the path, which may hold a link; and no query, which may hold an answer.
        route, status = str(request.url_rule or "-"), response.status_code
        milliseconds = round((time.perf_counter() - g.began_at) * 1000, 1)
        facts = {"method": request.method, "route": route, "status": status, "ms": milliseconds}
        log.info("%s %s %s", request.method, route, status, extra={"facts": facts})
    return response
