"""Finds the rows of a table that a question offers: those that pass its `where`, listed or searched for."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TypeGuard

from portal.fields.base import Field
from portal.fields.bound import BoundField
from portal.fields.parsing import Source
from portal.workflow.evaluation import value_of
from portal.workflow.expressions import CONSTANTS
from portal.workflow.tables import DeclaredTable, Filter, ServiceDown, StoredRow
from portal.workflow.values import RowCopy, Value

LISTED = 50  # with more rows than this, a form has a search in place of a list
RESULTS = 10
SCANNED = 5_000  # the most rows on which one search tries `where`


@dataclass(frozen=True)
class Offer:
    """The rows that a page draws."""

    rows: dict[str, RowCopy] = field(default_factory=dict)
    is_search: bool = False
    matches: int = 0  # how many of the rows the search found
    has_more: bool = False
    is_down: bool = False


def table_of(field: Field) -> DeclaredTable:
    table: DeclaredTable = field.settings["table"]
    return table


def offer_rows(bound: BoundField) -> Offer:
    """Find the rows to draw: all that pass if they are few, else the chosen one and what was searched for."""
    table, source = table_of(bound.spec), bound.tables
    chosen = {bound.data["key"]: bound.data} if bound.data else {}
    filters = _filters(bound)
    may_list = not table.webhook and not bound.spec.settings.get("search")
    if may_list and (few := source.first(table, LISTED, next(iter(filters), None))) is not None:
        return Offer({row["key"]: row for row in _passing(bound, few)} | chosen)
    if not bound.searched:
        return Offer(chosen, is_search=True)
    try:
        found = source.search(table, bound.searched, filters)
        rows = list(islice(_passing(bound, islice(found, SCANNED)), RESULTS + 1))
    except ServiceDown:
        return Offer(chosen, is_search=True, is_down=True)
    results = {row["key"]: row for row in rows[:RESULTS]}
    has_more = len(rows) > RESULTS or next(found, None) is not None
    drawn = results | chosen if chosen.keys() <= results.keys() else chosen | results
    return Offer(drawn, is_search=True, matches=len(results), has_more=has_more)


def kept_row(bound: BoundField, key: str) -> RowCopy | None:
    """Give the copy that this question got in the form's last round, if it is of the same row."""
    table, scope, earlier = table_of(bound.spec), bound.scope, bound.earlier_answers
    if isinstance(earlier, list):
        earlier = next((each for each in earlier if each.get("item") == scope.names.get("item")), None)
    *rows_of, name = bound.name.split(".")
    holders = [earlier or {}]
    if rows_of:
        # A program's rows move up when one is removed, so any of the group's will do.
        group = holders[0].get(rows_of[0])
        holders = [each for each in group if isinstance(each, dict)] if isinstance(group, list) else []
        number = int(rows_of[1])
        holders = holders[number : number + 1] if bound.context.source is Source.PAGE else holders
    rows = (each.get(name) for each in holders)
    return next((row for row in rows if is_copy_of(row, table) and row["key"] == key and is_verified(row, table)), None)


def is_copy_of(value: Value, table: DeclaredTable) -> TypeGuard[RowCopy]:
    return isinstance(value, RowCopy) and value.table == table.name and value.keys() >= table.columns.keys()


def is_verified(row: Mapping[str, Value], table: DeclaredTable) -> bool:
    return not table.webhook or row.get("verified") is not False


def _passing(bound: BoundField, rows: Iterable[StoredRow]) -> Iterator[RowCopy]:
    table = table_of(bound.spec)
    copies = (kept_row(bound, row.key) or table.copy(row, bound.context.language) for row in rows)
    return (row for row in copies if passes(bound, row))


def passes(bound: BoundField, row: RowCopy) -> bool:
    if not (where := bound.spec.settings["where"]):
        return True
    # A page tries it on many rows, and none of that is the command's work.
    scope = replace(bound.scope, names={**bound.scope.names, "option": row}, meter=None)
    return bool(bound.context.evaluate(where.expression, scope))


def _filters(bound: BoundField) -> list[Filter]:
    """Find the parts of `where` that an index can answer. Those that read an answer come first: they narrow most."""
    if not (where := bound.spec.settings["where"]):
        return []
    tree, found = where.expression.tree, []
    for term in tree.values if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And) else [tree]:
        for column, other, is_list in _comparisons(term):
            wanted = replace(where.expression, tree=other)
            if "option" not in wanted.names and column in ("key", *table_of(bound.spec).columns):
                values = value_of(wanted, bound.scope)
                values = values if is_list else [values]
                if isinstance(values, list) and len(values) <= LISTED:
                    found.append((not wanted.names - CONSTANTS.keys(), (column, values)))
    return [each for _, each in sorted(found, key=lambda entry: entry[0])]


def _comparisons(term: ast.expr) -> Iterator[tuple[str, ast.expr, bool]]:
    """Yield the column that a term tests, with what it must equal, or else be in."""
    match term:
        case ast.Compare(ast.Attribute(ast.Name("option"), column), [ast.Eq() | ast.In() as sign], [other]):
            yield column, other, isinstance(sign, ast.In)
        case ast.Compare(other, [ast.Eq()], [ast.Attribute(ast.Name("option"), column)]):
            yield column, other, False
