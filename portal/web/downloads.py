"""Sends files: those that people gave, and those that Portal draws up."""

import re
from collections.abc import Iterable
from io import SEEK_END, BytesIO
from typing import IO

from flask import Response, request, send_file, stream_with_context

from portal.delivery.mail import Attachment
from portal.errors import NotFound
from portal.i18n import Message
from portal.services.answering import uploads
from portal.services.files import previews
from portal.services.records.documents import CaseDocument, document_file
from portal.services.records.downloads import Download
from portal.services.sites import Site
from portal.store.records import StoredCase
from portal.workflow.values import File, Value, files_in

_NOT_KEPT = Message("This file is no longer kept.")
# The kinds that a browser may draw, by how their content begins. SVG and HTML can hold scripts, so they are not here.
_VIEWABLE = {
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG\r\n",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "application/pdf": rb".{0,1024}%PDF-",
}
_DOWNLOAD_POLICY = "default-src 'none'; sandbox"
_PICTURE_POLICY = "default-src 'none'; img-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'self'; sandbox"
# Browsers refuse to start their PDF viewer in a sandbox. The viewer has an origin of its own.
_PDF_POLICY = "default-src 'none'; object-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'self'"


def send_upload(visible: Value, key: str) -> Response:
    """Send an uploaded file: as a download, or with `?view` for the browser to draw, if its content is safe to draw.

    `?preview` asks for a photo's small preview, and `?preview=large` for the one that is read.
    Every upload leaves through here. `visible` holds the answers that this person may see: any other file is not found.
    """
    if not (file := next((file for file in files_in(visible) if file.key == key), None)):
        raise NotFound(_NOT_KEPT)
    content = uploads.open_file(file)
    if "preview" in request.args:
        content.close()
        return _send_preview(file, previews.LARGE if request.args["preview"] == "large" else previews.SMALL)
    kind = _viewable_kind(content) if "view" in request.args else None
    response = send_file(content, kind or "application/octet-stream", as_attachment=not kind, download_name=file.name)
    response.content_length = file.size
    response.headers["Cache-Control"] = "no-store"
    response.headers["Content-Security-Policy"] = (
        _PDF_POLICY if kind == "application/pdf" else _PICTURE_POLICY if kind else _DOWNLOAD_POLICY
    )
    return response


def _send_preview(file: File, side: int) -> Response:
    if not (picture := previews.picture_of(file, side)):
        return Response(status=204)  # No error: a page cannot know beforehand which photos have one.
    return Response(picture, mimetype="image/jpeg", headers={"Content-Security-Policy": _PICTURE_POLICY})


def _viewable_kind(content: IO[bytes]) -> str | None:
    beginning = content.read(2048)
    # Gunicorn sends from the descriptor's position, which a seek within the buffer does not move. This one empties it.
    content.seek(0, SEEK_END)
    content.seek(0)
    return next((kind for kind, pattern in _VIEWABLE.items() if re.match(pattern, beginning, re.S)), None)


def send_export(file: Download) -> Response:
    response = Response(stream_with_context(iter(file.chunks)), mimetype=file.media_type)
    response.headers.set("Content-Disposition", "attachment", filename=file.name)
    return response


def send_document(site: Site, case: StoredCase, visible: Iterable[CaseDocument], number: int) -> Response:
    if not any(document.number == number for document in visible):
        raise NotFound(_NOT_KEPT)
    return send_attachment(document_file(site, case, number))


def send_to_read(file: Attachment) -> Response:
    """Send a file that Portal drew up: a PDF for the browser to draw, anything else as a download."""
    return show_attachment(file) if file.media_type == "application/pdf" else send_attachment(file)


def send_attachment(file: Attachment) -> Response:
    response = send_file(BytesIO(file.content), file.media_type, as_attachment=True, download_name=file.name)
    response.headers["Cache-Control"] = "no-store"
    return response


def show_attachment(file: Attachment) -> Response:
    """Send a document that Portal has drawn, for the browser to show in a frame."""
    response = send_file(BytesIO(file.content), file.media_type, download_name=file.name)
    response.headers["Cache-Control"] = "no-store"
    response.headers["Content-Security-Policy"] = (
        _PDF_POLICY if file.media_type == "application/pdf" else _PICTURE_POLICY
    )
    return response
