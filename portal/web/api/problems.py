"""Every error of the API, as an RFC 9457 problem document."""

import logging
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from flask import Blueprint, Response, jsonify, request
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from portal import current
from portal.answers.step_form import InvalidAnswers
from portal.errors import Refusal
from portal.fields.places import NoPlaceLeft
from portal.i18n import Message, languages
from portal.services.tables.cells import WrongCells
from portal.services.tasks import TaskClosed
from portal.web.errors import status_of
from portal.workflow.problems import InvalidWorkflow

log = logging.getLogger(__name__)

PREFIX = "/api/v1"


class ApiError(Refusal):
    def __init__(self, status: int, message: Message, field: str | None = None) -> None:
        super().__init__(message)
        self.status, self.field = status, field


def install(api: Blueprint) -> None:
    api.register_error_handler(Exception, _problem_for)
    # Flask prefers the pages' handler for a status to a blueprint's handler for a class.
    for status in (400, 403, 404, 405, 413, 500):
        api.register_error_handler(status, _problem_for)
    api.before_app_request(_unknown_route)


def language() -> str:
    """Choose the caller's language without the database, which may be what failed."""
    return request.accept_languages.best_match(languages()) or current.settings().language


def say(message: Message) -> str:
    return message.in_language(language())


def _unknown_route() -> Response | None:
    error = request.routing_exception
    return _problem_for(error) if error and f"{request.path}/".startswith(f"{PREFIX}/") else None


def _problem_for(error: Exception) -> Response:
    match error:
        case ApiError():
            at_fault = [{"field": error.field, "detail": say(error.message)}] if error.field else []
            return _document(error.status, error.message, at_fault)
        case InvalidAnswers():
            fields = [{"field": f"answers.{name}".rstrip("."), "detail": words} for name, words in error.problems]
            return _document(422, error.message, fields)
        case NoPlaceLeft():
            return _document(422, error.message, [{"field": f"answers.{error.field}", "detail": say(error.message)}])
        case InvalidWorkflow():
            return _document(
                422, error.message, [{"line": at.line, "detail": say(at.message)} for at in error.problems]
            )
        case WrongCells():
            cells = [{"row": str(at.row), "column": at.column, "detail": say(at.advice)} for at in error.faults]
            return _document(422, error.message, cells)
        case TaskClosed():
            return _document(409, error.message, cause=error.why.value)
        case Refusal():
            return _document(status_of(error), error.message)
        case HTTPException():
            response = _document(error.code or 500, None)
            if isinstance(error, MethodNotAllowed):
                response.allow.update(error.valid_methods or ())
            return response
    log.error("A call to the API failed", exc_info=error)
    is_passing = isinstance(error, OperationalError | PoolTimeout | OSError)
    return (
        _document(503, Message("Portal cannot do this now. Try again shortly.")) if is_passing else _document(500, None)
    )


def _document(status: int, detail: Message | None, errors: Sequence[dict[str, Any]] = (), **more: str) -> Response:
    optional = {"detail": detail and say(detail), "errors": errors, **more}
    members = {name: value for name, value in optional.items() if value}
    response = jsonify(type="about:blank", title=HTTPStatus(status).phrase, status=status, **members)
    response.status_code, response.content_type = status, "application/problem+json"
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if status == 503:
        response.headers["Retry-After"] = "5"
    return response
