"""Open tasks by due date, those with none last. Each source is one range of an index, cut to a page."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, and_, case, func, or_, select, union_all

from portal.engine.state import Token
from portal.store.database import execute
from portal.store.listing import has_word
from portal.store.models.cases import CaseRow, TokenRow
from portal.store.records import CASE_COLUMNS, TOKEN_COLUMNS, StoredCase, case_from, token_from
from portal.store.teams import EVERY_CASE, Reach


class Place(NamedTuple):
    due: datetime | None
    case_id: int
    number: int


@dataclass(frozen=True)
class OpenTask:
    case: StoredCase
    token: Token
    inbox: str

    @property
    def place(self) -> Place:
        return Place(self.token.due, self.case.id, self.token.number)


@dataclass(frozen=True)
class Narrowing:
    workflow_id: int | None = None
    step: str | None = None
    is_unclaimed: bool = False
    due_by: datetime | None = None
    words: Sequence[str] = ()  # the case has them all, or else has this reference
    reference: str | None = None
    unread_within: Reach | None = None  # the case is one of these, and has an unread message

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        if self.workflow_id:
            yield TokenRow.workflow_id == self.workflow_id
        if self.step:
            yield TokenRow.step == self.step
        if self.is_unclaimed:
            yield and_(TokenRow.role.is_not(None), TokenRow.claimed_by.is_(None))
        if self.due_by:
            yield TokenRow.due <= self.due_by
        if self.unread_within:
            unread = select(CaseRow.id).where(CaseRow.unread_by_staff > 0, self.unread_within.condition())
            yield TokenRow.case_id.in_(unread)
        if self.words:
            quoted = select(CaseRow.id).filter_by(reference=self.reference or "").scalar_subquery()
            yield or_(TokenRow.case_id == quoted, and_(*(has_word(TokenRow.case_id.expression, w) for w in self.words)))


EVERY_TASK = Narrowing()
_ORDER = (TokenRow.due, TokenRow.case_id, TokenRow.number)


def open_tasks(
    tenant_id: int,
    inboxes: Collection[str],
    holders: Collection[int],
    after: Place | None,
    limit: int,
    reach: Reach = EVERY_CASE,
    narrowing: Narrowing = EVERY_TASK,
) -> list[OpenTask]:
    """List the tasks in any of the inboxes or claimed by any of the holders. No task may be in both."""
    is_open = TokenRow.inbox.is_not(None)  # a claimed task may be paused
    sources = [and_(TokenRow.inbox == inbox, TokenRow.tenant_id == tenant_id) for inbox in inboxes]
    sources += [and_(TokenRow.claimed_by == holder, TokenRow.ended_at.is_(None), is_open) for holder in holders]
    sources = [and_(source, *_of_own_teams(reach), *narrowing.conditions()) for source in sources]
    found = union_all(*(_page(source, rest, limit) for source in sources for rest in _ranges(after))).subquery()
    page = select(found).order_by(found.c.due.is_(None), *found.c).limit(limit).subquery()
    query = (
        select(*CASE_COLUMNS, TokenRow.inbox, *TOKEN_COLUMNS)
        .join_from(page, CaseRow, CaseRow.id == page.c.case_id)
        .join(TokenRow, and_(TokenRow.case_id == page.c.case_id, TokenRow.number == page.c.number))
        .order_by(page.c.due.is_(None), *page.c)
    )
    tasks = (OpenTask(case_from(row), token_from(row), row.inbox) for row in execute(query))
    return [task for task in tasks if task.case.tenant_id == tenant_id and task.inbox]


def count_tasks(
    tenant_id: int, inboxes: Collection[str], reach: Reach, now: datetime
) -> list[tuple[int, str, int, int]]:
    """Count the tasks of each workflow and step, and those of them that are overdue."""
    groups = TokenRow.inbox, TokenRow.tenant_id, TokenRow.workflow_id, TokenRow.step  # as in the index
    query = select(TokenRow.workflow_id, TokenRow.step, func.count(), func.count(case((TokenRow.due <= now, 1))))
    query = query.where(TokenRow.inbox.in_(inboxes), TokenRow.tenant_id == tenant_id, *_of_own_teams(reach))
    counts: dict[tuple[int, str], tuple[int, int]] = {}
    for workflow_id, step, count, overdue in map(tuple, execute(query.group_by(*groups))):
        before = counts.get((workflow_id, step), (0, 0))
        counts[workflow_id, step] = before[0] + count, before[1] + overdue
    return [(*group, *counted) for group, counted in counts.items()]


def _of_own_teams(reach: Reach) -> Iterator[ColumnElement[bool]]:
    if reach.limited:
        yield or_(TokenRow.role.is_(None), reach.does_not_hide(TokenRow.case_id.expression))


def _ranges(after: Place | None) -> Iterator[ColumnElement[bool]]:
    """Yield the ranges that follow a place: dated and undated apart, since databases sort NULL differently."""
    if not after:
        yield from (TokenRow.due.is_not(None), TokenRow.due.is_(None))
        return
    # Spelt out, because MariaDB does not seek on a comparison of rows.
    later = and_(
        TokenRow.case_id >= after.case_id, or_(TokenRow.case_id > after.case_id, TokenRow.number > after.number)
    )
    if after.due:
        yield from (and_(TokenRow.due == after.due, later), TokenRow.due > after.due, TokenRow.due.is_(None))
    else:
        yield and_(TokenRow.due.is_(None), later)


def _page(source: ColumnElement[bool], rest: ColumnElement[bool], limit: int) -> Select[Any]:
    return select(select(*_ORDER).where(source, rest).order_by(*_ORDER).limit(limit).subquery())
