"""A real SMTP server on loopback that keeps what it receives."""

import email
import email.policy
import threading

import pytest
from aiosmtpd.controller import Controller

from tests.support.ports import free_port


class SmtpServer:
    """`options` go to aiosmtpd's Controller: `tls_context`, `ssl_context`, `authenticator` and so on."""

    def __init__(self, **options):
        self.port = free_port()
        self.url = f"smtp://127.0.0.1:{self.port}"
        self.messages = []
        self.refusal = None  # a reply such as "550 No such user", given to every recipient while it is set
        self._options = options
        self._controller = None
        self._arrival = threading.Condition()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._controller = Controller(
            self, hostname="127.0.0.1", port=self.port, server_hostname="localhost", ready_timeout=60, **self._options
        )
        self._controller.start()

    def stop(self):
        if self._controller is not None:
            self._controller.stop()
            self._controller = None

    def wait_for(self, count, seconds=60):
        """The messages, once there are at least that many."""
        with self._arrival:
            has_enough = self._arrival.wait_for(lambda: len(self.messages) >= count, seconds)
        assert has_enough, f"{len(self.messages)} of {count} messages arrived"
        return list(self.messages)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.refusal:
            return self.refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        with self._arrival:
            self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            self._arrival.notify_all()
        return "250 OK"


@pytest.fixture
def smtp_server():
    with SmtpServer() as server:
        yield server
