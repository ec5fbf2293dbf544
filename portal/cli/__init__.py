"""The `portal` command. Each module here with a `command` is a subcommand, imported only when it is asked for."""

import ast
import gc
import io
import sys
from importlib import import_module
from importlib.resources import files
from types import ModuleType
from typing import Any

import click

from portal.discovery import module_names


def _import_quickly(name: str) -> ModuleType:
    """Import a module with the garbage collector off, which would otherwise take a third of a command's time."""
    if name not in sys.modules:
        gc.disable()
        import_module(name)
        gc.freeze()
        gc.enable()
    return sys.modules[name]


def _docstring_of(command: str) -> str | None:
    module = ast.parse((files(__name__) / f"{command}.py").read_bytes())
    functions = (node for node in module.body if isinstance(node, ast.FunctionDef))
    return ast.get_docstring(next(function for function in functions if function.name == "command"))


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in module_names(__name__) if not name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = _import_quickly(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the subcommands from their source, since importing them all would take a second."""
        listed = [click.Command(name, help=_docstring_of(name)) for name in self.list_commands(ctx)]
        click.Group(commands=listed).format_commands(ctx, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        from portal.errors import Refusal

        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            from portal.cli._support import say

            click.echo(say(refusal.message), err=True)
            ctx.exit(1)


@click.group(cls=Commands, name="portal")
@click.version_option(package_name="portal")
def main() -> None:
    """A web form portal on a durable workflow engine. Settings come from the PORTAL_* variables."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
