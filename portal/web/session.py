"""Who is signed in."""

from flask import g, session

from portal.services.staff import Staff, staff_by_id
from portal.web.tenancy import current_site


def current_staff() -> Staff | None:
    if "staff" not in g:
        g.staff = staff_by_id(current_site(), session["user"]) if "user" in session else None
    staff: Staff | None = g.staff
    return staff


def signed_in() -> Staff:
    """For views whose access rule has already required it."""
    staff = current_staff()
    assert staff
    return staff


def session_for(user_id: int) -> dict[str, object]:
    return {"user": user_id}


def start_session(user_id: int) -> None:
    session.clear()
    session.update(session_for(user_id))
