"""What the demo's guide offers, and how each page is found among the seeded cases."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from flask import url_for

from portal import current
from portal.demo.stories import address_of
from portal.demo.town import administrator
from portal.i18n import Message
from portal.services.appointments.day_list import next_booked_day
from portal.services.appointments.reading import find_calendar
from portal.services.case_links import status_link, task_link
from portal.services.correspondence.opinions import opinion_link
from portal.services.correspondence.reading import opinions_of
from portal.services.records.genuineness import address_for
from portal.services.reviewer_lists import new_list_link
from portal.store import cases
from portal.store.history import history
from portal.store.invitations import campaigns_where
from portal.store.records import StoredCase
from portal.web.admin.demo import ADMIN
from portal.web.tenancy import current_site

T = TypeVar("T")
Address = Callable[[], str]


class Gone(Exception):
    """The visitor has answered or deleted what a sight shows."""


@dataclass(frozen=True)
class Sight:
    """One page, and who looks at it: a staff member, a resident who has proved their address, or anyone."""

    name: str
    label: Message
    address: Address
    staff: str | None = None
    resident: str | None = None


def _first(found: Iterable[T]) -> T:
    for each in found:
        return each
    raise Gone


def _case_of(person: str) -> StoredCase:
    return _first(cases.cases_of_applicant(current_site().id, address_of(person), 1))


def _page(endpoint: str, **values: Any) -> Address:
    return partial(url_for, endpoint, **values)


def _case(person: str, endpoint: str = "cases.show", **values: Any) -> Address:
    return lambda: url_for(endpoint, reference=_case_of(person).reference, **values)


def _status(person: str, endpoint: str = "status.show") -> Address:
    return lambda: url_for(endpoint, link=current_site().mint(status_link(_case_of(person))))


def _task(person: str, step: str) -> Address:
    """Find a task of someone's case: by its mailed link, or in the inbox if it is a role's."""

    def address() -> str:
        case = _case_of(person)
        token = _first(each for each in cases.live_tokens(case.id) if each.step == step and each.is_task)
        if token.role:
            return url_for("inbox.task", reference=case.reference, number=token.number)
        return url_for("tasks.task", link=current_site().mint(task_link(case, token.number, 0, token.generation)))

    return address


def _document(case: StoredCase, step: str) -> int:
    return _first(token.answer for token in cases.tokens_on_step(case.id, step) if token.answer)


def _sealed_agreement() -> str:
    case = _case_of("Inès Rocher")
    return url_for("cases.document", reference=case.reference, number=_document(case, "agreement"))


def _genuine_permit() -> str:
    case = _case_of("Comité des fêtes")
    return address_for(current_site(), case, _document(case, "permit"))


def _expert_page() -> str:
    site, case = current_site(), _case_of("Aviron des Écluses")
    asked = _first(opinions_of(history(case)))
    return url_for("expert.answer", link=site.mint(opinion_link(site, case, asked, asked.generation)))


def _reviewer_list() -> str:
    site = current_site()
    return url_for("reviewer_list.index", link=site.mint(new_list_link(site, "r.haddad@example.org")))


def _campaign() -> str:
    campaign = _first(campaigns_where(current_site().id, table_name="associations"))
    return url_for("invitations.show", name="associations", number=campaign.id)


def _recent_payments() -> str:
    """Choose the last 30 days, since the journal opens on a month that may have just begun."""
    return url_for("journal.index", since=current_site().calendar.today(current.now()) - timedelta(days=30))


def _next_day_list() -> str:
    site = current_site()
    today, calendar = site.calendar.today(current.now()), find_calendar(site, "town_hall")
    return url_for(
        "calendars.day", name="town_hall", day=next_booked_day(site, administrator(site), calendar, today, "")
    )


def _as_admin(name: str, label: Message, address: Address) -> Sight:
    return Sight(name, label, address, staff=ADMIN)


def _form(key: str, label: Message) -> Sight:
    return Sight(key, label, _page("tasks.start", key=key))


_GRANTS, _WORKS = "association-grant", "tacit-approval"

SIGHTS: dict[Message, list[Sight]] = {
    Message("Summer camp"): [
        _form("camp", Message("Enrol children, at a fee that follows income")),
        Sight("waiting", Message("A family on the waiting list"), _status("Nora Lindgren")),
        Sight("pay", Message("Pay online, with no real money"), _status("Élise Garnier", "payments.pay")),
        Sight(
            "own",
            Message("“My requests”, to start from last year’s form"),
            _page("own_requests.index"),
            resident=address_of("Salomé Perrin"),
        ),
        _as_admin("places", Message("Places, waiting lists and numbers"), _page("places.index")),
        _as_admin("payments", Message("The journal of payments and refunds"), _recent_payments),
    ],
    Message("Street reports"): [
        _form("street-report", Message("Report a pothole in one of 800 streets")),
        Sight("repaired", Message("Messages with the resident, and photos"), _status("Lucie Vasseur")),
        _as_admin("duplicate", Message("A duplicate, linked to the first report"), _case("Martin Ashby")),
        Sight(
            "team", Message("The cases that one district’s team sees"), _page("cases.index"), "roads_north@example.org"
        ),
        _as_admin("map", Message("The reports on a map"), _page("maps.cases", workflow="street-report")),
        _as_admin("table", Message("The table of streets, to edit or import"), _page("tables.rows", name="streets")),
    ],
    Message("Grants to associations"): [
        _form(_GRANTS, Message("Find an association by its SIRET, and save a draft")),
        Sight(
            "review",
            Message("Read a file’s documents, and send one back"),
            _task("Lire au Square", "review"),
            "culture@example.org",
        ),
        Sight("replace", Message("Replace a refused document"), _task("Escrime du Beffroi", "request")),
        Sight("expert", Message("Give an opinion as an outside expert"), _expert_page),
        Sight(
            "committee",
            Message("Rank files against a budget, and decide them together"),
            _page("inbox.index", workflow=_GRANTS, step="committee"),
            "committee@example.org",
        ),
        Sight(
            "letters",
            Message("Sign numbered letters as the mayor"),
            _page("inbox.index", workflow=_GRANTS, step="signature"),
            "mayor@example.org",
        ),
        _as_admin("invitations", Message("Invite a table’s rows to a form"), _campaign),
    ],
    Message("Appointments"): [
        _form("appointment", Message("Pick a free slot at one of two desks")),
        Sight("booked", Message("Move or cancel an appointment"), _status("Samir Aït Ali")),
        _as_admin("day", Message("The day’s list"), _next_day_list),
        _as_admin("desks", Message("Desks, opening hours and closures"), _page("calendars.desks", name="town_hall")),
    ],
    Message("Internships"): [
        Sight(
            "sign", Message("Sign an agreement as the dean"), _task("Owen Pritchard", "dean_signs"), "dean@example.org"
        ),
        _as_admin("sealed", Message("Download the sealed PDF, with its three signatures"), _sealed_agreement),
        _as_admin("word", Message("The Word file that it is made from"), _page("designer.documents", key="internship")),
    ],
    Message("Building works"): [
        Sight("paused", Message("A legal clock, stopped while the file is incomplete"), _status("Camille Joubert")),
        _as_admin("silence", Message("An approval by two months of silence"), _case("Agnès Carpentier")),
        _as_admin("paper", Message("Enter a request that came on paper"), _page("paper.enter", key=_WORKS)),
        _as_admin(
            "figures", Message("The director’s monthly figures"), _page("reports.show", key=_WORKS, name="monthly")
        ),
    ],
    Message("Reviews"): [
        _form("event-permit", Message("A form of several pages, with conditions")),
        _as_admin("parallel", Message("Three services that answer in parallel"), _case("Fanfares réunies")),
        Sight("reviewer", Message("The tasks of a reviewer who has no account"), _reviewer_list),
        Sight("genuine", Message("Check a permit by its QR code"), _genuine_permit),
        Sight("mailbox", Message("Every mail that the town has sent"), _page("mailbox.index")),
    ],
    Message("A clerk’s day"): [
        _as_admin("inbox", Message("The inbox, with its saved views"), _page("inbox.index")),
        _as_admin("cases", Message("Search and filter every case"), _page("cases.index")),
        _as_admin("case", Message("A case with its messages, opinions and trail"), _case("Aviron des Écluses")),
        _as_admin("incidents", Message("Rescue a case whose mail bounced"), _page("incidents.index")),
        _as_admin(
            "dashboard", Message("Delays and decisions on a dashboard"), _page("dashboard.show", workflow="travel")
        ),
        _as_admin("exports", Message("Export to a spreadsheet"), _page("exports.index", workflow=_GRANTS)),
    ],
    Message("The designer"): [
        _as_admin("library", Message("Start from an example, or import a form"), _page("designer.index")),
        _as_admin("questions", Message("Edit questions beside their preview"), _page("designer.forms", key="camp")),
        _as_admin(
            "steps", Message("Draw steps, conditions and deadlines"), _page("designer.steps", key="event-permit")
        ),
        _as_admin("try", Message("Play a draft as each person in turn"), _page("designer.trial", key=_WORKS)),
        _as_admin("publish", Message("See what changed, and publish it"), _page("designer.publish", key=_WORKS)),
    ],
    Message("Administration"): [
        _as_admin("staff", Message("Accounts, roles and rights"), _page("staff.index")),
        _as_admin("appearance", Message("The town’s name, logo and colour"), _page("appearance.edit")),
        _as_admin("privacy", Message("Export or erase one person’s data"), _page("privacy.index")),
        _as_admin("retention", Message("How long cases are kept"), _page("privacy.periods")),
        _as_admin("log", Message("The site’s signed log"), _page("site_log.index")),
    ],
}
