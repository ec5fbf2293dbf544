"""What a mail says, and the MIME message that carries it."""

import quopri
import re
import secrets
from dataclasses import dataclass
from datetime import datetime
from email.header import Header
from email.headerregistry import Address
from email.message import MIMEPart
from email.policy import SMTP, EmailPolicy
from email.utils import format_datetime, parseaddr
from functools import lru_cache
from typing import Any

from flask import current_app

from portal.workflow.values import printable

_SEVEN_BITS = SMTP.clone(cte_type="7bit")
_UTF8_HEADERS = _SEVEN_BITS.clone(utf8=True)  # for an address with accents
_LONGEST_LINE = 78


@dataclass(frozen=True)
class Attachment:
    name: str
    media_type: str
    content: bytes
    parameters: tuple[tuple[str, str], ...] = ()  # of the media type, such as its charset


@dataclass(frozen=True)
class Mail:
    """A mail's words, in plain text that the templates escape.

    `action` is a label and the one address to open. A mail that lists several has `links` instead.
    """

    subject: str
    paragraphs: tuple[str, ...]
    action: tuple[str, str] | None = None
    footnotes: tuple[str, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    replaceable: tuple[str, ...] | None = None  # the paragraphs that an author's text replaces, if not just the first
    if_refused: "Mail | None" = None  # sent instead, if the relay refuses this one for good


@dataclass(frozen=True)
class Envelope:
    site_name: str
    sender: str
    recipient: str
    language: str
    message_id: str
    date: datetime
    colour: str = ""
    contact: str = ""
    reply_to: str = ""


@dataclass(frozen=True)
class MimeMessage:
    sender: str
    recipient: str
    content: bytes


def one_line(text: str) -> str:
    return " ".join(printable(text).split())[:250]


def split_paragraphs(text: str) -> list[str]:
    return [paragraph.strip() for paragraph in re.split(r"\n\s*\n", text) if paragraph.strip()]


def _header_text(text: str) -> str:
    # "=?" opens an encoded word, which a mail program would decode into anything, line breaks included.
    return one_line(text).replace("=?", "=\u200b?")


@lru_cache
def _sender(setting: str, site_name: str) -> Address:
    name, address = parseaddr(setting)
    return Address(_header_text(name or site_name), *address.rsplit("@", 1))


def mime_message(mail: Mail, envelope: Envelope) -> MimeMessage:
    """Write a mail as it is sent.

    The email package writes each header that needs encoding or folding, and each attachment. The rest is joined here,
    since an EmailMessage parses every header that it is given, which took longer than all the rest of sending.
    """
    sender = _sender(envelope.sender, envelope.site_name)
    recipient = Address("", *envelope.recipient.rsplit("@", 1))
    policy = _SEVEN_BITS if (sender.addr_spec + recipient.addr_spec).isascii() else _UTF8_HEADERS
    headers: dict[str, str | Address] = {
        "From": sender,
        "To": recipient,
        **({"Reply-To": Address("", *envelope.reply_to.rsplit("@", 1))} if envelope.reply_to else {}),
        "Subject": _header_text(mail.subject),
        "Date": format_datetime(envelope.date),
        "Message-ID": envelope.message_id,
        # Some relays replace the Message-ID, by which a bounce is matched to its mail.
        "X-Portal-ID": envelope.message_id.strip("<>").partition("@")[0],
        "Auto-Submitted": "auto-generated",
        "Content-Language": envelope.language.replace("_", "-"),
        "MIME-Version": "1.0",
    }
    templates, context = current_app.jinja_env, {"mail": mail, "envelope": envelope}
    body = _multipart(
        "alternative",
        _text_part("plain", templates.get_template("mail/message.txt").render(context)),
        _text_part("html", templates.get_template("mail/message.html").render(context)),
    )
    if mail.attachments:
        body = _multipart("mixed", body, *map(_attached_part, mail.attachments))
    head = b"".join(_header(name, value, policy) for name, value in headers.items())
    return MimeMessage(sender.addr_spec, recipient.addr_spec, head + body)


def _header(name: str, value: str | Address, policy: "EmailPolicy[Any]") -> bytes:
    line = f"{name}: {value}"
    if len(line) <= _LONGEST_LINE and line.isascii() and line.isprintable():
        return f"{line}\r\n".encode()
    if isinstance(value, str) and not value.isascii():
        # A policy's own folding can lose the space between two encoded words.
        return f"{name}: ".encode() + Header(value, "utf-8", header_name=name).encode(linesep="\r\n").encode() + b"\r\n"
    return policy.fold_binary(*policy.header_store_parse(name, value))


def _text_part(subtype: str, text: str) -> bytes:
    lines = text.encode().splitlines()
    content, encoding = b"\n".join([*lines, b""]), "7bit"
    if not text.isascii() or max(map(len, lines), default=0) > _LONGEST_LINE:
        content, encoding = quopri.encodestring(content), "quoted-printable"
    head = f'Content-Type: text/{subtype}; charset="utf-8"\nContent-Transfer-Encoding: {encoding}\n\n'
    return (head.encode() + content).replace(b"\n", b"\r\n")


def _attached_part(file: Attachment) -> bytes:
    part, (maintype, subtype) = MIMEPart(_SEVEN_BITS), file.media_type.split("/")
    name, parameters = one_line(file.name), dict(file.parameters)
    part.set_content(file.content, maintype, subtype, disposition="attachment", filename=name, params=parameters)
    return part.as_bytes()


def _multipart(subtype: str, *parts: bytes) -> bytes:
    boundary = f"=_{secrets.token_hex(16)}"  # Nobody can guess it, so no part holds it.
    head = f'Content-Type: multipart/{subtype};\r\n boundary="{boundary}"\r\n'
    return f"\r\n--{boundary}\r\n".encode().join([head.encode(), *parts]) + f"\r\n--{boundary}--\r\n".encode()
