"""The keys that any step may have, and the reading of a step."""

from dataclasses import replace

from portal.i18n import Message
from portal.loader.endings import ENDING
from portal.loader.flows import FLOW, JOIN, LATE
from portal.loader.timeouts import TIMEOUT, TIMEOUT_ACTIONS
from portal.loader.work_lists import LIST
from portal.steps import KINDS, kind_of
from portal.steps.base import Work
from portal.workflow import limits
from portal.workflow.expressions import Expression, parse_expression
from portal.workflow.keys import (
    CONDITION,
    COUNT,
    EXPRESSION,
    FLAG,
    LONG_TEXT,
    NODE,
    TEXT,
    Input,
    Key,
    any_of,
    enum,
    group,
    list_of,
    names,
    one_of,
    read_keys,
    short_or_long,
)
from portal.workflow.model import Step
from portal.workflow.nodes import Keys, Node, needs
from portal.workflow.problems import invalid
from portal.workflow.text import Text

_SPLIT = (
    one_of("all", "first")
    .then(lambda word: word == "first")
    .but(
        choices={"": Message("Take them all, in parallel"), "first": Message("Take only the first")},
    )
)
_BRANCHES, _REPEATING = Message("Parallel branches"), Message("Repetition and votes")
_NEEDED = NODE.but(
    schema=any_of(COUNT, enum(("majority", "all"))),
    input=Input.LINE,
    choices={"majority": Message("More than half"), "all": Message("All of them")},
    otherwise=Message("This many"),
)
_VOTE = group(
    Key(
        "outcome",
        NODE.but(input=Input.OUTCOME),
        "The outcome that is counted.",
        Message("Or once a vote is settled on the outcome"),
        is_required=True,
    ),
    Key("count", _NEEDED, "How many it needs.", Message("Votes needed"), is_required=True),
)
STEP_KEYS = (
    Key("title", TEXT, "Default: made from the step’s name.", Message("Title")),
    Key("description", LONG_TEXT, "Shown above the form.", Message("Introduction"), is_rare=True),
    Key("status", TEXT, "What the applicant sees from this step on.", Message("Status shown to the applicant")),
    Key(
        "waiting",
        LONG_TEXT,
        "What the status page says while the step waits.",
        Message("What the applicant reads meanwhile"),
        hint=Message("Say what the case is waiting for, and whether they have anything to do."),
        is_rare=True,
    ),
    Key("ending", ENDING, "What reaching it means for the applicant.", Message("Ending")),
    Key(
        "next",
        list_of(FLOW),
        "Where the token goes. Several flows run in parallel.",
        Message("Route"),
        default=(),
        attribute="flows",
    ),
    Key("join", JOIN, "Gathers parallel branches.", Message("When several branches arrive"), fold=_BRANCHES),
    LATE,
    Key(
        "split",
        _SPLIT,
        "With first, only the first flow that holds is taken.",
        Message("When several routes apply"),
        default=False,
        is_rare=True,
        attribute="takes_first",
        fold=_BRANCHES,
    ),
    Key(
        "for_each",
        EXPRESSION.but(input=Input.ITEMS),
        "One token for each item of this list.",
        Message("Repeat for each of"),
        is_rare=True,
        fold=_REPEATING,
        hint=Message("For a vote, list the voters’ addresses, and let each address of the list answer."),
    ),
    Key(
        "until",
        short_or_long(CONDITION, _VOTE),
        "Ends a for_each early.",
        Message("Stop as soon as"),
        is_rare=True,
        fold=_REPEATING,
    ),
    Key(
        "list",
        LIST.but(input=Input.PAGE),
        "The columns, order and totals of this step’s tasks in the inbox.",
        Message("List of these tasks in the inbox"),
        attribute="work_list",
        is_rare=True,
        hint=Message("Its columns, its order, its totals and a budget."),
    ),
    Key(
        "allow_empty",
        FLAG,
        "An empty for_each goes on, and is no incident.",
        Message("Go on if the list is empty"),
        default=False,
        is_rare=True,
        fold=_REPEATING,
    ),
    Key(
        "timeouts", list_of(TIMEOUT), "What happens while the step waits.", Message("Reminder or deadline"), default=()
    ),
)
STEP = NODE.but(keys=lambda data: (*STEP_KEYS, *kind_of(data).keys))


def every_step_key() -> list[Key]:
    return [*STEP_KEYS, *(key for kind in KINDS for key in kind.keys)]


def read_step(key: Node, node: Node) -> Step:
    name, given = key.name(), node.keys(names(every_step_key()))
    kind = kind_of(given.given)
    given.refuse(given.given.keys() - names((*STEP_KEYS, *kind.keys)), _misplaced)
    work = kind.read(given)
    _refuse_what_has_no_effect(given, work)
    values = read_keys(given, (each for each in STEP_KEYS if each is not LATE))
    values["title"] = values["title"] or Text.from_name(name)
    if "late" in given and "late" not in given["join"].key_lines:
        values["join"] = replace(values["join"], keeps_late=LATE.read(given))
    if isinstance(values["until"], dict):
        values["until"] = _vote_is_settled(name, work, given["until"].line, **values["until"])
    step = Step(name, key.line, work=work, merges_freely="join" in given and not values["join"], **values)
    for timeout in step.timeouts:
        if TIMEOUT_ACTIONS[timeout.do].is_for_tasks and not (work.task or (timeout.do == "remind" and work.can_remind)):
            advice = Message("Only a step with a form or outcomes can “%(do)s”. Try “escalate”.", do=timeout.do)
            raise invalid(timeout.line, advice)
    return step


def _misplaced(key: str) -> Message:
    markers = [marker for kind in KINDS if key in names(kind.keys) for marker in kind.markers]
    if key in markers:
        return Message("A step does one thing: move “%(key)s” to a step of its own.", key=key)
    return Message("“%(key)s” belongs in a step that has one of: %(keys)s.", key=key, keys=", ".join(markers))


def _refuse_what_has_no_effect(given: Keys, work: Work) -> None:
    given.refuse_without("for_each", "until", "allow_empty")
    if "join" not in given or given["join"].value == "none":
        given.refuse(("late",), lambda key: needs(key, "join"))
    if not work.task:
        given.refuse(("list",), lambda key: Message("Only a step with a form or outcomes has a list of tasks."))
    if not work.parks:
        given.refuse(("timeouts",), lambda key: Message("This step never waits, so it cannot have timeouts."))
        given.refuse(("waiting",), lambda key: Message("This step never waits, so nobody would read “waiting”."))


def _vote_is_settled(step: str, work: Work, line: int, outcome: Node, count: Node) -> Expression:
    """Build a vote's `until`, which holds once enough give the outcome, or once that can no longer happen."""
    word = outcome.one_of(work.task.outcomes) if work.task and work.task.outcomes else outcome.word()
    shares = {"majority": f"(len({step}) + remaining) // 2 + 1", "all": f"len({step}) + remaining"}
    needed = count.integer(1, limits.FOR_EACH_WIDTH) if count.string().isdigit() else shares[count.one_of(shares)]
    return parse_expression(f"not 0 < {needed} - sum(r.outcome == {word!r} for r in {step}) <= remaining", line)
