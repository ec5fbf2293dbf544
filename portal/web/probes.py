"""What a load balancer or a monitor asks."""

from flask import Blueprint

from portal.web import access

blueprint = Blueprint("probes", __name__)


@blueprint.get("/healthz")
@access.anyone
def health() -> dict[str, str]:
    return {"status": "ok"}
