"""One log line for each request."""

import logging

from flask import Flask, Response, request

log = logging.getLogger("portal.access")


def install(app: Flask) -> None:
    app.after_request(_log_request)


def _log_request(response: Response) -> Response:
    # The rule and not the path, which may hold a link; and no query, which may hold an answer.
    log.info("%s %s %s", request.method, request.url_rule or "-", response.status_code)
    return response
