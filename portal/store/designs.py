"""Queries for the designer."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Row, delete, func, select, tuple_

from portal.store.database import Conflict, add_if_absent, execute, insert_unless_present, table
from portal.store.models.cases import CaseRow
from portal.store.models.designs import DesignRow
from portal.store.models.staff import GrantRow

KEPT_SAVINGS = 100

_designs = table(DesignRow)


def newest_saving(tenant_id: int, key: str, **equal: object) -> Row[Any] | None:
    savings = select(_designs).filter_by(tenant_id=tenant_id, key=key, **equal)
    return execute(savings.order_by(_designs.c.number.desc()).limit(1)).first()


def newest_savings(tenant_id: int) -> Sequence[Row[Any]]:
    newest = select(DesignRow.key, func.max(DesignRow.number)).filter_by(tenant_id=tenant_id).group_by(DesignRow.key)
    is_newest = tuple_(_designs.c.key, _designs.c.number).in_(newest.correlate(None))
    return execute(select(_designs).filter_by(tenant_id=tenant_id).where(is_newest)).all()


def drafted_keys(tenant_id: int) -> list[str]:
    return list(execute(select(DesignRow.key).filter_by(tenant_id=tenant_id).distinct()).scalars())


def add_saving(tenant_id: int, key: str, number: int, **columns: object) -> None:
    """Store a draft's text under this number. Raises Conflict if someone else has just taken it."""
    row = {"tenant_id": tenant_id, "key": key, "number": number, **columns}
    if not add_if_absent(_designs, row):
        raise Conflict
    old = delete(DesignRow).filter_by(tenant_id=tenant_id, key=key).where(DesignRow.number <= number - KEPT_SAVINGS)
    execute(old)


def delete_savings(tenant_id: int, key: str, up_to: int) -> None:
    execute(delete(DesignRow).filter_by(tenant_id=tenant_id, key=key).where(DesignRow.number <= up_to))


def running_cases(workflow_id: int) -> dict[int, int]:
    """Count the running cases on each version, by its id."""
    count = func.count().label("cases")
    running = select(CaseRow.version_id, count).filter_by(workflow_id=workflow_id, state="running")
    return {row.version_id: row.cases for row in execute(running.group_by(CaseRow.version_id))}


def extend_design_right(roles: Collection[str], held_on: Collection[int], workflow_id: int) -> None:
    """Let those of these roles that may design one of `held_on` design this workflow too."""
    designing = select(GrantRow.role).filter_by(right="design").distinct()
    for role in execute(designing.where(GrantRow.role.in_(roles), GrantRow.workflow_id.in_(held_on))).scalars().all():
        execute(insert_unless_present(table(GrantRow)), {"workflow_id": workflow_id, "role": role, "right": "design"})
