"""Writes what the engine decided, with its audit events, inside the caller's transaction."""

from datetime import datetime
from typing import Any

from sqlalchemy import insert, update

from portal.engine.changes import Changes, Event
from portal.engine.state import CaseState
from portal.links import Keyring
from portal.store import chain
from portal.store.database import Conflict, execute, table
from portal.store.models.cases import AnswerRow, CaseRow, EventRow, IncidentRow, TokenRow
from portal.store.records import StoredCase, clock_column, token_columns
from portal.store.search_index import index_changes
from portal.store.transition import RowKey, transition
from portal.workflow.model import Workflow

_INSERT_CASE = insert(table(CaseRow)).returning(table(CaseRow).c.id)
_INSERT_TOKEN, _INSERT_ANSWER = insert(table(TokenRow)), insert(table(AnswerRow))
_INSERT_EVENT, _INSERT_INCIDENT = insert(table(EventRow)), insert(table(IncidentRow))


class ChangeWriter:
    """`version_id` moves the case to another version; `sender` says which link or account gave the answers."""

    def __init__(
        self,
        keyring: Keyring,
        before: StoredCase,
        changes: Changes,
        now: datetime,
        sender: str | None = None,
        version_id: int | None = None,
        workflow: Workflow | None = None,
    ) -> None:
        self.keyring, self.before, self.changes, self.now, self.sender = keyring, before, changes, now, sender
        self.workflow = workflow  # for the words that its fields give to the search
        self.answers = chain.answer_rows(changes.answers)
        head = before.event_count, before.last_mac
        self.events = chain.event_rows(keyring, before.reference, head, changes.events, self.answers, now)
        self.columns = self._case_columns(version_id or before.version_id)

    def insert_case(self, nonce: str) -> StoredCase:
        """Insert the case. Raises IntegrityError if the nonce has started a case already."""
        case = self.before.but(state=self.changes.case.state.value, **self.columns)
        row = {name: value for name, value in vars(case).items() if name != "id"}
        case = case.but(id=execute(_INSERT_CASE, {**row, "nonce": nonce, "revision": 1}).scalar_one())
        self._write_parts(case)
        return case

    def update_case(self) -> StoredCase:
        state = self.changes.case.state.value
        if not transition(RowKey(self.before.id), self.before.state, state, **self._changed(self.columns)):
            raise Conflict
        case = self.before.but(state=state, **self.columns)
        self._write_parts(case)
        return case

    def _changed(self, columns: dict[str, Any]) -> dict[str, Any]:
        # An indexed column that is written, even unchanged, costs its index an update.
        return {name: value for name, value in columns.items() if value != getattr(self.before, name)}

    def _case_columns(self, version_id: int) -> dict[str, Any]:
        before, after = self.before, self.changes.case
        has_new_applicant = before.applicant not in (None, after.applicant)
        columns = {
            "version_id": version_id,
            "status": after.status,
            "ending": after.ending and after.ending.value,
            "received": after.received,
            "clock": clock_column(after.clock),
            "clock_due": after.clock and after.clock.deadline,
            "team": after.team,
            "is_passed_on": after.is_passed_on,
            "applicant": after.applicant,
            "status_generation": before.status_generation + has_new_applicant,
            "next_number": after.next_number,
            "signals": after.signals or None,
            "table_copies": after.table_copies or None,
            "event_count": before.event_count + len(self.events),
            "unfed_from": before.unfed_from or (self.events[0]["number"] if self.events else None),
            "last_mac": self.events[-1]["mac"] if self.events else before.last_mac,
            "awaits_seal": 1,
            "awaits_sort_keys": 1,
            "updated_at": self.now,
            "ended_at": before.ended_at or (None if after.state is CaseState.RUNNING else self.now),
        }
        holds = not before.id or chain.head_holds(self.keyring, vars(before))
        if not chain.may_sign_over(self.keyring, before.signed_head, before.last_mac, holds):
            return columns
        signed = chain.head_signature(self.keyring, {**vars(before), **columns, "state": after.state.value})
        return {**columns, "signed_head": signed}

    def _write_parts(self, case: StoredCase) -> None:
        self._write_tokens(case)
        if self.answers:
            execute(
                _INSERT_ANSWER, [{**row, "case_id": case.id, "sender": self.sender} for row in self.answers.values()]
            )
        if self.events:
            execute(_INSERT_EVENT, [{**row, "case_id": case.id} for row in self.events])
        self._write_incidents(case)
        index_changes(case, self.changes, self.workflow)

    def _write_tokens(self, case: StoredCase) -> None:
        for before, after in self.changes.updated:
            if not transition(RowKey(case.id, before.number), before.state, after.state, **token_columns(after)):
                raise Conflict
        created = [
            {
                **token_columns(token),
                "case_id": case.id,
                "tenant_id": case.tenant_id,
                "workflow_id": case.workflow_id,
                "number": token.number,
                "state": token.state.value,
                "fan": token.fan,
                "created_at": token.created_at,
            }
            for token in self.changes.created
        ]
        if created:
            execute(_INSERT_TOKEN, created)

    def _write_incidents(self, case: StoredCase) -> None:
        shared = {"case_id": case.id, "tenant_id": case.tenant_id, "opened_at": self.now}
        opened = [
            {**vars(incident), **shared, "trouble": incident.kind.value, "message": incident.message.to_json()}
            for incident in self.changes.opened
        ]
        if opened:
            execute(_INSERT_INCIDENT, opened)
        if self.changes.closed:
            these = IncidentRow.case_id == case.id, IncidentRow.number.in_(self.changes.closed)
            execute(update(IncidentRow).where(*these).values(closed_at=self.now))


def append_event(keyring: Keyring, case: StoredCase, event: Event, now: datetime) -> StoredCase:
    """Extend the trail of a locked case, running or not, with something that is none of the engine's business."""
    return ChangeWriter(keyring, case, Changes(case.for_engine(), [], [], [], [], [], [event], []), now).update_case()
