"""Queries on staff and their rights."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import select, update

from portal.store.database import db, execute
from portal.store.models.staff import GrantRow, MemberRow, UserRow
from portal.store.models.workflows import WorkflowRow


def user_by_id(tenant_id: int, user_id: int) -> UserRow | None:
    return db.session.scalar(select(UserRow).filter_by(tenant_id=tenant_id, id=user_id))


def user_by_email(tenant_id: int, email: str) -> UserRow | None:
    return db.session.scalar(select(UserRow).filter_by(tenant_id=tenant_id, email=email))


def add_user(tenant_id: int, email: str, password_hash: str | None, roles: Iterable[str]) -> UserRow:
    db.session.add(user := UserRow(tenant_id=tenant_id, email=email, password_hash=password_hash))
    db.session.flush()
    db.session.add_all(MemberRow(user_id=user.id, role=role) for role in set(roles))
    return user


def roles_of(user_id: int) -> frozenset[str]:
    return frozenset(db.session.scalars(select(MemberRow.role).filter_by(user_id=user_id)))


def members_of(tenant_id: int, role: str) -> list[UserRow]:
    query = select(UserRow).filter_by(tenant_id=tenant_id, is_disabled=False).join(MemberRow).filter_by(role=role)
    return list(db.session.scalars(query))


def grants_of(tenant_id: int, roles: Collection[str]) -> frozenset[tuple[str, int]]:
    query = select(GrantRow).where(GrantRow.role.in_(roles)).join(WorkflowRow).filter_by(tenant_id=tenant_id)
    return frozenset((grant.right, grant.workflow_id) for grant in db.session.scalars(query))


def update_user(user_id: int, provided: Mapping[str, Any] | None = None, /, **values: Any) -> bool:
    """Whether the row still had the values `provided`, and so was changed."""
    return bool(execute(update(UserRow).filter_by(id=user_id, **(provided or {})).values(**values)).rowcount)
