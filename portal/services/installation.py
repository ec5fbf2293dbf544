"""Sets up, or upgrades, the schema and the default tenant."""

from portal.store import schema, sites
from portal.store.database import atomically


def initialise() -> None:
    """Safe to repeat."""
    schema.upgrade()
    atomically(sites.ensure_default_tenant)
