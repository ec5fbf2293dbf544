"""What a site has that a workflow can name: its tables, its payment providers, its webhooks and so on."""

from dataclasses import dataclass

from portal import plugins
from portal.delivery.payments import all_providers
from portal.delivery.webhooks import endpoints
from portal.designer.controls.plain import Choices
from portal.designer.editing.outline import Data
from portal.designer.editing.tables import made_up_row
from portal.services.appointments.reading import all_calendars
from portal.services.identity.staff import Staff
from portal.services.mail.letter import kinds
from portal.services.sites import Site
from portal.services.workflows import all_published
from portal.store import tables
from portal.workflow.keys import Names
from portal.workflow.tables import is_label

SAMPLE_ROWS = 3


@dataclass(frozen=True)
class SiteNames:
    site: Site
    staff: Staff
    language: str

    def __call__(self, kind: Names) -> Choices:
        match kind:
            case Names.TABLES:
                names = [table.name for table in tables.tables_of(self.site.id)]
            case Names.CALENDARS:
                names = [calendar.name for calendar in all_calendars(self.site)]
            case Names.PAYMENT_PROVIDERS:
                names = [name for tenant, name in all_providers() if tenant == self.site.slug]
            case Names.WEBHOOKS:
                names = [name for name, endpoint in endpoints().items() if endpoint.tenant == self.site.slug]
            case Names.ACTIONS:
                names = list(plugins.actions)
            case Names.MAILS:
                return {name: label for each in kinds().values() for name, label in each.names_for_authors().items()}
            case Names.WORKFLOWS:
                return {
                    each.workflow.key: each.workflow.title.render(self.language)
                    for each in all_published(self.site)
                    if self.staff.may("design", each.id) or self.staff.may_on_all("operate", each.id)
                }
        return {name: name for name in names}

    def table(self, name: str) -> dict[str, Data] | None:
        """Declare a table with the site's columns. Its sample is made up: real rows may describe people."""
        if not (table := tables.table_by_name(self.site.id, name)):
            return None
        columns = {column: kind for column, kind in table.types.items() if column != "key" and not is_label(column)}
        sample = [made_up_row(number, columns) for number in range(1, SAMPLE_ROWS + 1)]
        return ({"columns": columns} if columns else {}) | {"sample": sample}
