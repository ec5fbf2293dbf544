import sys

import click

from portal.cli._support import say, site_named, tenant_option
from portal.i18n import Message
from portal.services.actors import COMMAND_LINE
from portal.services.identity import accounts, password_changes, second_factor
from portal.services.identity.accounts import invite, staff_list
from portal.services.identity.staff import account_of, add_staff

_roles = click.option(
    "--role", "roles", multiple=True, metavar="NAME", help="Repeat for several. `admin` opens /admin."
)
_password = click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")


def _piped_password() -> str:
    """Read a password from standard input. PowerShell and some editors put a byte order mark first."""
    return sys.stdin.readline(4096).removeprefix("\ufeff").rstrip("\r\n")


@click.group()
def command() -> None:
    """Manage staff."""


@command.command()
@click.argument("email")
@_roles
@_password
@tenant_option
def add(email: str, roles: tuple[str, ...], password_stdin: bool, tenant: str) -> None:
    """Add a staff member. Without a password, they are mailed an invitation."""
    with site_named(tenant) as site:
        if password_stdin:
            add_staff(site, email, roles, _piped_password(), COMMAND_LINE)
        else:
            invite(site, email, "", list(roles), COMMAND_LINE)
            click.echo(say(Message("The invitation is on its way.")))


@command.command("list")
@tenant_option
def list_all(tenant: str) -> None:
    """Print each staff member's address, state and roles."""
    with site_named(tenant) as site:
        for user, roles in staff_list(site):
            state = "disabled" if user.is_disabled else "active" if user.has_joined else "invited"
            click.echo(f"{user.email}\t{state}\t{', '.join(roles)}")


@command.command("roles")
@click.argument("email")
@click.argument("roles", nargs=-1, required=True)
@tenant_option
def set_roles(email: str, roles: tuple[str, ...], tenant: str) -> None:
    """Replace someone's roles. Give "" for none."""
    with site_named(tenant) as site:
        accounts.set_roles(site, account_of(site, email).id, roles, COMMAND_LINE)


@command.command()
@click.argument("email")
@_password
@click.option("--two-step", is_flag=True, help="Turn two-step sign-in off, for someone who lost their phone and codes.")
@tenant_option
def reset(email: str, password_stdin: bool, two_step: bool, tenant: str) -> None:
    """Let someone back in. Their sessions are closed."""
    if not (password_stdin or two_step):
        raise click.UsageError("Give --password-stdin, --two-step or both.")
    with site_named(tenant) as site:
        user = account_of(site, email)
        if password_stdin:
            password_changes.set_password(site, user, _piped_password(), COMMAND_LINE)
        if two_step:
            second_factor.turn_off(site, user, COMMAND_LINE)


@command.command("require-two-step")
@click.argument("state", type=click.Choice(["on", "off"]))
@tenant_option
def require_two_step(state: str, tenant: str) -> None:
    """Make staff set up a second factor before any staff page opens, or stop doing so."""
    with site_named(tenant) as site:
        second_factor.set_required(site, state == "on", COMMAND_LINE)


@command.command()
@click.argument("email")
@tenant_option
def disable(email: str, tenant: str) -> None:
    """Sign someone out everywhere, keep them out, and return their tasks to their roles."""
    _set_disabled(tenant, email, is_disabled=True)


@command.command()
@click.argument("email")
@tenant_option
def enable(email: str, tenant: str) -> None:
    """Let a disabled account sign in again."""
    _set_disabled(tenant, email, is_disabled=False)


def _set_disabled(tenant: str, email: str, *, is_disabled: bool) -> None:
    with site_named(tenant) as site:
        accounts.set_disabled(site, account_of(site, email).id, is_disabled, COMMAND_LINE)
