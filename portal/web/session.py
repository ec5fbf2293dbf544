"""Who is signed in."""

from flask import g, session

from portal.services.identity import sessions
from portal.services.identity.staff import Staff, account
from portal.store.models.staff import UserRow
from portal.web.tenancy import current_site

_SECRET = "signed_in"


def current_staff() -> Staff | None:
    """Whoever is signed in. With no role they are an applicant, whom no staff page admits."""
    if "staff" not in g:
        g.staff = sessions.holder_of(current_site(), session[_SECRET]) if _SECRET in session else None
    staff: Staff | None = g.staff
    return staff


def signed_in() -> Staff:
    """For views whose access rule has already required it."""
    staff = current_staff()
    assert staff
    return staff


def signed_in_address() -> str | None:
    """For the trail, which names whoever uses a link while they are signed in."""
    return staff.email if (staff := current_staff()) else None


def own_account() -> UserRow:
    return account(current_site(), signed_in().id)


def session_secret() -> str:
    secret: str = session[_SECRET]
    return secret


def session_for(user_id: int) -> dict[str, object]:
    return {_SECRET: sessions.open_session(user_id)}


def enter_session(secret: str) -> None:
    leave_session()
    session[_SECRET] = secret


def leave_session() -> None:
    if _SECRET in session:
        sessions.end_session(session[_SECRET])
    session.clear()
    g.pop("staff", None)
