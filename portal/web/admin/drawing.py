"""A version's diagram, which is laid out once for each language."""

from portal import current
from portal.analysis.diagram import Diagram, lay_out
from portal.services.workflows import Version
from portal.web.language import current_language


def diagram_of(version: Version) -> Diagram:
    drawn: dict[tuple[int, str], Diagram] = current.cache("diagrams")
    key = version.id, current_language()
    return drawn.get(key) or drawn.setdefault(key, lay_out(version.workflow, current_language()))
