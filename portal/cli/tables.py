import sys
from pathlib import Path

import click

from portal.cli._support import language, read_file, refuse_terminal, say, site_named, tenant_option, write_out
from portal.delivery.spreadsheets import MEDIA_TYPES
from portal.i18n import Message, languages
from portal.services.actors import COMMAND_LINE
from portal.services.tables import importing
from portal.services.tables.cells import WrongCells
from portal.services.tables.changing import TableChange
from portal.services.tables.describing import effects_on_places, list_columns, list_rows, summarise
from portal.services.tables.files import FILE_BYTES
from portal.store.tables import tables_of
from portal.workflow.tables import COLUMN_TYPES, column_name

_LISTED_KEYS = 20


@click.group()
def command() -> None:
    """Import and export the tables that workflows read."""


@command.command("import")
@click.argument("name")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--yes", is_flag=True, help="Do not ask before a file with no rows empties the table.")
@click.option(
    "--type",
    "types",
    type=(str, click.Choice(list(COLUMN_TYPES))),
    multiple=True,
    metavar="COLUMN TYPE",
    help=f"Set a column’s type: {', '.join(COLUMN_TYPES)}. Repeat for several.",
)
@tenant_option
def import_file(
    name: str, file: Path, dry_run: bool, yes: bool, types: tuple[tuple[str, str], ...], tenant: str
) -> None:
    """Replace all the rows of a table with those of a CSV or XLSX file, or make the table."""
    content, wanted = read_file(file, FILE_BYTES), {column_name(column): kind for column, kind in types}
    with site_named(tenant) as site:
        try:
            if dry_run:
                change = importing.preview_import(site, name, content, wanted)
            else:
                if not yes and (count := importing.rows_emptied_by(site, name, content)):
                    question = Message("This file has no rows. Remove all those of the table (%(count)s)?", count=count)
                    click.confirm(say(question), abort=True)
                change = importing.import_table(site, name, content, COMMAND_LINE, types=wanted)
        except WrongCells as wrong:
            for fault in wrong.faults:
                click.echo(say(fault.message), err=True)
            click.echo(say(Message("Nothing was changed.")), err=True)
            sys.exit(1)
        effects = list(effects_on_places(change, language())) if dry_run else []
    _report(change)
    if dry_run:
        for effect in effects:
            click.echo(say(effect))
        click.echo(say(Message("Nothing was changed.")))


def _report(change: TableChange) -> None:
    click.echo(f"{change.after.name}: {say(summarise(change))}")
    for label, names in (*list_columns(change, language()), *list_rows(change)):
        listed = ", ".join(names[:_LISTED_KEYS]) + (", …" if len(names) > _LISTED_KEYS else "")
        click.echo(say(Message("%(label)s: %(value)s", label=label, value=listed)))


@command.command()
@click.argument("name")
@click.option("--format", "file_format", type=click.Choice(list(MEDIA_TYPES)), default="csv", show_default=True)
@click.option(
    "--language", "reader", type=click.Choice(languages()), help="Write the CSV for an Excel in this language."
)
@tenant_option
def export(name: str, file_format: str, reader: str | None, tenant: str) -> None:
    """Write a table to standard output, as a file that can be imported again."""
    if file_format == "xlsx":
        refuse_terminal(f"{name}.xlsx")
    with site_named(tenant) as site:
        write_out(importing.export_table(site, name, file_format, reader, COMMAND_LINE))


@command.command("list")
@tenant_option
def list_tables(tenant: str) -> None:
    """One line for each table: its name, its number of rows, and its columns with their types."""
    with site_named(tenant) as site:
        for table in tables_of(site.id):
            columns = " ".join(f"{column}:{kind}" for column, kind in table.types.items())
            click.echo(f"{table.name}\t{table.row_count}\t{columns}")
