"""Queries on staff and their rights."""

from collections.abc import Collection, Mapping
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, case, delete, func, insert, literal, or_, select, union_all, update

from portal.addresses import spellings
from portal.store.database import db, execute
from portal.store.models.staff import GrantRow, MemberRow, RecoveryCodeRow, UserRow
from portal.store.models.tables import ReferenceTableRow, TableEditorRow
from portal.store.models.workflows import WorkflowRow

EDIT_TABLE = "edit_table"


def user_by_id(tenant_id: int, user_id: int) -> UserRow | None:
    return db.session.scalar(select(UserRow).filter_by(tenant_id=tenant_id, id=user_id))


def user_by_email(tenant_id: int, email: str) -> UserRow | None:
    return db.session.scalar(select(UserRow).filter_by(tenant_id=tenant_id).where(UserRow.email.in_(spellings(email))))


def user_by_identity(tenant_id: int, identity: str) -> UserRow | None:
    return db.session.scalar(select(UserRow).filter_by(tenant_id=tenant_id, identity=identity))


def add_user(tenant_id: int, email: str, roles: Collection[str], **columns: Any) -> UserRow:
    db.session.add(user := UserRow(tenant_id=tenant_id, email=email, **columns))
    db.session.flush()
    set_roles(user.id, roles)
    return user


def link_identity(user: UserRow, identity: str, email: str, name: str) -> None:
    """Link an account to a provider's identity, and revoke its links, so that no invitation adds a password."""
    user.identity, user.email, user.name, user.generation = identity, email, user.name or name, user.generation + 1


def set_roles(user_id: int, roles: Collection[str]) -> None:
    execute(delete(MemberRow).filter_by(user_id=user_id))
    if roles:
        execute(insert(MemberRow), [{"user_id": user_id, "role": role} for role in roles])


def roles_of(user_id: int) -> frozenset[str]:
    return frozenset(db.session.scalars(select(MemberRow.role).filter_by(user_id=user_id)))


def members_of(tenant_id: int, *roles: str) -> list[UserRow]:
    """List those who may sign in and have any of the roles."""
    has_role = UserRow.id.in_(select(MemberRow.user_id).where(MemberRow.role.in_(roles)))
    return _users(UserRow.tenant_id == tenant_id, ~UserRow.is_disabled, has_role)


def addresses_with_role(tenant_id: int, role: str) -> list[str]:
    return [user.email for user in members_of(tenant_id, role)]


def grants_of(tenant_id: int, roles: Collection[str]) -> frozenset[tuple[str, int]]:
    """Give each right of these roles, with the id of its workflow or, for EDIT_TABLE, of its table."""
    on_workflows = select(GrantRow.right, GrantRow.workflow_id).where(GrantRow.role.in_(roles)).join(WorkflowRow)
    on_tables = select(literal(EDIT_TABLE), TableEditorRow.table_id).where(TableEditorRow.role.in_(roles))
    both = union_all(
        on_workflows.filter_by(tenant_id=tenant_id), on_tables.join(ReferenceTableRow).filter_by(tenant_id=tenant_id)
    )
    return frozenset((row.right, row.workflow_id) for row in execute(both))


def update_user(user_id: int, provided: Mapping[str, Any] | None = None, /, **values: Any) -> bool:
    """Update a user if the row still has the values `provided`, and say whether it had."""
    return bool(execute(update(UserRow).filter_by(id=user_id, **(provided or {})).values(**values)).rowcount)


def users_by_id(tenant_id: int, user_ids: Collection[int]) -> list[UserRow]:
    return _users(UserRow.tenant_id == tenant_id, UserRow.id.in_(user_ids))


def colleagues(tenant_id: int) -> list[UserRow]:
    """List everyone who has a role and may sign in."""
    return _users(UserRow.tenant_id == tenant_id, ~UserRow.is_disabled, UserRow.id.in_(select(MemberRow.user_id)))


def replaced_by(user_id: int, day: date) -> list[UserRow]:
    is_away = (UserRow.away_from <= day, UserRow.away_until >= day)
    return _users(UserRow.stand_in_id == user_id, ~UserRow.is_disabled, *is_away)


