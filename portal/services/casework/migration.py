"""Moves running cases to their workflow's newest version, and says what that needs to be told."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from portal.engine.migration import Migrate, Renames, fields_by_path, lost_paths, paths_of
from portal.errors import Stale
from portal.i18n import Message
from portal.services.cases import batches_of_cases
from portal.services.casework.case_file import CaseFile, open_file
from portal.services.casework.confirming import Plan
from portal.services.casework.consequences.played import copy_of, run_on
from portal.services.sites import Site
from portal.services.workflows import published
from portal.workflow.model import Workflow
from portal.workflow.reads import Path
from portal.workflow.renames import follow, renames_between


@dataclass(frozen=True)
class Unplaced:
    """A step or a question that the newest version does not have, and those that could take its place."""

    name: str  # as a rename spells it
    label: str
    candidates: list[tuple[str, str]]  # each one's name and label
    remembered: str = ""  # the one to which the designer renamed it


def remembered_renames(source: Workflow, target: Workflow) -> dict[str, str]:
    """Give the renames that the designer noted between two versions, as a migration takes them."""
    if not (noted := renames_between(source.source, target.source)):
        return {}
    moved = ((path, follow(path, noted)) for path in sorted(paths_of(source)))
    return {".".join(old): new[-1] for old, new in moved if new[-1] != old[-1] and new in paths_of(target)}


def _with_remembered(source: Workflow, target: Workflow, renames: Mapping[str, str]) -> dict[str, str]:
    """Complete what was said with what is remembered, apart from the questions of a step that goes elsewhere."""
    said, remembered = {old: new for old, new in renames.items() if new}, remembered_renames(source, target)
    elsewhere = tuple(f"{old}." for old, new in said.items() if new != remembered.get(old))
    return {old: new for old, new in remembered.items() if not old.startswith(elsewhere)} | said


def plan_migration(file: CaseFile, renames: Mapping[str, str]) -> Plan:
    if not (target := file.newer_version):
        raise Stale(Message("This case is already on the newest version."))
    return Plan(Migrate(target.workflow, target.number, _with_remembered(file.workflow, target.workflow, renames)))


def cases_behind(site: Site, key: str) -> Iterator[CaseFile]:
    """Yield each running case that is on an older version, oldest first."""
    newest = published(site, key).version
    for batch in batches_of_cases(workflow_id=newest.workflow_id, state="running"):
        yield from (open_file(site, case) for case in batch if case.version_id != newest.id)


def unplaced_answers(file: CaseFile, renames: Mapping[str, str], language: str) -> list[Unplaced]:
    """List a case's answers that need a place. A renamed step's questions appear once the step has one."""
    assert file.newer_version
    target, run = file.newer_version.workflow, run_on(copy_of(file))
    known = _steps_among(_with_remembered(file.workflow, target, renames), target)
    lost = {path for given in ({}, known) for path in Migrate(target, 0, given).lost_answers(run)}
    paths = (path for path in sorted(lost) if len(path) > 1 or all(token.step != path[0] for token in file.live))
    return [_unplaced(path, file.workflow, target, known, language) for path in paths]


def unplaced_questions(
    sources: Iterable[Workflow], target: Workflow, renames: Mapping[str, str], language: str
) -> list[Unplaced]:
    """List the questions of these versions that the target does not have."""
    lost: dict[Path, Unplaced] = {}
    for source in sources:
        known = _steps_among(_with_remembered(source, target, renames), target)
        paths = (path for path in lost_paths(paths_of(source), target, known) if len(path) > 1)
        lost |= {path: _unplaced(path, source, target, known, language) for path in paths}
    return list(lost.values())


def _steps_among(renames: Mapping[str, str], target: Workflow) -> dict[str, str]:
    return {old: new for old, new in renames.items() if new in target.steps and "." not in old}


def _unplaced(path: Path, source: Workflow, target: Workflow, renames: Mapping[str, str], language: str) -> Unplaced:
    renamed = Renames(renames).of
    had = set(map(renamed, paths_of(source))) - {renamed(path)}
    new = sorted(each for each in paths_of(target) - had if each[:-1] == renamed(path)[:-1])
    candidates = [(each[-1], _label(target, each, language)) for each in new]
    remembered = remembered_renames(source, target).get(name := ".".join(path), "")
    return Unplaced(name, _label(source, path, language), candidates, remembered)


def _label(workflow: Workflow, path: Path, language: str) -> str:
    step = workflow.steps[path[0]]
    field = fields_by_path(step.fields.values(), path[:1]).get(path)
    text = step.title if len(path) == 1 else field and field.label
    return text.render(language) if text else path[-1]
