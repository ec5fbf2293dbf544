"""Which program is calling, and what its key reaches."""

from flask import g, request

from portal.i18n import Message
from portal.services.cases import find_case
from portal.services.identity.api_keys import ApiKey, recognise
from portal.store.records import StoredCase
from portal.store.teams import Reach
from portal.web.api.problems import ApiError
from portal.web.tenancy import current_site


def require_key() -> None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    g.api_key = recognise(current_site(), secret.strip()) if scheme.lower() == "bearer" else None
    if not g.api_key:
        raise ApiError(401, Message("Send a valid key, in the header “Authorization: Bearer KEY”."))
    if current_key().has_expired:
        raise ApiError(401, Message("This key has expired."))
    if request.method not in ("GET", "HEAD") and not current_key().may_write:
        raise ApiError(403, Message("This key can only read."))


def current_key() -> ApiKey:
    key: ApiKey = g.api_key
    return key


def key_reach() -> Reach:
    return current_key().reach(current_site())


def reached_case(reference: str) -> StoredCase:
    """Find a case. One that the key does not reach is as one that does not exist."""
    return find_case(current_site(), reference, key_reach())


def require_workflow(key: str) -> str:
    """Give the key back if the caller reaches it. The refusal is the same whether or not such a workflow exists."""
    if not current_key().reaches(key):
        raise ApiError(403, Message("This key does not reach the workflow “%(key)s”.", key=key[:80]))
    return key
