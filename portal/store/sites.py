"""Queries on tenants."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Row, select, update

from portal.store.database import add_if_absent, execute, insert_unless_present, table
from portal.store.models.sites import TenantRow

DEFAULT_SLUG = "default"


def all_tenants() -> Sequence[Row[Any]]:
    return execute(select(table(TenantRow)).order_by(TenantRow.id)).all()


def lock_tenant(tenant_id: int) -> None:
    """Lock a tenant, as a transaction's first statement, so that changes to its staff take turns."""
    execute(update(TenantRow).filter_by(id=tenant_id).values(name=TenantRow.name))


def add_tenant(slug: str) -> bool:
    """Add a tenant, or return False if the slug is taken."""
    return add_if_absent(table(TenantRow), {"slug": slug, "name": slug})


def update_tenant(tenant_id: int, values: Mapping[str, object]) -> None:
    execute(update(TenantRow).filter_by(id=tenant_id).values(values))


def ensure_default_tenant() -> None:
    if not all_tenants():
        execute(insert_unless_present(table(TenantRow)), {"slug": DEFAULT_SLUG, "name": "Portal"})
