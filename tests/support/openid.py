"""A real OpenID Connect provider on loopback, behind a relay through which a test can spoil its answers."""

import base64
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
import requests
from joserfc import jwt
from joserfc.jwk import KeySet
from werkzeug import Request, Response
from werkzeug.serving import make_server

from tests.support.browser import QuietHandler
from tests.support.ports import free_port

# oidc-provider-mock needs an older Authlib than Portal does, so it has a process and a folder of its own.
ITS_AUTHLIB = Path(sys.prefix) / "oidc-provider"
PATIENCE_SECONDS = 60


class Provider:
    def __init__(self):
        self.port, self.relay_port = free_port(), free_port()
        self.issuer, self.rewrites, self.token_form = f"http://127.0.0.1:{self.relay_port}", {}, {}

    def call(self, method, path, **options):
        address = f"http://127.0.0.1:{self.port}{path}"
        return requests.request(method, address, allow_redirects=False, timeout=PATIENCE_SECONDS, **options)

    def register(self, return_addresses):
        """Also waits for the provider to start."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(requests.ConnectionError):
                return self.call("POST", "/oauth2/clients", json={"redirect_uris": return_addresses}).json()
            time.sleep(0.1)
        raise AssertionError("the OpenID Connect provider did not start")

    @Request.application
    def relay(self, request):
        """A rewrite takes the JSON that the provider gave, and returns other JSON or a response."""
        answer = self.call(request.method, request.full_path, data=request.get_data(), headers=dict(request.headers))
        if request.path == "/oauth2/token":
            self.token_form = request.form.to_dict()
        if rewrite := self.rewrites.get(request.path):
            spoilt = rewrite(answer.json())
            return spoilt if isinstance(spoilt, Response) else Response(json.dumps(spoilt), mimetype="application/json")
        kept = {name: answer.headers[name] for name in ("Content-Type", "Location") if name in answer.headers}
        return Response(answer.content, answer.status_code, kept)

    def knows(self, subject="u1", **claims):
        claims = {"email": "ada@example.org", "email_verified": True, "name": "Ada", **claims}
        self.call("PUT", f"/users/{subject}", json={name: value for name, value in claims.items() if value is not None})

    def signs_with(self, key, published, algorithm="ES256", **changes):
        def signed_again(tokens):
            body = tokens["id_token"].split(".")[1]
            claims = json.loads(base64.urlsafe_b64decode(body + "==")) | changes
            return {**tokens, "id_token": jwt.encode({"alg": algorithm, "kid": "new"}, claims, key)}

        self.rewrites |= {"/oauth2/token": signed_again, "/jwks": lambda _: KeySet([published]).as_dict(private=False)}


@contextmanager
def started_provider(return_addresses):
    if not ITS_AUTHLIB.is_dir():
        pytest.skip(f"The OpenID Connect provider is not installed in {ITS_AUTHLIB} (`make test` does it)")
    provider = Provider()
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        str(provider.port),
        "--require-registration",
        "true",
        "--require-nonce",
        "true",
    ]
    with ExitStack() as stack:
        process = subprocess.Popen(
            [sys.executable, "-m", "oidc_provider_mock", *options], env={**os.environ, "PYTHONPATH": str(ITS_AUTHLIB)}
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        provider.client = provider.register(return_addresses)
        relay = make_server("127.0.0.1", provider.relay_port, provider.relay, request_handler=QuietHandler)
        threading.Thread(target=relay.serve_forever, kwargs={"poll_interval": 0.02}).start()
        stack.callback(relay.shutdown)
        yield provider
