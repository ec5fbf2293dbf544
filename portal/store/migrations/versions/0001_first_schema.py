"""The first schema. It takes nothing from the models, which go on changing."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
INT, BOOL, NAME, ADDRESS = sa.Integer(), sa.Boolean(), sa.String(64), sa.String(254)
TEXT = sa.Text().with_variant(mysql.LONGTEXT(), "mysql")
BYTES = sa.LargeBinary().with_variant(mysql.LONGBLOB(), "mysql")
MOMENT = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), "mysql")
WORD = sa.String(40).with_variant(sa.String(40, collation="C"), "postgresql")


def _column(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _optional(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind)


def _belongs(column: str, parent: str, on_delete: str | None = None) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], ondelete=on_delete)


def _table(name: str, *parts: Any, **options: Any) -> None:
    op.create_table(name, *parts, mysql_charset="utf8mb4", mysql_collate="utf8mb4_bin", **options)


def _index(name: str, table: str, *columns: str, where: str | None = None) -> None:
    condition = sa.text(where) if where else None
    op.create_index(op.f(name), table, columns, sqlite_where=condition, postgresql_where=condition)


# fmt: off
def upgrade() -> None:
    _table(
        "counters", _column("digest", sa.String(32)), _column("used", INT), _column("ends_at", MOMENT),
        sa.PrimaryKeyConstraint("digest"),
    )
    _index("ix_counters_ends_at", "counters", "ends_at")
    _table(
        "marks", _column("name", sa.String(128)), _column("position", ID), _column("at", MOMENT),
        sa.PrimaryKeyConstraint("name"),
    )
    _table(
        "seals", _column("number", ID, autoincrement=False), _column("at", MOMENT), _column("heads", TEXT),
        _column("mac", sa.String(80)), sa.PrimaryKeyConstraint("number"),
    )
    _table(
        "tenants", _column("id", ID), _column("slug", NAME), _column("name", sa.String(200)),
        _optional("host", ADDRESS), _optional("language", NAME), _optional("time_zone", NAME),
        _optional("country", NAME), _column("branding", TEXT), sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("host"), sa.UniqueConstraint("slug"), sqlite_autoincrement=True,
    )
    _table(
        "tombstones", _column("case_id", ID, autoincrement=False), _column("reference", sa.String(9)),
        _column("at", MOMENT), _column("signature", sa.String(80)), sa.PrimaryKeyConstraint("case_id"),
    )
    _table(
        "api_keys", _column("id", ID), _column("tenant_id", ID), _column("name", NAME), _column("digest", NAME),
        _column("may_write", BOOL), _column("created_at", MOMENT), sa.PrimaryKeyConstraint("id"),
        _belongs("tenant_id", "tenants"), sa.UniqueConstraint("digest"), sa.UniqueConstraint("tenant_id", "name"),
        sqlite_autoincrement=True,
    )
    _table(
        "designs", _column("tenant_id", ID), _column("key", NAME), _column("number", INT), _column("source", TEXT),
        _column("digest", NAME), _optional("undoes_to", INT), _column("based_on", INT), _column("left_out", TEXT),
        _column("saved_at", MOMENT), _optional("saved_by", ADDRESS),
        sa.PrimaryKeyConstraint("tenant_id", "key", "number"), _belongs("tenant_id", "tenants"),
    )
    _table(
        "logos", _column("tenant_id", ID, autoincrement=False), _column("content", BYTES),
        sa.PrimaryKeyConstraint("tenant_id"), _belongs("tenant_id", "tenants", "CASCADE"),
    )
    _table(
        "site_events", _column("tenant_id", ID), _column("number", ID), _column("at", MOMENT), _column("type", NAME),
        _optional("actor", ADDRESS), _column("data", TEXT), _column("salt", sa.String(32)), _column("digest", NAME),
        _optional("redacts", TEXT), _column("mac", sa.String(80)), sa.PrimaryKeyConstraint("tenant_id", "number"),
        _belongs("tenant_id", "tenants"),
    )
    _index("ix_site_events_tenant_id_type_number", "site_events", "tenant_id", "type", "number")
    _table(
        "site_logs", _column("tenant_id", ID, autoincrement=False), _column("revision", ID),
        _column("event_count", ID), _column("sealed_count", ID), _column("last_mac", sa.String(80)),
        _column("signed_head", sa.String(80)), sa.PrimaryKeyConstraint("tenant_id"), _belongs("tenant_id", "tenants"),
    )
    _table(
        "users", _column("id", ID), _column("tenant_id", ID), _column("email", ADDRESS),
        _column("name", sa.String(200)), _optional("language", NAME), _optional("password_hash", sa.String(200)),
        _column("is_disabled", BOOL), _column("generation", INT), _optional("identity", NAME),
        _optional("totp_seed", NAME), _column("totp_step", ID), _optional("signed_in_at", MOMENT),
        _optional("digest_at", MOMENT), _optional("stand_in_id", ID), _optional("away_from", sa.Date()),
        _optional("away_until", sa.Date()), sa.PrimaryKeyConstraint("id"),
        _belongs("stand_in_id", "users", "SET NULL"), _belongs("tenant_id", "tenants"),
        sa.UniqueConstraint("tenant_id", "email"), sa.UniqueConstraint("tenant_id", "identity"),
        sqlite_autoincrement=True,
    )
    _index("ix_users_digest", "users", "digest_at", where="digest_at IS NOT NULL")
    _index("ix_users_stand_in", "users", "stand_in_id", where="stand_in_id IS NOT NULL")
    _table(
        "workflows", _column("id", ID), _column("tenant_id", ID), _column("key", NAME), _optional("version_id", ID),
        _column("is_closed", BOOL), sa.PrimaryKeyConstraint("id"), _belongs("tenant_id", "tenants"),
        sa.UniqueConstraint("tenant_id", "key"), sqlite_autoincrement=True,
    )
    _table(
        "grants", _column("workflow_id", ID), _column("role", NAME), _column("right", sa.String(16)),
        sa.PrimaryKeyConstraint("workflow_id", "role", "right"), _belongs("workflow_id", "workflows"),
    )
    _table(
        "members", _column("user_id", ID), _column("role", NAME), sa.PrimaryKeyConstraint("user_id", "role"),
        _belongs("user_id", "users", "CASCADE"),
    )
    _index("ix_members_role", "members", "role")
    _table(
        "recovery_codes", _column("user_id", ID), _column("digest", NAME),
        sa.PrimaryKeyConstraint("user_id", "digest"), _belongs("user_id", "users", "CASCADE"),
    )
    _table(
        "sessions", _column("digest", NAME), _column("user_id", ID), _column("started_at", MOMENT),
        _column("seen_at", MOMENT), sa.PrimaryKeyConstraint("digest"), _belongs("user_id", "users", "CASCADE"),
    )
    _index("ix_sessions_seen_at", "sessions", "seen_at")
    _index("ix_sessions_user_id", "sessions", "user_id")
    _table(
        "tallies", _column("workflow_id", ID), _column("day", sa.Date()), _column("counted_until", MOMENT),
        _column("started", INT), _column("endings", TEXT), sa.PrimaryKeyConstraint("workflow_id", "day"),
        _belongs("workflow_id", "workflows", "CASCADE"),
    )
    _table(
        "versions", _column("id", ID), _column("workflow_id", ID), _column("number", INT), _column("source", TEXT),
        _column("published_at", MOMENT), _optional("published_by", ADDRESS), sa.PrimaryKeyConstraint("id"),
        _belongs("workflow_id", "workflows"), sa.UniqueConstraint("workflow_id", "number"), sqlite_autoincrement=True,
    )
    _table(
        "cases", _column("id", ID), _column("tenant_id", ID), _column("workflow_id", ID), _column("version_id", ID),
        _column("reference", sa.String(9)), _column("nonce", NAME), _optional("external_reference", sa.String(200)),
        _column("revision", INT), _optional("status", TEXT), _column("language", NAME),
        _optional("applicant", ADDRESS), _column("status_generation", INT), _column("next_number", INT),
        _optional("signals", TEXT), _optional("parent_id", ID), _optional("parent_token", INT),
        _optional("parent_generation", INT), _column("depth", INT), _column("event_count", INT),
        _optional("unfed_from", INT), _column("last_mac", sa.String(80)), _column("signed_head", sa.String(80)),
        _column("is_held", BOOL), _optional("awaits_seal", INT), _column("created_at", MOMENT),
        _column("updated_at", MOMENT), _optional("ended_at", MOMENT), _column("state", sa.String(16)),
        sa.PrimaryKeyConstraint("id"), _belongs("tenant_id", "tenants"), _belongs("version_id", "versions"),
        _belongs("workflow_id", "workflows"), sa.UniqueConstraint("reference"),
        sa.UniqueConstraint("tenant_id", "nonce"), sqlite_autoincrement=True,
    )
    _index("ix_cases_applicant", "cases", "applicant", "tenant_id", where="applicant IS NOT NULL")
    _index("ix_cases_ended", "cases", "workflow_id", "ended_at", "id", where="ended_at IS NOT NULL")
    _index("ix_cases_external", "cases", "external_reference", "tenant_id", where="external_reference IS NOT NULL")
    op.create_index(
        "ix_cases_held", "cases", ["is_held", "tenant_id", "id"], sqlite_where=sa.text("is_held = 1"),
        postgresql_where=sa.text("is_held"),
    )
    _index("ix_cases_parent", "cases", "parent_id", where="parent_id IS NOT NULL")
    _index("ix_cases_state_id", "cases", "state", "id")
    _index("ix_cases_unfed", "cases", "tenant_id", "unfed_from", "id", where="unfed_from IS NOT NULL")
    _index("ix_cases_unsealed", "cases", "awaits_seal", "id", where="awaits_seal IS NOT NULL")
    _index("ix_cases_workflow_id_created_at", "cases", "workflow_id", "created_at")
    _index("ix_cases_workflow_id_id", "cases", "workflow_id", "id")
    _index("ix_cases_workflow_id_state_id", "cases", "workflow_id", "state", "id")
    _table(
        "answers", _column("case_id", ID), _column("number", INT), _column("step", NAME), _column("token", INT),
        _optional("content", TEXT), _optional("salt", sa.String(32)), _optional("sender", NAME),
        sa.PrimaryKeyConstraint("case_id", "number"), _belongs("case_id", "cases", "CASCADE"),
    )
    _table(
        "documents", _column("case_id", ID), _column("number", INT), _column("content", BYTES),
        sa.PrimaryKeyConstraint("case_id", "number"), _belongs("case_id", "cases", "CASCADE"),
    )
    _table(
        "drafts", _column("id", ID), _column("tenant_id", ID), _column("owner", NAME), _column("version_id", ID),
        _optional("case_id", ID), _optional("token", INT), _optional("email", ADDRESS), _column("generation", INT),
        _column("language", NAME), _optional("inputs", TEXT), _column("saved_at", MOMENT),
        _optional("remind_at", MOMENT), _column("expires_at", MOMENT), sa.PrimaryKeyConstraint("id"),
        _belongs("case_id", "cases", "CASCADE"), _belongs("tenant_id", "tenants"), _belongs("version_id", "versions"),
        sa.UniqueConstraint("owner", "tenant_id"), sqlite_autoincrement=True,
    )
    _index("ix_drafts_case", "drafts", "case_id", where="case_id IS NOT NULL")
    _index("ix_drafts_email", "drafts", "email", "tenant_id", where="email IS NOT NULL")
    _index("ix_drafts_expires_at", "drafts", "expires_at")
    _index("ix_drafts_reminder", "drafts", "remind_at", where="remind_at IS NOT NULL")
    _table(
        "events", _column("case_id", ID), _column("number", INT), _column("type", NAME), _column("at", MOMENT),
        _column("data", TEXT), _optional("personal", TEXT), _optional("salt", sa.String(32)),
        _optional("digest", NAME), _column("mac", sa.String(80)), sa.PrimaryKeyConstraint("case_id", "number"),
        _belongs("case_id", "cases", "CASCADE"),
    )
    _table(
        "feed", _column("tenant_id", ID), _column("position", ID), _column("case_id", ID), _column("event", INT),
        sa.PrimaryKeyConstraint("tenant_id", "position"), _belongs("case_id", "cases", "CASCADE"),
    )
    _index("ix_feed_case_id", "feed", "case_id")
    _table(
        "incidents", _column("case_id", ID), _column("number", INT), _column("tenant_id", ID), _column("token", INT),
        _column("step", NAME), _column("trouble", sa.String(16)), _column("message", TEXT), _optional("timeout", INT),
        _column("opened_at", MOMENT), _optional("closed_at", MOMENT), sa.PrimaryKeyConstraint("case_id", "number"),
        _belongs("case_id", "cases", "CASCADE"),
    )
    _index("ix_incidents_closed_at_tenant_id_opened_at", "incidents", "closed_at", "tenant_id", "opened_at")
    _table(
        "outbox", _column("id", ID), _column("tenant_id", ID), _optional("case_id", ID), _optional("token", INT),
        _column("lane", sa.String(16)), _column("kind", NAME), _optional("recipient", ADDRESS),
        _column("payload", TEXT), _optional("due_at", MOMENT), _column("claims", INT), _column("failures", INT),
        _optional("error", TEXT), _optional("result", sa.String(16)), _column("created_at", MOMENT),
        _optional("settled_at", MOMENT), sa.PrimaryKeyConstraint("id"), _belongs("case_id", "cases", "CASCADE"),
        _belongs("tenant_id", "tenants"), sqlite_autoincrement=True,
    )
    _index("ix_outbox_case_id", "outbox", "case_id")
    _index("ix_outbox_due", "outbox", "lane", "due_at", "id", where="due_at IS NOT NULL")
    _index("ix_outbox_recipient", "outbox", "recipient", "tenant_id", where="recipient IS NOT NULL")
    _index("ix_outbox_result", "outbox", "result", "tenant_id", "id", where="result IS NOT NULL")
    _table(
        "tokens", _column("case_id", ID), _column("number", INT), _column("tenant_id", ID), _column("workflow_id", ID),
        _column("step", NAME), _column("phase", sa.String(16)), _optional("fan", INT), _optional("remaining", INT),
        _optional("answer", INT), _optional("item", TEXT), _optional("recipients", TEXT), _optional("role", NAME),
        _optional("inbox", ADDRESS), _optional("claimed_by", ID), _column("generation", INT), _column("memory", TEXT),
        _optional("deadline", MOMENT), _optional("due", MOMENT), _optional("late_from", MOMENT),
        _column("created_at", MOMENT), _optional("parked_at", MOMENT), _optional("ended_at", MOMENT),
        _column("state", sa.String(16)), sa.PrimaryKeyConstraint("case_id", "number"),
        _belongs("case_id", "cases", "CASCADE"),
    )
    _index("ix_tokens_case_id_fan_ended_at", "tokens", "case_id", "fan", "ended_at")
    _index(
        "ix_tokens_claim", "tokens", "claimed_by", "ended_at", "due", "case_id", "number",
        where="claimed_by IS NOT NULL",
    )
    _index("ix_tokens_deadline", "tokens", "deadline", "case_id", "number", where="deadline IS NOT NULL")
    _index("ix_tokens_inbox", "tokens", "inbox", "tenant_id", "due", "case_id", "number", where="inbox IS NOT NULL")
    _index(
        "ix_tokens_late", "tokens", "late_from", "tenant_id", "workflow_id", "case_id", where="late_from IS NOT NULL",
    )
    _table(
        "words", _column("word", WORD), _column("case_id", ID), sa.PrimaryKeyConstraint("word", "case_id"),
        _belongs("case_id", "cases", "CASCADE"), sqlite_with_rowid=False,
    )
    _index("ix_words_case_id_word", "words", "case_id", "word")
    _table(
        "uploads", _column("id", ID), _column("tenant_id", ID), _column("file_key", sa.String(32)),
        _column("name", sa.String(255)), _column("size", sa.BigInteger()), _optional("owner", NAME),
        _optional("case_id", ID), _optional("draft_id", ID), _column("expires_at", MOMENT),
        sa.PrimaryKeyConstraint("id"), _belongs("case_id", "cases", "SET NULL"),
        _belongs("draft_id", "drafts", "SET NULL"), _belongs("tenant_id", "tenants"), sqlite_autoincrement=True,
    )
    _index("ix_uploads_case_id_draft_id_expires_at", "uploads", "case_id", "draft_id", "expires_at")
    _index("ix_uploads_draft", "uploads", "draft_id", where="draft_id IS NOT NULL")
    _index("ix_uploads_file_key", "uploads", "file_key")
    _index("ix_uploads_owner", "uploads", "owner", where="owner IS NOT NULL")
