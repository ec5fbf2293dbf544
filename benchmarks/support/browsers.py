"""Clients that fill in forms: one calls a WSGI application in this process, the other a server on loopback."""

import re
import time
from http.client import HTTPConnection
from itertools import count
from urllib.parse import urlencode

from werkzeug.test import Client

FORM = "application/x-www-form-urlencoded"
_TOKENS = re.compile(r'name="(csrf_token|csrfmiddlewaretoken|_nonce|_language)"[^>]* value="([^"]+)"')
_visitors = count(1)


def new_address():
    """Rate limits stay on, so visitors come from different addresses, as they do in life."""
    return "2001:db8:{:x}:{:x}::1".format(*divmod(next(_visitors), 2**16))


class Browser:
    """`timings` has the milliseconds of each request, and of nothing that is done between two."""

    def __init__(self):
        self.timings = []

    def send(self, url, body=None):
        """The status, and the page or the address that it leads to."""
        began = time.perf_counter()
        answer = self._request("GET" if body is None else "POST", url, body)
        self.timings.append(1000 * (time.perf_counter() - began))
        return answer

    def get(self, url):
        status, page = self.send(url)
        assert status == 200, f"a GET gave {status}"
        return page

    def submit(self, url, typed):
        """Open a form and send it. Gives the address that this leads to."""
        status, location = self.send(url, urlencode({**dict(_TOKENS.findall(self.get(url))), **typed}, doseq=True))
        assert status in (302, 303), f"a POST gave {status}"
        return location


class InProcess(Browser):
    def __init__(self, application, cookies=None):
        super().__init__()
        self.client, self.environ = Client(application), {"REMOTE_ADDR": new_address()}
        for name, value in (cookies or {}).items():
            self.client.set_cookie(name, value)

    def _request(self, method, url, body):
        response = self.client.open(
            url, method=method, data=body, content_type=body and FORM, environ_base=self.environ
        )
        return response.status_code, response.location or response.text


class OverHttp(Browser):
    """As a reverse proxy would bring it: a connection for each request, and the visitor's address in a header."""

    def __init__(self, port):
        super().__init__()
        self.port, self.headers = port, {"Content-Type": FORM, "X-Forwarded-For": new_address(), "Connection": "close"}

    def _request(self, method, url, body):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, url, body and body.encode(), self.headers)
            response = connection.getresponse()
            if cookie := response.getheader("Set-Cookie"):
                self.headers["Cookie"] = cookie.partition(";")[0]
            page = response.read().decode()
            return response.status, response.getheader("Location") or page
        finally:
            connection.close()
