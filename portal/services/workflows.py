"""Publishes workflows, and finds their versions."""

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from portal import current
from portal.analysis.check import require_publishable
from portal.engine.state import CaseState
from portal.errors import NotFound, Unavailable
from portal.i18n import Message
from portal.loader import load_workflow
from portal.loader.files import attached_files
from portal.services.actors import Actor
from portal.services.appointments.reading import require_calendars
from portal.services.mail.letter import unknown_mails
from portal.services.sites import Site, record_site_event
from portal.services.workflow_files import add_files, with_stored_files
from portal.steps import empty_step
from portal.store import workflows as store
from portal.store.caching import Cache
from portal.store.database import atomically
from portal.store.records import StoredCase
from portal.workflow import source
from portal.workflow.model import Step, Workflow
from portal.workflow.problems import InvalidWorkflow, Problems, suggesting
from portal.workflow.text import Text, read_text

log = logging.getLogger(__name__)

# How long a version that does not load is left alone before it is tried again.
RELOAD_AFTER = timedelta(minutes=1)


class Unloadable(Unavailable):
    """A stored version does not load, as when a plugin that it uses is gone. What needs it waits."""


@dataclass(frozen=True)
class Version:
    id: int
    workflow_id: int
    number: int
    # The workflow or, if it does not load, only its key, title and source. For what lists several workflows.
    outline: Workflow
    published_at: datetime
    published_by: str | None
    problem: Message | None = None  # why it does not load
    read_at: datetime = field(default_factory=lambda: current.now(), compare=False)

    @property
    def workflow(self) -> Workflow:
        """Load the version's workflow. Raises Unloadable."""
        if self.problem:
            raise Unloadable(self.problem)
        return self.outline


@dataclass(frozen=True)
class Published:
    """A workflow as it stands: its newest version, and whether staff have closed its form."""

    version: Version
    is_closed: bool

    @property
    def id(self) -> int:
        return self.version.workflow_id

    @property
    def workflow(self) -> Workflow:
        """Give its outline, so that a list survives it. What needs its steps asks for `version.workflow`."""
        return self.version.outline


_versions = Cache[int, Version]("versions")


def version_by_id(version_id: int) -> Version:
    """Give a version. It never changes, so one that loads is parsed once in the life of the process."""
    return _versions.get(version_id, lambda: _read_version(version_id), _is_fresh)


def _is_fresh(version: Version) -> bool:
    return not version.problem or abs(current.now() - version.read_at) < RELOAD_AFTER


def _read_version(version_id: int) -> Version:
    row, problem = store.version_by_id(version_id), None
    try:
        outline, problems = with_stored_files(row.tenant_id, load_workflow(row.source))
        problems.raise_if_any()
    except Exception as error:
        if not isinstance(error, InvalidWorkflow):
            log.exception("The loader failed on version %s of %s", row.number, row.key)
        unexpected = Message("An unexpected error occurred (%(error)s).", error=type(error).__name__)
        cause = error.message if isinstance(error, InvalidWorkflow) else unexpected
        outline = _outline(row.key, row.source)
        problem = Message(
            "Version %(number)s of “%(key)s” does not load. %(cause)s", number=row.number, key=row.key, cause=cause
        )
    return Version(row.id, row.workflow_id, row.number, outline, row.published_at, row.published_by, problem)


class _UnknownSteps(dict[str, Step]):
    """Has no step, and gives a bare one for any name that a case still holds."""

    def __missing__(self, name: str) -> Step:
        return empty_step(name, Text.from_name(name))


def _outline(key: str, text: str) -> Workflow:
    title = Text.from_name(key)
    with suppress(InvalidWorkflow):
        title = next((read_text(node) for name, node in source.parse(text).entries() if name.value == "title"), title)
    return Workflow(key=key, title=title, start="", steps=_UnknownSteps(), source=text, listed=False)


def workflow_of(case: StoredCase) -> Workflow:
    """Give the workflow in the version that the case is on. Raises Unloadable."""
    return version_by_id(case.version_id).workflow


def outline_of(case: StoredCase) -> Workflow:
    """Give the case's workflow, or what is known of it if it does not load."""
    return version_by_id(case.version_id).outline


def workflow_for_mail(case: StoredCase) -> Workflow:
    """Give the workflow that words a case's mail. Raises Unloadable, but a cancellation is told without waiting."""
    return outline_of(case) if case.state == CaseState.CANCELLED else workflow_of(case)


def unloadable_versions(site: Site) -> list[Version]:
    """Give those that hold something up: a workflow's newest, and any with a running case."""
    versions = map(version_by_id, store.version_ids_of_tenant(site.id))
    return [each for each in versions if each.problem and store.is_in_use(each.workflow_id, each.id)]


def versions_of(workflow_id: int) -> list[Version]:
    """List a workflow's versions, oldest first."""
    return [version_by_id(version_id) for version_id in store.version_ids(workflow_id)]


def published(site: Site, key: str) -> Published:
    if not (row := store.workflow_by_key(site.id, key)):
        unknown = Message("No workflow “%(key)s” is published.", key=key[:80])
        raise NotFound(suggesting(unknown, key, [row.key for row in store.workflows_of(site.id)]))
    return Published(version_by_id(row.version_id), row.is_closed)


def all_published(site: Site) -> list[Published]:
    return [Published(version_by_id(row.version_id), row.is_closed) for row in store.workflows_of(site.id)]


def publish(site: Site, workflow: Workflow, actor: Actor) -> tuple[Version, bool]:
    """Publish a file. Return the newest version, and whether it is new: an unchanged file makes none."""
    workflow, problems = with_stored_files(site.id, workflow)
    problems.raise_if_any()
    require_publishable(workflow)
    Problems(unknown_mails(workflow)).raise_if_any()

    def work() -> tuple[int, bool]:
        if workflow.tables:
            from portal.services.tables.publishing import fit_tables  # which asks this module for versions

            fit_tables(site, workflow, actor)
        require_calendars(site, workflow)
        row = store.lock_workflow(site.id, workflow.key)
        newest = store.version_by_id(row.version_id) if row.version_id else None
        if newest and newest.source == workflow.source:
            return newest.id, False
        add_files(site.id, workflow.source, attached_files(workflow))
        number = newest.number + 1 if newest else 1
        record_site_event(site, "workflow.published", actor, workflow=workflow.key, version=number)
        return store.add_version(row.id, number, workflow.source, current.now(), actor.name), True

    version_id, is_new = atomically(work)
    return version_by_id(version_id), is_new


def set_closed(site: Site, key: str, is_closed: bool, actor: Actor) -> None:
    """Close or reopen a form. A closed one starts no case, and running cases go on."""
    workflow_id = published(site, key).id

    def work() -> None:
        store.set_closed(workflow_id, is_closed)
        record_site_event(site, "workflow.closed" if is_closed else "workflow.reopened", actor, workflow=key)

    atomically(work)
