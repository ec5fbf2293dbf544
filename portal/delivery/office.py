"""Makes a PDF of a Word file, with LibreOffice in a bounded child process that has no network."""

import json
import logging
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Mapping
from functools import cache

from portal.delivery import office_process
from portal.errors import Refusal, Unavailable
from portal.i18n import Message

log = logging.getLogger(__name__)

CPU_SECONDS = 60
MEMORY_BYTES = 2_000_000_000
FILE_BYTES = 50_000_000
DEADLINE_SECONDS = 90
QUEUE_SECONDS = 20
_converting = threading.BoundedSemaphore(2)


class NotConverted(Refusal):
    """LibreOffice ended without a PDF: it cannot read the file, or it met a bound."""

    def __init__(self) -> None:
        super().__init__(Message("LibreOffice could not make a PDF of this file."))


def program() -> str | None:
    return shutil.which("soffice") or shutil.which("libreoffice")


def why_unavailable() -> Message | None:
    """Say why Word files cannot be made into PDFs on this machine, if they cannot."""
    if not program():
        return Message("LibreOffice is not installed. On Debian, install libreoffice-writer.")
    if not _can_confine():
        return Message("LibreOffice is not used, since it cannot be kept off the network. That needs libseccomp2.")
    return None


def to_pdf(content: bytes, time_zone: str) -> bytes:
    """Convert a .docx file. Raises NotConverted, or Unavailable if trying later may work."""
    bounds = {"CORE": 0, "CPU": CPU_SECONDS, "DATA": MEMORY_BYTES, "FSIZE": FILE_BYTES}
    if _converting.acquire(timeout=QUEUE_SECONDS):
        try:
            child = _run({"program": program(), "deadline": DEADLINE_SECONDS, **bounds}, content, TZ=time_zone)
        finally:
            _converting.release()
        if child.returncode == office_process.NO_PDF:
            raise NotConverted
        if not child.returncode:
            return child.stdout
        log.warning("LibreOffice was stopped before it had made a PDF (status %s)", child.returncode)
    raise Unavailable(Message("The server is too busy to make this PDF. Try again in a moment."))


@cache
def _can_confine() -> bool:
    return _run({}, b"").returncode != office_process.NOT_CONFINED


def _run(request: Mapping[str, object], content: bytes, **variables: str) -> subprocess.CompletedProcess[bytes]:
    # Portal's other variables hold its secrets.
    variables |= {name: os.environ[name] for name in ("PATH", "TMPDIR") if name in os.environ}
    command = [sys.executable, "-P", office_process.__file__, json.dumps(request)]
    return subprocess.run(command, input=content, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=variables)
