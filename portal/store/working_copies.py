"""Queries on working copies."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import delete, select, update

from portal.store.database import add_if_absent, execute, table
from portal.store.models.drafts import WorkingCopyRow

_copies = table(WorkingCopyRow)


@dataclass(frozen=True)
class WorkingCopy:
    tenant_id: int
    browser_key: str
    revision: int
    nonce: str
    case_id: int | None
    token: int | None
    email: str | None
    inputs: list[list[str]]
    unmerged: list[list[str]] | None
    feedback: dict[str, Any]
    expires_at: datetime

    @property
    def is_sent(self) -> bool:
        """Say whether its start form has started a case. A task's copies are deleted when it is answered."""
        return bool(self.case_id and not self.token)


def by_key(tenant_id: int, browser_key: str) -> WorkingCopy | None:
    row = execute(select(_copies).filter_by(tenant_id=tenant_id, browser_key=browser_key)).first()
    return WorkingCopy(**row._asdict()) if row else None


def write(copy: WorkingCopy) -> bool:
    """Store a copy, unless the stored one is no longer the revision before it."""
    if copy.revision == 1:
        return add_if_absent(_copies, asdict(copy))
    previous = update(_copies).filter_by(tenant_id=copy.tenant_id, browser_key=copy.browser_key)
    return bool(execute(previous.filter_by(revision=copy.revision - 1).values(asdict(copy))).rowcount)


def delete_of_token(case_id: int, token: int) -> None:
    execute(delete(_copies).filter_by(case_id=case_id, token=token))


def of_case(case_id: int) -> list[WorkingCopy]:
    return [WorkingCopy(**row._asdict()) for row in execute(select(_copies).filter_by(case_id=case_id))]


def of_addresses(tenant_id: int, addresses: Collection[str]) -> list[WorkingCopy]:
    theirs = select(_copies).filter_by(tenant_id=tenant_id).where(WorkingCopyRow.email.in_(addresses))
    return [WorkingCopy(**row._asdict()) for row in execute(theirs)]
