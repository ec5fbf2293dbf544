"""Locks and reads one case."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, and_, bindparam, func, or_, select, update

from portal.engine.state import Answer, Case, Incident, Token
from portal.store.database import execute, require_first, table
from portal.store.models.cases import AnswerRow, CaseRow, EventRow, IncidentRow, TokenRow
from portal.store.records import (
    CASE_COLUMNS,
    TOKEN_COLUMNS,
    StoredCase,
    answer_from,
    case_from,
    incident_from,
    token_from,
)
from portal.store.staff import addresses_with_role
from portal.store.teams import EVERY_CASE, Reach
from portal.workflow.tables import TableSource

_cases, _tokens, _answers = table(CaseRow), table(TokenRow), table(AnswerRow)


def _case_with_tokens(*which: ColumnElement[bool]) -> Select[Any]:
    joined = _cases.outerjoin(_tokens, and_(_tokens.c.case_id == _cases.c.id, *which))
    return select(*CASE_COLUMNS, *TOKEN_COLUMNS).select_from(joined)


# The statements of every request are built once.
_THIS_CASE = _cases.c.id == bindparam("case")
_BY_REFERENCE = and_(_cases.c.reference == bindparam("reference"), _cases.c.tenant_id == bindparam("tenant"))
_BY_ID = select(*CASE_COLUMNS).where(_THIS_CASE)
_LOCK = update(_cases).where(_THIS_CASE).values(revision=_cases.c.revision + 1)
_WITH_BRANCHES = _case_with_tokens(_tokens.c.fan.is_(None), _tokens.c.ended_at.is_(None)).where(_THIS_CASE)
_WITH_ONE_TOKEN = _case_with_tokens(_tokens.c.number == bindparam("number")).where(_BY_REFERENCE)
_BY_ID_WITH_TOKEN = _case_with_tokens(_tokens.c.number == bindparam("number")).where(_THIS_CASE)
_TOKENS = select(*TOKEN_COLUMNS).where(_tokens.c.case_id == bindparam("case"))
_ONE_TOKEN = _TOKENS.where(_tokens.c.number == bindparam("number"))
_ANSWERS = select(_answers).where(
    _answers.c.case_id == bindparam("case"), _answers.c.number.in_(bindparam("numbers", expanding=True))
)


def lock_case(case_id: int) -> bool:
    """Lock a case, as a transaction's first statement: then later reads see the previous holder's commit."""
    require_first(f"case {case_id}")
    return bool(execute(_LOCK, {"case": case_id}).rowcount)


def locked_case(case_id: int) -> StoredCase | None:
    """Lock and read a case, for work on a case that is none of the engine's business."""
    return case_by_id(case_id) if lock_case(case_id) else None


def case_by_id(case_id: int) -> StoredCase | None:
    row = execute(_BY_ID, {"case": case_id}).first()
    return case_from(row) if row else None


def case_by_reference(tenant_id: int, reference: str) -> StoredCase | None:
    return next(iter(cases_where(CaseRow.tenant_id == tenant_id, CaseRow.reference == reference)), None)


def case_by_nonce(tenant_id: int, nonce: str) -> StoredCase | None:
    return next(iter(cases_where(CaseRow.tenant_id == tenant_id, CaseRow.nonce == nonce)), None)


def cases_of_applicant(tenant_id: int, address: str, limit: int) -> list[StoredCase]:
    """List an applicant's cases, newest first."""
    theirs = select(*CASE_COLUMNS).where(CaseRow.applicant == address, CaseRow.tenant_id == tenant_id)
    return [case_from(row) for row in execute(theirs.order_by(CaseRow.created_at.desc()).limit(limit))]


def children_of(case_id: int) -> list[StoredCase]:
    return cases_where(CaseRow.parent_id == case_id)


def running_children_of(case_id: int, token: int, up_to_generation: int) -> list[StoredCase]:
    of_token = CaseRow.parent_token == token, CaseRow.parent_generation <= up_to_generation
    return cases_where(CaseRow.parent_id == case_id, *of_token, CaseRow.ended_at.is_(None))


def cases_where(*conditions: ColumnElement[bool], limit: int | None = None) -> list[StoredCase]:
    """List the cases that match, oldest first."""
    return [
        case_from(row)
        for row in execute(select(*CASE_COLUMNS).where(*conditions).order_by(CaseRow.id).limit(limit)).all()
    ]


def cases_after(
    after_id: int, limit: int, reach: Reach = EVERY_CASE, /, *conditions: ColumnElement[bool], **equal: object
) -> list[StoredCase]:
    """Read a page of cases, oldest first. `equal` narrows it by columns, unless None."""
    narrowed = [_cases.c[name] == value for name, value in equal.items() if value is not None]
    return cases_where(CaseRow.id > after_id, reach.condition(), *narrowed, *conditions, limit=limit)


