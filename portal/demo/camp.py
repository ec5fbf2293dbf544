"""The demo's summer camp: a full week with its waiting list, payments of each kind, and a refund."""

from collections.abc import Iterator
from datetime import date, timedelta

from portal import current
from portal.delivery.payments import provider_for
from portal.delivery.payments.simulated import Simulated
from portal.demo.player import Story
from portal.demo.stories import Applicant
from portal.engine.rescue import Cancel
from portal.services.actors import COMMAND_LINE, Actor
from portal.services.payments import counter, online
from portal.services.payments.bills import Account
from portal.services.sites import Site
from portal.services.tables.changing import TableEdit, change_table
from portal.services.tables.reading import find_table
from portal.store import tables
from portal.store.payments import Method
from portal.web.admin.demo import ADMIN

# How many days ago, in which language, the parent, their quotient, each child's weeks, and what they do next.
_FAMILIES: list[tuple[float, str, str, int | None, dict[str, list[str]], str]] = [
    (12.2, "fr", "Salomé Perrin", 540, {"Lou": ["forest", "circus"], "Noé": ["forest"]}, "online"),
    (11.3, "fr", "Callum Reid", None, {"Isla": ["forest"]}, "cancel"),
    (10.4, "fr", "Yanis Belkacem", 980, {"Lina": ["forest", "water"]}, "cheque"),
    (5.2, "fr", "Margaux Colin", 1500, {"Jules": ["circus"], "Rose": ["circus"]}, "cash"),
    (3.2, "fr", "Moussa Traoré", 720, {"Aya": ["forest"]}, "online"),
    (2.3, "en", "Nora Lindgren", 1100, {"Finn": ["forest", "water"]}, "wait"),
    (1.2, "fr", "Élise Garnier", 450, {"Tom": ["water"]}, "wait"),
]


def camp_stories(site: Site) -> Iterator[tuple[float, Story]]:
    _move_weeks_to_next_summer(site)
    for days_ago, language, name, income, children, then in _FAMILIES:
        yield days_ago, _family(Applicant(site, language, name=name), income, children, then)


def _move_weeks_to_next_summer(site: Site) -> None:
    """Date the sample's weeks in the coming July, since the form offers none that has begun."""
    today = site.calendar.today(current.now())
    july = date(today.year + (today.month >= 7), 7, 7)
    monday = july - timedelta(days=july.weekday())
    rows = {
        row.key: row.cells | {"first_day": (monday + timedelta(weeks=number)).isoformat()}
        for number, row in enumerate(tables.all_rows(find_table(site, "weeks").id))
    }
    change_table(site, "weeks", TableEdit(rows), COMMAND_LINE)


def _family(who: Applicant, income: int | None, children: dict[str, list[str]], then: str) -> Story:
    stays = [{"child": child, "week": week} for child, weeks in children.items() for week in weeks]
    who.start("camp", parent=who.name, email=who.email, income=income, stays=stays)
    assert who.case
    while then != "wait" and not Account(who.case).bills:
        yield 0.5
    yield 0.2
    if then in ("online", "cancel"):
        _pay_online(who.site, Account(who.case))
    elif then != "wait":
        counter.record_payment(who.case, Account(who.case).bills[0].token.number, Method(then), Actor("staff", ADMIN))
    if then == "cancel":
        yield 3
        who.step_in(ADMIN, Cancel(), who.says("The family is moving away.", "La famille déménage."))


def _pay_online(site: Site, account: Account) -> None:
    [bill] = account.bills
    online.begin(site, account.case, bill.token.number)
    payment, provider = Account(account.case).open_try(bill.token.number), provider_for(site.slug, bill.provider)
    assert payment
    assert isinstance(provider, Simulated)
    provider.end(payment.key, "paid")
    online.check(site, payment)
