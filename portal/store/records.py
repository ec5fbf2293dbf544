"""Between rows and the engine's immutable values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime
from typing import Any

from portal.copying import Copyable
from portal.durations import Calendar
from portal.engine.state import (
    Answer,
    Case,
    CaseClock,
    CaseState,
    ClockState,
    Incident,
    IncidentKind,
    Phase,
    Timer,
    Token,
    TokenState,
)
from portal.i18n import Message
from portal.store.database import table
from portal.store.models.cases import CaseRow, TokenRow
from portal.workflow import values
from portal.workflow.model import Result


@dataclass(frozen=True)
class StoredCase(Copyable):
    """A case's row as it was read. It is never written back: see portal.store.changes."""

    id: int
    tenant_id: int
    workflow_id: int
    version_id: int
    reference: str
    state: str
    status: Mapping[str, str] | None
    language: str
    applicant: str | None
    status_generation: int
    next_number: int
    signals: Mapping[str, int] | None
    external_reference: str | None
    parent_id: int | None
    parent_token: int | None
    parent_generation: int | None
    depth: int
    event_count: int
    unfed_from: int | None
    last_mac: str
    signed_head: str
    is_held: bool
    created_at: datetime
    updated_at: datetime
    ended_at: datetime | None
    awaits_seal: int | None = None
    awaits_sort_keys: int | None = None
    ending: str | None = None
    table_copies: Mapping[str, int] | None = None
    team: str | None = None
    is_passed_on: bool = False
    received: date | None = None
    clock: Mapping[str, Any] | None = None
    clock_due: datetime | None = None
    unread_by_staff: int | None = None
    unread_by_applicant: int | None = None
    open_opinions: int | None = None
    awaited_opinions: int | None = None
    is_linked: bool = False

    @property
    def is_running(self) -> bool:
        return self.state == CaseState.RUNNING

    def arrival_day(self, calendar: Calendar) -> date:
        return self.received or calendar.today(self.created_at)

    def for_engine(self) -> Case:
        state, signals = CaseState(self.state), self.signals or {}
        ending = Result(self.ending) if self.ending else None
        return Case(
            self.reference,
            self.language,
            state,
            self.status,
            self.applicant,
            self.next_number,
            signals,
            ending,
            table_copies=self.table_copies or {},
            team=self.team,
            is_passed_on=self.is_passed_on,
            received=self.received,
            clock=_clock_from(self.clock) if self.clock else None,
            awaits_opinion=self.is_running and bool(self.awaited_opinions),
        )


_CASE_NAMES = [field.name for field in fields(StoredCase)]
CASE_COLUMNS = [table(CaseRow).c[name] for name in _CASE_NAMES]
_TOKEN_NAMES = (
    *("number", "step", "state", "phase", "fan", "remaining", "answer", "item", "recipients", "role", "claimed_by"),
    *("generation", "memory", "due", "created_at", "parked_at", "ended_at"),
)
TOKEN_COLUMNS = [table(TokenRow).c[name] for name in _TOKEN_NAMES]
_BLANK_TOKEN = Token(0, "", TokenState.ACTIVE, Phase.ENTER, datetime.min.replace(tzinfo=UTC))


def case_from(row: Sequence[Any]) -> StoredCase:
    """Build a case from a row that starts with CASE_COLUMNS."""
    case = object.__new__(StoredCase)  # A frozen class's __init__ takes four times as long.
    vars(case).update(zip(_CASE_NAMES, row, strict=False))
    return case


def _clock_from(stored: Mapping[str, Any]) -> CaseClock:
    moments = _read_moments(stored, "since", "first_due", "due", "paused_at")
    state, calendar = ClockState(stored["state"]), Calendar(*stored["calendar"])
    return CaseClock(state, calendar=calendar, quoted_by=stored["quoted_by"], **moments)


def clock_column(clock: CaseClock | None) -> dict[str, Any] | None:
    if not clock:
        return None
    calendar = [clock.calendar.time_zone, clock.calendar.country]
    moments = _write_moments(clock, "since", "first_due", "due", "paused_at")
    return {"state": clock.state.value, "calendar": calendar, "quoted_by": clock.quoted_by, **moments}


def _read_moments(stored: Mapping[str, Any], *names: str) -> dict[str, datetime]:
    return {name: datetime.fromisoformat(stored[name]) for name in names if name in stored}


def _write_moments(holder: object, *names: str) -> dict[str, str]:
    return {name: moment.isoformat() for name in names if (moment := getattr(holder, name))}


def token_from(row: Sequence[Any]) -> Token:
    """Build a token from a row that ends with TOKEN_COLUMNS."""
    stored = dict(zip(_TOKEN_NAMES, row[-len(_TOKEN_NAMES) :], strict=True))
    memory = stored.pop("memory")
    converted = {
        "state": TokenState(stored["state"]),
        "phase": Phase(stored["phase"]),
        "item": stored["item"] and values.loads(stored["item"]),
        "recipients": tuple(stored["recipients"] or ()),
        "sent_back": tuple(memory.get("sent_back", ())),
        "fixes": tuple(memory.get("fixes", ())),
        "timers": tuple(Timer(datetime.fromisoformat(due), *rest) for due, *rest in memory.get("timers", ())),
        **_read_moments(memory, "own_due", "clock_due"),
    }
    return _BLANK_TOKEN.but(**{**stored, **memory, **converted})


def token_columns(token: Token) -> dict[str, Any]:
    """Give every column that can change, but for the state."""
    memory = {
        "lineage": token.lineage,
        "sees": token.sees,
        "late_for": token.late_for,
        "previous": token.previous,
        "for_applicant": token.for_applicant,
        "has_incident": token.has_incident,
        "totals": token.totals,
        **_write_moments(token, "own_due", "clock_due"),
        "sent_back": token.sent_back,
        "fixes": token.fixes,
        "assigned_again": token.assigned_again,
        "timers": [(timer.due.isoformat(), timer.timeout, timer.fired) for timer in token.timers],
    }
    return {
        "step": token.step,
        "phase": token.phase.value,
        "remaining": token.remaining,
        "answer": token.answer,
        "item": values.dumps(token.item) if token.fan else None,
        "recipients": token.recipients or None,
        "role": token.role,
        "inbox": _inbox(token),
        "claimed_by": token.claimed_by,
        "generation": token.generation,
        "memory": {name: value for name, value in memory.items() if value},
        "deadline": token.deadline,
        "due": token.due,
        "late_from": token.due if token.is_live else None,
        "parked_at": token.parked_at,
        "ended_at": token.ended_at,
    }


def role_inbox(role: str) -> str:
    return f"role:{role}"


def _inbox(token: Token) -> str | None:
    if token.state is not TokenState.PARKED or token.for_applicant:
        return None
    return role_inbox(token.role) if token.role else token.recipients[0] if len(token.recipients) == 1 else None


def answer_from(row: Any) -> Answer:
    """Build an answer from a row. An erased one reads as an empty one."""
    return Answer(row.number, row.step, row.token, values.loads(row.content) if row.content else {})


def incident_from(row: Any) -> Incident:
    return Incident(
        row.number, row.token, row.step, IncidentKind(row.trouble), Message.from_json(row.message), row.timeout
    )
