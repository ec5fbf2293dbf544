from pathlib import Path

import click

from portal.cli._support import application, say
from portal.i18n import Message
from portal.settings import read_settings


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Load a backup into an empty database, of any kind. It needs the secret of the portal that made it."""
    from portal.services.operations.backups import restore

    settings = read_settings()
    settings.create_data_dir(with_secret=False)
    with application(settings, needs_schema=False):
        contents = restore(file)
    click.echo(say(Message("Restored. Cases: %(cases)s. Files: %(files)s.", **vars(contents))))
