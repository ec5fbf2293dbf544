"""A workflow once it has been read: immutable, and shared between threads for the life of the process."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from decimal import Decimal
from enum import StrEnum
from typing import TYPE_CHECKING, Literal

from portal.caching import cached_property
from portal.durations import Duration
from portal.money import Amount
from portal.workflow.calendars import DeclaredCalendar
from portal.workflow.expressions import Expression
from portal.workflow.graph import Graph
from portal.workflow.nodes import Node
from portal.workflow.reports import AnswerReport
from portal.workflow.roles import RoleText
from portal.workflow.tables import DeclaredTable, tables_listed_in
from portal.workflow.text import Text, reading_locale
from portal.workflow.timing import Clock, Schedule
from portal.workflow.values import Value

if TYPE_CHECKING:
    from portal.fields.base import Field
    from portal.steps.base import Work
    from portal.steps.task import Task


@dataclass(frozen=True)
class Assign:
    """Some addresses, or a role, or with neither the applicant."""

    emails: tuple[Text, ...] | None = None
    role: RoleText | None = None

    @property
    def is_applicant(self) -> bool:
        return self.emails is None and self.role is None


@dataclass(frozen=True)
class When:
    """A duration after parking, or a date that an expression gives, or with both the earlier one."""

    after: Duration | None = None
    at: Expression | None = None
    time_of_day: time | None = None


@dataclass(frozen=True)
class Rule:
    check: Expression
    message: Text
    field: str | None


@dataclass(frozen=True)
class Shown:
    """A step's answers, or one of them, as the file names it: `step` or `step.field`."""

    step: str
    field: str | None
    line: int


@dataclass(frozen=True)
class ListOrder:
    by: Shown
    descending: bool = False


@dataclass(frozen=True)
class Budget:
    column: Shown
    amount: Decimal
    spent: Shown | None = None
    restart: str = "never"


@dataclass(frozen=True)
class WorkList:
    """How the inbox lays out the tasks of one step."""

    columns: tuple[Shown, ...] = ()
    order: tuple[ListOrder, ...] = ()
    totals: tuple[Shown, ...] = ()
    budget: Budget | None = None


@dataclass(frozen=True)
class Call:
    """An action or a webhook, and how often it is tried."""

    name: str
    attempts: int
    retry_after: Duration


@dataclass(frozen=True)
class Timeout:
    when: When
    do: str
    every: Duration | None = None
    times: int = 1
    to: Assign | None = None
    outcome: str | None = None
    call: Call | None = None
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Flow:
    to: str
    line: int
    when: Expression | None = None
    is_else: bool = False
    # None when the author said nothing, which `portal check` may question.
    withdraw: bool | tuple[str, ...] | None = None


@dataclass(frozen=True)
class Join:
    wait: Literal["all"] | int
    after: Duration | None = None
    keeps_late: bool = False


class Result(StrEnum):
    GRANTED = "granted"
    REFUSED = "refused"


@dataclass(frozen=True)
class Ending:
    """What reaching a step means for the applicant, and how they are told."""

    result: Result
    is_tacit: bool = False  # the author means silence to grant
    reason: Text | None = None
    sends_mail: bool = True
    mail_subject: Text | None = None
    mail_body: Text | None = None


@dataclass(frozen=True)
class MailWords:
    """An author's words for one kind of mail. Portal's own stand for any that are left out."""

    subject: Text | None = None
    body: Text | None = None
    button: Text | None = None
    line: int = 0


@dataclass(frozen=True)
class Step:
    name: str
    line: int
    title: Text
    work: "Work"
    description: Text | None = None
    status: Text | None = None
    waiting: Text | None = None
    ending: Ending | None = None
    flows: tuple[Flow, ...] = ()
    takes_first: bool = False
    join: Join | None = None
    merges_freely: bool = False  # `join: none`: running once for each branch that arrives is meant
    for_each: Expression | None = None
    until: Expression | None = None
    allow_empty: bool = False
    timeouts: tuple[Timeout, ...] = ()
    work_list: WorkList | None = None

    @cached_property
    def task(self) -> "Task | None":
        return self.work.task

    @cached_property
    def fields(self) -> "dict[str, Field]":
        return self.task.fields if self.task else {}


