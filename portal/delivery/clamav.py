"""Asks ClamAV's daemon about a file, with its INSTREAM command."""

import io
import socket
import struct
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from time import monotonic
from typing import IO
from urllib.parse import urlsplit

from portal import current
from portal.delivery.failures import DeliveryError, FailureScope
from portal.i18n import Message

CONNECT_SECONDS = 3
_CHUNK_BYTES = 256 * 1024
_PORT = 3310
# Deeper than the MaxRecursion of any usual clamd.conf.
_PROBE_DEPTH = 40


class Verdict(StrEnum):
    CLEAN = "clean"
    INFECTED = "infected"
    TOO_LARGE = "too_large"  # the scanner did not read all of it


@dataclass(frozen=True)
class Scanner:
    address: str | tuple[str, int]  # a socket's path, or a host and a port
    most_bytes: int

    def scan(self, content: IO[bytes], size: int, seconds: float) -> Verdict:
        """Scan a file. Raises DeliveryError unless the daemon gives a verdict."""
        # Unless told otherwise, clamd answers "OK" for a file that it skipped for its size.
        if size > self.most_bytes:
            return Verdict.TOO_LARGE
        reply = self._ask(content, monotonic() + seconds)
        if reply == "stream: OK":
            return Verdict.CLEAN
        if reply.startswith(("INSTREAM size limit exceeded", "stream: Heuristics.Limits.Exceeded")):
            return Verdict.TOO_LARGE
        if reply.endswith(" FOUND"):
            return Verdict.INFECTED
        raise _failure(repr(reply))

    def reports_its_limits(self, seconds: float) -> bool:
        """Tell whether the daemon says so when it reads only part of a file, by sending it deeply nested archives."""
        content = b"Portal asks whether limits are reported."
        for _ in range(_PROBE_DEPTH):
            with zipfile.ZipFile(outer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr("inner.zip", content)
            content = outer.getvalue()
        return self.scan(io.BytesIO(content), len(content), seconds) is not Verdict.CLEAN

    def _ask(self, content: IO[bytes], deadline: float) -> str:
        try:
            with self._connect() as connection:
                # Past its StreamMaxLength, the daemon answers and hangs up without reading the rest.
                with suppress(BrokenPipeError, ConnectionResetError):
                    connection.sendall(b"zINSTREAM\0")
                    while chunk := content.read(_CHUNK_BYTES):
                        _limited(connection, deadline).sendall(struct.pack("!I", len(chunk)) + chunk)
                    connection.sendall(struct.pack("!I", 0))
                reply = b""
                while b"\0" not in reply and len(reply) < 1000 and (more := _limited(connection, deadline).recv(1000)):
                    reply += more
        except OSError as error:
            raise _failure(error.strerror or str(error)) from error
        return reply.partition(b"\0")[0].decode(errors="replace")

    def _connect(self) -> socket.socket:
        if isinstance(self.address, tuple):
            return socket.create_connection(self.address, CONNECT_SECONDS)
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(CONNECT_SECONDS)
            connection.connect(self.address)
        except OSError:
            connection.close()
            raise
        return connection


def scanner() -> Scanner | None:
    """Give the scanner that the operator has named, if any."""
    given = current.settings().variables
    if not given.text("CLAMAV_URL"):
        return None
    expected = Message("an address such as tcp://127.0.0.1:3310 or unix:///run/clamav/clamd.ctl")
    address = given.read("CLAMAV_URL", "", _read_address, expected)
    return Scanner(address, given.number("CLAMAV_MAX_MB", 25, least=1) * 1_000_000)


def _read_address(text: str) -> str | tuple[str, int] | None:
    parts = urlsplit(text)
    if parts.scheme == "tcp" and parts.hostname:
        return parts.hostname, parts.port or _PORT
    return parts.path if parts.scheme == "unix" and parts.path and not parts.netloc else None


def _limited(connection: socket.socket, deadline: float) -> socket.socket:
    connection.settimeout(max(deadline - monotonic(), 0.001))
    return connection


def _failure(cause: str) -> DeliveryError:
    failed = Message("The virus scanner gave no verdict: %(error)s.", error=cause)
    return DeliveryError(failed, blame=FailureScope.DESTINATION)
