"""The files that a form's page links to: those of the answers that it shows, and those being attached."""

import hmac

from flask import Response, request, session

from portal import current
from portal.services.answering import uploads
from portal.services.answering.rounds import replaced_answers
from portal.services.tasks import Assignment
from portal.web.downloads import send_upload
from portal.workflow.values import File


def shown_file_url(file: File) -> str:
    return f"?file={file.key}"


def own_file_url(file: File) -> str:
    """Give an unsent file's address. It works only in this browser, since a start form has no link of its own."""
    return f"?file={file.key}&proof={_proof(file.key)}"


def send_asked_file(assignment: Assignment) -> Response:
    key, visible = request.args["file"], [assignment.earlier_answers]
    visible += [assignment.shown_scope.answers(step.name) for step, _, _ in assignment.shown_answers()]
    visible.append({"replaced": replaced_answers(assignment)})
    if "csrf_token" in session and hmac.compare_digest(request.args.get("proof", "").encode(), _proof(key).encode()):
        visible.append({"unsent": uploads.unsent_file(assignment.site, key)})
    return send_upload(visible, key)


def _proof(key: str) -> str:
    return current.settings().keyring.sign("unsent file", f"{session['csrf_token']}:{key}".encode())[:12].hex()
