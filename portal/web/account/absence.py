"""The form that names a stand-in, which a person fills in for themselves or an administrator for them."""

from flask import request

from portal.services.edits import Values
from portal.services.identity.preferences import Absence, set_absence
from portal.services.identity.staff import find_account
from portal.store.models.staff import UserRow
from portal.web.edits import save_edit
from portal.web.parameters import day, number
from portal.web.session import signed_in
from portal.web.tenancy import current_site


def absence_values(user: UserRow) -> Values:
    values = {"stand_in": user.stand_in_id, "away_from": user.away_from, "away_until": user.away_until}
    return {name: str(value or "") for name, value in values.items()}


def save_absence(user_id: int) -> None:
    """Save what was sent, or end the absence if that button was pressed."""
    site, actor = current_site(), signed_in().acting()
    absence = None if "end" in request.form else Absence(number("stand_in"), day("away_from"), day("away_until"))
    save_edit(
        lambda: absence_values(find_account(site, user_id)),
        lambda: set_absence(site, find_account(site, user_id), absence, actor),
    )
