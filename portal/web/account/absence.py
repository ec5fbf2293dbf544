"""The form that names a stand-in, which a person fills in for themselves or an administrator for them."""

from flask import request

from portal.services.identity.preferences import Absence
from portal.web.parameters import day, number


def read_absence() -> Absence | None:
    """None when the button that ends it was pressed."""
    return None if "end" in request.form else Absence(number("stand_in"), day("away_from"), day("away_until"))
