"""What the case pages all read from a request."""

from dataclasses import replace

from flask import flash, url_for
from flask_babel import gettext

from portal.services.actors import Actor
from portal.services.cases import find_case
from portal.services.casework.case_file import CaseFile, open_file
from portal.services.identity.staff import Right
from portal.store.database import end_reading
from portal.web import access
from portal.web.parameters import typed
from portal.web.session import signed_in
from portal.web.tenancy import current_site


def file_for(right: Right, reference: str) -> CaseFile:
    return open_file(current_site(), access.case_for(right, reference))


def case_url(file: CaseFile) -> str:
    return url_for("cases.show", reference=file.case.reference)


def url_after_change(reference: str) -> str:
    """Give the address of a case's page, or of the list if the case has just gone to another team."""
    end_reading()
    if signed_in().may_on("read", case := find_case(current_site(), reference)):
        return url_for("cases.show", reference=reference)
    if case.team:
        flash(
            gettext("Case %(reference)s is with the team “%(team)s”.", reference=reference, team=case.team), "success"
        )
    else:
        flash(gettext("Case %(reference)s is recorded. It has no team yet.", reference=reference), "success")
    return url_for("cases.index")


def acting_with_reason() -> Actor:
    return replace(signed_in().acting(typed("reason") or None), is_reason_shared=bool(typed("share_reason")))
