"""One ZIP archive of the database and the files: manifest.json, tables/NAME.jsonl and files/KEY.

A table's first line names its columns, and each other line is a row.
"""

import io
import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from portal import current
from portal.delivery.storage import storage
from portal.errors import NotFound, Refusal
from portal.i18n import Message
from portal.services.operations.installation import initialise
from portal.store import dump, schema

FORMAT = 1
_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Contents:
    cases: int
    files: int


def back_up(path: Path) -> Contents:
    """Write the archive. It appears whole or not at all, readable by its owner alone."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        with partial.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                # A file is stored before the answer that names it, so the tables must be read first.
                contents = Contents(_write_tables(archive)["cases"], _write_files(archive))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise Refusal(Message("%(file)s cannot be written: %(error)s.", file=path, error=error.strerror)) from None
    finally:
        with suppress(OSError):
            partial.unlink()
    return contents


def _write_tables(archive: zipfile.ZipFile) -> dict[str, int]:
    counts = {}
    with dump.snapshot() as connection:
        for table in dump.tables_in(connection):
            with io.TextIOWrapper(archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True), "utf-8") as lines:
                print(json.dumps(table.c.keys()), file=lines)
                counts[table.name] = 0
                for row in dump.rows_of(connection, table):
                    print(json.dumps(row), file=lines)
                    counts[table.name] += 1
    manifest = {
        "format": FORMAT,
        "schema": schema.stored_revision(),
        "made_at": current.now().isoformat(),
        "secret_id": current.settings().keyring.key_ids[0],
        "rows": counts,
    }
    archive.writestr(_MANIFEST, json.dumps(manifest, indent=2))
    return counts


def _write_files(archive: zipfile.ZipFile) -> int:
    count, store = 0, storage()
    for key in store.keys():  # noqa: SIM118
        # One that was erased meanwhile is rightly left out.
        with suppress(NotFound), store.open(key) as file, archive.open(f"files/{key}", "w", force_zip64=True) as copy:
            shutil.copyfileobj(file, copy)
            count += 1
    return count


def restore(path: Path) -> Contents:
    """Load an archive into an empty database. If it fails, the database is still empty, and it can be run again."""
    manifest = _checked_manifest(path)
    if manifest["format"] != FORMAT or manifest["schema"] not in schema.known_revisions():
        raise Refusal(Message("This backup was made by a newer Portal. Upgrade Portal."))
    _require_secret(manifest["secret_id"])
    if dump.holds_data():
        raise Refusal(Message("This database already holds workflows or staff. Restore into an empty one."))
    with zipfile.ZipFile(path) as archive:
        files = [name for name in archive.namelist() if name.startswith("files/") and not name.endswith("/")]
        for name in files:
            with archive.open(name) as file:
                storage().save(name.removeprefix("files/"), file)
        dump.drop_everything()
        schema.upgrade(manifest["schema"])
        dump.load_tables(lambda table: _lines_of(archive, table))
    initialise()
    return Contents(manifest["rows"]["cases"], len(files))


def _checked_manifest(path: Path) -> dict[str, Any]:
    """Give the manifest, after reading the whole archive, so that nothing is touched if any of it is damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            found = json.loads(archive.read(_MANIFEST))
            manifest = {name: found[name] for name in ("format", "schema", "secret_id", "rows")}
            if archive.testzip() is None:
                return manifest
    except OSError as error:
        raise Refusal(Message("%(file)s cannot be read: %(error)s.", file=path, error=error.strerror)) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        pass
    raise Refusal(Message("%(file)s is damaged, or is not a backup made by Portal.", file=path))


def _require_secret(secret_id: str) -> None:
    settings = current.settings()
    has_secret = settings.variables.text("SECRET_KEY") or settings.secret_file.exists()
    if not has_secret or secret_id not in settings.keyring.key_ids:
        raise Refusal(
            Message(
                "This backup needs the secret that it was made with. Set PORTAL_SECRET_KEY, or copy it to %(file)s.",
                file=settings.secret_file,
            )
        )


def _lines_of(archive: zipfile.ZipFile, table: str) -> Iterator[list[Any]]:
    with archive.open(f"tables/{table}.jsonl") as lines:
        yield from map(json.loads, lines)
