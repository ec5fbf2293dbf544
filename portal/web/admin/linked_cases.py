"""Linking a case to another, marking it as a duplicate, and undoing either."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext
from werkzeug import Response

from portal.errors import NotFound, Refusal, WrongEntry
from portal.services.cases import find_case
from portal.services.casework.case_file import CaseFile, open_file
from portal.services.casework.confirming import Unconfirmed, as_shown, read_again
from portal.services.casework.consequences import consequences_of
from portal.services.casework.linked_cases import links_of
from portal.services.casework.subjects import subjects_of
from portal.services.shared import linking
from portal.services.workflows import outline_of
from portal.store.linked_cases import LinkKind
from portal.store.records import StoredCase
from portal.web import access
from portal.web.admin.case_request import case_url, file_for, url_after_change
from portal.web.errors import status_of
from portal.web.language import current_language
from portal.web.parameters import typed
from portal.web.replies import done
from portal.web.session import signed_in

blueprint = Blueprint("linked_cases", __name__, url_prefix="/admin/cases/<reference>/links")
blueprint.add_app_template_global(links_of)


@blueprint.app_template_global()
def describe_cases(cases: list[StoredCase]) -> dict[int, str]:
    """Give each case's workflow and subject, by its id."""
    language = current_language()
    subjects = subjects_of(cases, language) if cases else {}
    return {
        case.id: " – ".join(filter(None, (outline_of(case).title.render(language), subjects[case.id])))
        for case in cases
    }


@blueprint.route("", methods=["GET", "POST"])
@access.right("operate")
def add(reference: str) -> ResponseReturnValue:
    file, staff, language = file_for("operate", reference), signed_in(), current_language()
    kind = LinkKind.DUPLICATE if typed("kind") == LinkKind.DUPLICATE else LinkKind.RELATED
    if request.method != "POST":
        return _page("add", file)
    try:
        other = _find_other(file)
        if "_shown" not in request.form:
            consequences = consequences_of(file, linking.plan_link(file.case, kind, other).command, language)
            return _page("confirm", file, kind=kind, other=other, consequences=consequences)
        linking.link_cases(file, kind, other, as_shown([typed("_shown")]), staff.acting(), language)
    except linking.AlreadyDone:
        return _back_to(file, gettext("These cases are already linked in this way."))
    except Unconfirmed as news:
        return _page("confirm", read_again(file), kind=kind, other=other, consequences=news.consequences), 409
    except Refusal as refusal:
        return _page("add", read_again(file), refusal=refusal), status_of(refusal)
    is_duplicate = kind is LinkKind.DUPLICATE
    said = gettext("The case is marked as a duplicate.") if is_duplicate else gettext("The cases are linked.")
    return _back_to(file, said)


@blueprint.route("/<int:number>", methods=["GET", "POST"])
@access.right("operate")
def remove(reference: str, number: int) -> ResponseReturnValue:
    file, staff, language = file_for("operate", reference), signed_in(), current_language()
    links = {each.stored.id: each for each in links_of(file.case, staff.reach("read")) if each.is_made_by_staff}
    if link := links.get(number):
        moved = file
        if link.kind == "has_duplicate":
            if not (link.other and staff.may_on("operate", link.other)):
                abort(403)
            moved = open_file(file.site, link.other)
        if request.method != "POST":
            consequences = consequences_of(moved, linking.plan_removal(moved.case, link.stored).command, language)
            return _page("remove", file, link=link, consequences=consequences)
        try:
            linking.unlink_cases(moved, link.stored, as_shown([typed("_shown")]), staff.acting(), language)
        except Unconfirmed as news:
            return _page("remove", read_again(file), link=link, consequences=news.consequences), 409
    return _back_to(file, gettext("The link is removed."))


def _find_other(file: CaseFile) -> StoredCase:
    try:
        return find_case(file.site, typed("other"), signed_in().reach("read"))
    except NotFound as missing:
        raise WrongEntry("other", missing.message) from None


def _back_to(file: CaseFile, words: str) -> Response:
    return done(words, url_after_change(file.case.reference))


def _page(name: str, file: CaseFile, **context: object) -> str:
    return render_template(f"admin/links/{name}.html", file=file, case=file.case, back=case_url(file), **context)