@dataclass(frozen=True, eq=False)
class Workflow:
    key: str
    title: Text
    start: str
    steps: dict[str, Step]
    source: str = field(repr=False)
    description: Text | None = None
    subject: Text | None = None
    applicant: Expression | None = None
    team: RoleText | None = None
    category: Text | None = None
    keywords: Text | None = None
    # Without an offset these are read in the site's time zone.
    opens: datetime | None = None
    closes: datetime | None = None
    listed: bool = True
    sign_in: bool = False
    confirm_email: bool = False
    withdrawable: bool = False
    on_cancel: str | None = None
    messages: bool = True
    reuse: bool = False
    retention: Duration | None = None
    mails: dict[str, MailWords] = field(default_factory=dict)
    waiting: dict[str, Text | None] = field(default_factory=dict)
    tables: dict[str, DeclaredTable] = field(default_factory=dict)
    calendars: dict[str, DeclaredCalendar] = field(default_factory=dict)
    clock: Clock | None = None
    schedule: Schedule | None = None
    reports: dict[str, AnswerReport] = field(default_factory=dict)
    scenarios: Node | None = field(default=None, repr=False)

    @cached_property
    def graph(self) -> Graph:
        flows = {name: [flow.to for flow in step.flows] for name, step in self.steps.items()}
        if self.on_cancel:
            # It can follow any step, but all that is sure to have come before it is the first.
            flows[self.start].append(self.on_cancel)
        then = self.clock and self.clock.then
        if then and then not in Graph(self.start, flows).dominators:
            # The clock can lead there from anywhere, so no step but the first is sure to come before.
            flows[self.start].append(then)
        return Graph(self.start, flows, self.steps)

    @cached_property
    def cancellation_steps(self) -> set[str]:
        return {self.on_cancel} | self.graph.reachable_from(self.on_cancel) if self.on_cancel else set()

    @cached_property
    def place_fields(self) -> "dict[str, Field]":
        """Give the questions that take places, by `step.field` or `step.group.field`."""
        return {path: each for step in self.steps.values() for path, each in step.work.place_fields(step.name)}

    @cached_property
    def has_endings(self) -> bool:
        return any(step.ending for step in self.steps.values())

    @property
    def can_list_tables(self) -> bool:
        """Say whether `tables` in an expression means its tables, and not a step of that name."""
        return bool(self.tables) and "tables" not in self.steps

    @cached_property
    def listed_tables(self) -> dict[str, set[str]]:
        """Give each table that is read as a list, with the steps that read it. The first stands for the file's top."""
        from portal.workflow.names import expressions_in  # which imports this module

        readers: dict[str, set[str]] = {}
        if self.can_list_tables:
            for step, part in ((self.start, replace(self, steps={}, scenarios=None)), *self.steps.items()):
                for name in tables_listed_in(expressions_in(part)) & self.tables.keys():
                    readers.setdefault(name, set()).add(step)
        return readers

    @property
    def joins(self) -> Iterator[Step]:
        return (step for step in self.steps.values() if step.join)

    def option_label(self, step: str, name: str, value: Value, language: str) -> str | None:
        """Give the words for an answer in a text: an option's label, or what its type writes."""
        if step not in self.steps:
            return None
        if isinstance(value, int | Decimal) and (currency := self.steps[step].work.currency_of(name, self)):
            return Amount.of(value, currency).in_language(reading_locale(language))
        if not (options := self.steps[step].work.options_of(name)):
            asked = self.steps[step].work.field_at(name)
            return asked.kind.quote(asked, value, language) if asked and isinstance(value, asked.kind.stores) else None
        chosen = value if isinstance(value, list) else [value]
        if all(isinstance(each, str) and each in options for each in chosen):
            return ", ".join(options[each].render(language) for each in chosen)
        return None
