"""Sends a stored file, only ever as a download."""

from flask import Response, send_file

from portal.errors import NotFound
from portal.i18n import Message
from portal.services import uploads
from portal.workflow.values import Value, files_in


def download(visible: Value, key: str) -> Response:
    """`visible` holds the answers that this person may see. A file that is not among them does not exist."""
    if not (file := next((file for file in files_in(visible) if file.key == key), None)):
        raise NotFound(Message("This file is no longer kept."))
    response = send_file(
        uploads.open_file(file), "application/octet-stream", as_attachment=True, download_name=file.name
    )
    response.content_length = file.size
    response.headers["Cache-Control"] = "no-store"
    response.headers["Content-Security-Policy"] = "default-src 'none'; sandbox"
    return response
