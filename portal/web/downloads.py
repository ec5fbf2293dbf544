"""Sends files, only ever as downloads: those that people gave, and those that Portal draws up."""

from collections.abc import Iterable
from io import BytesIO

from flask import Response, send_file, stream_with_context

from portal.delivery.mail import Attachment
from portal.errors import NotFound
from portal.i18n import Message
from portal.services.answering import uploads
from portal.services.records.documents import CaseDocument, document_file
from portal.services.records.exports import Download
from portal.services.sites import Site
from portal.store.records import StoredCase
from portal.workflow.values import Value, files_in

_NOT_KEPT = Message("This file is no longer kept.")


def send_upload(visible: Value, key: str) -> Response:
    """`visible` holds the answers that this person may see. A file that is not among them does not exist."""
    if not (file := next((file for file in files_in(visible) if file.key == key), None)):
        raise NotFound(_NOT_KEPT)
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


def send_document(site: Site, case: StoredCase, visible: Iterable[CaseDocument], number: int) -> Response:
    if not any(document.number == number for document in visible):
        raise NotFound(_NOT_KEPT)
    return send_attachment(document_file(site, case, number))


def send_attachment(file: Attachment) -> Response:
    response = send_file(BytesIO(file.content), file.media_type, as_attachment=True, download_name=file.name)
    response.headers["Cache-Control"] = "no-store"
    return response
