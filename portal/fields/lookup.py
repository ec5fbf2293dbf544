"""One row of a table, which may have limited places. The input holds its key, and the answer is a copy of the row."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from portal.fields import keys
from portal.fields.base import Field, FieldType
from portal.fields.boolean import Boolean
from portal.fields.bound import BoundField
from portal.fields.date import Date
from portal.fields.decimal import Number
from portal.fields.integer import Integer
from portal.fields.money import Money
from portal.fields.parsing import Mistake, Source
from portal.fields.places import Claim
from portal.fields.row_places import check_places, claim_on
from portal.fields.rows import is_copy_of, is_verified, kept_row, passes, table_of
from portal.fields.sampling import OTHER_TEXT, numbers_around, texts_among
from portal.fields.text import ShortText
from portal.i18n import Message
from portal.workflow.evaluation import Scope
from portal.workflow.expressions import Expression
from portal.workflow.keys import CONDITION, FLAG, STRING, Input, Key, Names, list_of, one_of
from portal.workflow.menus import Choices, Surroundings, among
from portal.workflow.names import RowCondition, Shape, no_field
from portal.workflow.nodes import Keys
from portal.workflow.problems import invalid, suggesting
from portal.workflow.tables import KEY_LENGTH, DeclaredTable, ServiceDown, StoredRow
from portal.workflow.text import Text, format_value
from portal.workflow.values import RowCopy, Value

NOT_OFFERED = Message("Choose among the options that are offered.")
_CHOOSE_A_RESULT = Message("Choose one of the results, or search for something else.")
_CHANGED = Message("“%(row)s” has changed since this page was shown. Check it, and any amount, before you go on.")
_PART_TYPES: dict[str, FieldType] = {"integer": Integer(), "decimal": Number(), "date": Date(), "boolean": Boolean()}


def _columns(at: Surroundings, of_type: str | None = None) -> Choices:
    table = at.workflow.tables.get(at.holder.get("table", ""))
    if not table:
        return {}
    return {
        name: table.column_labels[name].render(at.language)
        for name, held in table.columns.items()
        if of_type in (None, held)
    }


def _tables(at: Surroundings) -> Choices:
    return {
        name: table.label.render(at.language) if table.label else name for name, table in at.workflow.tables.items()
    }


_TABLE = Key(
    "table",
    among(STRING.but(names=Names.TABLES), _tables),
    "One of the workflow’s tables.",
    Message("Table"),
    is_required=True,
    hint=Message("To describe a table that the site does not have yet, go to Settings."),
)
_WHERE = Key(
    "where",
    CONDITION,
    "Offers only the rows for which this holds. It reads each as “option”.",
    Message("Offer a row only if"),
)
_SHOW = Key(
    "show",
    among(list_of(STRING), lambda at: {"key": Message("Key"), **_columns(at)}, Input.TICKS),
    "The columns that are shown beside the label.",
    Message("Columns shown beside each row"),
    default=(),
)
_SEARCH = Key(
    "search",
    FLAG,
    "The form has a search and lists no row, however few there are.",
    Message("Always ask with a search"),
    default=False,
    is_rare=True,
)
_PLACES = Key(
    "places",
    among(STRING, lambda at: _columns(at, "integer")),
    "The column that says how many places each row has. Sending the form takes one.",
    Message("Column that gives the number of places"),
    hint=Message("Sending the form takes one of them."),
    is_rare=True,
)
_WHEN_FULL = Key(
    "when_full",
    one_of("refuse", "wait").but(choices={"": Message("Refuse the form"), "wait": Message("Join a waiting list")}),
    "With wait, the form is accepted and joins the row’s waiting list.",
    Message("When no place is left"),
    default="refuse",
    is_rare=True,
)


class Lookup(FieldType):
    name, label, control, stores = "lookup", Message("One row of a table"), "lookup", dict
    own_keys = (keys.REQUIRED, _TABLE, _WHERE, _SHOW, _SEARCH, *keys.FIRST_VALUE[:3], _PLACES, _WHEN_FULL)
    missing = Message("Choose an option.")
    reads_table = True

    def starting_keys(self) -> dict[str, Any]:
        return {"table": "options"}

    def check_keys(self, given: Keys) -> None:
        given.refuse_without("places", "when_full")

    def link(self, field: Field, tables: Mapping[str, DeclaredTable]) -> None:
        settings = field.settings
        if not (table := tables.get(settings["table"])):
            unknown = Message("Declare the table “%(name)s” under “tables”.", name=settings["table"][:80])
            raise invalid(field.line, suggesting(unknown, settings["table"], tables))
        for column in settings["show"]:
            if column not in ("key", *table.columns):
                raise invalid(field.line, no_field(table.name, column, table.columns))
        settings["table"] = table
        settings["where"] = settings["where"] and RowCondition(settings["where"], self.shape(field))
        check_places(field)

    def parts(self, field: Field) -> tuple[Field, ...]:
        return _parts(table_of(field))

    def shape(self, field: Field) -> Shape:
        return Shape(dict.fromkeys(part.name for part in self.parts(field)))

    def conditions(self, field: Field) -> list[Expression]:
        return [where.expression] if (where := field.settings["where"]) else []

    def load(self, bound: BoundField, value: Value) -> None:
        super().load(bound, value.get("key") if isinstance(value, dict) else value)

    def read(self, bound: BoundField) -> RowCopy | None:
        source, given = bound.context.source, bound.owner.given.get(bound.spec.name)
        if source is Source.PARENT and is_copy_of(given, table_of(bound.spec)):
            return given
        if not (key := bound.chosen_key()):
            return _read_search(bound)
        if (row := kept_row(bound, key)) is None:
            try:
                stored = bound.tables.find(table_of(bound.spec), key) if len(key) <= KEY_LENGTH else None
            except ServiceDown:
                return _unverified(bound, key)
            if not stored:
                raise Mistake(NOT_OFFERED)
            row = table_of(bound.spec).copy(stored, bound.context.language)
            if _has_changed(bound, stored):
                # Not raised, so that the totals below are worked out from the new row, and shown.
                bound.mistake = _CHANGED.with_values(row=bound.spec.format(row, bound.context.language))
        if not passes(bound, row):
            raise Mistake(NOT_OFFERED)
        if bound.has_new_search:
            bound.mistake = _CHOOSE_A_RESULT  # Without JavaScript, Enter in the search sends the form.
        return row

    def details(self, bound: BoundField) -> None:
        """Give nothing: only a change to the chosen row needs another look, and `read` asks for it."""

    def format(self, field: Field, value: Value, language: str, scope: Scope | None) -> str:
        if "key" not in value:
            return format_value(value, language)
        shown = (_format_cell(table_of(field), column, value, language) for column in field.settings["show"])
        words = " – ".join(filter(None, (self.quote(field, value, language), *shown)))
        if not is_verified(value, table_of(field)):
            return Message("%(answer)s (not verified)", answer=words).in_language(language)
        return words

    def quote(self, field: Field, value: Value, language: str) -> str:
        return format_value(value if isinstance(value, RowCopy) else value.get("label"), language)

    def search_texts(self, field: Field, value: Value) -> Iterable[str]:
        if isinstance(value, RowCopy):
            return [value["key"], value["label"], *value.labels.values()]
        return super().search_texts(field, value)

    def samples(self, bound: BoundField, literals: list[Value]) -> list[Value]:
        table = table_of(bound.spec)
        if not table.sample:
            return _made_up_rows(table, literals, bound.scope)
        rows = [row for row in (table.copy(each, "en") for each in table.sample) if passes(bound, row)]
        return [*rows, _unverified(bound, OTHER_TEXT)] if table.webhook else list(rows)

    def are_samples_guessed(self, field: Field) -> bool:
        return not table_of(field).sample

    def takes_places(self, field: Field) -> bool:
        return bool(field.settings["places"])

    def claims(self, field: Field, value: Value) -> Iterable[Claim]:
        # A parent case may give the bare key of a row that its child's form could not check.
        row = {"key": value} if isinstance(value, str) and value else value
        if not isinstance(row, dict) or not isinstance(key := row.get("key"), str):
            return ()
        return [claim_on(field, key, row)]

    def sample_pools(self, field: Field) -> dict[str, Claim]:
        table = table_of(field)
        rows = (table.copy(row, "en") for row in table.sample)
        return {f"{table.name}.{row['key']}": claim for row in rows for claim in self.claims(field, row)}


@lru_cache(maxsize=1024)
def _parts(table: DeclaredTable) -> tuple[Field, ...]:
    types = {"key": "text", "label": "text", **table.columns, **({"verified": "boolean"} if table.webhook else {})}
    words = {"key": Message("Key"), "label": Message("Label"), "verified": Message("Verified")}
    return tuple(
        Field(
            name,
            Money() if name in table.amounts else _PART_TYPES.get(column_type, ShortText()),
            table.line,
            Text.from_message(words[name]) if name in words else table.column_labels[name],
            settings={"currency": "EUR"} if name in table.amounts else {},
        )
        for name, column_type in types.items()
    )


def _format_cell(table: DeclaredTable, column: str, row: Mapping[str, Value], language: str) -> str:
    if column in table.amounts:
        return next(part for part in _parts(table) if part.name == column).format(row.get(column), language)
    return format_value(row.get(column), language)


def _has_changed(bound: BoundField, row: StoredRow) -> bool:
    """Say whether a row has changed since its page was drawn, in more than its number of places."""
    watched = table_of(bound.spec).columns.keys() - {bound.spec.settings["places"]}
    return bound.shown_revision is not None and row.has_changed(watched, bound.shown_revision)


def _read_search(bound: BoundField) -> RowCopy | None:
    """Refuse a search from which nothing was chosen, unless there is no service to choose from."""
    if not bound.searched:
        return None
    if table_of(bound.spec).webhook:
        try:
            bound.tables.search(table_of(bound.spec), bound.searched, ())
        except ServiceDown:
            return _unverified(bound, bound.searched)
    raise Mistake(_CHOOSE_A_RESULT)


def _unverified(bound: BoundField, typed: str) -> RowCopy:
    table = table_of(bound.spec)
    return RowCopy({"key": typed, "label": typed, **dict.fromkeys(table.columns), "verified": False}, table.name)


def _made_up_rows(table: DeclaredTable, literals: list[Value], scope: Scope) -> list[Value]:
    """Stand in for a missing sample: one row, then one more for each value worth trying in a column."""
    tried: dict[str, list[Value]] = {
        "text": [*texts_among(literals), OTHER_TEXT],
        "integer": list(numbers_around(literals, 1)),
        "decimal": list(numbers_around(literals, None)),
        "date": [scope.today],
        "boolean": [True, False],
    }
    columns = {part.name: tried[part.type] for part in _parts(table)}
    first = {name: values[0] for name, values in columns.items()}
    others = (first | {name: value} for name, values in columns.items() for value in values[1:])
    return [RowCopy(row, table.name) for row in (first, *others)]
