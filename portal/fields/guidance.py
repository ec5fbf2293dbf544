"""The author's Markdown, among the questions."""

from portal.fields import keys
from portal.fields.bound import BoundField
from portal.fields.layout import Layout
from portal.i18n import Message
from portal.markdown import escape_markdown, render_markdown
from portal.workflow.keys import LONG_TEXT, Key


class Guidance(Layout):
    name, label, control = "guidance", Message("Explanatory text"), "guidance"
    own_keys = (Key("text", LONG_TEXT, "The guidance, in Markdown.", Message("Text"), is_required=True),)
    is_asked = False

    @property
    def keys(self) -> tuple[Key, ...]:
        """Fold the heading and the hint away in the designer, so that the text comes first."""
        return (
            keys.NAME,
            keys.LABEL.but(label=Message("Heading"), is_rare=True),
            keys.TYPE,
            *self.own_keys,
            keys.HINT.but(is_rare=True),
            keys.WHEN,
        )

    def details(self, bound: BoundField) -> str:
        return render_markdown(bound.spec.settings["text"].render(bound.context.language, bound.scope, escape_markdown))
