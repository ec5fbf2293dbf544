from collections.abc import Callable
from typing import Any

import click

from portal.cli._support import application, site_named
from portal.services.actors import COMMAND_LINE
from portal.services.operations.tenants import add_tenant, change_tenant
from portal.services.sites import all_sites


def _choices(function: Callable[..., None]) -> Callable[..., Any]:
    for option in (
        click.option("--country", metavar="CODE", help="Whose public holidays it keeps, such as FR or FR-57."),
        click.option("--time-zone", metavar="ZONE", help="Such as Europe/Paris."),
        click.option("--language", metavar="CODE", help="For readers whose own is not known."),
        click.option("--host", metavar="NAME", help="A host name of its own. Without one it is under /org/SLUG."),
        click.option("--name", help="Shown on its pages and in its mail."),
    ):
        function = option(function)
    return function


def _given(choices: dict[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in choices.items() if value is not None}


@click.group()
def command() -> None:
    """Manage tenants: organisations with workflows and staff of their own."""


@command.command()
@click.argument("slug")
@_choices
def add(slug: str, **choices: str | None) -> None:
    """Add a tenant, and print its address."""
    with application():
        click.echo(add_tenant(slug, _given(choices), COMMAND_LINE).base_url)


@command.command("set")
@click.argument("slug")
@_choices
def change(slug: str, **choices: str | None) -> None:
    """Change a tenant. An empty value goes back to the default."""
    with site_named(slug) as site:
        change_tenant(site, _given(choices), COMMAND_LINE)


@command.command("list")
def list_all() -> None:
    """Print each tenant's slug, address and name."""
    with application():
        for site in all_sites().values():
            click.echo(f"{site.slug}\t{site.base_url}\t{site.name}")
