"""The journal of a period as a spreadsheet, and the receipt of one entry."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta
from itertools import chain

from portal.delivery import pdf
from portal.delivery.mail import Attachment
from portal.delivery.spreadsheets import MEDIA_TYPES, Cell, Heading, write_csv, write_xlsx
from portal.i18n import Message
from portal.money import Amount
from portal.services.actors import Actor
from portal.services.mail.dates import spell_moment
from portal.services.payments.bills import METHODS
from portal.services.records.documents import pdf_attachment, sheet_for
from portal.services.records.downloads import Download
from portal.services.sites import Site, record_site_event
from portal.services.workflows import outline_of
from portal.store.database import atomically, end_reading
from portal.store.latest_answers import latest_answers_of
from portal.store.payments import Journal, Method, Transfer
from portal.store.records import StoredCase
from portal.store.teams import Reach

PAYMENT, REFUND = Message("Payment"), Message("Refund")
_OWN_NAME = ("name", "given-name", "family-name")
_COLUMNS = (
    *(Message("Date"), Message("Receipt"), Message("Reference"), Message("Procedure"), Message("Operation")),
    *(Message("Means of payment"), Message("Amount"), Message("Currency"), Message("Payment provider")),
    *(Message("Provider’s reference"), Message("Refund of receipt")),
)
TOTAL_COLUMNS = (Message("Means of payment"), Message("Collected"), Message("Refunded"), Message("Net"))


@dataclass(frozen=True)
class Total:
    label: Message
    received: Amount
    refunded: Amount

    @property
    def amounts(self) -> tuple[Amount, Amount, Amount]:
        return self.received, self.refunded, self.received.with_units(self.received.units - self.refunded.units)


def journal_of(site: Site, reach: Reach, first: date, last: date) -> Journal:
    midnights = (site.calendar.moment(day, time.min) for day in (first, last + timedelta(days=1)))
    return Journal(site.id, reach, *midnights)


def totals_of(journal: Journal) -> list[Total]:
    """Add up each method, and then all of them, for each currency."""
    sums: Counter[tuple[str, str | None, bool]] = Counter()
    for currency, method, is_refund, units in journal.totals():
        sums[currency, method, is_refund] += abs(units)
        sums[currency, None, is_refund] += abs(units)
    return [
        Total(label, Amount(sums[currency, method, False], currency), Amount(sums[currency, method, True], currency))
        for currency in sorted({currency for currency, _, _ in sums})
        for method, label in (*METHODS.items(), (None, Message("Total")))
        if sums[currency, method, False] or sums[currency, method, True]
    ]


def export_journal(site: Site, journal: Journal, file_format: str, language: str, actor: Actor) -> Download:
    """Export one row an entry. A refund's amount is negative, so that the column adds up to the net total."""
    title = Message("Payment journal").in_language(language)
    heading = Heading(title, [column.in_language(language) for column in _COLUMNS])
    rows = (_row(site, entry, language) for entry in journal.entries())
    if file_format == "csv":
        chunks = write_csv(heading, rows, language)
    else:
        columns = [column.in_language(language) for column in (*TOTAL_COLUMNS, Message("Currency"))]
        totals = Heading(Message("Total").in_language(language), columns)
        chunks = write_xlsx([heading, totals], chain(((0, row) for row in rows), _total_rows(journal, language)))
    atomically(lambda: record_site_event(site, "payments.exported", actor, format=file_format))
    first, last = site.calendar.today(journal.since), site.calendar.today(journal.until) - timedelta(days=1)
    return Download(f"payments-{first}-{last}.{file_format}", MEDIA_TYPES[file_format], chunks)


def _row(site: Site, entry: Transfer, language: str) -> list[Cell]:
    assert entry.settled_at
    return [
        site.calendar.wall_clock(entry.settled_at),
        *(entry.id, entry.reference, entry.workflow),
        (REFUND if entry.refund_of else PAYMENT).in_language(language),
        METHODS[Method(entry.method)].in_language(language),
        *(Amount(entry.units, entry.currency).value, entry.currency),
        *(entry.provider, entry.identifier, entry.refund_of),
    ]


def _total_rows(journal: Journal, language: str) -> Iterator[tuple[int, list[Cell]]]:
    for total in totals_of(journal):
        yield 1, [total.label.in_language(language), *(each.value for each in total.amounts), total.received.currency]


def receipt_of(site: Site, case: StoredCase, entry: Transfer, language: str) -> Attachment:
    assert entry.settled_at
    kind = Message("Receipt for a refund") if entry.refund_of else Message("Receipt for a payment")
    title = kind.in_language(language)
    facts = [
        (Message("Receipt"), str(entry.id)),
        (Message("Issued to"), _name_applicant(case)),
        (Message("Procedure"), outline_of(case).title.render(language)),
        (Message("Reference"), case.reference),
        (Message("Amount"), entry.amount.in_language(language)),
        (Message("Means of payment"), METHODS[Method(entry.method)].in_language(language)),
        (Message("Date"), spell_moment(entry.settled_at, site.calendar.zone, language)),
    ]
    sheet = sheet_for(site, case, title, language)
    end_reading()
    section = pdf.Section("", [(label.in_language(language), text) for label, text in facts if text])
    return pdf_attachment(f"{title} {entry.id}", pdf.from_sections(sheet, [section]))


def _name_applicant(case: StoredCase) -> str:
    """Give their address, after whatever the first form marks as their own name for a browser to fill in."""
    workflow = outline_of(case)
    start, answers = workflow.steps.get(workflow.start), next(latest_answers_of([case.id])).get(workflow.start)
    asked = [name for name, field in start.fields.items() if field.autocomplete in _OWN_NAME] if start else []
    given = [answers.get(name) for name in asked] if isinstance(answers, dict) else []
    name = " ".join(part for part in given if isinstance(part, str))
    return "\n".join(filter(None, (name, case.applicant)))
