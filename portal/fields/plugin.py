"""A plugin's type: a line of text, read by the function that was registered with `portal.field_type`."""

from portal import plugins
from portal.fields.bound import BoundField
from portal.fields.parsing import Mistake, as_message
from portal.fields.text import ShortText


class PluginType(ShortText):
    def __init__(self, name: str) -> None:
        self.name, self.label = name, as_message(name)

    def parse(self, bound: BoundField, text: str) -> str:
        try:
            return plugins.field_types[self.name](text, bound.context.language)
        except ValueError as error:
            raise Mistake(as_message(str(error))) from None
