"""Starts, reads and moves cases, through the same checks and services as the pages."""

import secrets
from dataclasses import replace
from functools import cache
from typing import Any, Literal, cast

from flask import Blueprint, Response, request, url_for

from portal.answers.step_form import GivenForm, read_json_form
from portal.engine.rescue import Cancel, Resolve
from portal.engine.send_backs import InvalidSendBack
from portal.engine.state import CaseState
from portal.i18n import Message, languages
from portal.services import cases, submissions, tasks
from portal.services.answering import sending_back, uploads
from portal.services.casework.case_file import open_file
from portal.services.casework.confirming import Plan, make
from portal.services.casework.consequences import Consequences, consequences_of
from portal.services.casework.subjects import subjects_of
from portal.services.commands import Origin, perform
from portal.services.paging import cut_page
from portal.services.records.case_objects import case_summary, read_case_object
from portal.services.workflows import published
from portal.store.records import StoredCase
from portal.web import access
from portal.web.api.keys import current_key, key_reach, reached_case, require_workflow
from portal.web.api.problems import ApiError, language
from portal.web.api.request_parsing import Body, idempotency_key, one_of, page, period
from portal.web.downloads import send_upload
from portal.web.posted import read_posted
from portal.web.tenancy import current_site

routes = Blueprint("cases", __name__, url_prefix="/cases")

LONGEST_REASON = 2000


@routes.get("")
@access.program
def index() -> dict[str, Any]:
    site, (cursor, limit) = current_site(), page("workflow", "state", "external_reference", "from", "to")
    key = request.args.get("workflow")
    found = cases.page_of_cases(
        site,
        cursor,
        limit + 1,
        reach=key_reach(),
        days=period(),
        workflow_id=published(site, require_workflow(key)).id if key else None,
        state=one_of("state", request.args.get("state"), [state.value for state in CaseState]),
        external_reference=request.args.get("external_reference"),
    )
    listed, following = cut_page(found, limit, lambda case: str(case.id))
    subjects = subjects_of(listed, site.language)
    summaries = [case_summary(site, case) | {"subject": subjects[case.id] or None} for case in listed]
    return {"cases": summaries, "next": following}


@routes.post("")
@access.program
def start() -> tuple[dict[str, Any], int, dict[str, str]]:
    site, body = current_site(), _body_with_files("workflow", "external_reference", "language")
    # Any of the tenant's keys may repeat a start, so that changing keys between two tries is harmless.
    actor = replace(current_key().acting(), sender="api")
    assignment = tasks.open_start(site, require_workflow(body.required("workflow")), actor, by_applicant=False)
    origin = Origin(
        f"api:{idempotency_key() or secrets.token_hex()}",
        one_of("language", body.text("language"), languages()) or site.language,
        external_reference=body.text("external_reference"),
    )
    try:
        submitted = submissions.submit(assignment, _read_form(assignment, body), origin)
    except tasks.TaskClosed as closed:
        raise (_key_reused() if closed.why is tasks.Closed.ALREADY_SENT else closed) from None
    case = submitted.case
    is_same = case.external_reference == origin.external_reference and body.text("language") in (None, case.language)
    if submitted.is_repeat and not is_same:
        raise _key_reused()
    location = {"Location": url_for(".read", reference=submitted.case.reference)}
    return _whole(submitted.case), 200 if submitted.is_repeat else 201, location


@routes.get("/<reference>")
@access.program
def read(reference: str) -> dict[str, Any]:
    return _whole(reached_case(reference))


@routes.get("/<reference>/files/<key>")
@access.program
def file(reference: str, key: str) -> Response:
    return send_upload(cases.every_file(reached_case(reference)), key)


@routes.post("/<reference>/tasks/<int:number>")
@access.program
def answer(reference: str, number: int) -> dict[str, Any]:
    case, body = reached_case(reference), _body_with_files()
    assignment = tasks.open_token(current_site(), case, number, current_key().acting())
    submissions.submit(assignment, _read_form(assignment, body), Origin("", case.language))
    return read(reference)


@routes.post("/<reference>/tasks/<int:number>/send-back")
@access.program
def send_back(reference: str, number: int) -> dict[str, Any]:
    reasons = Body("reasons").mapping("reasons")
    assignment = tasks.open_token(current_site(), reached_case(reference), number, current_key().acting())
    try:
        sending_back.send_back(assignment, {name: why if isinstance(why, str) else "" for name, why in reasons.items()})
    except InvalidSendBack as invalid:
        raise ApiError(422, invalid.message, f"reasons.{invalid.problems[0][0]}".rstrip(".")) from None
    return read(reference)


@routes.post("/<reference>/signals/<name>")
@access.program
def signal(reference: str, name: str) -> dict[str, Any]:
    answers = Body("answers").mapping("answers")
    if not cases.send_signal(reached_case(reference), name, answers, current_key().acting(), idempotency_key()):
        raise _key_reused()
    return read(reference)


@routes.post("/<reference>/cancel")
@access.program
def cancel(reference: str) -> dict[str, Any]:
    body = Body("reason", "share_reason")
    actor = current_key().acting(body.text("reason", LONGEST_REASON))
    actor = replace(actor, is_reason_shared=body.flag("share_reason"))
    return _whole(perform(reached_case(reference).id, Cancel(), actor).case)


@routes.post("/<reference>/incidents/<int:number>")
@access.program
def resolve(reference: str, number: int) -> dict[str, Any]:
    body = Body("resolution", "reason", "dry_run")
    how = one_of("resolution", body.required("resolution"), ("retry", "skip", "fail"))
    plan = Plan(Resolve(cast(Literal["retry", "skip", "fail"], how), number))
    actor = current_key().acting(body.text("reason", LONGEST_REASON))
    file = open_file(current_site(), reached_case(reference))
    if body.flag("dry_run"):
        case, follows = file.case, consequences_of(file, plan.command, language())
    else:
        played: list[Consequences] = []
        case = make(file, lambda file: plan, lambda plan, found: played.append(found), actor, language()).case
        follows = played[-1]
    lines = [{"message": line.sentence, "warning": line.is_warning} for line in follows.lines]
    return {**_whole(case), "consequences": lines}


def _key_reused() -> ApiError:
    return ApiError(422, Message("This key has been used already, with another body."), "Idempotency-Key")


def _whole(case: StoredCase) -> dict[str, Any]:
    return read_case_object(current_site(), case, key_reach())


def _body_with_files(*members: str) -> Body:
    if request.mimetype == "multipart/form-data":
        read_posted()
    return Body("answers", *members)


def _read_form(assignment: tasks.Assignment, body: Body) -> GivenForm:
    site = assignment.site
    attachments = uploads.attachments(site, f"api:{current_key().id}")
    # A form with answers to fix may be read several times.
    attachments = replace(attachments, arriving=request.files, keep=cache(attachments.keep))
    return read_json_form(
        assignment.step,
        assignment.scope,
        language(),
        body.mapping("answers"),
        country=site.calendar.country,
        attachments=attachments,
        fixes=assignment.fixes,
    )
