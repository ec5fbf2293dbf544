"""The keys of a timeout, and what each of its actions takes."""

from dataclasses import dataclass

from portal.i18n import Message
from portal.steps.syntax import ASSIGN, RETRY_KEYS, WHEN_KEYS, read_call, read_when
from portal.workflow.keys import COUNT, DURATION, STRING, WORD, Input, Key, Names, mapping, names, one_of, whole_number
from portal.workflow.model import Timeout
from portal.workflow.nodes import Keys, needs

# `every` without `times` goes on until the task ends; this only keeps the count finite.
_ENDLESS = 1_000

_EVERY = Key("every", DURATION, "Repeats a reminder.", Message("Then again every"))
_TIMES = Key(
    "times",
    whole_number(1, _ENDLESS).but(schema=COUNT),
    "How many reminders in all.",
    Message("Number of reminders at most"),
)
_TO = Key("to", ASSIGN, "For reassign and escalate.", Message("Who"), is_required=True)
_OUTCOME = Key(
    "outcome", STRING.but(input=Input.OUTCOME), "For resume: the outcome that the step is given.", Message("Outcome")
)
_ACTION = Key(
    "action",
    WORD.but(names=Names.ACTIONS),
    "For call: a registered action.",
    Message("Action to run"),
    is_required=True,
)


@dataclass(frozen=True)
class TimeoutAction:
    label: Message
    keys: tuple[Key, ...] = ()
    is_for_tasks: bool = False


TIMEOUT_ACTIONS = {
    "remind": TimeoutAction(Message("Send a reminder"), (_EVERY, _TIMES), is_for_tasks=True),
    "reassign": TimeoutAction(Message("Give the task to someone else"), (_TO,), is_for_tasks=True),
    "unclaim": TimeoutAction(Message("Put the task back in the shared inbox"), is_for_tasks=True),
    "resume": TimeoutAction(Message("Go on without an answer"), (_OUTCOME,)),
    "call": TimeoutAction(Message("Run an action"), (_ACTION, *RETRY_KEYS)),
    "escalate": TimeoutAction(Message("Alert someone"), (_TO,)),
}
_DO = Key("do", one_of(*TIMEOUT_ACTIONS), "What happens.", is_required=True)
_EXTRAS = [key.but(is_required=False) for action in TIMEOUT_ACTIONS.values() for key in action.keys]


def _read_timeout(given: Keys) -> Timeout:
    own = TIMEOUT_ACTIONS[do := _DO.read(given)].keys
    given.refuse(
        set(names(_EXTRAS)) - set(names(own)),
        lambda key: Message("A timeout that does “%(do)s” cannot have “%(key)s”.", do=do, key=key),
    )
    every, times = _EVERY.read(given), _TIMES.read(given)
    if times and times > 1 and not every:
        raise given.node.error(needs("times", "every"))
    if every and not every.count:
        raise given["every"].error(Message("“every” cannot be zero."))
    return Timeout(
        when=read_when(given),
        do=do,
        every=every,
        times=times or (_ENDLESS if every else 1),
        to=_TO.read(given) if _TO in own else None,
        outcome=_OUTCOME.read(given),
        call=read_call(given, _ACTION) if _ACTION in own else None,
        line=given.node.line,
    )


TIMEOUT = mapping(_read_timeout, *WHEN_KEYS, _DO, *_EXTRAS)
