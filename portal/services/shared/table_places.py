"""Reads the pools that are rows of a table: "table:NAME:COLUMN:KEY"."""

from collections import defaultdict
from collections.abc import Sequence

from portal.i18n import languages
from portal.services.shared.places import Supply, supplies
from portal.store import tables
from portal.workflow.tables import POOL_KIND, StoredRow

MOST_PLACES = 1_000_000_000


@supplies(POOL_KIND)
def _read_rows(tenant_id: int, pools: Sequence[str]) -> dict[str, Supply]:
    wanted, found = defaultdict(list), {}
    for pool in pools:
        _, table, column, key = pool.split(":", 3)
        wanted[table].append((pool, column, key))
    for table, named in wanted.items():
        stored = tables.table_by_name(tenant_id, table)
        rows = tables.rows_by_keys(stored.id, [key for _, _, key in named], for_update=True) if stored else {}
        for pool, column, key in named:
            if row := rows.get(key):
                found[pool] = Supply({each: row.label(each) for each in languages()}, capacity_of(row, column))
    return found


def capacity_of(row: StoredRow, column: str) -> int:
    """Read a row's number of places. A blank or negative cell gives none."""
    return min(int(cell), MOST_PLACES) if (cell := row.cells.get(column, "")).isdecimal() else 0
