"""The kinds of step. Each is one module, and one entry of KINDS."""

from collections.abc import Iterable

from portal.steps.action import Action
from portal.steps.base import Work
from portal.steps.child import Child
from portal.steps.compute import Compute
from portal.steps.document import Document
from portal.steps.duplicate import Duplicate
from portal.steps.notify import Notify
from portal.steps.number import Number
from portal.steps.payment import Payment
from portal.steps.place import AwaitPlace, Release
from portal.steps.plain import Plain
from portal.steps.refund import Refund
from portal.steps.seal import Seal
from portal.steps.signal import Signal
from portal.steps.task import Task
from portal.steps.wait import Wait
from portal.steps.webhook import Webhook
from portal.workflow.model import Step
from portal.workflow.text import Text

# A list, since mypy then refuses an entry that lacks an abstract member.
KINDS: list[type[Work]] = [
    Task,
    Wait,
    Signal,
    Action,
    Webhook,
    Child,
    Notify,
    Compute,
    Document,
    Seal,
    Payment,
    Refund,
    Number,
    AwaitPlace,
    Release,
    Duplicate,
    Plain,
]


def kind_of(given: Iterable[str]) -> type[Work]:
    """Find the kind of a step from the keys that it has."""
    return next((kind for key in given for kind in KINDS if key in kind.markers), Plain)


def empty_step(name: str, title: Text) -> Step:
    """Make a step to stand for one that a case's version of its workflow lacks."""
    return Step(name, 0, title, Plain())
