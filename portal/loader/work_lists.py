"""The `list` of a task: how the inbox lays out the tasks of that step."""

import re
from decimal import Decimal

from portal.i18n import Message
from portal.steps.syntax import RESTART
from portal.workflow import limits
from portal.workflow.keys import FLAG, NODE, SCALAR, Holds, Input, Key, Syntax, list_of, record, short_or_long
from portal.workflow.menus import among, any_answer
from portal.workflow.model import Budget, ListOrder, Shown, WorkList
from portal.workflow.nodes import Node


def _read_column(node: Node) -> Shown:
    step, _, name = node.string().partition(".")
    if not re.fullmatch(r"\w+", step) or not re.fullmatch(r"\w+(\.\w+)?", name):
        raise node.error(Message("Name one answer here, as step.field."))
    return Shown(step, name, node.line)


def _read_columns(node: Node) -> tuple[Shown, ...]:
    if len(node.listed()) > limits.LIST_COLUMNS:
        raise node.error(Message("A list has at most %(limit)s columns.", limit=limits.LIST_COLUMNS))
    return tuple(map(_read_column, node.listed()))


def _read_amount(node: Node) -> Decimal:
    if not re.fullmatch(r"[0-9]{1,18}(\.[0-9]{1,6})?", node.string()):
        raise node.error(Message("Write an amount in digits, such as 50000 or 1250.50."))
    return Decimal(node.string())


_COLUMN = among(Syntax(_read_column, SCALAR, Holds.ANSWER), any_answer)
_COLUMNS = list_of(_COLUMN).but(read=_read_columns)
_ORDER = short_or_long(
    _COLUMN.then(ListOrder),
    record(
        ListOrder,
        Key("by", _COLUMN, "The answer, as step.field.", Message("Sort by"), is_required=True),
        Key("descending", FLAG, "The highest comes first.", Message("The highest comes first"), default=False),
    ),
).but(short_for="by", fitted=None)
_BUDGET = record(
    Budget,
    Key(
        "column",
        _COLUMN,
        "The amounts that are added up, as step.field.",
        Message("Amounts that draw on the budget"),
        is_required=True,
    ),
    Key(
        "amount",
        NODE.but(read=_read_amount, input=Input.FIGURE),
        "What there is to give.",
        Message("Budget"),
        is_required=True,
    ),
    Key(
        "spent",
        _COLUMN,
        "What an answered task has taken from it, as step.field. Default: the column, once the case is granted.",
        Message("Amount that was given"),
        hint=Message("Without it, a granted case takes the whole amount in the column."),
    ),
    Key(
        "restart",
        RESTART,
        "With yearly, only this calendar year’s answers have taken from it.",
        Message("Renew the budget"),
        default="never",
    ),
)
LIST = record(
    WorkList,
    Key("columns", _COLUMNS, "The answers to show, as step.field.", Message("Column"), default=()),
    Key(
        "order",
        list_of(_ORDER),
        "What the tasks are sorted by. Default: their due date.",
        Message("Order"),
        default=(),
        adding=Message("Add a sort order"),
        hint=Message("With none, the earliest due date comes first."),
    ),
    Key("totals", _COLUMNS, "The columns that are added up.", Message("Column to add up"), default=()),
    Key("budget", _BUDGET, "Shows a running total against this amount."),
)
