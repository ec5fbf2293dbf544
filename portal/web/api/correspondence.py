"""Reads and posts a case's messages, and asks for opinions, through the same services as the pages."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

from flask import Blueprint, request

from portal.errors import WrongEntry
from portal.fields import limits
from portal.fields.parsing import clean_text
from portal.i18n import Message, languages
from portal.services.casework.case_file import CaseFile, open_file
from portal.services.casework.confirming import read_again
from portal.services.correspondence import opinions, thread
from portal.services.correspondence.excerpts import keys_named
from portal.services.correspondence.objects import message_object, opinion_object
from portal.services.correspondence.reading import messages_of, opinions_of
from portal.services.correspondence.writing import Contribution, NonceReused
from portal.web import access
from portal.web.api.keys import current_key, reached_case
from portal.web.api.problems import ApiError
from portal.web.api.request_parsing import Body, idempotency_key, one_of
from portal.web.composing import receive_files
from portal.web.posted import read_posted
from portal.web.tenancy import current_site
from portal.workflow.values import File

routes = Blueprint("correspondence", __name__, url_prefix="/cases/<reference>")


@routes.get("/messages")
@access.program
def messages(reference: str) -> dict[str, Any]:
    return _messages(_file(reference))


@routes.post("/messages")
@access.program
def write(reference: str) -> tuple[dict[str, Any], int]:
    file, files = _file(reference), list[File]()
    if request.mimetype == "multipart/form-data":
        read_posted()
    text = clean_text(Body("text").text("text", limits.TEXT_LENGTH) or "")
    with _naming_the_fault():
        receive_files(f"api:{secrets.token_hex(16)}", files)
        is_new = thread.write_to_applicant(file.case, Contribution(text, files), current_key().acting(), _nonce(), 0)
    return _messages(read_again(file)), 201 if is_new else 200


@routes.get("/opinions")
@access.program
def requests(reference: str) -> dict[str, Any]:
    return _opinions(_file(reference))


@routes.post("/opinions")
@access.program
def ask(reference: str) -> tuple[dict[str, Any], int]:
    file, body = _file(reference), Body("expert", "question", "due", "waits", "show", "language")
    try:
        due = date.fromisoformat(body.required("due"))
    except ValueError:
        raise ApiError(422, Message("This must be a day, such as 2030-03-31."), "due") from None
    names = body.members.get("show", [])
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ApiError(422, Message("This must be a list of steps and fields, such as request.name."), "show")
    terms = opinions.Terms(body.text("expert", 254) or "", due, body.flag("waits"))
    question = clean_text(body.text("question", limits.TEXT_LENGTH) or "")
    language = one_of("language", body.text("language"), languages()) or file.site.language
    with _naming_the_fault():
        is_new = opinions.ask(
            file, terms, question, keys_named(file, names), language, current_key().acting(), _nonce()
        )
    return _opinions(read_again(file)), 201 if is_new else 200


@routes.post("/opinions/<int:number>/withdraw")
@access.program
def withdraw(reference: str, number: int) -> dict[str, Any]:
    file = _file(reference)
    opinions.withdraw(file.case, number, current_key().acting())
    return _opinions(read_again(file))


@contextmanager
def _naming_the_fault() -> Iterator[None]:
    try:
        yield
    except WrongEntry as wrong:
        raise ApiError(422, wrong.message, wrong.field) from None
    except NonceReused as reused:
        raise ApiError(422, reused.message, "Idempotency-Key") from None


def _nonce() -> str:
    return f"api:{idempotency_key() or secrets.token_hex()}"


def _file(reference: str) -> CaseFile:
    return open_file(current_site(), reached_case(reference))


def _messages(file: CaseFile) -> dict[str, Any]:
    return {"messages": [message_object(each) for each in messages_of(file.history)]}


def _opinions(file: CaseFile) -> dict[str, Any]:
    return {"opinions": [opinion_object(file.history, each) for each in opinions_of(file.history)]}
