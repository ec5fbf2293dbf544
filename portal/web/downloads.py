"""Sends files, only ever as downloads: those that people gave, and the exports that Portal makes."""

from flask import Response, send_file, stream_with_context

from portal.errors import NotFound
from portal.i18n import Message
from portal.services import uploads
from portal.services.exports import Download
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


def send_export(file: Download) -> Response:
    response = Response(stream_with_context(iter(file.chunks)), mimetype=file.media_type)
    response.headers.set("Content-Disposition", "attachment", filename=file.name)
    return response
