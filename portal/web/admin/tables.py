"""The pages on which staff keep tables: their rows, their columns, imports and exports."""

import io
from decimal import Decimal
from functools import partial
from typing import Any

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.delivery.spreadsheets import MEDIA_TYPES
from portal.errors import Refusal, WrongEntry
from portal.fields.numbers import spell_number
from portal.fields.parsing import clean_line
from portal.i18n import Message
from portal.services.answering import uploads
from portal.services.identity.rights import known_roles
from portal.services.records.downloads import Download
from portal.services.tables import editing, importing
from portal.services.tables.cells import TypedRow, WrongCells
from portal.services.tables.changing import TableChange, TableChanged
from portal.services.tables.describing import effects_on_places, list_columns, summarise
from portal.services.tables.files import FILE_BYTES
from portal.services.tables.readers import readers_of
from portal.services.tables.reading import find_table
from portal.store import tables as store
from portal.store.tables import StoredTable
from portal.web import access, parameters
from portal.web.downloads import send_export
from portal.web.language import current_language
from portal.web.menu import add_to_menu
from portal.web.replies import done, refused
from portal.web.session import signed_in
from portal.web.tenancy import current_site
from portal.workflow.tables import COLUMN_TYPES, StoredRow, is_label, read_cell
from portal.workflow.text import format_value

blueprint = Blueprint("tables", __name__, url_prefix="/admin/tables")
add_to_menu("tables.index", Message("Tables"), 55, also_covers=("invitations",))
editors = access.Rule("table editor", needs_sign_in=True, admits=lambda member: member.may_edit_table())

PAGE = 50


def open_table(name: str) -> StoredTable:
    table = find_table(current_site(), name)
    if not signed_in().may_edit_table(table.id):
        abort(403)
    return table


def _shown_revision() -> int:
    return parameters.number("revision") or 0


def _back_to(table: StoredTable, words: str, **query: Any) -> ResponseReturnValue:
    return done(words, url_for(".rows", name=table.name, **query))


@blueprint.app_template_filter("cell")
def _in_words(text: str | None, column_type: str) -> str:
    try:
        return format_value(read_cell(text, column_type), current_language())
    except ValueError:
        return text or ""


@blueprint.context_processor
def _shared() -> dict[str, Any]:
    return {
        "column_types": COLUMN_TYPES,
        "is_label": is_label,
        "summarise": summarise,
        "effects_on_places": partial(effects_on_places, language=current_language()),
        "list_columns": partial(list_columns, language=current_language()),
    }


@blueprint.get("")
@editors
def index() -> str:
    return render_template("tables/index.html", tables=editing.editable_tables(current_site(), signed_in()))


@blueprint.post("")
@access.admin
def create() -> ResponseReturnValue:
    site, name = current_site(), parameters.typed("name")
    try:
        editing.create_table(site, name, signed_in().acting())
    except Refusal as refusal:
        tables = editing.editable_tables(site, signed_in())
        return refused("tables/index.html", WrongEntry("name", refusal.message), tables=tables)
    return _back_to(find_table(site, name), gettext("The table is made. Import a file, or add columns and rows."))


@blueprint.get("/<name>")
@editors
def rows(name: str) -> str:
    table, searched = open_table(name), clean_line(request.args.get("q", ""))[:100]
    start = min(parameters.number("from") or 0, table.row_count)
    found = store.search_rows(table.id, searched, limit=PAGE + 1, offset=start)
    pages = {"earlier": max(0, start - PAGE) if start else None, "later": start + PAGE if len(found) > PAGE else None}
    return render_template("tables/rows.html", table=table, rows=found[:PAGE], searched=searched, **pages)


@blueprint.route("/<name>/row", methods=["GET", "POST"])
@editors
def row(name: str) -> ResponseReturnValue:
    """Edit the row that `?key=` names, since a key may hold a slash, or else add one."""
    table, key = open_table(name), request.args.get("key")
    context: dict[str, Any] = {"table": table, "key": key, "revision": table.revision}
    if request.method != "POST":
        stored = editing.find_row(table, key) if key is not None else None
        return render_template("tables/row.html", inputs=_inputs(table, stored), **context)
    typed = {column: parameters.typed(f"cell.{column}") for column in table.types if f"cell.{column}" in request.form}
    try:
        return _save_row(table, key, typed)
    except editing.RowChanged as changed:
        if not changed.row:
            return refused("tables/row.html", changed, inputs=typed, **context | {"key": None, "new_key": key})
        # What was left as it was shown takes the other's change.
        theirs = _inputs(table, changed.row)
        mine = {column: text for column, text in typed.items() if text != parameters.typed(f"was.{column}")}
        moved = [column for column, text in theirs.items() if text != parameters.typed(f"was.{column}")]
        return refused("tables/row.html", changed, inputs=theirs | mine, was=theirs, moved=moved, **context)
    except Refusal as refusal:
        faults = {each.column: each.advice for each in refusal.faults} if isinstance(refusal, WrongCells) else {}
        was = {column: parameters.typed(f"was.{column}") for column in table.types}
        context |= {"revision": _shown_revision(), "new_key": parameters.typed("key")}
        return refused("tables/row.html", refusal, inputs=typed, was=was, faults=faults, **context)


