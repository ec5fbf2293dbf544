"""The keys of an ending."""

from portal.i18n import Message
from portal.steps.syntax import BODY, SUBJECT
from portal.workflow.keys import FLAG, LONG_TEXT, Key, group, mapping, one_of, read_keys, short_or_long
from portal.workflow.model import Ending, Result
from portal.workflow.nodes import Keys, needs

RESULT_CHOICES = {
    "": Message("Nothing is decided here"),
    "granted": Message("The request is granted"),
    "refused": Message("The request is refused"),
}
_RESULT = one_of(*Result).then(Result).but(choices=RESULT_CHOICES)
_WORDS = group(
    SUBJECT.but(attribute="mail_subject"),
    BODY.but(attribute="mail_body", description="The text above the reason and the link."),
)
_FOLD = Message("Decision and its email")
_KEYS = (
    Key(
        "result",
        _RESULT,
        "What the applicant is told.",
        Message("Decision on reaching this step"),
        is_required=True,
        fold=_FOLD,
    ),
    Key(
        "reason",
        LONG_TEXT,
        "Why, for the applicant. It may quote answers.",
        Message("Reason given to the applicant"),
        is_rare=True,
        fold=_FOLD,
    ),
    Key(
        "tacit",
        FLAG,
        "Silence is meant to grant.",
        Message("The request may be granted because nobody answered in time"),
        default=False,
        is_rare=True,
        attribute="is_tacit",
        fold=_FOLD,
    ),
    Key(
        "mail",
        short_or_long(FLAG, _WORDS),
        "Rewords the applicant’s mail, or with false sends none.",
        Message("Email the decision to the applicant"),
        default=True,
        is_rare=True,
        fold=_FOLD,
    ),
)


def _read_ending(given: Keys) -> Ending:
    values = read_keys(given, _KEYS)
    if values["result"] is Result.REFUSED:
        given.refuse(("tacit",), lambda key: needs(key, "result: granted"))
    mail = values.pop("mail")
    return Ending(**values, **(mail if isinstance(mail, dict) else {"sends_mail": mail}))


ENDING = short_or_long(_RESULT.then(Ending), mapping(_read_ending, *_KEYS)).but(input=None, short_for="result")
