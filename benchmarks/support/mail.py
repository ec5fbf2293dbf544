"""A mail server on loopback that accepts everything and keeps nothing."""

import sys
from contextlib import contextmanager
from pathlib import Path

from benchmarks.support.scratch import folder_on_disk
from tests.support.ports import free_port
from tests.support.processes import running


@contextmanager
def smtp_sink():
    port = free_port()
    command = [sys.executable, "-m", "aiosmtpd", "-n", "-l", f"127.0.0.1:{port}", "-c", "aiosmtpd.handlers.Sink"]
    with folder_on_disk() as folder, running(command, Path(folder, "log"), port):
        yield f"smtp://127.0.0.1:{port}"
