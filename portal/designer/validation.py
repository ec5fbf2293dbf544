"""What a draft's text amounts to: a workflow or the mistakes that stop it from being one, and its warnings."""

from collections.abc import Mapping
from copy import copy
from functools import lru_cache

from portal.analysis.check import Report, check
from portal.analysis.scenarios import ScenarioResult, run_scenarios
from portal.designer.editing.document import YamlDocument
from portal.durations import Calendar
from portal.i18n import Message
from portal.loader import load_workflow
from portal.loader.files import attach_files
from portal.services.mail.letter import unknown_mails
from portal.services.workflow_files import files_of
from portal.store.workflow_files import digests_kept
from portal.workflow.files import MOST_FILES, pinned_files
from portal.workflow.model import Workflow
from portal.workflow.problems import InvalidWorkflow, Problem, Problems

# Exploring a larger workflow can take a second or more, so its pages come first and its warnings follow.
CHECKED_AT_ONCE = 15


class Validation:
    def __init__(self, key: str, source: str, files: Mapping[str, bytes] | None = None) -> None:
        self.source = source
        self.workflow: Workflow | None = None
        self.errors: list[Problem] = []
        self.file_problems: list[Problem] = []  # They stop publishing, and leave the draft's pages open.
        self._document: YamlDocument | None = None
        self._report: Report | None = None
        self._results: dict[Calendar, list[ScenarioResult]] = {}
        try:
            workflow, self.file_problems = attach_files(load_workflow(source), files or {})
            Problems(unknown_mails(workflow)).raise_if_any()
        except InvalidWorkflow as invalid:
            self.errors = invalid.problems
            return
        # Rights are given by key: a draft must not be able to publish itself over another workflow.
        if workflow.key == key:
            self.workflow = workflow
        else:
            line = next((n for n, text in enumerate(source.split("\n"), 1) if text.startswith("key")), 1)
            self.errors = [Problem(line, Message("This draft’s key is “%(key)s” and cannot be changed.", key=key))]

    def document(self) -> YamlDocument:
        """Give a document of the caller's own, to edit."""
        self._document = self._document or YamlDocument(self.source)
        return copy(self._document)

    def remember(self, document: YamlDocument) -> None:
        """Keep a document for its text, to spare reading the text again."""
        self._document = copy(document)

    def report(self, patiently: bool = True) -> Report | None:
        """Run the check, or give None while there are errors, or if it would be slow and the caller is not patient."""
        if not self._report and self.workflow and (patiently or len(self.workflow.steps) <= CHECKED_AT_ONCE):
            self._report = check(self.workflow)
        return self._report

    def scenario_results(self, calendar: Calendar) -> list[ScenarioResult]:
        if calendar not in self._results:
            self._results[calendar] = run_scenarios(self.workflow, calendar) if self.workflow else []
        return self._results[calendar]


@lru_cache(maxsize=16)
def validate(key: str, source: str) -> Validation:
    return Validation(key, source)


def validate_with_files(tenant_id: int, key: str, source: str) -> Validation:
    if not (digests := list(pinned_files(source).values())[: 10 * MOST_FILES]):
        return validate(key, source)
    return _validate_with_files(tenant_id, key, source, digests_kept(tenant_id, digests))


@lru_cache(maxsize=4)
def _validate_with_files(tenant_id: int, key: str, source: str, kept: frozenset[str]) -> Validation:
    """Validate again when `kept` changes: a text may pin a file before that file is added."""
    return Validation(key, source, files_of(tenant_id, source))
