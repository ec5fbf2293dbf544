"""Connects to a mail server, with a deadline on a whole exchange: a socket's timeout starts again with each byte."""

import os
import socket
import ssl
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache
from time import monotonic, sleep

# For each address of a host, so that a dead one leaves time for the next.
_CONNECT_SECONDS = 10
_LOOK_EVERY_SECONDS = 0.1


def tls_context() -> ssl.SSLContext:
    """Give what checks a mail server's certificate."""
    return _load_authorities(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _load_authorities(*paths: str | None) -> ssl.SSLContext:
    """Load them once, since that takes as long as several mails. OpenSSL finds these paths by itself."""
    return ssl.create_default_context()


class Watchdog:
    """Opens one socket at a time, and shuts it down when a deadline passes."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._socket: socket.socket | None = None
        self._ends_at = 0.0
        self._has_deadline = self._is_watching = False

    @contextmanager
    def deadline(self, seconds: float) -> Iterator[None]:
        """Raise TimeoutError in place of whatever error the shutdown causes."""
        with self._lock:
            if not self._is_watching:
                threading.Thread(target=self._watch, name="watchdog", daemon=True).start()
            self._ends_at, self._has_deadline, self._is_watching = monotonic() + seconds, True, True
        try:
            yield
        except Exception as error:
            if self.seconds_left:
                raise
            raise TimeoutError(f"Timeout, {seconds:g} s") from error
        finally:
            self._has_deadline = False

    def _watch(self) -> None:
        """Serve the deadlines that follow one another. A thread for each would cost more than a short exchange."""
        while True:
            sleep(_LOOK_EVERY_SECONDS)
            with self._lock:
                if not self._has_deadline:
                    self._is_watching = False
                    return
                if not self.seconds_left:
                    self.hang_up()

    @property
    def seconds_left(self) -> float:
        return max(self._ends_at - monotonic(), 0)

    def connect(self, host: str, port: int, with_tls: bool) -> socket.socket:
        """Connect within the running deadline. A name's look-up has no timeout, so a thread makes it."""
        connecting: Future[socket.socket] = Future()

        def run() -> None:
            try:
                connecting.set_result(socket.create_connection((host, port), _CONNECT_SECONDS))
            except (OSError, ValueError) as error:
                connecting.set_exception(OSError(str(error)))

        threading.Thread(target=run, name="connect", daemon=True).start()
        try:
            opened = connecting.result(self.seconds_left)
        except TimeoutError:
            connecting.add_done_callback(lambda late: None if late.exception() else late.result().close())
            raise
        opened.settimeout(None)
        self.hang_up()
        with self._lock:
            # A copy, since TLS takes the original over.
            self._socket = opened.dup()
        if not self.seconds_left:
            self.hang_up()
        return tls_context().wrap_socket(opened, server_hostname=host) if with_tls else opened

    def hang_up(self) -> None:
        with self._lock:
            if self._socket:
                with self._socket, suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)
                self._socket = None
