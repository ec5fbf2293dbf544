"""What the check finds, as data: each finding's kind, its place in the workflow, and the way there."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from portal.i18n import Message
from portal.workflow.operations import describe
from portal.workflow.problems import Problem
from portal.workflow.values import Value


class Kind(Enum):
    NO_FLOW_TO_STEP = auto()
    STEP_NEVER_RUNS = auto()
    OUTCOME_WITHOUT_FLOW = auto()
    DEAD_END = auto()
    STUCK_JOIN = auto()
    LEAVES_OTHER_BRANCHES = auto()
    MEETING_WITHOUT_JOIN = auto()
    MULTIPLYING_LOOP = auto()
    LOOP_WITHOUT_WAIT = auto()
    LOOP_WITHOUT_EXIT = auto()
    ANSWER_READ_EARLY = auto()
    IMPOSSIBLE_VALUE = auto()
    FAILING_EXPRESSION = auto()
    UNREACHABLE_THRESHOLD = auto()
    TYPED_ROLE = auto()
    NEVER_OPEN = auto()
    WRONG_COLUMN = auto()
    GRANT_BY_TIMEOUT = auto()
    GRANT_BY_CLOCK = auto()
    GRANT_BY_SKIP = auto()
    GRANT_BY_EMPTY_LIST = auto()
    GRANT_BY_JOIN_DEADLINE = auto()
    GRANT_WITHOUT_WAITING = auto()
    GRANT_BY_UNNAMED_OUTCOME = auto()
    BOTH_ENDINGS = auto()
    MISSING_ON_SITE = auto()


class Silence(StrEnum):
    """How a step went on with no answer."""

    TIMEOUT = "timeout"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class TakenMove:
    """One move on the way to a flaw. `answers` are those that mattered, as `outcome`, `amount` or `rows[0].amount`."""

    step: str
    item: str | None = None
    answers: tuple[tuple[str, Value], ...] = ()
    silence: Silence | None = None

    def __str__(self) -> str:
        given = [value if name == "outcome" and value else f"{name}: {written(value)}" for name, value in self.answers]
        name = self.step if self.item is None else f"{self.step}[{self.item}]"
        return f"{name} ({self.silence or ', '.join(given)})" if self.silence or given else name


@dataclass(frozen=True)
class Finding:
    kind: Kind
    line: int
    summary: Message
    step: str | None = None
    flow: int | None = None  # its place among the step's flows
    field: str | None = None
    way: tuple[TakenMove, ...] = ()
    is_warning: bool = True

    @property
    def message(self) -> Message:
        return with_way(self.summary, [str(turn) for turn in self.way])

    @property
    def problem(self) -> Problem:
        return Problem(self.line, self.message, self.step, self.is_warning)


def with_way(summary: Message, turns: Sequence[str]) -> Message:
    if not turns:
        return summary
    return Message("%(problem)s To get there: %(answers)s.", problem=summary, answers=" → ".join(turns))


def written(value: Value) -> str:
    return f"[{', '.join(map(describe, value))}]" if isinstance(value, list) else describe(value)
