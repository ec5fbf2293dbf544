import click

from portal.cli._support import application, say
from portal.i18n import Message


@click.group()
def command() -> None:
    """Check the signed trails."""


@command.command()
def verify() -> None:
    """Verify every case's trail. Exits 1 and names each case that was altered."""
    from portal.services.audit import verify_all

    count = altered = 0
    with application():
        for case, flaw in verify_all():
            count += 1
            if flaw:
                altered += 1
                click.echo(f"{case.reference}: {say(flaw)}", err=True)
    click.echo(say(Message("Cases checked: %(count)s. Altered: %(altered)s.", count=count, altered=altered)))
    if altered:
        raise click.exceptions.Exit(1)
