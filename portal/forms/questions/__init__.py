"""One WTForms field class for each type of field. Importing this package registers them all."""

from portal.forms.questions import containers, files, options, typed

__all__ = ["containers", "files", "options", "typed"]
