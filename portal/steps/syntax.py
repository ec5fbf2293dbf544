"""The keys and values that several kinds of step share, and timeouts with them."""

import re
from datetime import time

from portal.durations import Duration
from portal.i18n import Message
from portal.workflow import limits
from portal.workflow.expressions import Expression, read_expression
from portal.workflow.keys import (
    DURATION,
    EXPRESSION,
    LONG_TEXT,
    SCALAR,
    TEXT,
    Holds,
    Input,
    Key,
    Syntax,
    any_of,
    enum,
    for_example,
    list_of,
    map_of,
    names,
    object_schema,
    one_of,
    read_keys,
    ref,
    whole_number,
)
from portal.workflow.model import Assign, Call, Shown, When
from portal.workflow.nodes import Keys, Node
from portal.workflow.operations import time_of_day
from portal.workflow.roles import ROLE
from portal.workflow.text import Text, read_text


def read_address(node: Node) -> Text:
    if not node.is_mapping and re.fullmatch(r"item|\w+(\.\w+)+", node.string()):
        advice = Message('To take the address from an answer, write "{{ %(path)s }}".', path=node.string()[:80])
        raise node.error(advice)
    return read_text(node)


def _read_assign(node: Node) -> Assign:
    if node.is_mapping and len((given := node.keys(names(_ADDRESSEE))).given) == 1:
        return Assign(**read_keys(given, _ADDRESSEE))
    if node.is_mapping or node.string() != "applicant":
        raise node.error(Message("Write applicant, {email: ADDRESS} or {role: NAME} here."))
    return Assign()


def _read_shown(node: Node) -> Shown:
    step, _, name = node.string().partition(".")
    return Shown(step, name or None, node.line)


def _read_date(node: Node) -> Expression:
    # A plain date would otherwise be read as a subtraction.
    is_literal = re.match(r"\d{4}-\d\d-\d\d", node.string())
    return read_expression(Node(repr(node.string()), node.line) if is_literal else node)


def _read_time(node: Node) -> time:
    if not (found := time_of_day(node.string())):
        raise node.error(Message("Write a time as 09:00."))
    return found


def read_when(given: Keys) -> When:
    return When(**read_keys(given, (AFTER.but(is_required="at" not in given), *WHEN_KEYS[1:])))


def read_call(given: Keys, name: Key) -> Call:
    return Call(name.read(given), **read_keys(given, RETRY_KEYS))


_ADDRESSEE = (
    Key(
        "email",
        list_of(Syntax(read_address, ref("text"), Holds.TEMPLATE)),
        "One address or several.",
        attribute="emails",
    ),
    Key("role", ROLE, "A staff role. It can quote answers, as roads_{{ report.district }}."),
)
ASSIGN_SCHEMA = any_of(enum(["applicant"]), object_schema(_ADDRESSEE) | {"minProperties": 1, "maxProperties": 1})
ASSIGN = Syntax(_read_assign, ref("assign"), Holds.TEMPLATE, Input.PEOPLE, keys=_ADDRESSEE)
ANSWERS = list_of(Syntax(_read_shown, SCALAR, Holds.ANSWER)).but(input=Input.ANSWERS)

AFTER = Key(
    "after",
    DURATION,
    "Counted from parking. With “at” too, the earlier one applies.",
    Message("After"),
    hint=Message("Counted from when the step begins."),
)
TIME_OF_DAY = Syntax(_read_time, SCALAR, input=Input.LINE)
WHEN_KEYS = (
    AFTER,
    Key(
        "at",
        EXPRESSION.but(read=_read_date, input=Input.BOUND),
        "A date, or an expression that gives one.",
        Message("Or on the date"),
        is_rare=True,
    ),
    Key(
        "time",
        TIME_OF_DAY,
        "The local time on that day, as 09:00.",
        Message("At the time"),
        attribute="time_of_day",
        is_rare=True,
        hint=for_example("09:00"),
    ),
)
RESTART = one_of("never", "yearly").but(choices={"": Message("Never"), "yearly": Message("Every year")})
RETRY_KEYS = (
    Key(
        "attempts",
        whole_number(1, limits.ATTEMPTS),
        "Tries before an incident opens. Default: 3.",
        Message("Number of tries"),
        default=3,
        is_rare=True,
    ),
    Key(
        "retry_after",
        DURATION,
        "The pause before the second try. Default: 10s.",
        Message("Pause before the second try"),
        default=Duration(10, "s"),
        is_rare=True,
    ),
)
WITH = Key(
    "with",
    map_of(EXPRESSION),
    "What a webhook or a child case is given.",
    Message("What it is given"),
    default={},
    attribute="arguments",
    adding=Message("Add a value"),
    value_label=Message("Formula"),
)
SUBJECT = Key("subject", TEXT, "The subject.", Message("Subject of the email"))
BODY = Key("body", LONG_TEXT, "The message.", Message("Text of the email"))
