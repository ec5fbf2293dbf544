"""Reads the few columns that an export shows of every case. A whole row takes three times as long."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import starmap

from sqlalchemy import ColumnElement, func, or_, select

from portal.store.database import execute, table
from portal.store.models.cases import CaseRow

_cases = table(CaseRow).c
_HAS_CORRESPONDENCE = func.coalesce(_cases.unread_by_staff, _cases.unread_by_applicant, _cases.open_opinions).is_not(
    None
)
_SUMMARIES = select(
    *_cases["id", "reference", "version_id", "state", "status", "applicant", "created_at", "ended_at", "ending"],
    or_(_cases.is_linked, _HAS_CORRESPONDENCE),
).order_by(_cases.id)


@dataclass(slots=True)
class CaseSummary:
    id: int
    reference: str
    version_id: int
    state: str
    status: Mapping[str, str] | None
    applicant: str | None
    created_at: datetime
    ended_at: datetime | None
    ending: str | None
    has_links_or_correspondence: bool


def summaries_after(after_id: int, limit: int, *conditions: ColumnElement[bool]) -> list[CaseSummary]:
    """Read a page of the cases that match, oldest first."""
    return list(starmap(CaseSummary, execute(_SUMMARIES.where(_cases.id > after_id, *conditions).limit(limit)).all()))
