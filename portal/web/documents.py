"""Sends what Portal has drawn up, as a download."""

from io import BytesIO

from flask import Response, send_file

from portal.delivery.mail import Attachment
from portal.services.documents import CaseDocument, document_file
from portal.services.sites import Site
from portal.store.records import StoredCase


def send_document(site: Site, case: StoredCase, document: CaseDocument) -> Response:
    return send_attachment(document_file(site, case, document.number))


def send_attachment(file: Attachment) -> Response:
    response = send_file(BytesIO(file.content), file.media_type, as_attachment=True, download_name=file.name)
    response.headers["Cache-Control"] = "no-store"
    return response
