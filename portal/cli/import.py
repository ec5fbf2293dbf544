from pathlib import Path

import click

from portal.cli._support import read_file, say


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
def command(file: Path) -> None:
    """Print an XLSForm workbook or a Drupal Webform export as a workflow.

    What could not be carried over is named on standard error.
    """
    from portal.designer.importers import MAX_BYTES, import_form

    imported = import_form(file.name, read_file(file, MAX_BYTES))
    click.echo(imported.source, nl=False)
    for message in imported.left_out:
        click.echo(f"{file}: {say(message)}", err=True)
