"""Draws a document's words: in their Word template, on the site's letterhead, or as a page to print."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from flask import current_app

from portal import current
from portal.delivery import office, pdf
from portal.errors import Refusal, Unavailable
from portal.i18n import Message
from portal.markdown import escape_markdown, render_markdown
from portal.services.files.previews import picture_of
from portal.services.operations.branding import branding_of
from portal.services.sites import Site
from portal.store import branding
from portal.store.database import end_reading
from portal.store.workflow_files import file_with_digest
from portal.workflow.templates import PICTURE_WIDTH, QR_WIDTH, Picture
from portal.workflow.values import Answers, File

MOST_PICTURES = 40

_WITHOUT_LAYOUT = Message("This is the text of the document without its layout, which needs LibreOffice on the server.")
_NOT_LAID_OUT = Message("This is the text of the document without its layout, which could not be drawn.")


def letterhead(site: Site, title: str, language: str, footer: str) -> pdf.Sheet:
    look, logo = branding_of(site), branding.logo_of(site.id) or b""
    return pdf.Sheet(title, language, site.name, footer, logo, look.contact, look.on_light)


@dataclass
class Drawing:
    site: Site
    words: Answers  # the answer of a document step
    reference: str
    confirmed_at: str | None = None  # the address that its QR code holds
    read_upload: Callable[[File], bytes | None] = picture_of  # redrawn, so no sender's bytes reach LibreOffice

    def as_pdf(self) -> bytes | None:
        """Draw the PDF, or give None if this machine has nothing to draw it with. Raises TooLarge or Unavailable."""
        if self.words.get("template") and not office.why_unavailable() and (content := self._from_template()):
            return content
        if not pdf.is_available():
            return None
        sheet = letterhead(self.site, self.words["title"], self.words["language"], self.reference)
        read, placed = self._upload_reader(), {}
        for name, each in self.words.get("pictures", {}).items():
            if upload := each.get("upload"):
                picture = read(upload) if isinstance(upload, File) else Picture(b"", str(upload))
            else:
                picture = Picture(file_with_digest(self.site.id, each.get("digest") or "") or b"", "")
            width = each["width"] if isinstance(each.get("width"), int) else PICTURE_WIDTH
            placed[name] = replace(picture, width=width, description=picture.description or sheet.title)
        end_reading()
        return pdf.from_markdown(replace(sheet, pictures=placed, qr_code=self._qr_code()), self._markdown())

    def as_page(self) -> bytes:
        template, body = current_app.jinja_env.get_template("pdf/fallback.html"), render_markdown(self._markdown())
        facts = {"issuer": self.site.name, "contact": branding_of(self.site).contact, "reference": self.reference}
        qr_png = base64.b64encode(qr_code.content).decode() if (qr_code := self._qr_code()) else ""
        return template.render(self.words, body=body, qr_code=qr_code, qr_png=qr_png, **facts).encode()

    def _from_template(self) -> bytes | None:
        from portal.workflow.word.filling import fill

        if not (template := file_with_digest(self.site.id, self.words["template"])):
            return None  # An erasure has masked its digest with the rest.
        properties = {"title": self.words["title"], "author": self.site.name}
        try:
            filled = fill(template, self.words["values"], self._upload_reader(), self._qr_code(), **properties)
            end_reading()
            return office.to_pdf(filled, current.settings().time_zone)
        except Unavailable:
            raise
        except Refusal as refusal:
            current_app.logger.warning("A letter of %s goes without its layout: %s", self.reference, refusal)
            return None

    def _markdown(self) -> str:
        markdown: str = self.words["markdown"]
        if not self.words.get("template"):
            return markdown
        notice = (_WITHOUT_LAYOUT if office.why_unavailable() else _NOT_LAID_OUT).in_language(self.words["language"])
        return f"*{escape_markdown(notice)}*\n\n{markdown}"

    def _upload_reader(self) -> Callable[[File], Picture]:
        """Give a function that reads each upload once. One past the limit is only named."""
        seen: set[File] = set()

        def picture(file: File) -> Picture:
            seen.add(file)
            return Picture((len(seen) <= MOST_PICTURES and self.read_upload(file)) or b"", file.name)

        return cache(picture)

    def _qr_code(self) -> Picture | None:
        if not self.confirmed_at:
            return None
        import segno

        segno.make_qr(self.confirmed_at, error="m").save(png := io.BytesIO(), kind="png", scale=12)
        advice = Message("To check that this document is genuine, scan this code or go to %(url)s")
        return Picture(
            png.getvalue(),
            advice.with_values(url=f"\n{self.confirmed_at}").in_language(self.words["language"]),
            QR_WIDTH,
        )
