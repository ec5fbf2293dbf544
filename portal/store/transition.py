"""The only way in which a case's or a token's state changes."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, update

from portal.store.database import execute, table
from portal.store.models.cases import CaseRow, TokenRow

_cases, _tokens = table(CaseRow), table(TokenRow)
# MariaDB would go through the index on the state, and lock the next case along with this one.
_BY_KEY = update(_cases).with_hint("FORCE INDEX (PRIMARY)", dialect_name="mysql")
_CASE = _BY_KEY.where(_cases.c.id == bindparam("this_case"), _cases.c.state == bindparam("expected"))
_TOKEN = update(_tokens).where(
    _tokens.c.case_id == bindparam("this_case"),
    _tokens.c.number == bindparam("this_token"),
    _tokens.c.state == bindparam("expected"),
)


@dataclass(frozen=True)
class RowKey:
    """A case, or with `token` one of its tokens."""

    case_id: int
    token: int | None = None


def transition(row: RowKey, expected: str, new: str, **also: Any) -> bool:
    """Write the state and `also`, only if the state is still `expected`. Act only if this returns True."""
    parameters = {**also, "this_case": row.case_id, "expected": str(expected), "state": str(new)}
    if row.token is None:
        return execute(_CASE, parameters).rowcount == 1
    return execute(_TOKEN, {**parameters, "this_token": row.token}).rowcount == 1
