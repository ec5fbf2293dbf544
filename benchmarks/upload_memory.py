"""How much memory a large upload and its download add to a worker of `portal serve`. Linux only.

python benchmarks/upload_memory.py [MEGABYTES]
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import requests

ALLOWED_MB = 50
WORKFLOW = """
format: 1
key: upload
start: ask
steps: {ask: {form: [{name: scan, type: file}], check_answers: true}}
"""


def peak_mb(process: int) -> float:
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(kilobytes) * 1024 / 1e6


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


def wait_for(port: int) -> None:
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    sys.exit("The server did not start.")


def measure(folder: Path, megabytes: int) -> tuple[float, float]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PORTAL_")}
    environment |= {"PORTAL_DATA_DIR": str(folder), "PORTAL_MAX_UPLOAD_MB": str(megabytes)}
    portal, url = [sys.executable, "-m", "portal"], f"http://127.0.0.1:{port}/f/upload"
    (folder / "upload.yaml").write_text(WORKFLOW)
    for command in (["init"], ["publish", str(folder / "upload.yaml")]):
        subprocess.run([*portal, *command], env=environment, check=True, capture_output=True)
    serve = [*portal, "serve", "--port", str(port), "--workers", "1"]
    with subprocess.Popen(serve, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(port)
            upload_and_download(url, 1)
            worker = int(Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text())
            before = peak_mb(worker)
            upload_and_download(url, megabytes)
            return before, peak_mb(worker)
        finally:
            server.terminate()


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 200
    with tempfile.TemporaryDirectory() as scratch:
        before, after = measure(Path(scratch), size)
    print(f"A {size} MB file added {after - before:.1f} MB to the worker's peak memory ({before:.0f} MB before).")
    sys.exit(after - before >= ALLOWED_MB)
