"""Sends mail over one SMTP connection, kept for as long as there is more to send."""

import smtplib
import socket
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from portal.delivery.failures import DeliveryError, FailureScope
from portal.delivery.mail import MimeMessage, one_line
from portal.delivery.mail_login import LoginRefused, log_in_with_token, plain_credentials
from portal.delivery.mail_settings import MailServer, ehlo_name
from portal.delivery.smtp_replies import Stage, refusal
from portal.delivery.sockets import Watchdog, tls_context
from portal.i18n import Message

# From connecting to the message's last byte.
CALL_SECONDS = 60.0
# RFC 5321, 4.5.3.2.6. The relay has the whole message by then, so giving up sooner sends it twice.
END_OF_DATA_SECONDS = 600.0
QUIT_SECONDS = 2
_LONGEST_COMMAND = 510


class _Client(smtplib.SMTP):
    def __init__(self, server: MailServer, watchdog: Watchdog) -> None:
        self.server, self.watchdog = server, watchdog
        super().__init__(server.host, server.port, ehlo_name())

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        return self.watchdog.connect(host, port, self.server.starts_in_tls)


class SmtpConnection:
    def __init__(self, server: MailServer) -> None:
        self.server = server
        self._watchdog = Watchdog()
        self._client: _Client | None = None
        self._needs_reset = False

    def send(self, message: MimeMessage) -> None:
        """Send a mail, or raise a DeliveryError that says whether the relay or this mail is to blame."""
        with self._failing(FailureScope.DESTINATION), self._watchdog.deadline(CALL_SECONDS):
            client = self._give_envelope(message.sender, message.recipient, len(message.content))
        # From here on, a silence may be due to this one message.
        with self._failing(FailureScope.EITHER):
            with self._watchdog.deadline(self._watchdog.seconds_left):
                self._expect(Stage.MESSAGE, client.docmd("DATA"), 354)
                client.send(message.content.replace(b"\n.", b"\n..") + b".\r\n")
            with self._watchdog.deadline(END_OF_DATA_SECONDS):
                self._expect(Stage.MESSAGE, client.getreply(), 250)

    def check(self, sender: str) -> None:
        """Go as far as sending the sender a mail, short of its text. Raise a DeliveryError if no mail could go."""
        try:
            with self._failing(FailureScope.DESTINATION), self._watchdog.deadline(CALL_SECONDS):
                self._give_envelope(sender, sender, 0)
        except DeliveryError as error:
            # An address such as no-reply@ need not have a mailbox.
            if error.blame is not FailureScope.JOB:
                raise
        finally:
            self.close()

    def close(self) -> None:
        if client := self._client:
            self._client = None
            with suppress(OSError), self._watchdog.deadline(QUIT_SECONDS):
                client.quit()
            client.close()
        self._watchdog.hang_up()

    @contextmanager
    def _failing(self, blame: FailureScope) -> Iterator[None]:
        try:
            yield
        except DeliveryError as error:
            if error.blame is not FailureScope.JOB:
                self.close()
            raise
        except OSError as error:
            self.close()
            cause = one_line(_cause(error))
            unusable = Message("%(host)s cannot be used: %(error)s", host=self.server.host, error=cause)
            raise DeliveryError(unusable, blame=blame) from error

    def _give_envelope(self, sender: str, recipient: str, size: int) -> _Client:
        is_reused = self._client is not None
        client = self._client or self._open()
        options = [f"SIZE={size}"] if size and client.has_extn("size") else []
        if not (sender + recipient).isascii():
            if not client.has_extn("smtputf8"):
                lacking = Message("%(host)s takes no address with accents (SMTPUTF8).", host=self.server.host)
                blame = FailureScope.JOB if sender.isascii() else FailureScope.DESTINATION
                raise DeliveryError(lacking, is_permanent=True, blame=blame)
            options += ["SMTPUTF8", "BODY=8BITMIME"]
        try:
            if self._needs_reset:
                self._needs_reset = False
                client.rset()
            # smtplib's `mail` and `rcpt` would parse each address again.
            client.command_encoding = "utf-8"
            reply = client.docmd("MAIL", " ".join([f"FROM:<{sender}>", *options]))
        except smtplib.SMTPServerDisconnected:
            if not is_reused:
                raise
            reply = 421, b""
        if is_reused and reply[0] != 250:
            # Relays limit the messages of one connection, and end a session whose token has expired.
            client.close()
            self._client = None
            return self._give_envelope(sender, recipient, size)
        self._expect(Stage.SENDER, reply, 250)
        self._expect(Stage.RECIPIENT, client.docmd("RCPT", f"TO:<{recipient}>"), 250, 251)
        return client

    def _expect(self, stage: Stage, reply: tuple[int, bytes], *codes: int) -> None:
        if reply[0] in codes:
            return
        if not 400 <= reply[0] < 600:
            raise smtplib.SMTPResponseException(*reply)
        self._needs_reset = True
        raise refusal(self.server.host, stage, *reply)

    def _open(self) -> _Client:
        self._client = client = _Client(self.server, self._watchdog)
        self._needs_reset = False
        _greet(client)
        if self.server.uses_starttls:
            client.starttls(context=tls_context())
            _greet(client)
        if self.server.oauth:
            log_in_with_token(self.server.user, self.server.oauth, partial(_authenticate, client, "XOAUTH2"))
        elif self.server.user:
            _log_in_with_password(client)
        return client


def _greet(client: _Client) -> None:
    code, reply = client.ehlo()
    if code in (500, 502):
        code, reply = client.helo()
    if code != 250:
        raise smtplib.SMTPHeloError(code, reply)


def _log_in_with_password(client: _Client) -> None:
    """Try one mechanism. smtplib would try each in turn, and each counts towards locking the account."""
    server, offered = client.server, client.esmtp_features.get("auth", "").upper().split()
    if not offered:
        raise smtplib.SMTPNotSupportedError("AUTH is not offered")
    if "CRAM-MD5" in offered and (server.is_in_the_clear or not {"PLAIN", "LOGIN"} & set(offered)):
        client.esmtp_features["auth"] = "CRAM-MD5"
        try:
            client.login(server.user, server.password)
        except (smtplib.SMTPAuthenticationError, UnicodeError) as error:
            cause = _cause(error) if isinstance(error, OSError) else "CRAM-MD5 takes ASCII only"
            raise LoginRefused(server.host, cause) from None
    elif "PLAIN" in offered or "LOGIN" not in offered:
        _authenticate(client, "PLAIN", plain_credentials(server))
    else:
        _authenticate(client, "LOGIN", server.user.encode(), server.password.encode())


def _authenticate(client: _Client, mechanism: str, *answers: bytes) -> None:
    lines = [b64encode(answer).decode() for answer in answers]
    command = f"AUTH {mechanism}"
    # RFC 4954 lets the first answer go with the command if the line stays short. Microsoft's tokens are too long.
    if mechanism != "LOGIN" and len(f"{command} {lines[0]}") <= _LONGEST_COMMAND:
        command += f" {lines.pop(0)}"
    code, reply = client.docmd(command)
    # Gmail explains a refused token in one more challenge, and waits for an empty line.
    for line in (*lines, ""):
        if code == 334:
            code, reply = client.docmd(line)
    if code >= 500:
        raise LoginRefused(client.server.host, f"{code} {reply.decode(errors='replace')}")
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, reply)


def _cause(error: OSError) -> str:
    if isinstance(error, smtplib.SMTPResponseException):
        reply = error.smtp_error
        return f"{error.smtp_code} {reply.decode(errors='replace') if isinstance(reply, bytes) else reply}"
    return str(error) or type(error).__name__
