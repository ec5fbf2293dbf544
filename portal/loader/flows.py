"""The keys of a flow and of a join."""

from typing import Literal

from portal.i18n import Message
from portal.workflow.keys import (
    CONDITION,
    COUNT,
    DURATION,
    FLAG,
    FLAG_OR_LIST,
    STEP_NAME,
    Holds,
    Input,
    Key,
    Syntax,
    any_of,
    enum,
    mapping,
    one_of,
    read_keys,
    record,
    short_or_long,
)
from portal.workflow.model import Flow, Join
from portal.workflow.nodes import Keys, Node


def _read_flow(given: Keys) -> Flow:
    if given.flag("else"):
        given.refuse(("when",), lambda key: Message("A flow has “when” or “else”, not both."))
    return Flow(line=given["to"].line, **read_keys(given, FLOW_KEYS))


_WITHDRAWALS = {
    "": Message("Not decided: they stay open"),
    "true": Message("Stop them"),
    "false": Message("Leave them open, on purpose"),
}
_WITHDRAW = FLAG_OR_LIST.but(
    holds=Holds.STEP, input=Input.STEPS, choices=_WITHDRAWALS, otherwise=Message("Stop only these")
)
FLOW_KEYS = (
    Key("when", CONDITION, "Taken only if this holds.", Message("Only if")),
    Key("to", STEP_NAME, "The next step.", Message("Go to"), is_required=True),
    Key(
        "withdraw",
        _WITHDRAW,
        "First withdraws all other tokens, or these.",
        Message("Other tasks that are still open"),
        hint=Message("A refusal or a request for correction usually stops the other reviews."),
    ),
    Key(
        "else",
        FLAG,
        "Taken if no “when” held.",
        Message("Take this route only if no route with a condition applies"),
        default=False,
        attribute="is_else",
    ),
)
FLOW = short_or_long(STEP_NAME.but(read=lambda node: Flow(node.string(), node.line)), mapping(_read_flow, *FLOW_KEYS))


def _read_arrivals(node: Node) -> Literal["all"] | int:
    if node.string().isdigit():
        return node.integer(1)
    return 1 if node.one_of(("all", "first")) == "first" else "all"


LATE = Key(
    "late",
    one_of("keep", "withdraw")
    .then(lambda word: word == "keep")
    .but(choices={"": Message("Stop them"), "keep": Message("Leave them open, on purpose")}),
    "What becomes of the branches still on their way when the join fires early.",
    Message("Branches that arrive too late"),
    default=False,
    attribute="keeps_late",
    is_rare=True,
)
_WAITS = {
    "": Message("Not decided: each branch goes through"),
    "all": Message("Wait for all of them"),
    "first": Message("Go on with the first, and stop the others"),
    "none": Message("Each branch goes through, on purpose"),
}
_ARRIVALS = Syntax(_read_arrivals, any_of(enum(("all", "first")), COUNT))
_LONG_JOIN = record(
    Join,
    Key(
        "wait",
        _ARRIVALS.but(input=Input.LINE, choices=_WAITS, otherwise=Message("Wait for this many")),
        "Default: all.",
        Message("When several branches arrive"),
        default="all",
    ),
    Key(
        "after",
        DURATION,
        "Counted from the first arrival.",
        Message("Stop waiting for the other branches after"),
        is_rare=True,
    ),
    LATE,
)


def _read_join(node: Node) -> Join | None:
    return _LONG_JOIN.read(node) if node.is_mapping else None if node.value == "none" else Join(_read_arrivals(node))


JOIN = Syntax(
    _read_join,
    any_of(_ARRIVALS.schema, enum(["none"]), _LONG_JOIN.schema),
    keys=_LONG_JOIN.keys,
    short_for="wait",
)
