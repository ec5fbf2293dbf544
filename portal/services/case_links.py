"""The links that open a case's tasks and pages."""

from portal import current
from portal.errors import NotFound
from portal.i18n import Message
from portal.links import Link, Purpose
from portal.references import reference_as_number
from portal.services.sites import Site
from portal.store.records import StoredCase

# A status link outlives any procedure; it dies when the applicant's address changes or the case is deleted.
STATUS_LIFETIME_SECONDS = 400 * 86_400
CONFIRMATION_LIFETIME_SECONDS = 86_400


def expiry(seconds: int | None = None) -> int:
    return int(current.now().timestamp()) + (seconds or current.settings().link_lifetime.seconds)


def task_link(case: StoredCase, token: int, place: int, generation: int) -> Link:
    return Link(Purpose.TASK, reference_as_number(case.reference), expiry(), token, place, generation)


def status_link(case: StoredCase, generation: int | None = None) -> Link:
    generation = case.status_generation if generation is None else generation
    lifetime = max(STATUS_LIFETIME_SECONDS, current.settings().link_lifetime.seconds)
    return Link(Purpose.STATUS, reference_as_number(case.reference), expiry(lifetime), generation=generation)


def confirmation_link(case: StoredCase, token: int, is_applicant: bool) -> Link:
    """Make the link to a confirmation page. Its `recipient` is 1 for the applicant, who may see the status page."""
    subject, expires = reference_as_number(case.reference), expiry(CONFIRMATION_LIFETIME_SECONDS)
    return Link(Purpose.CONFIRMATION, subject, expires, token, int(is_applicant), case.status_generation)


def read_link(site: Site, purpose: Purpose, text: str) -> Link:
    """Read a link, expired or not. Raises NotFound unless this portal signed it for this purpose."""
    if not (link := current.settings().keyring.read(site.id, purpose, text)):
        raise NotFound(Message("This link is not valid. Check that all of it was copied."))
    return link
