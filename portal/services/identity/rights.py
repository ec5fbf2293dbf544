"""Roles, and what each may do on each workflow."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import get_args

from portal.analysis.roles import ColumnReader, possible_roles, roles_written_in
from portal.errors import Stale
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.identity.staff import ADMIN_ROLE, Grant, clean_roles
from portal.services.sites import Site, record_site_event
from portal.services.workflows import Published, all_published, published
from portal.store import staff as store
from portal.store import tables
from portal.store.database import atomically
from portal.store.sites import lock_tenant
from portal.workflow.model import Workflow
from portal.workflow.roles import RoleText

RIGHTS: tuple[Grant, ...] = get_args(Grant)
MOST_ROWS_READ = 5_000  # of a table, to find the roles that its cells can name


@dataclass(frozen=True)
class Role:
    name: str
    members: int
    named_in: list[Workflow]


@dataclass(frozen=True)
class Grants:
    """The roles and rights on one workflow."""

    workflow: Workflow
    held: frozenset[tuple[str, str]]

    @property
    def roles_by_right(self) -> dict[str, list[str]]:
        return {right: [role for role, held in self.held if held == right] for right in RIGHTS}

    @property
    def fingerprint(self) -> str:
        return _fingerprint(self.held)


def _fingerprint(held: Iterable[tuple[str, str]]) -> str:
    return hashlib.sha256(repr(sorted(held)).encode()).hexdigest()[:16]


def _is_named(name: str, written: Iterable[RoleText]) -> bool:
    return any(role.could_be(name) for role in written if isinstance(role.parts[0], str))


def _column_reader(site: Site) -> ColumnReader:
    @cache
    def read_column(name: str, column: str) -> list[str]:
        found = tables.table_by_name(site.id, name)
        rows = tables.all_rows(found.id) if found and found.row_count <= MOST_ROWS_READ else []
        return sorted({row.key if column == "key" else row.cells.get(column, "").strip() for row in rows} - {""})

    return read_column


def role_patterns(site: Site) -> list[str]:
    """List the computed roles whose names cannot be listed, as their authors wrote them."""
    forms, read = [form.workflow for form in all_published(site)], _column_reader(site)
    written = ((role, each) for each in forms for role in roles_written_in(each))
    return sorted({role.written for role, each in written if not possible_roles(role, each, read)})


def known_roles(site: Site) -> list[Role]:
    """List the roles. A role exists once a person has it, a right is given to it or a workflow names it."""
    sizes = store.role_sizes(site.id)
    written = [(form.workflow, roles_written_in(form.workflow)) for form in all_published(site)]
    read = _column_reader(site)
    named = {each: {name for role in roles for name in possible_roles(role, each, read)} for each, roles in written}
    names = {ADMIN_ROLE, *sizes, *(role for _, role, _ in store.all_grants(site.id))}
    return [
        Role(
            name, sizes.get(name, 0), [each for each, roles in written if name in named[each] or _is_named(name, roles)]
        )
        for name in sorted(names.union(*named.values()))
    ]


def names_of_role(site: Site, role: RoleText, workflow: Workflow) -> list[str]:
    """List the names that a role can take with the site's tables as they stand, or none if that cannot be told."""
    return possible_roles(role, workflow, _column_reader(site))


def unstaffed_roles(site: Site, workflow: Workflow) -> list[str]:
    """Name the roles that a workflow gives tasks to and that nobody has."""
    assigned = {step.task.assign.role for step in workflow.steps.values() if step.task and step.task.assign.role}
    read = _column_reader(site)
    named = {name for role in assigned for name in possible_roles(role, workflow, read)}
    return sorted(named.difference(store.roles_in_use(site.id)))


def has_readers(site: Site, key: str) -> bool:
    """Say whether any role has been given the right to open a workflow's cases, which administrators always have."""
    grants = (each for each in all_grants(site) if each.workflow.key == key)
    return any(right != "design" for each in grants for _, right in each.held)


def all_grants(site: Site) -> list[Grants]:
    grants = store.all_grants(site.id)
    return [Grants(form.workflow, _held_on(form.id, grants)) for form in all_published(site)]


def grants_on(site: Site, key: str) -> Grants:
    form = published(site, key)
    return Grants(form.workflow, _held_on(form.id, store.all_grants(site.id)))


def _held_on(workflow_id: int, grants: set[tuple[int, str, str]]) -> frozenset[tuple[str, str]]:
    return frozenset((role, right) for on, role, right in grants if on == workflow_id)


def set_grants(site: Site, key: str, roles_by_right: dict[Grant, list[str]], seen: str, actor: Actor) -> None:
    """Change a workflow's rights. `seen` is the fingerprint of what the page showed."""
    form = published(site, key)
    wanted = frozenset((role, right) for right, roles in roles_by_right.items() for role in clean_roles(roles))

    def work() -> None:
        lock_tenant(site.id)
        held = _held_on(form.id, store.all_grants(site.id))
        if held == wanted:
            return
        if _fingerprint(held) != seen:
            raise Stale(Message("Someone else has just changed this. Check it, and save again."))
        _replace_grants(site, form, held, wanted, actor)

    atomically(work)


def change_grant(site: Site, key: str, right: Grant, roles: Iterable[str], actor: Actor, *, is_held: bool) -> None:
    """Give or take one right, and leave the others as they are."""
    form, named = published(site, key), {(role, right) for role in clean_roles(roles)}

    def work() -> None:
        lock_tenant(site.id)
        held = _held_on(form.id, store.all_grants(site.id))
        if (wanted := held | named if is_held else held - named) != held:
            _replace_grants(site, form, held, wanted, actor)

    atomically(work)


def _replace_grants(
    site: Site, form: Published, held: frozenset[tuple[str, str]], wanted: frozenset[tuple[str, str]], actor: Actor
) -> None:
    store.set_grants(form.id, wanted)
    added, removed = ([f"{role}: {right}" for role, right in sorted(part)] for part in (wanted - held, held - wanted))
    record_site_event(site, "rights.changed", actor, workflow=form.workflow.key, added=added, removed=removed)
