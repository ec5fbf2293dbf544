"""What `portal publish` and `portal doctor` say of the roles that a workflow names."""

from collections.abc import Iterator

from portal.i18n import Message
from portal.services.identity.rights import unstaffed_roles
from portal.services.sites import Site
from portal.workflow.model import Workflow

_MOST_NAMED = 10


def missing_staff(site: Site, workflow: Workflow) -> Iterator[Message]:
    if roles := unstaffed_roles(site, workflow):
        names = ", ".join(roles[:_MOST_NAMED]) + "…" * (len(roles) > _MOST_NAMED)
        yield Message("Tasks go to roles that nobody has: %(roles)s. Give them on the Staff page.", roles=names)
