"""Everything that is stored about some cases, read in four queries however many they are."""

import json
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

from sqlalchemy import ColumnElement, Row, select

from portal.caching import cached_property
from portal.engine.state import Answer, Token, TokenState
from portal.store.database import Model, execute, table
from portal.store.latest_answers import latest_answers, visit_of
from portal.store.models.cases import AnswerRow, EventRow, IncidentRow, TokenRow
from portal.store.records import TOKEN_COLUMNS, StoredCase, answer_from, token_from
from portal.workflow.values import File, Value, files_in


@dataclass(frozen=True)
class StoredEvent:
    number: int
    type: str
    at: datetime
    details: dict[str, Any]  # with its personal part, unless that was erased

    @property
    def files(self) -> list[File]:
        return attached_files(self.details)


def attached_files(details: dict[str, Any]) -> list[File]:
    """List the files that an event's details hold, as those of a message or an opinion do."""
    return [File(**each) for each in details.get("files") or ()]


def event_from(row: Row[Any]) -> StoredEvent:
    return StoredEvent(row.number, row.type, row.at, json.loads(row.data) | json.loads(row.personal or "{}"))


@dataclass(frozen=True)
class History:
    case: StoredCase
    token_rows: list[Row[Any]]
    answer_rows: list[Row[Any]]
    event_rows: list[Row[Any]]
    incident_rows: list[Row[Any]]

    @cached_property
    def tokens(self) -> dict[int, Token]:
        return {row.number: token_from(row) for row in self.token_rows}

    @cached_property
    def answers(self) -> dict[int, Answer]:
        return {row.number: answer_from(row) for row in self.answer_rows}

    @cached_property
    def events(self) -> list[StoredEvent]:
        return [event_from(row) for row in self.event_rows]

    @property
    def files(self) -> list[File]:
        """List every file: of each round's answers, of the messages and of the opinions."""
        return files_in([[answer.values for answer in self.answers.values()], [event.files for event in self.events]])

    @property
    def visits(self) -> list[Token]:
        """List the tokens, without those that only count a for_each's items."""
        return [token for token in self.tokens.values() if not token.is_fan or token.state is TokenState.ERROR]

    @property
    def initiator(self) -> str | None:
        return self.events[0].details.get("initiator") if self.events else None

    @cached_property
    def first_answers(self) -> dict[int, int]:
        """Give, for each token, what it wrote before any correction."""
        return {answer.token: answer.number for answer in reversed(self.answers.values())}

    @cached_property
    def latest_answers(self) -> dict[str, Value]:
        """Give each step's latest round, as corrected. A for_each that is still gathering gives what has come in."""
        visits = [visit_of(token) for token in self.tokens.values()]
        writers = {answer.number: answer.token for answer in self.answers.values()}
        return latest_answers(visits, writers, lambda number: self.answers[number].values)

    def step_of(self, token: Token, steps: Container[str]) -> str:
        """Give a token's step under the name that it has among `steps`. A migration renames only on live tokens."""
        if token.step in steps:
            return token.step
        visits = (visit for each in self.tokens.values() for visit in each.lineage.items())
        names = (name for name, number in visits if name in steps and self.tokens[number].step == token.step)
        return next(names, token.step)


def histories(cases: Sequence[StoredCase], with_trail: bool = True) -> list[History]:
    """Read cases' histories without the lock, so a busy one may move between queries. Answers come after tokens."""
    ids = [case.id for case in cases]
    parts = [_by_case(model, ids) for model in (TokenRow, AnswerRow)]
    parts += [_by_case(model, ids) if with_trail else defaultdict(list) for model in (EventRow, IncidentRow)]
    return [History(case, *(part[case.id] for part in parts)) for case in cases]


def branch_histories(cases: Sequence[StoredCase]) -> list[History]:
    """Read enough for `latest_answers`, in two queries: no trail, and nothing of the items of a for_each."""
    if not cases:
        return []
    ids, tokens, answers = [case.id for case in cases], table(TokenRow), table(AnswerRow)
    wrote = (tokens.c.case_id == answers.c.case_id) & (tokens.c.number == answers.c.token)
    fan = select(tokens.c.fan).where(wrote).scalar_subquery()
    parts = _by_case(TokenRow, ids, tokens.c.fan.is_(None)), _by_case(AnswerRow, ids, fan.is_(None))
    return [History(case, parts[0][case.id], parts[1][case.id], [], []) for case in cases]


def history(case: StoredCase) -> History:
    return histories([case])[0]


def decision_moments(case_ids: Sequence[int]) -> dict[int, datetime]:
    """Give, for each of these cases that has reached an ending, when it did."""
    endings = select(EventRow.case_id, EventRow.at).where(
        EventRow.case_id.in_(case_ids), EventRow.type == "case.ending"
    )
    return {row.case_id: row.at for row in execute(endings)} if case_ids else {}


def corrections_of(case_id: int) -> dict[int, int]:
    """Give, for each answer that is a correction, the number of the one that it replaced."""
    rows = execute(select(EventRow.data).filter_by(case_id=case_id, type="answer.corrected")).scalars()
    return {data["answer"]: data["replaces"] for data in map(json.loads, rows)}


def renames_of(case_id: int) -> list[tuple[int, dict[str, str]]]:
    """List each migration that rewrote answers, oldest first: the first answer that it wrote, and its renames."""
    moves = (
        select(EventRow.data).filter_by(case_id=case_id).where(EventRow.type.in_(("case.migrated", "answer.migrated")))
    )
    events = map(json.loads, execute(moves.order_by(EventRow.number)).scalars())
    return [
        (then["answer"], move["renames"]) for move, then in pairwise(events) if "renames" in move and "replaces" in then
    ]


def _by_case(model: type[Model], ids: list[int], *which: ColumnElement[bool]) -> defaultdict[int, list[Row[Any]]]:
    rows = table(model)
    columns = [rows.c.case_id, *TOKEN_COLUMNS] if model is TokenRow else list(rows.c)
    found = defaultdict(list)
    for row in execute(select(*columns).where(rows.c.case_id.in_(ids), *which).order_by(rows.c.case_id, rows.c.number)):
        found[row.case_id].append(row)
    return found
