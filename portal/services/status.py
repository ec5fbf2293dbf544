"""What an applicant may see of their case."""

from portal import current
from portal.errors import NotFound, Stale
from portal.i18n import Message
from portal.links import Link
from portal.services.sites import Site
from portal.store import cases
from portal.store.records import StoredCase
from portal.store.references import reference_from_number


def case_of_link(site: Site, link: Link) -> StoredCase:
    if not (case := cases.case_by_reference(site.id, reference_from_number(link.subject))):
        raise NotFound(Message("This case no longer exists."))
    if link.has_expired(current.now()) or link.generation != case.status_generation:
        raise Stale(Message("This link has expired."))
    return case
