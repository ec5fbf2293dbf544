"""Tells the templates whether this is `portal demo`, whose pages point the way."""

from flask import Blueprint

from portal import current

blueprint = Blueprint("demo", __name__)

ADMIN = "admin@example.org"
PASSWORD = "open-the-portal"


@blueprint.app_template_global()
def is_demo() -> bool:
    return current.settings().is_demo


@blueprint.app_template_global()
def demo_account() -> tuple[str, str] | None:
    return (ADMIN, PASSWORD) if is_demo() else None
