"""Makes a draft the live version, and says what that means for the cases already running."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from portal.analysis.scenarios import run_scenarios
from portal.designer import drafts
from portal.designer.editing.document import YamlDocument
from portal.designer.glossary import Glossary
from portal.designer.rewording import in_clerks_words
from portal.engine.going_on import next_steps
from portal.engine.migration import Renames
from portal.errors import Refusal, Stale
from portal.i18n import Message
from portal.services import workflows
from portal.services.casework.case_file import CaseFile
from portal.services.casework.confirming import Plan, Unconfirmed, as_shown, make
from portal.services.casework.consequences import Consequences
from portal.services.casework.migration import (
    Unplaced,
    cases_behind,
    plan_migration,
    remembered_renames,
    unplaced_questions,
)
from portal.services.identity.staff import Staff
from portal.services.sites import Site
from portal.services.workflows import Published, Version
from portal.store import designs as store
from portal.store.database import atomically
from portal.workflow.model import Step, Workflow
from portal.workflow.problems import InvalidWorkflow

MIGRATED_AT_ONCE = 300
_NEWER_VERSION = Message("Another version was published meanwhile. Look at the differences again.")


@dataclass(frozen=True)
class VersionInUse:
    version: Version
    running: int


def history(live: Published) -> list[VersionInUse]:
    """List the versions, newest first."""
    running = store.running_cases(live.id)
    return [VersionInUse(version, running.get(version.id, 0)) for version in reversed(workflows.versions_of(live.id))]


@dataclass(frozen=True)
class VanishedStep:
    step: Step
    remembered: str  # the name that the designer gave it, if it was renamed
    alike: list[Step]  # those of the newest version that can take its place
    onward: list[Step]  # those to which a case on it can go on


def vanished_steps(live: Published) -> list[VanishedStep]:
    """List the steps that running cases may be on, and that the newest version does not have."""
    target, found = live.workflow, {}
    for source in (each.version.outline for each in reversed(history(live)) if each.running):
        renames = Renames(remembered_renames(source, target))
        for name, step in source.steps.items():
            if name not in target.steps:
                remembered = renames.written.get(name, "")
                alike = [x for x in target.steps.values() if type(x.work) is type(step.work) or x.name == remembered]
                onward = [] if remembered else next_steps(source, target, name, renames.of_step)
                found[name] = VanishedStep(step, remembered, alike, [target.steps[each] for each in onward])
    return list(found.values())


def vanished_questions(live: Published, renames: Mapping[str, str], language: str) -> list[Unplaced]:
    """List the questions that running cases may have answered, and that the newest version does not have."""
    sources = (each.version.outline for each in history(live) if each.running)
    return unplaced_questions(sources, live.workflow, renames, language)


@dataclass
class Migration:
    moved: int = 0
    refused: list[tuple[str, Message]] = field(default_factory=list)  # references, with the reason
    unconfirmed: dict[Consequences, list[str]] = field(default_factory=dict)  # the references, by what would follow
    is_finished: bool = True


def migrate_some(
    site: Site, staff: Staff, key: str, to: int, renames: Mapping[str, str], shown: Collection[str], language: str
) -> Migration:
    """Move to version `to` as many running cases as fit in one request, if their consequences have been `shown`."""

    def plan(file: CaseFile) -> Plan:
        if file.newer_version and file.newer_version.number != to:
            raise Stale(_NEWER_VERSION)
        return plan_migration(file, renames)

    migration = Migration()
    for count, file in enumerate(cases_behind(site, key), 1):
        try:
            make(file, plan, as_shown(shown), staff.acting(), language)
        except Unconfirmed as unconfirmed:
            migration.unconfirmed.setdefault(unconfirmed.consequences, []).append(file.case.reference)
        except Refusal as refusal:
            versions = (file.workflow, (file.newer_version or file).workflow)
            glossaries = [_glossary(each.source, language) for each in versions if each.steps]
            migration.refused.append((file.case.reference, in_clerks_words(refusal.message, glossaries)))
        else:
            migration.moved += 1
        if max(migration.moved, count - migration.moved) >= MIGRATED_AT_ONCE:
            migration.is_finished = False
            break
    return migration


@lru_cache(maxsize=8)
def _glossary(source: str, language: str) -> Glossary:
    return Glossary(YamlDocument(source).get(), language)


def publish(site: Site, staff: Staff, key: str, seen: str, seen_version: int) -> Version:
    """Publish exactly the text that was looked at, over exactly the version that it was compared with."""
    seen_draft = drafts.unchanged_draft(site, staff, key, seen)
    if not (workflow := seen_draft.validation.workflow):
        raise InvalidWorkflow(seen_draft.validation.errors)
    _require_rights_on_cases(site, staff, workflow, seen_draft.live)
    if failed := [result.name for result in run_scenarios(workflow, site.calendar) if not result.passed]:
        raise Refusal(Message("Nothing was published: the scenario “%(name)s” fails.", name=failed[0]))

    def work() -> Version:
        version, is_new = workflows.publish(site, workflow, staff.acting())
        # The rights were checked against the version that was live when the draft was read.
        checked_version = seen_draft.live.version.number if seen_draft.live else 0
        if is_new and not version.number - 1 == seen_version == checked_version:
            raise Stale(_NEWER_VERSION)
        if version.number == 1 and (held_on := staff.workflow_ids("design")):
            store.extend_design_right(staff.roles, held_on, version.workflow_id)
        draft = drafts.find_draft(site, key)
        assert draft
        drafts.write(replace(draft, based_on=version.number, left_out=()), staff.email)
        return version

    return atomically(work)


def _require_rights_on_cases(site: Site, staff: Staff, workflow: Workflow, live: Published | None) -> None:
    """Refuse, to someone who only designs, a version that deletes cases sooner or starts another workflow's."""
    if live and workflow.retention and not staff.may_on_all("operate", live.id):
        before = live.workflow.retention
        if not before or workflow.retention.seconds < before.seconds:
            raise Refusal(Message("A shorter retention deletes cases. Ask someone who manages them to publish this."))
    ids = {each.workflow.key: each.id for each in workflows.all_published(site)}
    for key in sorted(_children(workflow) - (_children(live.workflow) if live else set()) - {workflow.key}):
        if not (
            staff.is_admin or (key in ids and (staff.may("design", ids[key]) or staff.may_on_all("operate", ids[key])))
        ):
            raise Refusal(
                Message("You may not start cases of “%(key)s”. Ask an administrator to publish this.", key=key)
            )


def _children(workflow: Workflow) -> set[str]:
    return {key for step in workflow.steps.values() if (key := step.work.child_workflow)}
