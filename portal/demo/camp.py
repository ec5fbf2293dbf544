"""The demo's summer camp: a full week with its waiting list, payments of each kind, and a refund."""

from collections.abc import Iterator

from portal.delivery.payments import provider_for
from portal.delivery.payments.simulated import Simulated
from portal.demo.player import Story
from portal.demo.stories import Applicant
from portal.engine.rescue import Cancel
from portal.services.actors import Actor
from portal.services.payments import counter, online
from portal.services.payments.bills import Account
from portal.services.sites import Site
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
    for days_ago, language, name, income, children, then in _FAMILIES:
        yield days_ago, _family(Applicant(site, language, name=name), income, children, then)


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
