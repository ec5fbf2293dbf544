"""What the engine knows of a case. Tokens, answers and incidents take their numbers from one counter per case."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from typing import Protocol

from portal.copying import Copyable
from portal.durations import Calendar
from portal.i18n import Message
from portal.workflow.model import Result
from portal.workflow.tables import TableSource
from portal.workflow.timing import Clock
from portal.workflow.values import Value


class CaseState(StrEnum):
    RUNNING = "running"
    COMPLETED = "completed"
    CANCELLED = "cancelled"
    FAILED = "failed"


class TokenState(StrEnum):
    ACTIVE = "active"
    PARKED = "parked"
    WAITING = "waiting"
    DONE = "done"
    WITHDRAWN = "withdrawn"
    ERROR = "error"


LIVE = (TokenState.ACTIVE, TokenState.PARKED, TokenState.WAITING, TokenState.ERROR)


class Phase(StrEnum):
    """How far a token is through its step, which is where a retry picks it up."""

    JOIN = "join"
    ENTER = "enter"
    WORK = "work"
    GATHER = "gather"
    LEAVE = "leave"


@dataclass(frozen=True)
class Timer:
    due: datetime
    timeout: int | None = None  # its place in the step's `timeouts`; None for the step's own wait or join deadline
    fired: int = 0


@dataclass(frozen=True)
class Token(Copyable):
    number: int
    step: str
    state: TokenState
    phase: Phase
    created_at: datetime
    lineage: Mapping[str, int] = field(default_factory=dict)  # step -> this branch's latest visit
    sees: Mapping[str, int] = field(default_factory=dict)  # step -> the answer that this branch reads
    late_for: Mapping[str, int] = field(default_factory=dict)  # join -> the cohort that fired without this branch
    previous: int | None = None  # this branch's earlier visit to the same step
    answer: int | None = None  # the answer that it wrote
    # A for_each has one "fan" token, which counts, and one token per item, which names its fan.
    remaining: int | None = None
    totals: str | None = None  # for its `until`; forgotten when an answer that they count is replaced
    fan: int | None = None
    item: Value = None
    recipients: tuple[str, ...] = ()  # a link names a place in this tuple
    role: str | None = None
    for_applicant: bool = False
    claimed_by: int | None = None
    generation: int = 0  # raised to revoke its links, and results still on their way
    assigned_again: int = 0  # the generation in which its step's `assign` was last worked out anew, if ever
    timers: tuple[Timer, ...] = ()
    due: datetime | None = None  # when people would call it late
    # Set while the case's clock runs out before the token's own due date, and so has taken its place in `due`.
    own_due: datetime | None = None
    clock_due: datetime | None = None
    has_incident: bool = False
    # Each send-back is stored as an answer. A reviewer's task names its latest ones; an applicant's, those to settle.
    sent_back: tuple[int, ...] = ()
    fixes: tuple[int, ...] = ()
    parked_at: datetime | None = None
    ended_at: datetime | None = None

    @property
    def is_live(self) -> bool:
        return self.state in LIVE

    @property
    def is_fan(self) -> bool:
        return self.remaining is not None

    @property
    def is_task(self) -> bool:
        return self.state is TokenState.PARKED and bool(self.recipients or self.role or self.for_applicant)

    @property
    def is_paused(self) -> bool:
        """Say whether this task waits for the answers that its holder has sent back."""
        return self.state is TokenState.WAITING and self.phase is Phase.WORK and bool(self.sent_back)

    @property
    def was_handed_over(self) -> bool:
        """Say whether its people were chosen by staff or by a timeout, in place of those that its step names."""
        return self.generation > (self.assigned_again or 1)

    @property
    def follows_clock(self) -> bool:
        """Say whether its due date is that of the case's clock."""
        return self.clock_due is not None and self.due == self.clock_due

    @property
    def deadline(self) -> datetime | None:
        return min((timer.due for timer in self.timers), default=None)


@dataclass(frozen=True)
class Answer:
    number: int
    step: str
    token: int
    values: Value  # a mapping; for a whole for_each, a list of them


class IncidentKind(StrEnum):
    """What an incident is about."""

    EXPRESSION = "expression"
    DEAD_END = "dead_end"
    NOBODY = "nobody"
    EMPTY = "empty"
    JOIN = "join"
    LOOP = "loop"
    ACTION = "action"
    TIMEOUT = "timeout"
    FORM = "form"  # answers were accepted although one of the form's expressions failed
    ENDING = "ending"


@dataclass(frozen=True)
class Incident:
    number: int
    token: int
    step: str
    kind: IncidentKind
    message: Message
    timeout: int | None = None


class ClockState(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    STOPPED = "stopped"  # in time
    EXPIRED = "expired"


@dataclass(frozen=True)
class CaseClock:
    """Where a case stands against its workflow's time limit."""

    state: ClockState
    since: datetime
    first_due: datetime  # before any pause or move
    due: datetime  # during a pause, as it was when the pause began
    calendar: Calendar  # the site's when `due` was last worked out, in which it is read as a day
    paused_at: datetime | None = None
    quoted_by: int | None = None  # the token whose step gave the status, if that quotes the due date

    def due_day(self, declared: Clock, today: date) -> date:
        """Give the last day. During a pause, that is the one which it would be if the pause ended today."""
        calendar = self.calendar
        if not self.paused_at:
            return calendar.today(self.due)
        if declared.restarts:
            return calendar.today(calendar.after(calendar.moment(today), declared.after))
        paused = calendar.today(self.paused_at)
        return calendar.shift(calendar.today(self.due), paused, max(paused, today), declared.after.is_in_business_days)

    @property
    def is_open(self) -> bool:
        return self.state in (ClockState.RUNNING, ClockState.PAUSED)

    @property
    def deadline(self) -> datetime | None:
        """Give when it will run out, if it is running."""
        return self.due if self.state is ClockState.RUNNING else None

    @property
    def limit(self) -> datetime | None:
        """Give the moment from which open tasks are late."""
        return self.due if self.state in (ClockState.RUNNING, ClockState.EXPIRED) else None


@dataclass(frozen=True)
class Case(Copyable):
    reference: str
    language: str
    state: CaseState = CaseState.RUNNING
    status: Mapping[str, str] | None = None  # by language
    applicant: str | None = None
    next_number: int = 1
    signals: Mapping[str, int] = field(default_factory=dict)  # sent early: name -> the answer that holds its data
    ending: Result | None = None
    table_copies: Mapping[str, int] = field(default_factory=dict, kw_only=True)  # name -> the answer with its rows
    team: str | None = None
    is_passed_on: bool = False  # staff chose the team, so the answers do not
    received: date | None = None  # the day on which the request arrived; None in a case of an earlier release
    clock: CaseClock | None = None
    awaits_opinion: bool = False  # staff have asked for one, and nothing is to be decided without it


class Snapshot(Protocol):
    """A case, read on demand, so that one answer among a thousand does not load the other 999."""

    tables: TableSource | None

    @property
    def case(self) -> Case: ...

    def branches(self) -> Iterable[Token]:
        """List the live tokens, without the items of any for_each."""

    def past_branches(self) -> Iterable[Token]:
        """List the tokens that have ended, without the items of any for_each."""

    def items(self, fan: int) -> Iterable[Token]:
        """List every item of one for_each, ended or not."""

    def token(self, number: int) -> Token | None: ...

    def answers(self, numbers: Iterable[int]) -> Mapping[int, Answer]: ...

    def open_incidents(self) -> Iterable[Incident]: ...

    def members_of(self, role: str) -> Collection[str] | None:
        """List the addresses of those who have a role; None in a trial, which has no staff."""
