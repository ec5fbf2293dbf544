"""The one client for outgoing HTTP.

A call has a deadline and its reply a greatest size. It follows no redirect and is never repeated. It honours the
usual proxy and certificate variables, and a `user:password@` in an address.
"""

import json
import os
import socket
import ssl
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import unquote, urlencode
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util import Url, parse_url

LONGEST_SECONDS = 60
# For each address of a host, so that a dead one leaves time for the next.
_CONNECT_SECONDS = 5
# OpenSSL reads the first two by itself.
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE")


class HttpError(Exception):
    """No usable reply came. The text names the cause and never the address, which may hold a secret."""


class ReplyTooLong(HttpError):
    def __init__(self, status: int, headers: Mapping[str, str]) -> None:
        super().__init__("ReplyTooLong")
        self.status, self.headers = status, headers


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # whose names ignore case
    body: bytes

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    def json(self) -> Any:
        return json.loads(self.body)


def request(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    form: Mapping[str, str] | None = None,
    seconds: float = 20,
    max_bytes: int | None = 1_000_000,
) -> Reply:
    """Make one call, and give its reply whatever the status. With `max_bytes=None` the body is left unread."""
    sent = urllib3.HTTPHeaderDict({"User-Agent": "Portal"})
    sent.update(headers or {})
    if form is not None:
        body, sent["Content-Type"] = urlencode(form).encode(), "application/x-www-form-urlencoded"
    # A socket's timeout starts again with each byte, and a name's look-up has none. So a thread makes the call.
    call = _Call(method, url, sent, body, min(seconds, LONGEST_SECONDS), max_bytes)
    threading.Thread(target=call.run, name="http", daemon=True).start()
    try:
        return call.reply.result(call.seconds)
    except TimeoutError:
        raise HttpError(f"Timeout, {call.seconds:g} s") from None
    finally:
        call.hang_up()


class _Call:
    def __init__(
        self,
        method: str,
        url: str,
        headers: urllib3.HTTPHeaderDict,
        body: bytes | None,
        seconds: float,
        max_bytes: int | None,
    ) -> None:
        self.method, self.url, self.headers, self.body = method, url, headers, body
        self.seconds, self.max_bytes = seconds, max_bytes
        self.reply: Future[Reply] = Future()
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._is_over = False

    def run(self) -> None:
        try:
            self.reply.set_result(self._exchange())
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            self.reply.set_exception(HttpError(_cause(error)))
        except Exception as error:
            self.reply.set_exception(error)

    def watch(self, opened: socket.socket) -> None:
        """Keep a handle on the call's socket. It is a copy, since TLS takes the original over."""
        with self._lock:
            if self._is_over:
                opened.close()
                raise TimeoutError
            self._socket = opened.dup()

    def hang_up(self) -> None:
        """End the thread's wait, and keep it from sending anything more."""
        with self._lock:
            self._is_over = True
            if self._socket:
                with self._socket, suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)

    def _exchange(self) -> Reply:
        address = parse_url(self.url)
        if address.auth and "Authorization" not in self.headers:
            self.headers["Authorization"] = _basic_credentials(address.auth)
        address = address._replace(auth=None, fragment=None)
        timeout = urllib3.Timeout(connect=min(_CONNECT_SECONDS, self.seconds), read=self.seconds)
        with _pool_manager(address) as manager:
            pool = manager.connection_from_url(address.url)
            pool.ConnectionCls = _WatchedTlsConnection if pool.scheme == "https" else _WatchedConnection
            pool.conn_kw["call"] = self
            options = {"retries": False, "timeout": timeout, "preload_content": False}
            with manager.urlopen(self.method, address.url, False, body=self.body, headers=self.headers, **options) as r:
                return Reply(r.status, r.headers, self._read(r))

    def _read(self, response: urllib3.BaseHTTPResponse) -> bytes:
        body = bytearray()
        while self.max_bytes is not None and (chunk := response.read(65_536)):
            body += chunk
            if len(body) > self.max_bytes:
                raise ReplyTooLong(response.status, response.headers)
        return bytes(body)


class _WatchedConnection(HTTPConnection):
    def __init__(self, *arguments: Any, call: _Call, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._call = call

    def _new_conn(self) -> socket.socket:
        opened = super()._new_conn()
        self._call.watch(opened)
        # urllib3 would send the request under the short timeout of connecting.
        self.timeout = self._call.seconds
        opened.settimeout(self.timeout)
        return opened


class _WatchedTlsConnection(_WatchedConnection, HTTPSConnection):
    pass


def _pool_manager(address: Url) -> urllib3.PoolManager:
    proxies = getproxies_environment()
    named = proxies.get(address.scheme or "") or proxies.get("all")
    if not named or proxy_bypass_environment(address.netloc, proxies):
        return urllib3.PoolManager(ssl_context=_tls_context(address))
    proxy = parse_url(named if "://" in named else f"http://{named}")
    return urllib3.ProxyManager(
        proxy._replace(auth=None).url,
        proxy_headers={"Proxy-Authorization": _basic_credentials(proxy.auth)} if proxy.auth else None,
        proxy_ssl_context=_tls_context(proxy),
        ssl_context=_tls_context(address),
    )


def _basic_credentials(userinfo: str) -> str:
    user, _, password = userinfo.partition(":")
    pair = f"{unquote(user)}:{unquote(password)}"
    return urllib3.make_headers(basic_auth=pair.encode().decode("latin-1"))["authorization"]


def _tls_context(address: Url) -> ssl.SSLContext | None:
    return _load_authorities(*map(os.environ.get, _CERTIFICATE_VARIABLES)) if address.scheme == "https" else None


@cache
def _load_authorities(*paths: str | None) -> ssl.SSLContext:
    """Load the system's authorities and those at these paths, once."""
    context = ssl.create_default_context()
    for path in set(filter(None, paths[2:])):
        context.load_verify_locations(**{"capath" if os.path.isdir(path) else "cafile": path})  # noqa: PTH112
    return context


def _cause(error: Exception) -> str:
    inner = next(iter(error.args), None)
    if isinstance(inner, ssl.SSLCertVerificationError):
        return f"SSLError, {inner.verify_message}"
    return type(error).__name__
