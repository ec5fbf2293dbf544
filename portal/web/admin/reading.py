"""What the case pages all read from a request."""

import re

from flask import request

from portal.services.actors import Actor
from portal.services.case_file import CaseFile, open_file
from portal.services.cases import find_case
from portal.services.staff import Right
from portal.web import access
from portal.web.session import signed_in
from portal.web.tenancy import current_site


def file_for(right: Right, reference: str) -> CaseFile:
    case = find_case(current_site(), reference)
    access.require(right, case.workflow_id)
    return open_file(current_site(), case)


def number(name: str) -> int | None:
    """Anything that a database could not hold counts as not given."""
    given = request.values.get(name, "")
    return int(given) if re.fullmatch("[0-9]{1,15}", given) else None


def cursor() -> int | None:
    return number("before")


def typed(name: str) -> str:
    return request.form.get(name, "").replace("\r\n", "\n").strip()


def acting_with_reason() -> Actor:
    return signed_in().acting(typed("reason") or None)
