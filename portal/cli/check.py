from pathlib import Path

import click

from portal import plugins
from portal.analysis.check import check, require_publishable
from portal.cli._support import read_file, say
from portal.errors import Refusal
from portal.i18n import Message
from portal.loader import load_workflow
from portal.loader.archives import ARCHIVE_BYTES, Archive, is_archive
from portal.loader.files import attach_files, file_names, with_files_in
from portal.settings import read_settings
from portal.workflow import limits
from portal.workflow.model import Workflow
from portal.workflow.problems import InvalidWorkflow, Problems, invalid

files_argument = click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
strict_option = click.option("--strict", is_flag=True, help="Treat warnings as errors.")


@click.command()
@files_argument
@strict_option
def command(files: tuple[Path, ...], strict: bool) -> None:
    """Check workflow files or archives, and print each problem as FILE:LINE: message. Needs no database."""
    plugins.load(read_settings().plugins)
    checked_workflows(files, strict, sums_up=True)


def checked_workflows(files: tuple[Path, ...], strict: bool, sums_up: bool = False) -> list[Workflow]:
    """Load the files and print their problems. Exit if any is refused."""
    workflows = [_checked(file, strict, sums_up) for file in files]
    if None in workflows:
        raise click.exceptions.Exit(1)
    return [workflow for workflow in workflows if workflow]


def _checked(file: Path, strict: bool, sums_up: bool) -> Workflow | None:
    if not (workflow := loaded(file)):
        return None
    found = check(workflow)
    for problem in found.problems:
        report(file, problem.line, Message("warning: %(problem)s", problem=problem.message))
    if sums_up:
        counts = {"warnings": len(found.problems), "states": found.states}
        summary = Message("%(file)s: warnings: %(warnings)s; states explored: %(states)s.", file=file, **counts)
        click.echo(" ".join(map(say, [summary, *found.notes])))
    return None if strict and found.problems else workflow


def loaded(file: Path) -> Workflow | None:
    """Load a workflow that could be published, or print why it is refused."""
    try:
        require_publishable(workflow := _read(file))
        if workflow.mails:
            from portal.services.mail.letter import unknown_mails  # which loads the whole store

            Problems(unknown_mails(workflow)).raise_if_any()
    except InvalidWorkflow as error:
        for problem in error.problems:
            report(file, problem.line, problem.message)
        return None
    return workflow


def _read(file: Path) -> Workflow:
    """Load a workflow with the files that are beside it, in its folder or in its archive."""
    if not is_archive(file.name, content := read_file(file)):
        return with_files_in(load_workflow(content), file.parent)
    content = read_file(file, ARCHIVE_BYTES) if len(content) > limits.FILE_BYTES else content
    try:
        archive = Archive(content)
        workflow = load_workflow(archive.text())
        workflow, problems = attach_files(workflow, archive.files(file_names(workflow)))
    except InvalidWorkflow:
        raise
    except Refusal as refusal:
        raise invalid(1, refusal.message) from None
    problems.raise_if_any()
    return workflow


def report(file: Path, line: int, message: Message) -> None:
    click.echo(f"{file}:{line}: {say(message)}", err=True)
