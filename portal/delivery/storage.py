"""Where uploaded files are kept, under generated names."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

from portal import current
from portal.errors import NotFound, Unavailable
from portal.i18n import Message


class Storage(Protocol):
    """A place for files. Each method raises Unavailable if the store is down or full."""

    def save(self, key: str, content: IO[bytes]) -> None:
        """Store a whole file durably, or nothing."""

    def open(self, key: str) -> IO[bytes]:
        """Open a stored file. Raises NotFound."""

    def delete(self, key: str) -> None: ...

    def keys(self) -> Iterator[str]: ...


def new_key() -> str:
    return secrets.token_hex(16)


def storage() -> Storage:
    settings, chosen = current.settings(), current.shared("storage")
    if not settings.variables.text("S3_URL"):
        return FolderStorage(settings.data_dir / "files")
    if not chosen:
        from portal.delivery.s3 import S3Storage

        chosen["s3"] = S3Storage(settings.variables)
    bucket: Storage = chosen["s3"]
    return bucket


class FolderStorage:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def save(self, key: str, content: IO[bytes]) -> None:
        path = self._path(key)
        partial = path.with_suffix(".partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                shutil.copyfileobj(content, file)
                file.flush()
                os.fsync(file.fileno())
            partial.rename(path)
            _sync_folder(path.parent)
        except OSError as error:
            with suppress(OSError):
                partial.unlink()
            raise Unavailable(Message("The file could not be stored: %(error)s.", error=error.strerror)) from error

    def open(self, key: str) -> IO[bytes]:
        try:
            return self._path(key).open("rb")
        except FileNotFoundError:
            raise NotFound(Message("This file is no longer kept.")) from None

    def delete(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def keys(self) -> Iterator[str]:
        return (path.name for path in self.folder.glob("*/*") if not path.suffix)

    def _path(self, key: str) -> Path:
        if not re.fullmatch("[0-9a-f]{32}", key):
            raise NotFound(Message("This file is no longer kept."))
        return self.folder / key[:2] / key


def _sync_folder(folder: Path) -> None:
    """Write a folder to disk. A rename survives a power cut only once its folder is written."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
