"""Gives a workflow the files that it names, and checks its templates against it."""

import importlib.util
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from portal.errors import needs_extra
from portal.i18n import Message
from portal.loader import load_workflow
from portal.workflow import limits
from portal.workflow.files import FILE_BYTES, MOST_FILES, AttachedFile, NamedFile, file_digest, pin_files, pinned_files
from portal.workflow.model import Step, Workflow
from portal.workflow.problems import InvalidWorkflow, Problem, Problems, invalid
from portal.workflow.templates import at_place, wrong_names_in


def file_names(workflow: Workflow) -> list[str]:
    """List the files that a workflow's steps name."""
    return list(dict.fromkeys(file.name for step in workflow.steps.values() for file in files_named_by(step)))


def attached_files(workflow: Workflow) -> dict[str, bytes]:
    documents = (step.work.document for step in workflow.steps.values() if step.work.document)
    return {name: file.content for document in documents for name, file in document.attached.items()}


def can_read_templates() -> bool:
    return importlib.util.find_spec("docx") is not None


def load_file(path: Path) -> Workflow:
    """Load a workflow with the files beside it. Raises InvalidWorkflow."""
    return with_files_in(load_workflow(path.read_bytes()), path.parent)


def with_files_in(workflow: Workflow, folder: Path) -> Workflow:
    """Attach a workflow's files from a folder. Raises InvalidWorkflow."""
    workflow, problems = attach_files(workflow, read_files(workflow, folder))
    problems.raise_if_any()
    return workflow


def read_files(workflow: Workflow, folder: Path) -> dict[str, bytes]:
    """Read those of a workflow's files that a folder has."""
    files = {}
    for name in file_names(workflow)[:MOST_FILES]:
        try:
            with (folder / name).open("rb") as stream:
                files[name] = stream.read(FILE_BYTES + 1)
        except OSError:
            continue  # `attach_files` names it, with its line
    return files


def attach_files(workflow: Workflow, files: Mapping[str, bytes]) -> tuple[Workflow, Problems]:
    """Give the workflow with those of its files that are sound, and what is wrong with the others."""
    if not (names := file_names(workflow)):
        return workflow, Problems()
    problems, steps = Problems(), dict(workflow.steps)
    digests = pinned_files(workflow.source)
    if len(names) > MOST_FILES:
        return workflow, Problems([Problem(1, Message("A workflow has at most %(most)s files.", most=MOST_FILES))])
    for step in workflow.steps.values():
        attached = {}
        for file in files_named_by(step):
            try:
                attached[file.name] = attach_file(file, files.get(file.name), step, workflow)
                digests[file.name] = attached[file.name].digest
            except InvalidWorkflow as error:
                messages = (at_place(file.name, each.message) for each in error.problems)
                problems += (Problem(file.line, message, step.name) for message in messages)
        if attached and step.work.document:
            steps[step.name] = replace(step, work=replace(step.work.document, attached=attached))
    if len(source := pin_files(workflow.source, digests)) > limits.FILE_BYTES:
        too_large = Message("The file is larger than the limit of %(limit)s bytes.", limit=limits.FILE_BYTES)
        problems.append(Problem(1, too_large))
    return replace(workflow, steps=steps, source=source), problems


def files_named_by(step: Step) -> list[NamedFile]:
    return step.work.document.named_files if step.work.document else []


def attach_file(file: NamedFile, content: bytes | None, step: Step, workflow: Workflow) -> AttachedFile:
    """Check one file for the step that names it. Raises InvalidWorkflow."""
    if content is None:
        raise invalid(file.line, Message("This file is missing. Put it beside the workflow or add it to the draft."))
    if len(content) > FILE_BYTES:
        raise invalid(file.line, Message("The file is larger than the limit of %(limit)s bytes.", limit=FILE_BYTES))
    if not file.is_template:
        if not content.startswith((b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff")):
            raise invalid(file.line, Message("This is not a PNG or JPEG picture."))
        return AttachedFile(content, file_digest(content))
    if not can_read_templates():
        raise invalid(file.line, needs_extra("docx"))
    from portal.workflow.word.marking import MarkedFile

    marked = MarkedFile(content, file.line)
    template = marked.outline()
    wrong_names = (Problem(file.line, each) for each in wrong_names_in(template, step, workflow))
    Problems((*marked.problems, *wrong_names)).raise_if_any()
    return AttachedFile(content, file_digest(content), template)
