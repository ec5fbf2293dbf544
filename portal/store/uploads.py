"""Queries on who holds each stored file."""

from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, and_, bindparam, delete, exists, func, insert, or_, select, update

from portal.store.database import execute, table
from portal.store.models.drafts import DraftRow, UploadRow
from portal.workflow.values import File

_uploads = table(UploadRow)
_FILES = select(UploadRow.file_key, UploadRow.name, UploadRow.size, UploadRow.sha256)
# The expiry of a held file, so that it goes as soon as its holder does.
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


def _is_loose(since: datetime) -> ColumnElement[bool]:
    return and_(UploadRow.case_id.is_(None), UploadRow.draft_id.is_(None), UploadRow.expires_at <= since)


def _is_kept(now: datetime) -> ColumnElement[bool]:
    return or_(UploadRow.case_id.is_not(None), UploadRow.draft_id.is_not(None), UploadRow.expires_at > now)


def _row(tenant_id: int, file: File) -> dict[str, object]:
    return {"tenant_id": tenant_id, "file_key": file.key, "name": file.name, "size": file.size, "sha256": file.sha256}


def _file(row: Row[Any]) -> File:
    return File(row.file_key, row.name, row.size, row.sha256 or "")


def add(tenant_id: int, owner: str, file: File, expires_at: datetime, verdict: str | None = None) -> None:
    execute(insert(_uploads), {**_row(tenant_id, file), "owner": owner, "expires_at": expires_at, "verdict": verdict})


def files_of(tenant_id: int, owner: str, now: datetime) -> list[File]:
    draft_is_live = exists().where(DraftRow.id == UploadRow.draft_id, DraftRow.expires_at > now)
    can_be_attached = or_(UploadRow.case_id.is_not(None), UploadRow.expires_at > now, draft_is_live)
    return [_file(row) for row in execute(_FILES.filter_by(tenant_id=tenant_id, owner=owner).where(can_be_attached))]


def unsent_file(tenant_id: int, key: str, now: datetime) -> File | None:
    row = execute(_FILES.filter_by(tenant_id=tenant_id, file_key=key, case_id=None).where(_is_kept(now))).first()
    return _file(row) if row else None


def hold_for_case(tenant_id: int, case_id: int, files: Iterable[File]) -> None:
    """Keep files for a case. One that another case holds, such as its parent, gets a second hold."""
    if not (by_key := {file.key: file for file in files}):
        return
    these = UploadRow.tenant_id == tenant_id, UploadRow.file_key.in_(by_key)
    held = {"case_id": case_id, "expires_at": _LONG_AGO}
    # "Has no case", written so that no database prefers the index of all the files that have none.
    is_free = UploadRow.case_id.is_(None).is_(True)
    if execute(update(_uploads).where(*these, is_free).values(**held, draft_id=None)).rowcount < len(by_key):
        ours = set(execute(select(UploadRow.file_key).where(*these, UploadRow.case_id == case_id)).scalars())
        if shared := [{**_row(tenant_id, file), **held} for key, file in by_key.items() if key not in ours]:
            execute(insert(_uploads), shared)


def hold_for_draft(tenant_id: int, owner: str, draft_id: int, now: datetime) -> None:
    these = update(_uploads).filter_by(tenant_id=tenant_id, owner=owner).where(UploadRow.expires_at > now)
    execute(these.values(draft_id=draft_id, expires_at=_LONG_AGO))


def forget(case_id: int, keys: Collection[str]) -> None:
    """Release a case's erased files, and any that were attached to the same pages and never sent."""
    these = UploadRow.case_id == case_id, UploadRow.file_key.in_(keys)
    owners = set(execute(select(UploadRow.owner).where(*these)).scalars()) - {None}
    execute(update(_uploads).where(UploadRow.owner.in_(owners)).values(expires_at=_LONG_AGO))
    execute(update(_uploads).where(*these).values(case_id=None))


