"""A ZIP that is sent while it is written."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import PurePosixPath
from typing import IO

_CHUNK_BYTES = 256_000
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\u202a-\u202e\u2066-\u2069]')


class _Pipe:
    """Collects what is written. Having no `seek`, it makes zipfile write each entry's size after its content."""

    def __init__(self) -> None:
        self.pending = bytearray()

    def write(self, data: bytes, /) -> int:
        self.pending += data
        return len(data)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass

    def take(self) -> bytes:
        taken, self.pending = bytes(self.pending), bytearray()
        return taken


def write_zip(entries: Iterable[tuple[tuple[str, ...], IO[bytes]]], made_at: datetime) -> Iterator[bytes]:
    """Yield a ZIP in pieces. An entry is its path, as people typed it, and its content, which is closed once read."""
    pipe, taken = _Pipe(), set[str]()
    with zipfile.ZipFile(pipe, "w") as archive:
        for parts, content in entries:
            entry = zipfile.ZipInfo(_free_name(PurePosixPath(*map(_safe, parts)), taken), made_at.timetuple()[:6])
            entry.compress_type = zipfile.ZIP_DEFLATED
            with content, archive.open(entry, "w") as target:
                while chunk := content.read(_CHUNK_BYTES):
                    target.write(chunk)
                    yield pipe.take()
    yield pipe.take()


def _safe(name: str) -> str:
    return _NOT_IN_A_NAME.sub("_", name)[-100:].strip(" .") or "_"


def _free_name(wanted: PurePosixPath, taken: set[str]) -> str:
    path, number = wanted, 1
    while str(path).casefold() in taken:
        number += 1
        path = wanted.with_stem(f"{wanted.stem} ({number})")
    taken.add(str(path).casefold())
    return str(path)
