"""What a workflow needs from its site, and what of that the site has: tables, calendars, roles, services."""

from collections.abc import Iterator
from dataclasses import dataclass

from portal.delivery.failures import DeliveryError
from portal.delivery.payments import is_set_up
from portal.delivery.webhooks import endpoint_for
from portal.i18n import Message
from portal.services.appointments.reading import calendar_named
from portal.services.identity.rights import has_readers, names_of_role
from portal.services.identity.staff import roles_in_use
from portal.services.signatures.certificates import what_is_missing
from portal.services.sites import Site
from portal.services.workflow_files import missing_programs
from portal.store import tables as store
from portal.workflow.calendars import DeclaredCalendar
from portal.workflow.model import Workflow
from portal.workflow.roles import RoleText
from portal.workflow.tables import DeclaredTable, column_name

_MOST_ROLES_NAMED = 12


@dataclass(frozen=True)
class TableNeed:
    declared: DeclaredTable
    stored: store.StoredTable | None

    @property
    def missing_columns(self) -> list[str]:
        return [name for name in self.declared.columns if self.stored and column_name(name) not in self.stored.types]

    def first_labels(self, language: str) -> str:
        return first_labels(self.declared, language)


@dataclass(frozen=True)
class CalendarNeed:
    declared: DeclaredCalendar
    desks: int | None  # None if the site has no such calendar


@dataclass(frozen=True)
class OtherNeed:
    """Something that the designer cannot make."""

    what: Message
    is_met: bool | None  # None if that cannot be told
    stops_publishing: bool = False


@dataclass(frozen=True)
class Needs:
    tables: list[TableNeed]
    calendars: list[CalendarNeed]
    roles: list[OtherNeed]
    from_operator: list[OtherNeed]
    readers: OtherNeed | None  # for a workflow whose cases staff work on

    def __bool__(self) -> bool:
        return bool(self.tables or self.calendars or self.roles or self.from_operator)

    @property
    def stops_publishing(self) -> bool:
        return (
            any(not each.stored or each.missing_columns for each in self.tables)
            or any(each.desks is None for each in self.calendars)
            or any(each.stops_publishing for each in self.from_operator)
        )


def first_labels(table: DeclaredTable, language: str) -> str:
    """Name the first rows of a table's sample."""
    return ", ".join(row.label(language) for row in table.sample[:3]) + "…" * bool(table.sample[3:])


def needs_of(site: Site, workflow: Workflow) -> Needs:
    kept_here = (table for table in workflow.tables.values() if not table.webhook)
    calendars = ((each, calendar_named(site, name)) for name, each in workflow.calendars.items())
    roles = _roles(site, workflow)
    is_worked_on = roles or any(step.work.payment_provider for step in workflow.steps.values())
    readers = Message("Staff who may open its cases")
    return Needs(
        [TableNeed(table, store.table_by_name(site.id, table.name)) for table in kept_here],
        [CalendarNeed(each, len(stored.rules.desks) if stored else None) for each, stored in calendars],
        roles,
        list(_from_operator(site, workflow)),
        OtherNeed(readers, has_readers(site, workflow.key) or None) if is_worked_on else None,
    )


def _roles(site: Site, workflow: Workflow) -> list[OtherNeed]:
    assigned = (step.task.assign.role for step in workflow.steps.values() if step.task)
    held = roles_in_use(site)
    written = dict.fromkeys(role for role in (workflow.team, *assigned) if role)
    needs = (need for role in written for need in _role(role, names_of_role(site, role, workflow), held))
    return list({each.what.in_language("en"): each for each in needs}.values())


def _role(role: RoleText, names: list[str], held: list[str]) -> list[OtherNeed]:
    """Give a need for each name that a role can take, or one for all if they are many or unknown."""
    if 0 < len(names) <= _MOST_ROLES_NAMED:
        return [OtherNeed(Message("Staff with the role “%(role)s”", role=name), name in held) for name in names]
    are_held = set(names) <= set(held) if names else None
    if role.pattern.strip("… "):
        named = Message("A role for each team, named “%(role)s”", role=role.pattern)
        return [OtherNeed(named, any(map(role.could_be, held)) and are_held)]
    return [OtherNeed(Message("A role for each team"), are_held)]


def _from_operator(site: Site, workflow: Workflow) -> Iterator[OtherNeed]:
    works = [step.work for step in workflow.steps.values()]
    for name in dict.fromkeys(work.payment_provider for work in works if work.payment_provider):
        yield OtherNeed(Message("The payment provider “%(name)s”", name=name), is_set_up(site.slug, name))
    for name in dict.fromkeys(table.webhook for table in workflow.tables.values() if table.webhook):
        is_met = _has_endpoint(site, name)
        yield OtherNeed(Message("The service “%(name)s”, which holds a table’s rows", name=name), is_met, not is_met)
    if any(work.document and (work.document.template or work.document.draws_uploads) for work in works):
        yield OtherNeed(Message("The programs that draw its documents"), not any(missing_programs(workflow)))
    if any(work.sealed_document for work in works):
        yield OtherNeed(Message("A certificate that seals signed documents"), not any(what_is_missing(site, workflow)))


def _has_endpoint(site: Site, name: str) -> bool:
    try:
        endpoint_for(site.slug, name)
    except DeliveryError:
        return False
    return True
