"""A webhook endpoint on loopback, which checks each call with the Standard Webhooks library."""

import base64
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(b"thirty-two bytes, for tests only").decode()


class Endpoint(ThreadingHTTPServer):
    """Each of `replies` is (status, headers, body), and the last is repeated. A body may be an iterator of bytes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.replies = [(200, {}, b"{}")]
        self.calls = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        message = Webhook(SECRET).verify(body, dict(self.headers))
        self.server.calls.append({**message, "id": self.headers["webhook-id"], "path": self.path})
        replies = self.server.replies
        status, headers, reply = replies.pop(0) if len(replies) > 1 else replies[0]
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        with suppress(ConnectionError):
            for chunk in [reply] if isinstance(reply, bytes) else reply:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass
