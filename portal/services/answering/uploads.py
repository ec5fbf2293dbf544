"""Stores the files that people send, and deletes those that nothing holds any more."""

from datetime import timedelta
from functools import partial
from typing import IO

from portal import current
from portal.delivery.storage import new_key, storage
from portal.forms.attachments import Attachments
from portal.services.sites import Site
from portal.store import uploads
from portal.store.database import atomically, end_reading
from portal.workflow.values import File

# How long a page that was neither sent nor saved keeps its files.
UNSENT_LIFETIME = timedelta(days=3)
# Nothing expired can be attached, and nothing is deleted until it has been expired for this long. So a request that
# found a file still kept has time to commit.
GRACE = timedelta(hours=1)
BATCH = 200


def max_file_size() -> int:
    return current.settings().max_upload_mb * 1_000_000


def attachments(site: Site, owner: str) -> Attachments:
    return Attachments(keep=partial(keep, site, owner), max_size=max_file_size())


def keep(site: Site, owner: str, content: IO[bytes], name: str, size: int) -> File:
    """The row comes first, so that a crash never leaves a file that no sweep would find."""
    file = File(new_key(), name, size)
    atomically(lambda: uploads.add(site.id, owner, file, current.now() + UNSENT_LIFETIME))
    storage().save(file.key, content)
    return file


def files_of(site: Site, owner: str) -> dict[str, File]:
    return {file.key: file for file in uploads.files_of(site.id, owner, current.now())}


def unsent_file(site: Site, key: str) -> File | None:
    return uploads.unsent_file(site.id, key, current.now())


def open_file(file: File) -> IO[bytes]:
    end_reading()
    return storage().open(file.key)


def delete_orphans() -> None:
    """The files go before their rows, so that a store that is away is asked again."""
    since, store = current.now() - GRACE, storage()
    while loose := uploads.loose_holds(since, BATCH):
        orphans = set(loose.values()) - uploads.keys_still_held(list(loose.values()), since)
        end_reading()
        for key in orphans:
            store.delete(key)
        atomically(partial(uploads.delete_holds, list(loose)))
