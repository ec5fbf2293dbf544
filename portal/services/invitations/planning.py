"""Works out whom a campaign would invite. Its preview and its sending both do so, and must agree."""

import hashlib
import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import date, datetime, time, timedelta

from portal import current
from portal.addresses import deliverable_address, usable_address
from portal.answers.given_ahead import fields_for_cells
from portal.errors import Refusal, WrongEntry
from portal.i18n import Message
from portal.services.sites import Site
from portal.services.tasks import start_closed
from portal.services.workflows import Published
from portal.store import invitations as store
from portal.store.tables import StoredTable, all_rows
from portal.workflow.tables import StoredRow, column_name

MOST_ROWS = 10_000
MOST_DAYS = 366
USUAL_DAYS = 30


@dataclass(frozen=True)
class Choices:
    """What staff decide."""

    address: str  # a column
    columns: dict[str, str]  # by the question that each fills
    language: str
    last_day: date | None
    asks_again: bool = False  # those who answered a campaign that has ended


@dataclass(frozen=True)
class Recipient:
    key: str
    email: str
    cells: dict[str, str]  # by the question that each fills


@dataclass
class Plan:
    form: Published
    table: StoredTable
    choices: Choices
    expires_at: datetime
    latest_campaign: int
    recipients: list[Recipient] = field(default_factory=list)
    without_address: list[tuple[str, str]] = field(default_factory=list)  # each row's key, and what its cell holds
    already_invited: int = 0

    @property
    def digest(self) -> str:
        """Stand for all that the preview shows. No two campaigns have the same, since it names the one before."""
        shown = [self.form.version.id, self.table.name, self.latest_campaign, asdict(self.choices)]
        shown += [(each.key, each.email, each.cells) for each in self.recipients]
        return hashlib.sha256(json.dumps(shown, sort_keys=True, default=str).encode()).hexdigest()

    @property
    def shared_addresses(self) -> int:
        return sum(count > 1 for count in Counter(each.email for each in self.recipients).values())

    @property
    def unknown_options(self) -> dict[str, list[str]]:
        """Give, by question, the keys of the rows whose cell is none of its options."""
        found = {
            name: [each.key for each in self.recipients if name in each.cells and each.cells[name] not in spec.options]
            for name, spec in fields_for_cells(self.form.workflow).items()
            if spec.options
        }
        return {name: keys for name, keys in found.items() if keys}


def columns_of(table: StoredTable) -> dict[str, str]:
    """Give each column's type, with the key first."""
    return {"key": "text", **table.types}


def suggest_choices(site: Site, table: StoredTable, form: Published) -> Choices:
    """Take the column with the most addresses, and fill each question from the column of its name."""
    rows, columns, workflow = _rows_of(table), columns_of(table), form.workflow
    address = max(columns, key=lambda column: sum(bool(usable_address(_cell(row, column))) for row in rows[:100]))
    filled = {}
    for name, spec in fields_for_cells(workflow).items():
        if workflow.applicant and workflow.applicant.source == f"{workflow.start}.{name}":
            filled[name] = address
        elif spec.kind.reads_table and spec.settings["table"].name == table.name:
            filled[name] = "key"
        elif column_name(name) in columns:
            filled[name] = column_name(name)
    return Choices(address, filled, site.language, site.calendar.today(current.now()) + timedelta(days=USUAL_DAYS))


def plan_campaign(site: Site, table: StoredTable, form: Published, choices: Choices) -> Plan:
    require_open(site, form)
    if not {choices.address, *choices.columns.values()} <= columns_of(table).keys():
        raise Refusal(Message("The table no longer has one of these columns. Choose again."))
    latest = max((each.id for each in store.campaigns_where(site.id, table_name=table.name)), default=0)
    plan = Plan(form, table, choices, _end_of(site, form, choices.last_day), latest)
    invited = store.already_invited(form.id, table.name, current.now(), or_answered=not choices.asks_again)
    for row in _rows_of(table):
        if not (email := deliverable_address(_cell(row, choices.address))):
            plan.without_address.append((row.key, _cell(row, choices.address)))
        elif (row.key, email) in invited:
            plan.already_invited += 1
        else:
            cells = {name: text for name, column in choices.columns.items() if (text := _cell(row, column))}
            plan.recipients.append(Recipient(row.key, email, cells))
    return plan


def require_open(site: Site, form: Published) -> None:
    if start_closed(site, form):
        raise Refusal(Message("This form is not open, so nobody could answer an invitation."))


def _end_of(site: Site, form: Published, last_day: date | None) -> datetime:
    if not last_day or not 0 <= (last_day - site.calendar.today(current.now())).days <= MOST_DAYS:
        raise WrongEntry("last_day", Message("Enter a day between today and a year from now."))
    end = site.calendar.placed(datetime.combine(last_day, time(23, 59, 59)))
    return min(end, site.calendar.placed(form.workflow.closes)) if form.workflow.closes else end


def _rows_of(table: StoredTable) -> list[StoredRow]:
    if table.row_count > MOST_ROWS:
        raise Refusal(Message("Only a table of up to %(most)s rows can be invited. Split it.", most=MOST_ROWS))
    return all_rows(table.id)


def _cell(row: StoredRow, column: str) -> str:
    return row.key if column == "key" else row.cells.get(column, "")
