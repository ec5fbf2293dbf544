"""Sets up, or upgrades, the schema and the default tenant."""

from babel import Locale, UnknownLocaleError

from portal.delivery.clamav import scanner
from portal.delivery.mail_settings import require_valid_mail_settings
from portal.delivery.payments import all_providers
from portal.delivery.storage import storage
from portal.delivery.webhooks import endpoints
from portal.errors import Refusal
from portal.i18n import Message, languages
from portal.services.action_timeouts import action_seconds
from portal.services.identity.sessions import session_limits
from portal.services.maps import tile_server
from portal.store import schema, sites
from portal.store.database import atomically


def initialise() -> None:
    """Create or upgrade the schema, and add the default tenant. It is safe to repeat."""
    schema.upgrade()
    atomically(sites.ensure_default_tenant)


def require_valid_settings() -> None:
    """Read the optional parts' variables now, so that a wrong one stops the start and not a submission."""
    storage()
    scanner()
    tile_server()
    endpoints()
    all_providers()
    require_valid_mail_settings()
    session_limits()
    action_seconds()
    _require_known_languages()


def _require_known_languages() -> None:
    for code in languages():
        try:
            Locale.parse(code)
        except (UnknownLocaleError, ValueError):
            misnamed = Message("Name the folder translations/%(code)s after its language, as de or pt_BR.", code=code)
            raise Refusal(misnamed) from None
