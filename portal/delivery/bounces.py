"""Reads a bounce: a mail server's report that a mail which it had accepted was not delivered after all."""

import email
import re
from dataclasses import dataclass
from email.message import Message as MimeMessage
from email.utils import parseaddr

from portal.addresses import usable_address
from portal.delivery.mail import one_line
from portal.links import redact

_MAIL_SYSTEM = re.compile(r"(mailer-daemon|postmaster|microsoftexchange\w*)(@|$)", re.IGNORECASE)
_REPLY = re.compile(r"(?<![\w.:-])(?:[45]\d\d[ -]|[45]\.\d{1,3}\.\d{1,3}\b).*")


@dataclass(frozen=True)
class Bounce:
    failed: frozenset[str]  # the addresses that were given up on
    reply: str  # what their server said, if the report quotes it
    text: str  # every part, decoded, with the headers of the returned mail


def may_be_bounce(headers: bytes) -> bool:
    """Tell a report from a person's mail or an automatic reply, either of which may quote anything."""
    message = email.message_from_bytes(headers)
    is_report = str(message.get_param("report-type", "")).lower() == "delivery-status"
    return is_report or bool(_MAIL_SYSTEM.match(parseaddr(str(message["From"]))[1]))


def read_bounce(content: bytes) -> Bounce | None:
    """Read a report. Give None for anything but a failure, such as a warning of delay or a report of delivery."""
    from flufl.bounce import all_failures

    parts = list((message := email.message_from_bytes(content)).walk())
    statuses = [part for part in parts if part["Action"] and (part["Final-Recipient"] or part["Original-Recipient"])]
    failures = [part for part in statuses if str(part["Action"]).lower().startswith(("fail", "error"))]
    if statuses and not failures:
        return None
    delayed, failed = all_failures(message)
    addresses = frozenset(filter(None, (usable_address(each.decode(errors="replace")) for each in failed - delayed)))
    if not addresses:
        return None
    texts = [_decoded(part) for part in parts]
    headers = [f"{name}: {value}" for part in parts for name, value in part.items()]
    return Bounce(addresses, one_line(redact(_reply(failures, texts))), "\n".join(headers + texts))


def _decoded(part: MimeMessage) -> str:
    content = part.get_payload(decode=True)
    return content.decode(errors="replace") if isinstance(content, bytes) else ""


def _reply(failures: list[MimeMessage], texts: list[str]) -> str:
    if failures:
        return str(failures[0]["Diagnostic-Code"] or failures[0]["Status"] or "").split(";", 1)[-1]
    found = _REPLY.search(next(filter(None, texts), ""))
    return found[0] if found else ""
