"""What the case pages all read from a request."""

from flask import request

from portal.services.case_file import CaseFile, open_file
from portal.services.cases import find_case
from portal.services.staff import Right
from portal.web import access
from portal.web.tenancy import current_site


def file_for(right: Right, reference: str) -> CaseFile:
    case = find_case(current_site(), reference)
    access.require(right, case.workflow_id)
    return open_file(current_site(), case)


def number(name: str) -> int | None:
    """From the address or the form. Anything that a database could not hold counts as not given."""
    typed = request.values.get(name, "")
    return int(typed) if typed.isascii() and typed.isdigit() and len(typed) < 16 else None


def cursor() -> int | None:
    return number("before")
