"""Staff, their roles, and the rights that roles have on workflows."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, String, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from portal.store.columns import NUMBERED_TABLE_OPTIONS, TABLE_OPTIONS, Address, Id, Moment, Name
from portal.store.database import Model


class UserRow(Model):
    __tablename__ = "users"
    __table_args__ = (UniqueConstraint("tenant_id", "email"), NUMBERED_TABLE_OPTIONS)

    id: Mapped[int] = mapped_column(Id, primary_key=True)
    tenant_id: Mapped[int] = mapped_column(Id, ForeignKey("tenants.id"))
    email: Mapped[str] = mapped_column(Address)
    name: Mapped[str] = mapped_column(String(200), default="")
    language: Mapped[str | None] = mapped_column(Name)
    password_hash: Mapped[str | None] = mapped_column(String(200))
    is_disabled: Mapped[bool] = mapped_column(default=False)


class MemberRow(Model):
    __tablename__ = "members"
    __table_args__ = (Index(None, "role"), TABLE_OPTIONS)

    user_id: Mapped[int] = mapped_column(Id, ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    role: Mapped[str] = mapped_column(Name, primary_key=True)


class GrantRow(Model):
    __tablename__ = "grants"
    __table_args__ = TABLE_OPTIONS

    workflow_id: Mapped[int] = mapped_column(Id, ForeignKey("workflows.id"), primary_key=True)
    role: Mapped[str] = mapped_column(Name, primary_key=True)
    right: Mapped[str] = mapped_column(String(16), primary_key=True)


class SessionRow(Model):
    """One signed-in browser. Its cookie holds a secret; this holds only the secret's digest."""

    __tablename__ = "sessions"
    __table_args__ = (Index(None, "user_id"), Index(None, "seen_at"), TABLE_OPTIONS)

    digest: Mapped[str] = mapped_column(Name, primary_key=True)
    user_id: Mapped[int] = mapped_column(Id, ForeignKey("users.id", ondelete="CASCADE"))
    started_at: Mapped[datetime] = mapped_column(Moment)
    seen_at: Mapped[datetime] = mapped_column(Moment)
