"""The running application's settings, shared objects and clock."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from flask import Flask, current_app, g

from portal.settings import Settings

# Reading an attribute through one of Flask's proxies takes five times as long, and a request does it hundreds of times.
_app: Callable[[], Flask] = current_app._get_current_object  # type: ignore[attr-defined]
_g: Callable[[], object] = g._get_current_object


def settings() -> Settings:
    found: Settings = _app().extensions["portal.settings"]
    return found


def shared(name: str) -> dict[Any, Any]:
    """Give a dictionary that this application's threads share. What the database said goes in a store.caching.Cache."""
    found: dict[Any, Any] = _app().extensions.setdefault(f"portal.{name}", {})
    return found


def context_values() -> dict[str, Any]:
    """Give what Flask's `g` holds, which lasts for one request, job or command."""
    return vars(_g())


def now() -> datetime:
    """Read the only clock. Call it as `current.now()`, so that tests can move it."""
    return datetime.now(UTC)
