"""How much memory a large upload and its download add to a worker of `portal serve`."""

import os
import re
from collections.abc import Iterator

import requests

from benchmarks.support import report
from benchmarks.support.scratch import scratch_portal, workers_of

SIZE = 200  # megabytes
ALLOWED_MB = 50
WORKFLOW = """
format: 1
key: upload
start: ask
steps: {ask: {form: [{name: scan, type: file}], check_answers: true}}
"""


def body(inputs: list[tuple[str, str]], megabytes: int) -> Iterator[bytes]:
    for name, text in inputs:
        yield f'--part\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{text}\r\n'.encode()
    yield b'--part\r\nContent-Disposition: form-data; name="scan"; filename="scan.pdf"\r\n\r\n'
    for _ in range(megabytes):
        yield b"%PDF-" + os.urandom(999_995)
    yield b"\r\n--part--\r\n"


def upload_and_download(url: str, megabytes: int) -> None:
    with requests.Session() as browser:
        inputs = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', browser.get(url).text)
        check = browser.post(
            url, body(inputs, megabytes), headers={"Content-Type": "multipart/form-data; boundary=part"}
        )
        check.raise_for_status()
        [link] = re.findall(r'href="(\?file=[^"]+)"', check.text)
        file = browser.get(url + link.replace("&amp;", "&"), stream=True)
        assert sum(map(len, file.iter_content(1 << 20))) == megabytes * 1_000_000


def run(databases, size):
    with scratch_portal(MAX_UPLOAD_MB=size) as portal:
        portal.publish(WORKFLOW)
        with portal.serving(workers=1) as (port, server):
            peaks = []
            for megabytes in (1, size):
                upload_and_download(f"http://127.0.0.1:{port}/f/upload", megabytes)
                peaks.append(report.megabytes(*workers_of(server), "VmHWM"))
    report.heading("peak MB after a file of 1 MB", f"after one of {size} MB")
    report.row(*peaks)
    assert peaks[1] - peaks[0] < ALLOWED_MB, "the file was held in memory"
