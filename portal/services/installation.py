"""Sets up, or upgrades, the schema and the default tenant."""

from portal.delivery.storage import storage
from portal.delivery.webhooks import endpoints
from portal.services.sessions import session_limits
from portal.store import schema, sites
from portal.store.database import atomically


def initialise() -> None:
    """Safe to repeat."""
    schema.upgrade()
    atomically(sites.ensure_default_tenant)


def require_valid_settings() -> None:
    """Read the optional parts' variables now, so that a wrong one stops the start and not a submission."""
    storage()
    endpoints()
    session_limits()
