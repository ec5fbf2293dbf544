import json
from collections.abc import Callable
from typing import Any, Literal

import click

from portal.cli._support import language, say, site_named, tenant_option
from portal.engine.commands import Command, SendSignal
from portal.engine.rescue import Cancel, Resolve
from portal.engine.state import CaseState
from portal.errors import Refusal
from portal.i18n import Message
from portal.services import cases
from portal.services.actors import Actor
from portal.services.casework.case_file import CaseFile, open_file
from portal.services.casework.confirming import Plan, make
from portal.services.casework.consequences import Consequences, consequences_of
from portal.services.casework.migration import cases_behind, plan_migration
from portal.services.casework.passing import plan_passing
from portal.services.casework.unloadable import cancel_unloadable, require_no_money
from portal.services.records.case_objects import case_summary, read_case_object
from portal.services.sites import site_by_id
from portal.services.workflows import Unloadable, published
from portal.store.records import StoredCase
from portal.workflow.values import printable, storable


@click.group()
def command() -> None:
    """Look at cases, and step in."""


_dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")


def _about_one_case(function: Callable[..., None]) -> Callable[..., None]:
    reason = click.option("--reason", help="Recorded in the trail.")
    return click.argument("reference")(reason(_dry_run_option(tenant_option(function))))


def _actor(reason: str | None, is_shared: bool = False) -> Actor:
    return Actor("command", reason=reason and storable(reason), is_reason_shared=is_shared)


def _move(file: CaseFile, plan_for: Callable[[CaseFile], Plan], actor: Actor, dry_run: bool) -> str:
    """Say on standard error what would follow, then make the move unless it is a dry run. Give the case's state."""

    def tell(plan: Plan, consequences: Consequences) -> None:
        for line in consequences.lines:
            words = say(Message("Warning: %(words)s", words=line.sentence)) if line.is_warning else line.sentence
            click.echo(f"{file.case.reference}\t{printable(words)}", err=True)

    if dry_run:
        plan = plan_for(file)
        tell(plan, consequences_of(file, plan.command, language()))
        return file.case.state
    return make(file, plan_for, tell, actor, language()).case.state


def _perform(
    command_for: Callable[[StoredCase], Command],
    reference: str,
    reason: str | None,
    dry_run: bool,
    tenant: str,
    share_reason: bool = False,
) -> None:
    with site_named(tenant) as site:
        case = cases.find_case(site, reference)
        plan = Plan(command_for(case))
        state = _move(open_file(site, case), lambda file: plan, _actor(reason, share_reason), dry_run)
        click.echo(f"{case.reference}\t{state}")


@command.command("list")
@click.option("--workflow", "key", metavar="KEY")
@click.option("--state", type=click.Choice([state.value for state in CaseState]))
@tenant_option
def list_cases(key: str | None, state: str | None, tenant: str) -> None:
    """One line for each case, oldest first: reference, workflow, version, state, status, start."""
    columns = ("reference", "workflow", "version", "state", "status", "created_at")
    with site_named(tenant) as site:
        workflow_id = published(site, key).id if key else None
        for batch in cases.batches_of_cases(tenant_id=site.id, workflow_id=workflow_id, state=state):
            for summary in (case_summary(site, case) for case in batch):
                click.echo("\t".join(printable(str(summary[name] or "")) for name in columns))


@command.command()
@click.argument("reference")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@tenant_option
def show(reference: str, as_json: bool, tenant: str) -> None:
    """A case's state, answers, tokens, incidents and events."""
    with site_named(tenant) as site:
        case = read_case_object(site, cases.find_case(site, reference))
    click.echo(json.dumps(case, ensure_ascii=False) if as_json else _outline(case))


def _outline(case: dict[str, Any]) -> str:
    import yaml

    return yaml.safe_dump(case, allow_unicode=True, sort_keys=False, default_flow_style=None, width=120).rstrip()


