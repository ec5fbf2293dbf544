import click

from portal.cli._support import application, say
from portal.i18n import Message
from portal.settings import read_settings


@click.command()
def command() -> None:
    """Create or upgrade the data folder, the secret and the schema. Safe to repeat."""
    from portal.services.operations.installation import initialise

    settings = read_settings()
    settings.create_data_dir()
    settings.keyring  # noqa: B018  (refuses now if the secret is too short)
    with application(settings, needs_schema=False):
        initialise()
    click.echo(say(Message("Portal is ready. Its data folder is %(folder)s.", folder=settings.data_dir)))
