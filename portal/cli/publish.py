from pathlib import Path
from typing import TYPE_CHECKING

import click

from portal.cli._support import say, site_named, tenant_option
from portal.cli.check import checked_workflows, files_argument, report, strict_option
from portal.i18n import Message
from portal.workflow.model import Workflow
from portal.workflow.problems import InvalidWorkflow

if TYPE_CHECKING:
    from portal.services.sites import Site


@click.command()
@files_argument
@strict_option
@click.option(
    "--create-missing", is_flag=True, help="First make the tables that the site lacks, empty, and its calendars."
)
@tenant_option
def command(files: tuple[Path, ...], strict: bool, create_missing: bool, tenant: str) -> None:
    """Check workflow files or archives, then publish each as a new version. An unchanged file makes none."""
    with site_named(tenant) as site:
        checked = zip(files, checked_workflows(files, strict), strict=True)
        are_published = [_publish(site, file, workflow, create_missing) for file, workflow in checked]
    if not all(are_published):
        raise click.exceptions.Exit(1)


def _publish(site: "Site", file: Path, workflow: Workflow, create_missing: bool) -> bool:
    """Publish one file, or print all that the site lacks for it."""
    from portal.services.actors import COMMAND_LINE
    from portal.services.appointments.editing import create_sample_calendars
    from portal.services.operations.staffing import missing_staff
    from portal.services.payments.warnings import missing_providers
    from portal.services.signatures.certificates import what_is_missing
    from portal.services.tables.changing import create_declared_table
    from portal.services.workflow_files import missing_programs
    from portal.services.workflows import publish

    for problem in (*missing_programs(workflow), *what_is_missing(site, workflow)):
        report(file, problem.line, Message("warning: %(problem)s", problem=problem.message))
    if create_missing:
        create_sample_calendars(site, workflow, COMMAND_LINE)
        for table in workflow.tables.values():
            create_declared_table(site, table, COMMAND_LINE, with_sample=False)
    try:
        version, is_new = publish(site, workflow, COMMAND_LINE)
    except InvalidWorkflow as refused:
        for problem in refused.problems:
            report(file, problem.line, problem.message)
        return False
    for lack in (*missing_staff(site, workflow), *missing_providers(site, [workflow])):
        click.echo(f"{file}: {say(Message('warning: %(problem)s', problem=lack))}", err=True)
    facts = {"key": workflow.key, "version": version.number, "url": f"{site.base_url}/f/{workflow.key}"}
    published = Message("%(key)s: version %(version)s is published at %(url)s", **facts)
    click.echo(say(published if is_new else Message("%(key)s: version %(version)s is unchanged.", **facts)))
    return True
