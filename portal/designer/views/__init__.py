"""The designer's pages, under /admin/design. Each module adds its routes to the one blueprint."""

from portal.designer.views.editor import blueprint
from portal.discovery import import_all

__all__ = ["blueprint"]

import_all(__name__)
