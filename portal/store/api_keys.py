"""Queries on API keys."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, delete, select

from portal.store.database import add_if_absent, execute, table
from portal.store.models.api import ApiKeyRow

_keys = table(ApiKeyRow)


def add_key(tenant_id: int, name: str, **columns: Any) -> bool:
    """Add a key. False if the name is taken."""
    return add_if_absent(_keys, {"tenant_id": tenant_id, "name": name, **columns})


def key_by_digest(tenant_id: int, digest: str) -> Row[Any] | None:
    return execute(select(_keys).filter_by(tenant_id=tenant_id, digest=digest)).first()


def keys_of(tenant_id: int) -> Sequence[Row[Any]]:
    return execute(select(_keys).filter_by(tenant_id=tenant_id).order_by(_keys.c.name)).all()


def delete_key(tenant_id: int, name: str) -> bool:
    return bool(execute(delete(_keys).filter_by(tenant_id=tenant_id, name=name)).rowcount)