def awaiting_digest(now: datetime) -> list[UserRow]:
    return _users(UserRow.digest_at <= now)


def roles_by_user(user_ids: Collection[int]) -> dict[int, list[str]]:
    roles: dict[int, list[str]] = {user_id: [] for user_id in user_ids}
    query = select(MemberRow.user_id, MemberRow.role).where(MemberRow.user_id.in_(user_ids)).order_by(MemberRow.role)
    for user_id, role in db.session.execute(query):
        roles[user_id].append(role)
    return roles


def staff_after(tenant_id: int, email: str, limit: int | None) -> list[UserRow]:
    """List staff by address, without the applicants whom single sign-on brought in."""
    is_staff = or_(UserRow.identity.is_(None), UserRow.id.in_(select(MemberRow.user_id)))
    query = select(UserRow).where(UserRow.tenant_id == tenant_id, UserRow.email > email, is_staff)
    return list(db.session.scalars(query.order_by(UserRow.email).limit(limit)))


def role_sizes(tenant_id: int) -> dict[str, int]:
    """Count, for each role that anyone has, its holders who may sign in."""
    query = select(MemberRow.role, func.count(case((~UserRow.is_disabled, 1)))).join(UserRow)
    return dict(db.session.execute(query.where(UserRow.tenant_id == tenant_id).group_by(MemberRow.role)).all())


def all_grants(tenant_id: int) -> set[tuple[int, str, str]]:
    query = select(GrantRow.workflow_id, GrantRow.role, GrantRow.right).join(WorkflowRow).filter_by(tenant_id=tenant_id)
    return {(workflow_id, role, right) for workflow_id, role, right in db.session.execute(query)}


def set_grants(workflow_id: int, grants: Collection[tuple[str, str]]) -> None:
    execute(delete(GrantRow).filter_by(workflow_id=workflow_id))
    if grants:
        execute(
            insert(GrantRow), [{"workflow_id": workflow_id, "role": role, "right": right} for role, right in grants]
        )


def set_recovery_codes(user_id: int, digests: Collection[str]) -> None:
    execute(delete(RecoveryCodeRow).filter_by(user_id=user_id))
    if digests:
        execute(insert(RecoveryCodeRow), [{"user_id": user_id, "digest": digest} for digest in digests])


def use_recovery_code(user_id: int, digest: str) -> bool:
    return bool(execute(delete(RecoveryCodeRow).filter_by(user_id=user_id, digest=digest)).rowcount)


def recovery_codes_left(user_id: int) -> int:
    return db.session.execute(select(func.count()).where(RecoveryCodeRow.user_id == user_id)).scalar_one()


def use_totp_step(user_id: int, step: int) -> bool:
    unused = update(UserRow).where(UserRow.id == user_id, UserRow.totp_step < step)
    return bool(execute(unused.values(totp_step=step)).rowcount)


def staff_names(tenant_id: int, user_ids: Collection[int]) -> dict[int, str]:
    if not user_ids:
        return {}
    query = select(UserRow.id, UserRow.name, UserRow.email).filter_by(tenant_id=tenant_id)
    return {row.id: row.name or row.email for row in execute(query.where(UserRow.id.in_(user_ids)))}


def roles_in_use(tenant_id: int) -> list[str]:
    query = select(MemberRow.role).join(UserRow).filter_by(tenant_id=tenant_id, is_disabled=False)
    return list(execute(query.distinct().order_by(MemberRow.role)).scalars())


def grants_on(workflow_id: int) -> list[tuple[str, str]]:
    """List each role that has a right on a workflow, with the right."""
    query = select(GrantRow.role, GrantRow.right).filter_by(workflow_id=workflow_id)
    return [(row.role, row.right) for row in execute(query)]


def _users(*conditions: ColumnElement[bool]) -> list[UserRow]:
    return sorted(db.session.scalars(select(UserRow).where(*conditions)), key=lambda user: user.email)
