"""Who is signed in."""

from flask import g, session

from portal.services.applicants.proof import close_link
from portal.services.identity import sessions
from portal.services.identity.providers import Audience
from portal.services.identity.staff import Staff, find_account
from portal.store.models.staff import UserRow
from portal.web.tenancy import current_site

_SECRET, _RESIDENT, _BY_LINK = "signed_in", "resident", "by_link"


def current_staff() -> Staff | None:
    """Whoever is signed in. With no role they are an applicant, whom no staff page admits."""
    if "staff" not in g:
        g.staff = sessions.holder_of(current_site(), session[_SECRET]) if _SECRET in session else None
    staff: Staff | None = g.staff
    return staff


def current_resident() -> str | None:
    """Give the address of whoever the residents' provider signed in. They have no account."""
    return sessions.resident_of(current_site(), session[_RESIDENT]) if _RESIDENT in session else None


def proved_address() -> str | None:
    """Give the address that this browser has proved: by the link to “My requests”, a provider or an account.

    A case's own links prove nothing, since people forward them.
    """
    if _BY_LINK in session:
        return sessions.resident_of(current_site(), session[_BY_LINK][0])
    return current_resident() or signed_in_address()


def is_by_link() -> bool:
    return _BY_LINK in session


def has_session() -> bool:
    """Say, with no query, whether the browser holds a session of any kind. It may have ended."""
    return any(name in session for name in (_SECRET, _RESIDENT, _BY_LINK))


def signed_in() -> Staff:
    """Give whoever is signed in, for views whose access rule has already required it."""
    staff = current_staff()
    assert staff
    return staff


def signed_in_address() -> str | None:
    """Give the signed-in address for the trail, which names whoever uses a link while they are signed in."""
    return staff.email if (staff := current_staff()) else None


def own_account() -> UserRow:
    return find_account(current_site(), signed_in().id)


def session_secret() -> str:
    secret: str = session[_SECRET]
    return secret


def session_for(user_id: int) -> dict[str, object]:
    return {_SECRET: sessions.open_session(user_id)}


def enter_session(secret: str, *, of_resident: bool = False) -> None:
    leave_session()
    session[_RESIDENT if of_resident else _SECRET] = secret


def enter_link_session(secret: str, mail_id: int) -> None:
    """Keep the session that a mailed link opened. It is no sign-in, for a form that asks for one."""
    if session.get(_BY_LINK, [None, None])[1] != mail_id:
        leave_session()
    session[_BY_LINK] = [secret, mail_id]


def leave_session() -> tuple[Audience, str] | None:
    """End the browser's session. If a provider opened it, say which one, and give its ID token."""
    if _BY_LINK in session:
        secret, mail_id = session[_BY_LINK]
        sessions.end_session(secret, of_resident=True)
        close_link(mail_id)
    audience, name = (Audience.RESIDENTS, _RESIDENT) if _RESIDENT in session else (Audience.STAFF, _SECRET)
    id_token = sessions.end_session(session[name], of_resident=name == _RESIDENT) if name in session else None
    session.clear()
    g.pop("staff", None)
    return None if id_token is None else (audience, id_token)
