"""The one way in which a table changes, whether from a page, a file, the API or a publishing."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from portal import current
from portal.caching import cached_property
from portal.errors import Refusal, Stale
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.shared.places import changing_supplies
from portal.services.sites import Site, record_site_event
from portal.services.tables.readers import require_readable
from portal.services.tables.reading import find_table
from portal.store import tables as store
from portal.store.database import atomically
from portal.store.tables import StoredTable
from portal.workflow import limits
from portal.workflow.model import Workflow
from portal.workflow.tables import Cells, DeclaredTable, StoredRow, column_name, is_label, pools_of_table

MOST_ROWS = 200_000
MOST_COLUMNS = 40
MOST_TABLES = 500
_LOGGED_KEYS = 20


@dataclass(frozen=True)
class TableEdit:
    """What a caller wants of a table. Its cells are already valid."""

    rows: Mapping[str, Cells] = field(default_factory=dict)  # by key, each whole
    removed: Collection[str] = ()
    types: dict[str, str] | None = None  # all the columns, if they change
    is_whole: bool = False  # `rows` are all the rows, in their order


@dataclass(frozen=True)
class TableChange:
    """What an edit does. `old` and `new` hold, by key, the rows that it concerns."""

    before: StoredTable
    after: StoredTable
    old: dict[str, StoredRow]
    new: dict[str, StoredRow]

    @cached_property
    def added(self) -> list[str]:
        return [key for key in self.new if key not in self.old]

    @cached_property
    def changed(self) -> list[str]:
        return [key for key, row in self.new.items() if key in self.old and self.old[key].cells != row.cells]

    @cached_property
    def removed(self) -> list[str]:
        return [key for key in self.old if key not in self.new]

    @property
    def added_columns(self) -> list[str]:
        return [name for name in self.after.types if name not in self.before.types]

    @property
    def removed_columns(self) -> list[str]:
        return [name for name in self.before.types if name not in self.after.types]

    @property
    def retyped_columns(self) -> list[str]:
        return [name for name, kind in self.after.types.items() if self.before.types.get(name, kind) != kind]

    @property
    def is_empty(self) -> bool:
        has_same_columns = list(self.before.types.items()) == list(self.after.types.items())
        return bool(self.before.revision) and has_same_columns and self.old == self.new


class TableChanged(Stale):
    def __init__(self) -> None:
        super().__init__(Message("Nothing was saved: this table has just been changed elsewhere. Check it again."))


def change_table(
    site: Site,
    name: str,
    edit: TableEdit | Callable[[StoredTable], TableEdit],
    actor: Actor,
    *,
    revision: int | None = None,
    may_create: bool = False,
    event: str = "table.changed",
) -> TableChange:
    """Make an edit, whole or not at all. One that rests on the table is a function, which is called under its lock.

    With `revision`, raises TableChanged unless the table is still at it. A table that does not exist is at 0.
    """

    def work() -> TableChange:
        store.lock_tables(site.id, [name])
        if may_create and not store.table_by_name(site.id, name):
            _create(site, name)
        table = find_table(site, name)
        if revision not in (None, table.revision):
            raise TableChanged
        change = plan_change(table, edit(table) if callable(edit) else edit)
        if not change.is_empty:
            _apply(site, change)
            _log(site, change, event, actor)
        return change

    return atomically(work)


def _apply(site: Site, change: TableChange) -> None:
    """Write a change, under the table's lock. Whatever depends on rows follows them here, or raises a Refusal."""
    with changing_supplies(site.id, pools_of_table(change.after.name)):
        store.write_rows(change.before, change.after, change.old, change.new)
        store.update_table(change.after)


def _create(site: Site, name: str) -> None:
    require_table_name(name)
    if len(store.tables_of(site.id)) >= MOST_TABLES:
        raise Refusal(Message("An organisation has at most %(limit)s tables.", limit=MOST_TABLES))
    store.add_table(site.id, name, current.now())
    store.lock_tables(site.id, [name])  # Another may have just made it.


def require_table_name(name: str) -> None:
    if not re.fullmatch(r"[^\W\d_](_?[^\W_])*", name) or len(name) > limits.NAME_LENGTH:
        raise Refusal(
            Message(
                "“%(name)s” cannot be a name. Start with a letter, then use letters, digits and single underscores, "
                "%(limit)s at most.",
                name=name[:80],
                limit=limits.NAME_LENGTH,
            )
        )


def plan_change(table: StoredTable, edit: TableEdit) -> TableChange:
    """Work out what an edit would do, and write nothing. Raises a Refusal if it cannot be made."""
    types, revision = table.types if edit.types is None else edit.types, table.revision + 1
    if edit.is_whole or types.keys() != table.types.keys():
        old = {row.key: row for row in store.all_rows(table.id)}
    else:
        old = store.rows_by_keys(table.id, [*edit.rows, *edit.removed])
    wanted = edit.rows if edit.is_whole else {**{key: row.cells for key, row in old.items()}, **edit.rows}
    removed, new = set(edit.removed), {}
    position = 0 if edit.is_whole else store.last_position(table.id)
    for key, cells in wanted.items():
        if key not in removed:
            cells = {column: cells[column] for column in types if cells.get(column)}
            was = old.get(key, StoredRow(key, cells, {"key": revision}))
            changed = {each: revision for each in (*was.cells, *cells) if was.cells.get(each) != cells.get(each)}
            place = was.position if key in old and not edit.is_whole else (position := position + 1)
            new[key] = StoredRow(key, cells, {**was.changed_in, **changed}, place)
    count = table.row_count + len(new) - len(old)
    after = replace(table, types=types, revision=revision, row_count=count, updated_at=current.now())
    if count > MOST_ROWS or len(types) > MOST_COLUMNS:
        limit = Message("A table has at most %(rows)s rows and %(columns)s columns.")
        raise Refusal(limit.with_values(rows=MOST_ROWS, columns=MOST_COLUMNS))
    require_readable(table, after)
    return TableChange(table, after, old, new)


def _log(site: Site, change: TableChange, event: str, actor: Actor) -> None:
    rows = {"added": change.added, "changed": change.changed, "removed": change.removed}
    details = {
        "keys": [key for keys in rows.values() for key in keys[:_LOGGED_KEYS]][:_LOGGED_KEYS],
        "added_columns": change.added_columns,
        "removed_columns": change.removed_columns,
        "retyped_columns": change.retyped_columns,
    }
    counts = {f"rows_{name}": len(keys) for name, keys in rows.items()}
    said = {name: value for name, value in details.items() if value}
    record_site_event(site, event, actor, table=change.after.name, **counts, **said)


def create_from_samples(site: Site, workflow: Workflow, actor: Actor) -> None:
    """Make the tables that a workflow declares and the site lacks, with its sample rows."""
    for table in workflow.tables.values():
        create_declared_table(site, table, actor, with_sample=True)


def create_declared_table(site: Site, table: DeclaredTable, actor: Actor, *, with_sample: bool) -> bool:
    """Make a table as a workflow declares it, and say whether it is new. One that exists is left as it is."""
    if table.webhook:
        return False
    types = {column: "text" for row in table.sample for column in row.cells if is_label(column)} or {"label": "text"}
    types |= {column_name(name): kind for name, kind in table.columns.items()}
    edit = TableEdit({row.key: row.cells for row in table.sample if with_sample}, types=types, is_whole=True)
    try:
        change_table(site, table.name, edit, actor, revision=0, may_create=True, event="table.imported")
    except TableChanged:
        return False
    return True
