"""The limited places of a table's rows: what choosing a row claims, and what a page says of those left."""

from collections.abc import Mapping

from portal.fields.base import Field
from portal.fields.bound import BoundField
from portal.fields.places import Claim, claims_in
from portal.fields.rows import table_of
from portal.i18n import Message
from portal.workflow.problems import invalid, suggesting
from portal.workflow.tables import column_name, pools_of_table
from portal.workflow.values import RowCopy, Value

WOULD_WAIT = Message("Full: you would join the waiting list")


def check_places(field: Field) -> None:
    table, column = table_of(field), field.settings["places"]
    if column and table.webhook:
        raise invalid(field.line, Message("Only a table that Portal keeps can have places."))
    if column and table.columns.get(column) != "integer":
        wrong = Message("Declare “%(name)s” as an integer column of “%(table)s”.", name=column[:80], table=table.name)
        raise invalid(field.line, wrong if column in table.columns else suggesting(wrong, column, table.columns))


def claim_on(field: Field, key: str, row: Mapping[str, Value]) -> Claim:
    return Claim(_pool_of(field, key), str(row.get("label") or key), _capacity(field, row), _may_wait(field, row))


def notes_on(bound: BoundField, rows: Mapping[str, RowCopy]) -> Mapping[str, Message]:
    """Give, by key, what a page says after a row. It may change without the person being asked again."""
    field = bound.spec
    if not field.kind.takes_places(field) or not rows:
        return {}
    left = bound.tables.places_left([_pool_of(field, key) for key in rows])
    # A full row must not seem to forbid what this question asked for in the form's last round.
    own = {claim.pool for claim in claims_in(bound.scope.answers(bound.scope.step), bound.path, field)}
    notes = {}
    for key, row in rows.items():
        if (count := left.get(pool := _pool_of(field, key), _capacity(field, row))) > 0:
            notes[key] = Message("Places left: %(count)s", count=count)
        elif pool in own:
            notes[key] = Message("Your earlier choice")
        elif _may_wait(field, row) and not (own and bound.context.fixes):  # A fix puts no holder on a list.
            notes[key] = WOULD_WAIT
        else:
            notes[key] = Message("Full")
    return notes


def _pool_of(field: Field, key: str) -> str:
    return f"{pools_of_table(table_of(field).name)}{column_name(field.settings['places'])}:{key}"


def _may_wait(field: Field, row: Mapping[str, Value]) -> bool:
    """Say whether a full row takes people on its waiting list. One whose places are set to 0 is closed."""
    return field.settings["when_full"] == "wait" and row.get(field.settings["places"]) != 0


def _capacity(field: Field, row: Mapping[str, Value]) -> int:
    return capacity if isinstance(capacity := row.get(field.settings["places"]), int) else 0