@command.command()
@_about_one_case
@click.option("--share-reason", is_flag=True, help="Give the reason to the applicant and to those who lose a task.")
@click.option("--force", is_flag=True, help="Cancel it even if its version does not load, without its on_cancel steps.")
def cancel(force: bool, **options: Any) -> None:
    """Cancel a case, and its child cases."""
    try:
        _perform(lambda case: Cancel(), **options)
    except Unloadable as error:
        if not force:
            advice = Message("%(cause)s To cancel the case without its “on_cancel” steps, add “--force”.")
            raise Refusal(advice.with_values(cause=error.message)) from None
        _force_cancellation(**options)


def _force_cancellation(reference: str, reason: str | None, dry_run: bool, tenant: str, share_reason: bool) -> None:
    with site_named(tenant) as site:
        case = cases.find_case(site, reference)
        if dry_run:
            require_no_money(case)
        else:
            case = cancel_unloadable(case, _actor(reason, share_reason))
        click.echo(f"{case.reference}\t{case.state}")


@command.command()
@_about_one_case
def fire(**options: Any) -> None:
    """Fire the case's next deadline now."""
    _perform(cases.next_deadline, **options)


@command.command("pass")
@_about_one_case
@click.argument("team")
def pass_on(team: str, **options: Any) -> None:
    """Pass a case to another team, with its open tasks."""
    _perform(lambda case: plan_passing(site_by_id(case.tenant_id), case, team), **options)


def _add_resolving_command(how: Literal["retry", "skip", "fail"], help_text: str) -> None:
    @command.command(how, help=help_text)
    @_about_one_case
    def resolve(**options: Any) -> None:
        _perform(lambda case: Resolve(how), **options)


_add_resolving_command("retry", "Try again whatever opened the case's incidents.")
_add_resolving_command("skip", "Go on past whatever opened the case's incidents.")
_add_resolving_command("fail", "End a case that has open incidents, as failed.")


@command.command()
@_about_one_case
@click.argument("name")
def signal(name: str, **options: Any) -> None:
    """Send a signal to a case. One that comes early is kept."""
    _perform(lambda case: SendSignal(name), **options)


def _read_renames(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    renames = dict(pair.partition("=")[::2] for pair in pairs)
    if not all(renames) or not all(renames.values()):
        raise click.BadParameter("write OLD=NEW")
    if len(renames) < len(set(pairs)):
        raise click.BadParameter("a step or a field can take only one new name")
    return renames


@command.command()
@click.argument("reference", required=False)
@click.option("--all", "key", metavar="KEY", help="Every running case of this workflow, in place of REFERENCE.")
@click.option(
    "--map",
    "renames",
    multiple=True,
    metavar="OLD=NEW",
    callback=_read_renames,
    help="A renamed step, or field (STEP.OLD=NEW). NEW is - for one that is simply gone.",
)
@_dry_run_option
@click.option("--reason", help="Recorded in the trail.")
@tenant_option
def migrate(
    reference: str | None, key: str | None, renames: dict[str, str], dry_run: bool, reason: str | None, tenant: str
) -> None:
    """Move running cases to their workflow's newest version. Links already sent keep working."""
    if bool(reference) == bool(key):
        raise click.UsageError("Give a REFERENCE or --all KEY.")
    moved = say(Message("can be migrated") if dry_run else Message("migrated"))
    refused = False
    with site_named(tenant) as site:
        for file in cases_behind(site, key) if key else [open_file(site, cases.find_case(site, reference or ""))]:
            try:
                _move(file, lambda file: plan_migration(file, renames), _actor(reason), dry_run)
            except Refusal as refusal:
                if not key:
                    raise
                click.echo(f"{file.case.reference}\t{say(refusal.message)}", err=True)
                refused = True
            else:
                click.echo(f"{file.case.reference}\t{moved}")
    if refused:
        raise click.exceptions.Exit(1)
