from pathlib import Path

import click

from portal.cli._support import application, say
from portal.i18n import Message


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the database and the files to one archive, while Portal goes on serving."""
    from portal.services.operations.backups import back_up

    with application():
        contents = back_up(file)
    click.echo(say(Message("Saved to %(file)s. Cases: %(cases)s. Files: %(files)s.", file=file, **vars(contents))))
    click.echo(say(Message("Keep the secret too, somewhere else: it is not in the archive, which needs it.")))
