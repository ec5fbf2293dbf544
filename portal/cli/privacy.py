import click

from portal.cli._support import refuse_terminal, say, site_named, tenant_option, write_out
from portal.i18n import Message
from portal.services.actors import COMMAND_LINE, Actor
from portal.services.cases import find_case
from portal.services.records import personal_data
from portal.services.records.personal_data import erase_person, export_person, person_at
from portal.services.records.retention import apply_retention, set_hold
from portal.services.workflows import all_published
from portal.workflow.values import storable

email_argument = click.argument("email", type=storable)


@click.group()
def command() -> None:
    """Retention, legal holds, and one person's data."""


@command.command()
@click.option("--dry-run", is_flag=True, help="Only list what would be deleted.")
@tenant_option
def retention(dry_run: bool, tenant: str) -> None:
    """Delete the cases that are past their workflow's retention, as the sweep does."""
    done, count = Message("Would be deleted.") if dry_run else Message("Deleted."), 0
    with site_named(tenant) as site:
        for form in all_published(site):
            for case, reason in apply_retention(site, form, COMMAND_LINE, dry_run):
                count += 1
                click.echo(f"{case.reference}\t{form.workflow.key}\t{say(reason or done)}")
    if not count:
        click.echo(say(Message("No case is past its retention.")), err=True)


@command.command()
@click.argument("reference")
@click.option("--release", is_flag=True, help="Lift the hold.")
@click.option("--reason", type=storable, help="For the trail.")
@tenant_option
def hold(reference: str, release: bool, reason: str | None, tenant: str) -> None:
    """Keep a case from retention and from erasure."""
    with site_named(tenant) as site:
        set_hold(site, find_case(site, reference).id, not release, Actor("command", reason=reason))


@command.command()
@email_argument
@tenant_option
def find(email: str, tenant: str) -> None:
    """List what is held about a person, and what `erase` would do with it."""
    with site_named(tenant) as site:
        person = personal_data.person_at(site, email)
        for trace in personal_data.traces_of(site, person):
            click.echo(f"{trace.case.reference}\t{trace.workflow.key}\t{say(trace.fate)}")
        for kind, count in personal_data.other_traces(site, person):
            click.echo(f"{say(kind)}\t{count}")


@command.command()
@email_argument
@tenant_option
def export(email: str, tenant: str) -> None:
    """Write a ZIP of a person's own data to standard output."""
    refuse_terminal("data.zip")
    with site_named(tenant) as site:
        write_out(export_person(site, person_at(site, email), COMMAND_LINE).chunks)


@command.command()
@email_argument
@click.confirmation_option(prompt=say(Message("This cannot be undone. Erase?")), help="Do not ask.")
@tenant_option
def erase(email: str, tenant: str) -> None:
    """Erase a person's data. Exits 1, and names them, if some cases had to be kept."""
    with site_named(tenant) as site:
        erased = erase_person(site, person_at(site, email), COMMAND_LINE)
    for trace in erased.kept:
        click.echo(f"{trace.case.reference}: {say(trace.fate)}", err=True)
    click.echo(say(erased.summary))
    if erased.kept:
        raise click.exceptions.Exit(1)
