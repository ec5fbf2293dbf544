"""The running application's settings, caches and clock."""

from datetime import UTC, datetime
from typing import Any

from flask import current_app

from portal.settings import Settings


def settings() -> Settings:
    found: Settings = current_app.extensions["portal.settings"]
    return found


def cache(name: str) -> dict[Any, Any]:
    """A dictionary that lasts as long as this application, shared by its threads."""
    found: dict[Any, Any] = current_app.extensions.setdefault(f"portal.{name}", {})
    return found


def now() -> datetime:
    """The only clock. Call it as `current.now()`, so that tests can move it."""
    return datetime.now(UTC)
