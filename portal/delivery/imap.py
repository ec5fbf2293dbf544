"""Reads a folder over IMAP. It changes nothing there, not even a message's mark as read."""

import imaplib
import re
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from itertools import pairwise
from typing import Any, Self

from portal.delivery.failures import DeliveryError, FailureScope
from portal.delivery.mail import one_line
from portal.delivery.mail_login import LoginRefused, log_in_with_token, plain_credentials
from portal.delivery.mail_settings import MailServer
from portal.delivery.sockets import Watchdog, tls_context
from portal.i18n import Message

CALL_SECONDS = 20.0
LOGOUT_SECONDS = 2
# A report comes first, then the headers of the mail that it returns. The rest is not needed.
MESSAGE_BYTES = 256_000
# IMAP's are English, whatever the locale.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class _Client(imaplib.IMAP4):
    def __init__(self, server: MailServer, watchdog: Watchdog) -> None:
        self.server, self.watchdog = server, watchdog
        super().__init__(server.host, server.port)

    def _create_socket(self, timeout: float | None) -> socket.socket:
        return self.watchdog.connect(self.host, self.port, self.server.starts_in_tls)


class Folder:
    """A context manager whose calls raise DeliveryError. A message's UID holds for as long as `validity` does."""

    def __init__(self, server: MailServer) -> None:
        self.server, self.validity = server, 0
        self._watchdog = Watchdog()
        self._client: _Client | None = None

    def __enter__(self) -> Self:
        try:
            with self._calling():
                self._open()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if client := self._client:
            with suppress(OSError, imaplib.IMAP4.error), self._watchdog.deadline(LOGOUT_SECONDS):
                client.logout()
            with suppress(OSError):
                client.shutdown()
        self._watchdog.hang_up()

    def uids_after(self, last: int, since: date) -> list[int]:
        day = f"{since.day}-{_MONTHS[since.month - 1]}-{since.year}"
        with self._calling():
            lines = self._by_uid("SEARCH", "UID", f"{last + 1}:*", "SINCE", day)
            # A range that ends in * always takes in the newest message.
            return sorted(uid for line in lines if line for uid in map(int, line.split()) if uid > last)

    def headers(self, uids: Sequence[int]) -> dict[int, bytes]:
        return self._fetch(uids, "BODY.PEEK[HEADER.FIELDS (FROM CONTENT-TYPE)]")

    def message(self, uid: int) -> bytes:
        """Give the start of a message, or nothing if it has been deleted meanwhile."""
        return self._fetch([uid], f"BODY.PEEK[]<0.{MESSAGE_BYTES}>").get(uid, b"")

    def _fetch(self, uids: Sequence[int], item: str) -> dict[int, bytes]:
        with self._calling():
            parts = self._by_uid("FETCH", ",".join(map(str, uids)), f"(UID {item})")
        # A server may give the UID before the text or after it.
        texts = ((part, after) for part, after in pairwise(parts) if isinstance(part, tuple))
        found = ((re.search(rb"UID (\d+)", before + after), text) for (before, text), after in texts)
        return {int(uid[1]): text for uid, text in found if uid}

    def _by_uid(self, command: str, *arguments: str) -> list[Any]:
        assert self._client
        return _require_ok(self._client.uid(command, *arguments))

    def _open(self) -> None:
        server = self.server
        self._client = client = _Client(server, self._watchdog)
        if server.uses_starttls:
            client.starttls(tls_context())
        if server.oauth:
            log_in_with_token(server.user, server.oauth, lambda credentials: _log_in(client, "XOAUTH2", credentials))
        else:
            _log_in(client, "PLAIN", plain_credentials(server))
        _require_ok(client.select(f'"{server.folder}"', readonly=True))
        self.validity = int(client.response("UIDVALIDITY")[1][-1] or 0)

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            with self._watchdog.deadline(CALL_SECONDS):
                yield
        except (OSError, ValueError, imaplib.IMAP4.error) as error:
            unusable = Message("%(host)s cannot be used: %(error)s", host=self.server.host, error=one_line(str(error)))
            raise DeliveryError(unusable, blame=FailureScope.DESTINATION) from error


def _log_in(client: _Client, mechanism: str, credentials: bytes) -> None:
    # Gmail explains a refused token in one more challenge, and waits for an empty line.
    answers = iter([credentials])
    try:
        if mechanism == "PLAIN" and "AUTH=PLAIN" not in client.capabilities:
            client.login(client.server.user, client.server.password)
        else:
            client.authenticate(mechanism, lambda challenge: next(answers, b""))
    except imaplib.IMAP4.abort:
        raise
    except imaplib.IMAP4.error as error:
        raise LoginRefused(client.server.host, str(error)) from None


def _require_ok(reply: tuple[str, list[Any]]) -> list[Any]:
    status, data = reply
    if status != "OK":
        raise imaplib.IMAP4.error(bytes(data[-1] or b"").decode(errors="replace"))
    return data
