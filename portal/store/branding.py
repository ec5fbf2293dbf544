"""A tenant's name, look and logo."""

from typing import Any

from sqlalchemy import delete, insert, select, update

from portal.store.database import execute, table
from portal.store.models.logos import LogoRow
from portal.store.models.sites import TenantRow


def rename(tenant_id: int, name: str) -> dict[str, Any]:
    """Rename a tenant and give its branding, which is the latest since the write locks its row."""
    execute(update(table(TenantRow)).where(TenantRow.id == tenant_id).values(name=name))
    return dict(execute(select(TenantRow.branding).filter_by(id=tenant_id)).scalar_one())


def set_branding(tenant_id: int, branding: dict[str, Any]) -> None:
    execute(update(table(TenantRow)).where(TenantRow.id == tenant_id).values(branding=branding))


def set_logo(tenant_id: int, content: bytes) -> None:
    """Replace a tenant's logo, or with no content remove it."""
    execute(delete(table(LogoRow)).where(LogoRow.tenant_id == tenant_id))
    if content:
        execute(insert(table(LogoRow)), {"tenant_id": tenant_id, "content": content})


def logo_of(tenant_id: int) -> bytes | None:
    return execute(select(LogoRow.content).filter_by(tenant_id=tenant_id)).scalar()
