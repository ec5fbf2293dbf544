"""Reads, makes and removes a case's links, through the same services as the pages."""

from typing import Any

from flask import Blueprint

from portal.errors import NotFound, WrongEntry
from portal.i18n import Message
from portal.services.casework.case_file import open_file
from portal.services.casework.linked_cases import link_objects, links_of
from portal.services.shared import linking
from portal.store.database import end_reading
from portal.store.linked_cases import LinkKind
from portal.web import access
from portal.web.api.keys import current_key, key_reach, reached_case
from portal.web.api.problems import ApiError, language
from portal.web.api.request_parsing import Body, one_of
from portal.web.tenancy import current_site

routes = Blueprint("linked_cases", __name__, url_prefix="/cases/<reference>/links")


@routes.get("")
@access.program
def index(reference: str) -> dict[str, Any]:
    end_reading()
    return {"links": link_objects(reached_case(reference), key_reach())}


@routes.post("")
@access.program
def add(reference: str) -> tuple[dict[str, Any], int]:
    file, body = open_file(current_site(), reached_case(reference)), Body("case", "kind")
    kind = LinkKind(one_of("kind", body.text("kind"), ["related", "duplicate_of"]) or "related")
    other = reached_case(body.required("case"))
    try:
        is_new = linking.link_cases(file, kind, other, _accept, current_key().acting(), language())
    except WrongEntry as refusal:
        raise ApiError(409, refusal.message) from None
    return index(reference), 201 if is_new else 200


@routes.delete("/<int:number>")
@access.program
def remove(reference: str, number: int) -> dict[str, Any]:
    site, case = current_site(), reached_case(reference)
    links = {each.stored.id: each for each in links_of(case, key_reach()) if each.is_made_by_staff}
    link = links.get(number)
    if not link or not (moved := link.other if link.kind == "has_duplicate" else case):
        raise NotFound(Message("This case has no such link that can be removed."))
    linking.unlink_cases(open_file(site, moved), link.stored, _accept, current_key().acting(), language())
    return index(reference)


def _accept(*review: object) -> None:
    """Ask for no confirmation: what follows a mark is what the workflow's author wrote for it."""
