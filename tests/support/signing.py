"""A certificate, a timestamp authority on loopback, and the moves of people who sign."""

import asyncio
import re
import subprocess
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from asn1crypto import tsp
from pyhanko.sign.timestamps import DummyTimeStamper

from portal.delivery.pades import Certificate, make_self_signed

AGREEMENT = """
applicant: ask.email
start: ask
steps:
  ask:
    form: [{name: email, type: email}, {name: terms}, {name: remark, required: false}]
    next: paper
  paper:
    document: {title: Agreement, body: ["Terms: {{ ask.terms }}"]}
    next: student
  student:
    sign: paper
    outcomes: [sign, decline]
    next: [{to: dean, when: student.outcome == "sign"}, {to: paper, else: true}]
  dean: {sign: paper, assign: {role: dean}, batch: true, next: sealed}
  sealed: {seal: paper, next: send}
  send: {notify: {to: applicant, subject: Signed, body: Here it is., attach: [paper]}}
"""

certificate = cache(make_self_signed)


def seal_settings(folder):
    (folder / "seal.p12").write_bytes(certificate("University of Tests"))
    return {"PORTAL_SEAL_CERTIFICATE": str(folder / "seal.p12")}


def last_code(portal, name="student"):
    return re.search(r"\d{6}", portal.mail(name, "signing_code")[-1].mail.paragraphs[0])[0]


def other_than(code):
    return str((int(code) + 1) % 10**6).zfill(6)


def sign_by_code(portal, name="student"):
    asked = portal.open(portal.links(name)[-1]).press("Sign")
    return asked.submit(outcome="sign", _code=last_code(portal, name))


def poppler(folder, content, *command):
    (file := folder / "read.pdf").write_bytes(content)
    arguments = [str(file) if each == "FILE" else each for each in command]
    return subprocess.run(arguments, capture_output=True, text=True, timeout=60).stdout


class _Stamping(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = tsp.TimeStampReq.load(self.rfile.read(int(self.headers["Content-Length"])))
        signer = Certificate(certificate("Timestamps for tests"), "").signer
        stamp = DummyTimeStamper(signer.signing_cert, signer.signing_key).async_request_tsa_response(asked)
        reply = asyncio.run(stamp).dump()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.instead or reply)

    def log_message(self, *_):
        pass


@pytest.fixture
def authority():
    """An RFC 3161 authority. While `instead` is set, it replies with that."""
    with HTTPServer(("127.0.0.1", 0), _Stamping) as server:
        server.url, server.instead = f"http://127.0.0.1:{server.server_port}/", None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
