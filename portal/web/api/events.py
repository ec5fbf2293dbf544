"""The feed of events."""

from typing import Any

from flask import Blueprint

from portal.services.records.feed import events_after
from portal.web import access
from portal.web.api.keys import key_reach
from portal.web.api.request_parsing import page
from portal.web.tenancy import current_site

routes = Blueprint("events", __name__)


@routes.get("/events")
@access.program
def follow() -> dict[str, Any]:
    cursor, limit = page()
    events, following = events_after(current_site(), cursor, limit, key_reach())
    return {"events": events, "next": str(following)}
