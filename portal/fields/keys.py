"""The keys that several types of field share."""

import re
from typing import Any

from portal.i18n import Message
from portal.workflow import keys
from portal.workflow.expressions import Expression, read_expression
from portal.workflow.keys import EXPRESSION, FLAG, SCALAR, STRING, TEXT, WORD, Input, Key, Syntax, list_of, ref
from portal.workflow.menus import Surroundings
from portal.workflow.nodes import Node
from portal.workflow.patterns import read_pattern


def read_bound(node: Node) -> Expression:
    if re.fullmatch(r"[\d\s,]*,[\d\s,]*", node.string()):
        raise node.error(Message("Write a number with a point and no separators, as 1234.50."))
    return read_expression(node)


BOUND = EXPRESSION.but(read=read_bound, input=Input.BOUND)


def bounds(hint: Message | None = None, syntax: Syntax[Expression] = BOUND) -> tuple[Key, Key]:
    """Declare `min` and `max`. The hint gives their unit."""
    least = Key("min", syntax, "The least number, date, time, length or count.", Message("Minimum"))
    most = Key("max", syntax, "The greatest number, date, time, length or count.", Message("Maximum"))
    return least.but(hint=hint, is_rare=True), most.but(hint=hint, is_rare=True)


NAME = Key("name", Syntax(Node.name, SCALAR), "Expressions read the answer as step.name.")
TYPE = Key("type", Syntax(Node.string, SCALAR), "Default: text.", Message("Kind of answer"))
LABEL = Key("label", TEXT, "Default: made from the name.", Message("Label"))
HINT = Key("hint", TEXT, "Shown under the label.", Message("Hint"))
WHEN = Key("when", keys.CONDITION, "Shown, checked and stored only while this holds.", Message("Only if"), is_rare=True)
# loading.py reads the inner fields, since it knows what they are inside.
FIELDS = Key(
    "fields",
    Syntax(Node.listed, keys.list_schema(ref("field")), is_list=True),
    "The fields of a group, a section or a page.",
    is_required=True,
)
REQUIRED = Key(
    "required",
    keys.FLAG_OR_LIST.but(input=Input.REQUIRED),
    "Or the outcomes that need it. Default: true.",
    Message("Must be answered"),
    default=True,
)
_DEFAULT = list_of(STRING)
_KNOWN_TO_BROWSERS = {
    "name": Message("Full name"),
    "given-name": Message("First name"),
    "family-name": Message("Family name"),
    "email": Message("Email address"),
    "tel": Message("Phone number"),
    "bday": Message("Date of birth"),
    "organization": Message("Organisation"),
    "street-address": Message("Address"),
    "postal-code": Message("Postcode"),
    "off": Message("Nothing"),
}


def _default_among_options(at: Surroundings) -> Syntax[Any]:
    """Offer a question's options by their labels, and take several values only where the file has a list."""
    asked = (each for outer in at.step.fields.values() for each in (outer, *outer.fields))
    written = at.holder.get("name"), set(at.holder.get("options") or ())
    field = next((each for each in asked if (each.name, set(each.options or ())) == written), None)
    options = {value: text.render(at.language) for value, text in ((field and field.options) or {}).items()}
    one = STRING.but(input=Input.MENU, choices=options) if options else STRING
    is_list = isinstance(at.holder.get("default"), list) or bool(field and field.kind.stores is list)
    return list_of(one) if is_list else one


PREFILL = Key(
    "prefill",
    EXPRESSION,
    "The first value, from earlier answers.",
    Message("Filled in at first from earlier answers"),
    is_rare=True,
)
REUSE = Key(
    "reuse",
    FLAG,
    "Whether a form that starts from an earlier case takes this answer from it. Default: true.",
    Message("Copy this answer when starting from an earlier request"),
    default=True,
    is_rare=True,
)
AUTOCOMPLETE = Key(
    "autocomplete",
    WORD.but(choices=_KNOWN_TO_BROWSERS, otherwise=Message("Something else")),
    "The browser’s autocomplete token.",
    Message("What the browser may fill in"),
    is_rare=True,
)
FIRST_VALUE = (
    Key(
        "default",
        _DEFAULT.but(fitted=_default_among_options),
        "The first value, as a person would type it.",
        Message("Answer filled in at first"),
        is_rare=True,
    ),
    PREFILL,
    Key(
        "from_query",
        FLAG,
        "The first value may come from the page’s address.",
        Message("A link to the form may fill it in"),
        is_rare=True,
    ),
    AUTOCOMPLETE,
)
PATTERN = (
    Key(
        "pattern",
        Syntax(read_pattern, SCALAR, input=Input.LINE),
        "A regular expression for the whole text.",
        Message("Pattern that the answer must follow"),
        is_rare=True,
        hint=Message("A regular expression, such as %(example)s.", example="[A-Z]{2}-[0-9]{3}"),
    ),
    Key(
        "message",
        TEXT,
        "Shown when the pattern does not match.",
        Message("Message if the answer is refused"),
        is_rare=True,
    ),
)
