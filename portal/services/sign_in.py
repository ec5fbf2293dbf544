"""Proving who one is."""

from portal.engine.people import usable_address
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.passwords import WrongEntry, is_right_password
from portal.services.sessions import open_session
from portal.services.sites import Site, record_site_event
from portal.store import staff as store
from portal.store.database import atomically, end_reading


def sign_in_with_password(site: Site, email: str, password: str) -> str:
    """Returns the new session's secret. The refusal is the same whatever was wrong."""
    user = store.user_by_email(site.id, usable_address(email) or "")
    end_reading()
    if not is_right_password(user.password_hash if user else None, password) or not user or user.is_disabled:
        if user:
            atomically(lambda: record_site_event(site, "user.sign_in_refused", Actor("staff", user.email)))
        raise WrongEntry("email", Message("The email address or the password is wrong."))

    def work() -> str:
        record_site_event(site, "user.signed_in", Actor("staff", user.email))
        return open_session(user.id)

    return atomically(work)
