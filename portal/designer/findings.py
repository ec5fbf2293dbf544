"""What `portal check` finds in a draft, and what only this site can tell, put in the words that the pages use."""

from collections.abc import Iterator
from dataclasses import dataclass

from portal.analysis.findings import Finding, Kind
from portal.designer.drafts import Draft
from portal.designer.editing.reasons import gives_no_reason
from portal.designer.glossary import Glossary
from portal.designer.rewording import in_clerks_words, reword
from portal.fields.choice import sample_options
from portal.i18n import Message
from portal.services.identity.staff import roles_in_use
from portal.services.signatures.certificates import what_is_missing
from portal.services.workflow_files import missing_programs
from portal.workflow import model


@dataclass(frozen=True)
class ShownFinding:
    """A finding as a page shows it."""

    line: int
    message: Message
    step: str | None = None
    route: int | None = None  # the place of the flow that it is about
    stops_publishing: bool = False


@dataclass(frozen=True)
class Findings:
    errors: list[ShownFinding]
    warnings: list[ShownFinding]
    notes: list[Message]
    failing_scenarios: int = 0
    unexplained: tuple[model.Step, ...] = ()  # the refusals that give no reason

    def about(self, step: str) -> list[ShownFinding]:
        return [finding for finding in self.warnings if finding.step == step]


def findings_of(draft: Draft, language: str, patiently: bool) -> Findings | None:
    """Check a draft, or give None if the check would be slow and the caller is not patient."""
    validation = draft.validation
    if not (workflow := validation.workflow):
        return Findings([ShownFinding(error.line, error.message) for error in validation.errors], [], [])
    if not (report := validation.report(patiently)):
        return None
    problems = [*report.problems, *_missing_here(workflow, roles_in_use(draft.site))]
    glossary = Glossary(validation.document().get(), language)
    of_files = [
        ShownFinding(
            each.line, in_clerks_words(each.message, [glossary], each.step), each.step, None, not each.is_warning
        )
        for each in (*validation.file_problems, *missing_programs(workflow), *what_is_missing(draft.site, workflow))
    ]
    found = [
        ShownFinding(each.line, reword(each, workflow, language, glossary), each.step, each.flow, not each.is_warning)
        for each in problems
    ]
    notes = [in_clerks_words(note, [glossary]) for note in report.notes]
    failing = sum(not each.passed for each in validation.scenario_results(draft.site.calendar))
    unexplained = tuple(filter(gives_no_reason, workflow.steps.values()))
    return Findings([], [*of_files, *found, *_lists_not_written(workflow, glossary)], notes, failing, unexplained)


def _lists_not_written(workflow: model.Workflow, glossary: Glossary) -> Iterator[ShownFinding]:
    """Find the questions that still offer the options which a new list is given."""
    sample = sample_options()
    for name, (_, field) in glossary.questions.items():
        if field.get("options") == sample:
            message = Message("“%(label)s” has no options of its own yet.", label=glossary.label(name))
            yield ShownFinding(workflow.steps[name[0]].line, message, name[0])


def _missing_here(workflow: model.Workflow, roles: list[str]) -> Iterator[Finding]:
    for step in workflow.steps.values():
        yield from (
            Finding(Kind.MISSING_ON_SITE, step.line, message, step.name) for message in step.work.site_problems(roles)
        )
