"""One command's working copy of a case. It remembers what changed and decides nothing."""

from collections import defaultdict, deque
from datetime import datetime
from typing import Any

from portal.caching import cached_property
from portal.durations import Calendar
from portal.engine.changes import (
    Changes,
    Effect,
    Escalate,
    Event,
    Invite,
    RunAction,
    StartChild,
    TransactionEffect,
)
from portal.engine.scopes import scope_of
from portal.engine.state import Answer, Incident, IncidentKind, Phase, Snapshot, Token, TokenState
from portal.engine.table_copies import current_rows, kept_rows
from portal.i18n import Message
from portal.workflow.evaluation import Meter, Scope
from portal.workflow.model import Step, Workflow
from portal.workflow.values import Value


class Run:
    def __init__(self, workflow: Workflow, snapshot: Snapshot, now: datetime, calendar: Calendar) -> None:
        self.workflow, self.now, self.calendar = workflow, now, calendar
        self.case = snapshot.case
        self.clock_before = self.case.clock
        self.ready: deque[int] = deque()
        self.events: list[Event] = []
        self.effects: list[Effect] = []
        self.transaction_effects: list[TransactionEffect] = []
        self.last_ended: Token | None = None
        self.applicant_is_here = False
        self._meter = Meter()
        self._snapshot = snapshot
        self.members_of = snapshot.members_of
        self._stored = {token.number: token for token in snapshot.branches()}
        self._tokens = dict(self._stored)
        self._branches = dict.fromkeys(self._stored)
        self._items: dict[int, list[int]] = {}
        self._loaded_fans: set[int] = set()
        self._written: dict[int, Answer] = {}
        self._opened: dict[int, Incident] = {}
        self._closed: list[int] = []

    def step(self, token: Token) -> Step:
        return self.workflow.steps[token.step]

    def find(self, number: int) -> Token | None:
        if number not in self._tokens and (token := self._snapshot.token(number)):
            self._stored[number] = self._tokens[number] = token
        return self._tokens.get(number)

    def __getitem__(self, number: int) -> Token:
        return self.find(number) or self._tokens[number]

    def branches(self) -> list[Token]:
        return [self._tokens[number] for number in self._branches]

    def items(self, fan: Token) -> list[Token]:
        numbers = self._items.setdefault(fan.number, [])
        if fan.number in self._stored and fan.number not in self._loaded_fans:
            self._loaded_fans.add(fan.number)
            for token in self._snapshot.items(fan.number):
                self._stored.setdefault(token.number, token)
                self._tokens.setdefault(token.number, token)
                numbers.append(token.number)
        return [self._tokens[number] for number in sorted(numbers)]

    def live_tokens(self) -> list[Token]:
        branches = self.branches()
        return branches + [item for fan in branches if fan.is_fan for item in self.items(fan) if item.is_live]

    def all_branches(self) -> list[Token]:
        """List every token but the items of a for_each, ended or not. It reads the whole case."""
        for token in self._snapshot.past_branches():
            if token.number not in self._tokens:
                self._stored[token.number] = self._tokens[token.number] = token
        return [token for token in self._tokens.values() if not token.fan]

    def latest_answers(self) -> dict[str, int]:
        """Give each step's latest answer on any branch, ended or not. It reads the whole case."""
        seen: dict[str, int] = {}
        for token in self.all_branches():
            seen |= {step: max(number, seen.get(step, 0)) for step, number in token.sees.items()}
        steps = [step for step in seen if step in self.workflow.steps]
        # A branch that has ended still sees an answer that was corrected since.
        authors = (self[answer.token] for answer in self.answers([seen[step] for step in steps]))
        return {step: author.answer or seen[step] for step, author in zip(steps, authors, strict=True)}

    def loaded_tokens(self) -> list[Token]:
        """List the tokens that this command has read or made so far."""
        return list(self._tokens.values())

    def next_number(self) -> int:
        self.case = self.case.but(next_number=self.case.next_number + 1)
        return self.case.next_number - 1

    def create(self, step: str, phase: Phase, **details: Any) -> Token:
        token = Token(self.next_number(), step, TokenState.ACTIVE, phase, self.now, **details)
        self._tokens[token.number] = token
        if token.fan:
            self._items.setdefault(token.fan, []).append(token.number)
        else:
            self._branches[token.number] = None
        return token

    def update(self, token: Token, **details: Any) -> Token:
        self._tokens[token.number] = token = self._tokens[token.number].but(**details)
        return token

    def queue(self, token: Token, phase: Phase) -> None:
        self.update(token, state=TokenState.ACTIVE, phase=phase, timers=())
        self.ready.append(token.number)

    def end(self, token: Token, state: TokenState = TokenState.DONE) -> None:
        self.close_incidents(token)
        self.last_ended = self.update(token, state=state, timers=(), totals=None, ended_at=self.now)
        self._branches.pop(token.number, None)

    def withdraw(self, token: Token) -> None:
        if not (token := self[token.number]).is_live:
            return
        for item in self.items(token) if token.is_fan else ():
            self.withdraw(item)
        self.abandon_work(token)
        self.end(token, TokenState.WITHDRAWN)

    def abandon_work(self, token: Token) -> None:
        step = self.workflow.steps.get(token.step)
        if token.phase is Phase.WORK and step:
            step.work.withdraw(self, token)

    def answers(self, numbers: list[int]) -> list[Answer]:
        stored = self._snapshot.answers([number for number in numbers if number not in self._written])
        return [self._written.get(number) or stored[number] for number in numbers]

    def answer(self, number: int) -> Answer:
        return self._written.get(number) or self._snapshot.answers([number])[number]

    def scope(self, token: Token) -> Scope:
        return scope_of(
            self.workflow,
            self.case,
            self[token.number],
            self.answer,
            self.calendar.today(self.now),
            self._meter,
            tables=self._snapshot.tables,
        )

    def store(self, step: str, token: int, values: Value) -> int:
        """Store an answer. The caller must record an event that names it, or the trail would not cover it."""
        number = self.next_number()
        self._written[number] = Answer(number, step, token, values)
        return number

    def write(self, token: Token, values: Value, event: str, **data: Any) -> Token:
        """File a token's answers under its step, where its branch will see them."""
        token = self[token.number]
        number = self.store(token.step, token.number, {**values, "item": token.item} if token.fan else values)
        self.events.append(Event(event, {"step": token.step, "token": token.number, **data}, answer=number))
        return self.update(token, answer=number, sees=token.sees if token.fan else {**token.sees, token.step: number})

    def record(self, event: str, token: Token, personal: dict[str, Any] | None = None, **data: Any) -> None:
        self.events.append(Event(event, {"step": token.step, "token": token.number, **data}, personal or {}))

    def open_incidents(self) -> list[Incident]:
        return sorted((each for found in self._open.values() for each in found), key=lambda each: each.number)

    def incidents_of(self, token: int) -> list[Incident]:
        return list(self._open[token])

    @cached_property
    def _open(self) -> dict[int, list[Incident]]:
        """By token, and read only by the few commands that meet an incident."""
        found = defaultdict(list)
        for incident in self._snapshot.open_incidents():
            found[incident.token].append(incident)
        return found

    def report(self, token: Token, kind: IncidentKind, message: Message, timeout: int | None = None) -> None:
        """Open an incident and leave the token as it is."""
        incident = Incident(self.next_number(), token.number, token.step, kind, message, timeout)
        self._opened[incident.number] = incident
        self._open[token.number].append(incident)
        self.update(token, has_incident=True)
        self.record("incident.opened", token, incident=incident.number, trouble=kind.value)

    def halt(self, token: Token, kind: IncidentKind, message: Message) -> None:
        """Stop this branch until someone resolves the incident. Its siblings go on."""
        self.report(self.update(token, state=TokenState.ERROR, timers=()), kind, message)

    def close_incident(self, incident: Incident) -> None:
        self._closed.append(incident.number)
        self._open[incident.token].remove(incident)
        self.update(self[incident.token], has_incident=bool(self._open[incident.token]))

    def close_incidents(self, token: Token, kind: IncidentKind | None = None) -> None:
        for incident in self.incidents_of(token.number) if self[token.number].has_incident else ():
            if kind in (None, incident.kind):
                self.close_incident(incident)

    def _copy_tables(self) -> None:
        """Keep each table that the steps reached read as a list. The source gives the rows that they have just seen."""
        reached = {token.step for number, token in self._tokens.items() if token != self._stored.get(number)}
        for name, readers in self.workflow.listed_tables.items():
            table = self.workflow.tables[name]
            if readers & reached and kept_rows(self.case, table, self.answer) is None:
                if (rows := current_rows(self._snapshot.tables, table, self.case.language)) is None:
                    continue
                number = self.store("", 0, {"rows": rows})
                self.case = self.case.but(table_copies={**self.case.table_copies, name: number})
                self.events.append(Event("table.copied", {"name": name}, answer=number))

    def changes(self) -> Changes:
        if self.workflow.listed_tables:
            self._copy_tables()
        tokens, stored = self._tokens, self._stored
        return Changes(
            case=self.case,
            created=[token for number, token in tokens.items() if number not in stored],
            updated=[(before, tokens[number]) for number, before in stored.items() if tokens[number] != before],
            answers=list(self._written.values()),
            opened=list(self._opened.values()),
            closed=self._closed,
            events=self.events,
            effects=[effect for effect in self.effects if self._is_still_wanted(effect)],
            transaction_effects=self.transaction_effects,
            work=self._meter.work,
        )

    def _is_still_wanted(self, effect: Effect) -> bool:
        """Say whether an effect still applies: a token can park and be withdrawn within one command."""
        needs_token = isinstance(effect, Invite | Escalate | StartChild) or (
            isinstance(effect, RunAction) and effect.timeout is None
        )
        return not needs_token or self[effect.token].is_live