def _save_row(table: StoredTable, key: str | None, typed: dict[str, str]) -> ResponseReturnValue:
    site, actor, point = current_site(), signed_in().acting(), spell_number(Decimal("0.1"), current_language())[1]
    if key is None:
        key = parameters.typed("key")
        editing.add_row(site, table.name, TypedRow(key, typed), point, actor)
    elif "remove" in request.form:
        editing.remove_row(site, table.name, clean_line(key), _shown_revision(), actor)
        return _back_to(table, gettext("The row is removed. Cases that chose it keep their copy."))
    else:
        editing.update_row(site, table.name, TypedRow(clean_line(key), typed), point, _shown_revision(), actor)
    return _back_to(table, gettext("The row is saved."), q=key if table.row_count >= PAGE else None)


def _inputs(table: StoredTable, stored: StoredRow | None) -> dict[str, str]:
    """Write each cell as its reader would type it."""
    inputs = dict.fromkeys(table.types, "") | (stored.cells if stored else {})
    for column, column_type in table.types.items():
        if inputs[column] and column_type == "decimal":
            inputs[column] = spell_number(read_cell(inputs[column], column_type), current_language())
        elif inputs[column] and column_type == "date":
            inputs[column] = f"{read_cell(inputs[column], column_type):%d/%m/%Y}"
    return inputs


@blueprint.route("/<name>/columns", methods=["GET", "POST"])
@editors
def columns(name: str) -> ResponseReturnValue:
    table = open_table(name)
    context = {"table": table, "readers": readers_of(table)}
    if request.method != "POST":
        return render_template("tables/columns.html", **context)
    removed = request.form.getlist("remove")
    kept = [
        (each, request.form.get(f"type.{each}", column_type))
        for each, column_type in table.types.items()
        if each not in removed
    ]
    added = [(parameters.typed("new_name"), parameters.typed("new_type"))] if parameters.typed("new_name") else []
    if any(column_type not in COLUMN_TYPES for _, column_type in (*kept, *added)):
        abort(400)
    try:
        editing.set_columns(current_site(), name, [*kept, *added], _shown_revision(), signed_in().acting())
    except Refusal as refusal:
        return refused("tables/columns.html", refusal, **context)
    return done(gettext("The columns are saved."), url_for(".columns", name=name))


@blueprint.route("/<name>/import", methods=["GET", "POST"])
@editors
@access.takes_up_to(2 * FILE_BYTES)
def import_file(name: str) -> ResponseReturnValue:
    """Show what a file would change. It is then kept as an upload, and imported only onto the revision shown."""
    table, site = open_table(name), current_site()
    owner, page = f"table:{table.id}:{signed_in().id}", partial(render_template, "tables/import.html", table=table)
    if request.method != "POST":
        return page()
    try:
        if upload := request.files.get("file"):
            content = upload.read(FILE_BYTES + 1)
            change = importing.preview_import(site, name, content)
            return page(change=change, kept=uploads.keep(site, owner, io.BytesIO(content), "table", len(content)))
        if not (kept := uploads.files_of(site, owner).get(parameters.typed("kept"))):
            raise WrongEntry("file", Message("Choose a file."))
        with uploads.open_file(kept) as stream:
            content = stream.read()
        try:
            change = importing.import_table(site, name, content, signed_in().acting(), revision=_shown_revision())
        except TableChanged as changed:
            if not (change := importing.preview_import(site, name, content)).is_empty:
                return refused("tables/import.html", changed, table=table, change=change, kept=kept)
    except Refusal as refusal:
        return refused("tables/import.html", refusal, table=table)
    return _imported(change)


def _imported(change: TableChange) -> ResponseReturnValue:
    summary = "" if change.is_empty else summarise(change).in_language(current_language())
    return _back_to(change.after, " ".join((gettext("The file is imported."), summary)).strip())


@blueprint.post("/<name>/export")
@editors
def export(name: str) -> Response:
    table, file_format = open_table(name), parameters.typed("format")
    if file_format not in MEDIA_TYPES:
        abort(400)
    chunks = importing.export_table(current_site(), name, file_format, current_language(), signed_in().acting())
    return send_export(Download(f"{table.name}.{file_format}", MEDIA_TYPES[file_format], chunks))


@blueprint.route("/<name>/settings", methods=["GET", "POST"])
@access.admin
def settings(name: str) -> ResponseReturnValue:
    table, site, actor = open_table(name), current_site(), signed_in().acting()
    context = {"table": table, "roles": known_roles(site), "readers": readers_of(table)}
    if request.method != "POST":
        return render_template("tables/settings.html", held=store.editors_of(table.id), **context)
    try:
        if "delete" not in request.form:
            editing.set_editors(site, name, request.form.getlist("roles"), request.form.getlist("held"), actor)
            return done(gettext("The rights are saved."), url_for(".settings", name=name))
        if parameters.typed("confirm") != name:
            raise WrongEntry("confirm", Message("Type the table’s name to delete it."))
        editing.delete_table(site, name, _shown_revision(), actor)
    except Refusal as refusal:
        return refused("tables/settings.html", refusal, held=store.editors_of(table.id), **context)
    return done(gettext("The table is deleted."), url_for(".index"))
