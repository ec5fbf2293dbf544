"""The files of a version or of a draft. Its text pins them: see portal.workflow.files."""

from collections.abc import Iterator, Mapping

from portal.delivery import office, pictures
from portal.errors import needs_extra
from portal.i18n import Message
from portal.loader.files import attach_files, attached_files, file_names
from portal.store import workflow_files as store
from portal.store.database import atomically
from portal.workflow.files import file_digest, pin_files, pinned_files
from portal.workflow.model import Workflow
from portal.workflow.problems import Problem, Problems


def files_of(tenant_id: int, source: str) -> dict[str, bytes]:
    """Give, by name, the files that a text pins and that this tenant has."""
    found = {name: store.file_with_digest(tenant_id, digest) for name, digest in pinned_files(source).items()}
    return {name: content for name, content in found.items() if content is not None}


def add_files(tenant_id: int, source: str, files: Mapping[str, bytes]) -> str:
    """Store files, and give the text that pins them, in place of any of the same name."""
    digests = {name: file_digest(content) for name, content in files.items()}

    def work() -> None:
        for name, content in files.items():
            store.add_file(tenant_id, digests[name], content)

    if files:
        atomically(work)
    return pin_files(source, pinned_files(source) | digests)


def with_stored_files(tenant_id: int, workflow: Workflow) -> tuple[Workflow, Problems]:
    """Attach the files that a workflow lacks, from those that its text pins, and say what is wrong with any."""
    if (attached := attached_files(workflow)).keys() == set(file_names(workflow)):
        return workflow, Problems()
    return attach_files(workflow, files_of(tenant_id, workflow.source) | attached)


def missing_programs(workflow: Workflow) -> Iterator[Problem]:
    """Warn of what a workflow's documents need and this machine lacks."""
    for step in workflow.steps.values():
        if (document := step.work.document) and document.template and (lack := office.why_unavailable()):
            plain = Message("This document will have its text, but not the layout of its Word file. %(cause)s")
            yield Problem(step.line, plain.with_values(cause=lack), step.name, True)
        if document and document.draws_uploads and not pictures.is_available():
            named = Message("This document will name its pictures, and not show them. %(cause)s")
            yield Problem(step.line, named.with_values(cause=needs_extra("pictures")), step.name, True)
