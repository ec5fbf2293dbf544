"""Lists, adds and replaces the files of a draft. Each change gives a new text, to save as any other."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import PureWindowsPath

from portal.designer.drafts import CHANGED, Draft
from portal.errors import NotFound, Refusal
from portal.i18n import Message
from portal.loader import load_workflow
from portal.loader.files import attach_file, file_names, files_named_by
from portal.services.workflow_files import add_files, files_of
from portal.workflow.model import Step
from portal.workflow.problems import InvalidWorkflow


@dataclass(frozen=True)
class DraftFile:
    name: str
    content: bytes | None
    problems: list[Message]


def list_files(draft: Draft, step: Step) -> list[DraftFile]:
    """List the files that a step of a sound draft names."""
    assert draft.validation.workflow
    stored, found = files_of(draft.site.id, draft.source), {}
    for file in files_named_by(step):
        problems = []
        try:
            if not (step.work.document and file.name in step.work.document.attached):
                attach_file(file, stored.get(file.name), step, draft.validation.workflow)
        except InvalidWorkflow as error:
            problems = [each.message for each in error.problems]
        found[file.name] = DraftFile(file.name, stored.get(file.name), problems)
    return list(found.values())


def with_file(draft: Draft, name: str, content: bytes, source: str | None = None) -> str:
    """Store a file that the draft names, and give the text that has it. Raises InvalidWorkflow if it has mistakes.

    `source` stands in for the draft's text, if the same change is what names the file.
    """
    workflow = load_workflow(source or draft.source)
    if name not in file_names(workflow):
        raise NotFound(CHANGED)
    for step in workflow.steps.values():
        for file in files_named_by(step):
            if file.name == name:
                attach_file(file, content, step, workflow)
    return add_files(draft.site.id, workflow.source, {name: content})


def with_template(draft: Draft, step: Step, filename: str, content: bytes) -> str:
    """Give the text in which a step writes its document from this Word file, in place of its paragraphs."""
    if not (draft.validation.workflow and step.work.document):
        raise Refusal(Message("“%(name)s” is not a step that makes a document.", name=step.name))
    stem = re.sub(r"[^\w-]+", " ", unicodedata.normalize("NFC", PureWindowsPath(filename).stem)).strip(" -")[:100]
    wishes = (f"{stem or step.name}{f' {number}' if number > 1 else ''}.docx" for number in range(1, 1000))
    name = next(each for each in wishes if each not in file_names(draft.validation.workflow))
    document, path = draft.validation.document(), ("steps", step.name, "document")
    document.put((*path, "template"), name)
    document.remove((*path, "body"))
    return with_file(draft, name, content, document.text)
