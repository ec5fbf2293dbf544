"""Shares a bounded number of connections to the relay among a process's workers."""

import threading
from contextlib import suppress
from queue import Empty, LifoQueue

from portal.delivery.mail import MimeMessage
from portal.delivery.mail_settings import MailServer
from portal.delivery.smtp import SmtpConnection


class SmtpPool:
    """Lends a connection for one mail at a time, so that a long queue cannot keep it from the others."""

    def __init__(self, server: MailServer, size: int) -> None:
        self.server = server
        self._places = threading.BoundedSemaphore(size)
        self._idle: LifoQueue[SmtpConnection] = LifoQueue()

    def send(self, message: MimeMessage) -> None:
        with self._places:
            try:
                connection = self._idle.get_nowait()
            except Empty:
                connection = SmtpConnection(self.server)
            try:
                connection.send(message)
            finally:
                self._idle.put(connection)

    def close_one(self) -> None:
        """Close an idle connection, if there is one. Each worker does so as it ends, and so none is left open."""
        if self._places.acquire(blocking=False):
            try:
                with suppress(Empty):
                    self._idle.get_nowait().close()
            finally:
                self._places.release()
