"""Works out each step's latest answers, and reads no more than that needs for many cases at once."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

from sqlalchemy import ARRAY, Select, Text, any_, bindparam, cast, func, select, type_coerce

from portal.engine.state import LIVE, Token
from portal.store.columns import Id
from portal.store.database import db, execute, table
from portal.store.models.cases import AnswerRow, TokenRow
from portal.workflow.values import Answers, Value, loads

_tokens, _answers = table(TokenRow).c, table(AnswerRow).c
_VISITS = select(
    *_tokens["case_id", "number", "step", "fan", "answer", "state"],
    type_coerce(_tokens.memory, Text),
    func.coalesce(_tokens.ended_at, _tokens.created_at),
)
_ANSWERS = select(*_answers["case_id", "number", "token", "content"])
_BY_RECENCY = attrgetter("is_live", "last_moved")


@dataclass(slots=True)
class Visit:
    """The parts of a token that tell where its answers belong."""

    number: int
    step: str
    fan: int | None
    answer: int | None
    sees: Mapping[str, int]
    previous: int | None
    is_live: bool
    last_moved: datetime


def visit_of(token: Token) -> Visit:
    last_moved = token.ended_at or token.created_at
    return Visit(
        token.number, token.step, token.fan, token.answer, token.sees, token.previous, token.is_live, last_moved
    )


def latest_answers(visits: Sequence[Visit], writers: Mapping[int, int], values_of: Callable[[int], Value]) -> Answers:
    """Give each step's latest round, as corrected. A for_each that is still gathering gives what has come in.

    `writers` gives the token of each answer. Both it and `visits` are in the order of their numbers.
    """
    items: dict[int, list[Value]] = {}
    branches = []
    for visit in visits:
        if not visit.fan:
            branches.append(visit)
        elif visit.answer:
            items.setdefault(visit.fan, []).append(values_of(visit.answer))
    answered = [visit for visit in branches if visit.answer or visit.number in items]
    if len(answered) > 1:
        first_written = {token: answer for answer, token in reversed([*writers.items()])}
        answered.sort(key=lambda visit: first_written.get(visit.number, visit.number))
    renamed, latest = _step_names(branches, writers), {}
    for visit in answered:
        if visit.answer:
            latest[renamed.get(visit.number, visit.step)] = values_of(visit.answer)
        else:
            latest[visit.step] = items[visit.number]
    return latest


def _step_names(branches: Sequence[Visit], writers: Mapping[int, int]) -> dict[int, str]:
    """Give by token the name under which its answers were last read, which a migration may have changed."""
    names = {}
    for visit in sorted(branches, key=_BY_RECENCY):
        for name, answer in visit.sees.items():
            names[writers[answer]] = name
    for visit in reversed(branches):
        if visit.previous and (visit.number in names or visit.is_live):
            names[visit.previous] = names.get(visit.number, visit.step)
    return names


def latest_answers_of(case_ids: Sequence[int]) -> Iterator[Answers]:
    """Read these cases' latest answers, without the lock. Each case's are decoded as its turn comes."""
    # Answers are read after the tokens that name them.
    tokens, answers = _rows_by_case(_VISITS, case_ids), _rows_by_case(_ANSWERS, case_ids)
    decode = cache(json.loads)  # Cases that went the same way mostly have tokens with the same memory.
    return (_latest_from(tokens.get(case_id, ()), answers.get(case_id, ()), decode) for case_id in case_ids)


def _latest_from(tokens: Sequence[Any], answers: Sequence[Any], decode: Callable[[str], Any]) -> Answers:
    visits = []
    for _, number, step, fan, answer, state, stored, moved in tokens:
        memory = decode(stored)
        sees, previous = memory.get("sees", {}), memory.get("previous")
        visits.append(Visit(number, step, fan, answer, sees, previous, state in LIVE, moved))
    writers, contents = {}, {}
    for _, number, token, content in answers:
        writers[number], contents[number] = token, content
    # An erased answer reads as an empty one.
    return latest_answers(visits, writers, lambda number: loads(contents[number] or "{}"))


def _rows_by_case(query: Select[Any], case_ids: Sequence[int]) -> dict[int, list[Any]]:
    # Hundreds of parameters take PostgreSQL's driver longer to send than their rows take to read, so it gets one text.
    is_array = db.engine.dialect.name == "postgresql"
    cases = f"{{{','.join(map(str, case_ids))}}}" if is_array else case_ids
    rows = execute(_of_cases(query, is_array), {"cases": cases}).all()
    return {case_id: list(its_rows) for case_id, its_rows in groupby(rows, itemgetter(0))}


@cache
def _of_cases(query: Select[Any], is_array: bool) -> Select[Any]:
    case_id, number = query.selected_columns[:2]
    if is_array:
        return query.where(case_id == any_(cast(bindparam("cases", type_=Text), ARRAY(Id)))).order_by(case_id, number)
    return query.where(case_id.in_(bindparam("cases", expanding=True))).order_by(case_id, number)