def expire_unsent(tenant_id: int, keys: Collection[str]) -> None:
    """Release those of these files that were never sent, and any that were attached to the same pages."""
    unsent = select(UploadRow.owner).filter_by(tenant_id=tenant_id, case_id=None).where(UploadRow.file_key.in_(keys))
    owners = set(execute(unsent).scalars()) - {None}
    execute(update(_uploads).where(UploadRow.owner.in_(owners)).values(expires_at=_LONG_AGO))


def rename(case_id: int, names: Mapping[str, str]) -> None:
    """Rename a case's files. `names` gives the new names by key."""
    if names:
        these = update(_uploads).filter_by(case_id=case_id, file_key=bindparam("key"))
        execute(these, [{"key": key, "name": name[:255]} for key, name in names.items()])


def files_of_drafts(draft_ids: Collection[int]) -> list[File]:
    return [_file(row) for row in execute(_FILES.where(UploadRow.draft_id.in_(draft_ids)))]


def release_drafts(draft_ids: Collection[int]) -> None:
    execute(update(_uploads).where(UploadRow.draft_id.in_(draft_ids)).values(draft_id=None))


def loose_holds(since: datetime, limit: int) -> dict[int, str]:
    """Find the expired holds that no case or draft has. Give each one's file key, by its id."""
    query = select(UploadRow.id, UploadRow.file_key).where(_is_loose(since)).limit(limit)
    return {row.id: row.file_key for row in execute(query)}


def keys_still_held(keys: Collection[str], since: datetime) -> set[str]:
    return set(execute(select(UploadRow.file_key).where(UploadRow.file_key.in_(keys), _is_kept(since))).scalars())


def delete_holds(ids: Collection[int]) -> None:
    execute(delete(_uploads).where(UploadRow.id.in_(ids)))


def verdicts_on(key: str) -> set[str | None]:
    """Give the verdict of each hold on a file. A hold that was added after the scan has none yet."""
    return set(execute(select(UploadRow.verdict).filter_by(file_key=key).distinct()).scalars())


def files_with_verdict(verdict: str | None, limit: int) -> set[File]:
    """Give the newest files that have this verdict, or none."""
    return set(map(_file, execute(_FILES.filter_by(verdict=verdict).order_by(UploadRow.id.desc()).limit(limit))))


def set_verdict(key: str, verdict: str) -> None:
    """Record a verdict on every hold. A slower scan with older signatures never clears an infection."""
    is_open = or_(UploadRow.verdict.is_(None), UploadRow.verdict != "infected")
    execute(update(_uploads).filter_by(file_key=key).where(is_open).values(verdict=verdict))


def unreported(verdicts: Collection[str], limit: int) -> list[tuple[int, File, str]]:
    """List the files with these verdicts whose cases have not been told: the case's id, the file and its verdict."""
    query = _FILES.add_columns(UploadRow.case_id, UploadRow.verdict).where(
        UploadRow.verdict.in_(verdicts), UploadRow.case_id.is_not(None), UploadRow.is_reported.is_(None)
    )
    return [(row.case_id, _file(row), row.verdict) for row in execute(query.limit(limit))]


def mark_reported(case_id: int, key: str) -> bool:
    """Tell whether this call is the one that marked it."""
    these = update(_uploads).filter_by(case_id=case_id, file_key=key, is_reported=None)
    return bool(execute(these.values(is_reported=True)).rowcount)


def count_by_verdict() -> dict[str | None, int]:
    query = select(UploadRow.verdict, func.count(UploadRow.file_key.distinct()).label("files"))
    return {row.verdict: row.files for row in execute(query.group_by(UploadRow.verdict))}


def has_unscanned(tenant_id: int | None) -> bool:
    query = select(UploadRow.id).filter_by(verdict=None, **({"tenant_id": tenant_id} if tenant_id else {}))
    return execute(query.limit(1)).first() is not None
