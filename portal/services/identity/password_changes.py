"""Choosing a password: from an invitation, after forgetting it, or knowing the old one."""

from datetime import timedelta

from portal import current
from portal.errors import Stale
from portal.i18n import Message
from portal.links import Link
from portal.services import rate_limits
from portal.services.actors import Actor
from portal.services.entries import clean_address
from portal.services.identity.passwords import hash_new_password
from portal.services.identity.sessions import end_sessions_of
from portal.services.mail.site_letters import PasswordChanged, PasswordReset
from portal.services.outbox import queue
from portal.services.sites import Site, record_site_event
from portal.store import staff as store
from portal.store.database import atomically
from portal.store.models.staff import UserRow

INVITATION_LIFETIME = timedelta(days=7)
RESET_LIFETIME = timedelta(hours=1)
# Counted apart from other mail: whoever uses these up has had a working link sent to the address's owner.
RESETS = rate_limits.Limit("resets", 5, RESET_LIFETIME)


class LinkSpent(Stale):
    def __init__(self) -> None:
        super().__init__(Message("This link has expired or has already been used."))


def request_reset(site: Site, email: str) -> None:
    """Mail a link to a new password. The page and the log are alike whether or not the address has an account."""
    address = clean_address(email)
    if not rate_limits.allows(site, RESETS, address):
        return

    def work() -> None:
        user = store.user_by_email(site.id, address)
        record_site_event(site, "user.reset_requested", Actor("form", user.email if user else None))
        # A password would let someone who came by single sign-on stay after their provider has let them go.
        if user and not user.is_disabled and (user.password_hash or not user.identity):
            queue([PasswordReset(user=user.id, generation=user.generation).job(site.id, address, user.language)])

    atomically(work)


def holder_of(site: Site, link: Link) -> UserRow:
    user = store.user_by_id(site.id, link.subject)
    if not user or user.is_disabled or user.generation != link.generation or link.has_expired(current.now()):
        raise LinkSpent
    return user


def set_password(site: Site, user: UserRow, password: str, actor: Actor, kept_session: str = "") -> None:
    """Set a password, which ends the other sessions and every password link. Of two uses of one link, one wins."""
    password_hash = hash_new_password(password, user.email)

    def work() -> None:
        unchanged = {"generation": user.generation}
        if not store.update_user(user.id, unchanged, password_hash=password_hash, generation=user.generation + 1):
            raise LinkSpent
        end_sessions_of(user.id, but=kept_session)
        record_site_event(site, "user.password_set", actor, email=user.email)
        if user.has_joined:
            queue([PasswordChanged().job(site.id, user.email, user.language)])

    atomically(work)