def count_of_workflow(workflow_id: int, *conditions: ColumnElement[bool]) -> int:
    return int(execute(select(func.count()).where(CaseRow.workflow_id == workflow_id, *conditions)).scalar_one())


def case_and_token(tenant_id: int, reference: str, number: int) -> tuple[StoredCase, Token] | None:
    row = execute(_WITH_ONE_TOKEN, {"tenant": tenant_id, "reference": reference, "number": number}).first()
    return _case_and_token_from(row)


def case_and_token_by_id(case_id: int, number: int) -> tuple[StoredCase, Token] | None:
    return _case_and_token_from(execute(_BY_ID_WITH_TOKEN, {"case": case_id, "number": number}).first())


def _case_and_token_from(row: Row[Any] | None) -> tuple[StoredCase, Token] | None:
    return (case_from(row), token_from(row)) if row and row[len(CASE_COLUMNS)] else None


def token_of(case_id: int, number: int) -> Token | None:
    row = execute(_ONE_TOKEN, {"case": case_id, "number": number}).first()
    return token_from(row) if row else None


def tokens_where(case_id: int, *conditions: ColumnElement[bool]) -> list[Token]:
    return [token_from(row) for row in execute(_TOKENS.where(*conditions).order_by(TokenRow.number), {"case": case_id})]


def live_tokens(case_id: int) -> list[Token]:
    return tokens_where(case_id, TokenRow.ended_at.is_(None))


def tokens_on_step(case_id: int, step: str, after: int = 0) -> list[Token]:
    return tokens_where(case_id, TokenRow.step == step, TokenRow.number > after)


def tokens_of_visits(case_id: int, visits: Collection[int]) -> list[Token]:
    """List these tokens, and the items of those that are a for_each."""
    return tokens_where(case_id, or_(TokenRow.number.in_(visits), TokenRow.fan.in_(visits)))


def sender_of(case_id: int, answer: int) -> str | None:
    return execute(select(AnswerRow.sender).filter_by(case_id=case_id, number=answer)).scalar()


def has_sent(case_id: int, sender: str, besides: Iterable[int] = ()) -> bool:
    earlier = select(AnswerRow.number).filter_by(case_id=case_id, sender=sender).where(AnswerRow.number.not_in(besides))
    return execute(earlier.limit(1)).first() is not None


def first_sent(case_id: int, sender: str) -> Row[Any] | None:
    return execute(select(_answers).filter_by(case_id=case_id, sender=sender).order_by("number").limit(1)).first()


def cases_by_reference(tenant_id: int, references: Sequence[str]) -> list[StoredCase]:
    return cases_where(CaseRow.tenant_id == tenant_id, CaseRow.reference.in_(references))[::-1]


def personal_details(case_id: int, number: int) -> str | None:
    return execute(select(EventRow.personal).filter_by(case_id=case_id, number=number)).scalar()


class AnswerCache:
    """Reads a case's answers when they are first needed. They never change, so they can be kept."""

    def __init__(self, case_id: int) -> None:
        self.case_id = case_id
        self._known: dict[int, Answer] = {}

    def many(self, numbers: Iterable[int]) -> Mapping[int, Answer]:
        if missing := [number for number in numbers if number not in self._known]:
            rows = execute(_ANSWERS, {"case": self.case_id, "numbers": missing})
            self._known.update((row.number, answer_from(row)) for row in rows)
        return self._known

    def one(self, number: int) -> Answer:
        return self.many([number])[number]


class StoredSnapshot:
    """The engine's view of a case, to be made under its lock."""

    tables: TableSource | None = None

    def __init__(self, case_id: int) -> None:
        rows = execute(_WITH_BRANCHES, {"case": case_id}).all()
        self.stored = case_from(rows[0])
        tokens = [token_from(row) for row in rows if row[len(CASE_COLUMNS)]]
        self._branches = sorted((token for token in tokens if token.is_live), key=lambda token: token.number)
        self._answers = AnswerCache(case_id)
        self._incidents: list[Incident] | None = None

    @property
    def case(self) -> Case:
        return self.stored.for_engine()

    def branches(self) -> Iterable[Token]:
        return self._branches

    def past_branches(self) -> Iterable[Token]:
        return tokens_where(self.stored.id, TokenRow.fan.is_(None), TokenRow.ended_at.is_not(None))

    def items(self, fan: int) -> Iterable[Token]:
        return tokens_where(self.stored.id, TokenRow.fan == fan)

    def token(self, number: int) -> Token | None:
        return token_of(self.stored.id, number)

    def answers(self, numbers: Iterable[int]) -> Mapping[int, Answer]:
        return self._answers.many(numbers)

    def members_of(self, role: str) -> list[str]:
        return addresses_with_role(self.stored.tenant_id, role)

    def open_incidents(self) -> Iterable[Incident]:
        if self._incidents is None:
            query = select(table(IncidentRow)).filter_by(case_id=self.stored.id, closed_at=None).order_by("number")
            self._incidents = [incident_from(row) for row in execute(query)]
        return self._incidents
