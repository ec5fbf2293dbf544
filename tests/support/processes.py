"""Real processes on loopback: Portal's own, SeaweedFS as an S3 server, and nginx."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.ports import free_port

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = 120


def eventually(check):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, log, port=None, **options):
    with log.open("ab") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, **options)
    try:
        if port:
            eventually(lambda: process.poll() is not None or is_listening(port))
            assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.terminate()
        process.wait(PATIENCE_SECONDS)


def portal_process(*arguments, log, port=None, **settings):
    command = [sys.executable, "-m", "portal", *arguments, *(["--port", port, "--workers", 1] if port else [])]
    return running(command, log, port, cwd=ROOT, env={**os.environ, **settings})


def program(name, source):
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin") or pytest.skip(f"{name} is missing ({source})")


class S3Server:
    ACCESS_KEY, SECRET_KEY = "portal", "a-key-for-tests"

    def __init__(self, port):
        import boto3

        self.url = f"http://127.0.0.1:{port}"
        session = boto3.Session(self.ACCESS_KEY, self.SECRET_KEY, region_name="us-east-1")
        self.client = session.client("s3", endpoint_url=self.url)
        self.client.create_bucket(Bucket="files")

    def settings(self, folder):
        keys = {"PORTAL_S3_ACCESS_KEY": self.ACCESS_KEY, "PORTAL_S3_SECRET_KEY": self.SECRET_KEY}
        return {"PORTAL_S3_URL": f"{self.url}/files/{folder}", **keys}


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    weed, folder = program("weed", "conda-forge package: seaweedfs"), tmp_path_factory.mktemp("s3")
    credentials = [{"accessKey": S3Server.ACCESS_KEY, "secretKey": S3Server.SECRET_KEY}]
    identity = {"name": "portal", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    options = {**ports, "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "dir": folder, "s3.config": folder / "s3.json"}
    options |= {"master.volumeSizeLimitMB": 64, "volume.max": 20, "volume.preStopSeconds": 0}
    # Whichever of these its release has: it must open no fixed port, and report to nobody.
    offered = subprocess.run([weed, "server", "-h"], capture_output=True, text=True).stderr
    options |= dict.fromkeys(re.findall(r"-(s3\.port\.(?:iceberg|lance)|master\.telemetry)\s", offered), 0)
    command = [weed, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    with running(command, folder / "log", ports["s3.port"], cwd=folder) as process:
        yield S3Server(ports["s3.port"])
        process.kill()
