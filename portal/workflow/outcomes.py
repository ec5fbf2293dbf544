"""The label of an outcome to which its author gave none."""

from portal.i18n import SOURCE_LANGUAGE, Message
from portal.workflow.text import Text

_USUAL = (
    *(Message("Approve"), Message("Accept"), Message("Agree"), Message("Confirm"), Message("Yes")),
    *(Message("Refuse"), Message("Reject"), Message("Decline"), Message("No"), Message("Abstain")),
    *(Message("Revise"), Message("Send back"), Message("Send"), Message("Submit"), Message("Withdraw")),
    *(Message("Approved"), Message("Accepted"), Message("Refused"), Message("Rejected"), Message("Incomplete")),
    *(Message("Abandoned"), Message("Expired"), Message("Lapsed"), Message("No answer"), Message("Timeout")),
)
_BY_WORDS = {each.template: each for each in _USUAL}


def outcome_label(name: str) -> Text:
    """Spell out an outcome's name. The usual English ones are translated, and any other stays as it is."""
    spelt = Text.from_name(name)
    usual = _BY_WORDS.get(spelt.render(SOURCE_LANGUAGE))
    return Text.from_message(usual) if usual else spelt
