"""Signs staff in with a password and a code, and asks them again before a sensitive change."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from portal import current
from portal.addresses import usable_address
from portal.errors import Refusal, Stale, WrongEntry
from portal.i18n import Message
from portal.services import rate_limits
from portal.services.actors import Actor
from portal.services.identity import second_factor
from portal.services.identity.passwords import is_right_password
from portal.services.identity.sessions import began_within, open_session
from portal.services.rate_limits import Limit
from portal.services.sites import Site, record_site_event
from portal.store import staff as store
from portal.store.database import atomically, end_reading
from portal.store.models.staff import UserRow

# Failures. One client runs out before the address does, so it cannot shut the address's owner out.
BY_CLIENT = Limit("sign-ins by client", 100, timedelta(minutes=15))
BY_CLIENT_AND_ADDRESS = Limit("sign-ins by client and address", 8, timedelta(minutes=15))
BY_ADDRESS = Limit("sign-ins by address", 25, timedelta(minutes=15))
# Failures of someone who has already shown a password or a session.
BY_ACCOUNT = Limit("proofs by account", 8, timedelta(minutes=15))
TIME_FOR_A_CODE = timedelta(minutes=10)
# For how long a sign-in at the provider stands in for the password that an account does not have.
RECENT = timedelta(minutes=15)


@dataclass(frozen=True)
class HalfSignedIn:
    """The first proof was given, and a code is still needed."""

    user_id: int
    generation: int
    method: str
    until: float
    id_token: str | None = None


class StartAgain(Stale):
    def __init__(self) -> None:
        super().__init__(Message("Signing in was interrupted. Please start again."))


@contextmanager
def _counting_failures(site: Site, *limits: tuple[Limit, str]) -> Iterator[None]:
    """Count an attempt, and take it back if it succeeds. Counting first catches simultaneous guesses."""
    for limit, subject in limits:
        rate_limits.spend(site, limit, subject)
    yield
    for limit, subject in limits:
        rate_limits.refund(site, limit, subject)


def _record_refusal(site: Site, user: UserRow | None, method: str) -> None:
    """Log a refused sign-in. An unknown address is left out: it may be a password typed in the wrong box."""
    atomically(
        lambda: record_site_event(
            site, "user.sign_in_refused", Actor("form", user.email if user else None), method=method
        )
    )


def with_password(site: Site, email: str, password: str, client: str) -> str | HalfSignedIn:
    """Give a new session's secret, unless a code is needed. The refusal is the same whatever was wrong."""
    address = usable_address(email) or ""
    limits = (BY_CLIENT, client), (BY_CLIENT_AND_ADDRESS, f"{client} {address}"), (BY_ADDRESS, address)
    with _counting_failures(site, *limits):
        user = store.user_by_email(site.id, address)
        end_reading()
        if not is_right_password(user.password_hash if user else None, password) or not user or user.is_disabled:
            _record_refusal(site, user, "password")
            raise WrongEntry("email", Message("The email address or the password is wrong."))
    return admit(site, user, "password")


def admit(
    site: Site, user: UserRow, method: str, id_token: str | None = None, is_multi_factor: bool = False
) -> str | HalfSignedIn:
    if user.totp_seed:
        return HalfSignedIn(user.id, user.generation, method, (current.now() + TIME_FOR_A_CODE).timestamp(), id_token)
    return atomically(lambda: _open(site, user, method, id_token, is_multi_factor))


def with_code(site: Site, half: HalfSignedIn, code: str) -> str:
    user = store.user_by_id(site.id, half.user_id)
    if not user or user.generation != half.generation or current.now().timestamp() >= half.until:
        raise StartAgain
    end_reading()

    def work() -> str | None:
        kind = second_factor.use_code(user, code)
        return kind and _open(site, user, f"{half.method}+{kind}", half.id_token)

    with _counting_failures(site, (BY_ACCOUNT, str(user.id))):
        if not (secret := atomically(work)):
            _record_refusal(site, user, "code")
            raise WrongEntry("code", second_factor.WRONG_CODE)
    return secret


def _open(site: Site, user: UserRow, method: str, id_token: str | None, is_multi_factor: bool = False) -> str:
    # Guarded, or a password changed while the old one was being checked would leave this session standing.
    unchanged = {"generation": user.generation, "totp_seed": user.totp_seed, "is_disabled": False}
    if not store.update_user(user.id, unchanged, signed_in_at=current.now()):
        raise StartAgain
    record_site_event(site, "user.signed_in", Actor("staff", user.email), method=method)
    return open_session(user.id, id_token, is_multi_factor)


def confirm_password(site: Site, user: UserRow, password: str) -> None:
    """Check the password again before a change to how an account signs in: an unattended screen is not enough."""
    end_reading()
    with _counting_failures(site, (BY_ACCOUNT, str(user.id))):
        if not is_right_password(user.password_hash, password):
            raise WrongEntry("current_password", Message("This is not your current password."))


def confirm_presence(site: Site, user: UserRow, password: str, session: str) -> None:
    """Ask for the password, or for a recent sign-in where the account has none."""
    if user.password_hash:
        confirm_password(site, user, password)
    elif not began_within(session, RECENT):
        raise Refusal(Message("For this change, sign out and sign in again first."))
