"""Tells the templates whether this is `portal demo`, whose pages point the way."""

from flask import Blueprint

from portal import current

blueprint = Blueprint("demo", __name__)


@blueprint.app_template_global()
def is_demo() -> bool:
    return current.settings().is_demo
