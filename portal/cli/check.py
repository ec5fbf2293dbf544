from pathlib import Path

import click

from portal import plugins
from portal.analysis.check import check
from portal.cli._support import read_file, say
from portal.i18n import Message
from portal.settings import read_settings
from portal.workflow.loader import load_workflow
from portal.workflow.model import Workflow
from portal.workflow.problems import InvalidWorkflow

files_argument = click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
strict_option = click.option("--strict", is_flag=True, help="Treat warnings as errors.")


@click.command()
@files_argument
@strict_option
def command(files: tuple[Path, ...], strict: bool) -> None:
    """Check workflow files, and print each problem as FILE:LINE: message. Needs no database."""
    plugins.load(read_settings().plugins)
    checked_workflows(files, strict)


def checked_workflows(files: tuple[Path, ...], strict: bool) -> list[Workflow]:
    """Prints every file's problems, and exits if any is refused."""
    workflows = [_checked(file, strict) for file in files]
    if None in workflows:
        raise click.exceptions.Exit(1)
    return [workflow for workflow in workflows if workflow]


def _checked(file: Path, strict: bool) -> Workflow | None:
    try:
        workflow = load_workflow(read_file(file))
    except InvalidWorkflow as error:
        for problem in error.problems:
            click.echo(f"{file}:{problem.line}: {say(problem.message)}", err=True)
        return None
    warnings = check(workflow).problems
    for problem in warnings:
        warning = Message("warning: %(problem)s", problem=problem.message)
        click.echo(f"{file}:{problem.line}: {say(warning)}", err=True)
    return None if strict and warnings else workflow
