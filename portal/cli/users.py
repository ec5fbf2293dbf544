import sys

import click

from portal.cli._support import site_named, tenant_option


@click.group()
def command() -> None:
    """Manage staff."""


@command.command()
@click.argument("email")
@click.option("--role", "roles", multiple=True, metavar="NAME", help="Repeat for several. `admin` opens /admin.")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")
@tenant_option
def add(email: str, roles: tuple[str, ...], password_stdin: bool, tenant: str) -> None:
    """Add a staff member."""
    from portal.services.actors import COMMAND_LINE
    from portal.services.staff import add_staff

    password = sys.stdin.readline().rstrip("\r\n") if password_stdin else None
    with site_named(tenant) as site:
        add_staff(site, email, list(roles), password, COMMAND_LINE)
