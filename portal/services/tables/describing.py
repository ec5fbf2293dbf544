"""Puts a change to a table into words."""

from collections.abc import Iterator

from portal.i18n import Message, pick
from portal.services.shared.table_places import capacity_of
from portal.services.tables.changing import TableChange
from portal.store import places
from portal.workflow.tables import COLUMN_TYPES, pools_of_table


def summarise(change: TableChange) -> Message:
    counts = {"added": len(change.added), "changed": len(change.changed), "removed": len(change.removed)}
    return Message("Rows added: %(added)s; changed: %(changed)s; removed: %(removed)s.", **counts)


def list_columns(change: TableChange, language: str) -> list[tuple[Message, list[str]]]:
    """List the columns that come, go or change type, under a heading for each."""

    def with_types(names: list[str]) -> list[str]:
        return [f"{name} ({COLUMN_TYPES[change.after.types[name]].label.in_language(language)})" for name in names]

    lists = [
        (Message("Columns added"), with_types(change.added_columns)),
        (Message("Columns removed"), change.removed_columns),
        (Message("Columns with a new type"), with_types(change.retyped_columns)),
    ]
    return [(heading, names) for heading, names in lists if names]


def effects_on_places(change: TableChange, language: str) -> Iterator[Message]:
    """Say what a change that has yet to be made would do to those who hold or wait for the rows' places."""
    for pool in places.pools_under(change.after.tenant_id, pools_of_table(change.after.name)):
        _, _, column, key = pool.name.split(":", 3)
        if key not in change.old or not (pool.held or pool.waiting):
            continue
        name = pick(pool.label, language)
        if key not in change.new:
            if pool.capacity:
                yield Message("“%(name)s” cannot be removed: people hold or wait for its places.", name=name)
        elif (capacity := capacity_of(change.new[key], column)) < min(pool.held, pool.capacity):
            over = Message("“%(name)s” would have more holders (%(held)s) than places (%(count)s). They keep theirs.")
            yield over.with_values(name=name, held=pool.held, count=capacity)
        elif (count := min(pool.waiting, capacity - pool.held)) > 0:
            given = Message("Places given at once to the waiting list of “%(name)s”: %(count)s. This cannot be undone.")
            yield given.with_values(name=name, count=count)


def list_rows(change: TableChange) -> list[tuple[Message, list[str]]]:
    lists = [
        (Message("Rows added"), change.added),
        (Message("Rows changed"), change.changed),
        (Message("Rows removed"), change.removed),
    ]
    return [(heading, keys) for heading, keys in lists if keys]
