"""Queries on workflows and their versions."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Row, bindparam, insert, select, update

from portal.store.database import execute, table, touch_or_add
from portal.store.models.workflows import VersionRow, WorkflowRow

_workflows, _versions = table(WorkflowRow), table(VersionRow)
_OF_TENANT = select(_workflows).where(_workflows.c.tenant_id == bindparam("tenant_id"))
_BY_KEY = _OF_TENANT.where(_workflows.c.key == bindparam("key"))


def workflow_by_key(tenant_id: int, key: str) -> Row[Any] | None:
    return execute(_BY_KEY, {"tenant_id": tenant_id, "key": key}).first()


def workflows_of(tenant_id: int) -> Sequence[Row[Any]]:
    return execute(_OF_TENANT.order_by(_workflows.c.key), {"tenant_id": tenant_id}).all()


def version_by_id(version_id: int) -> Row[Any]:
    return execute(select(_versions).filter_by(id=version_id)).one()


def version_ids(workflow_id: int) -> list[int]:
    """Oldest first."""
    return list(execute(select(VersionRow.id).filter_by(workflow_id=workflow_id).order_by(VersionRow.number)).scalars())


def lock_workflow(tenant_id: int, key: str) -> Row[Any]:
    """Write the workflow's row, making it if need be, so that two publishings take turns."""
    touch = update(WorkflowRow).filter_by(tenant_id=tenant_id, key=key).values(key=key)
    touch_or_add(touch, _workflows, {"tenant_id": tenant_id, "key": key})
    return execute(_BY_KEY, {"tenant_id": tenant_id, "key": key}).one()


def add_version(workflow_id: int, number: int, source: str, at: datetime, by: str | None) -> int:
    row = {"workflow_id": workflow_id, "number": number, "source": source, "published_at": at, "published_by": by}
    version_id: int = execute(insert(_versions).returning(_versions.c.id), row).scalar_one()
    execute(update(WorkflowRow).filter_by(id=workflow_id).values(version_id=version_id))
    return version_id


def set_closed(workflow_id: int, is_closed: bool) -> None:
    execute(update(WorkflowRow).filter_by(id=workflow_id).values(is_closed=is_closed))
