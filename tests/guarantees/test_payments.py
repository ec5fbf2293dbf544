"""Money is never taken twice or lost from sight."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal

import pytest

from portal.engine.rescue import Cancel
from portal.services.actors import COMMAND_LINE
from portal.services.payments import counter, online
from portal.services.sites import site_by_slug
from portal.store import payments
from tests.guarantees.interleaving import COMMIT, Crash, failing, overtake
from tests.support.driver import events
from tests.support.paying import FEE, apply, case_page, go_to_provider, journal, notify
from tests.support.payment_services import Stripe


@pytest.fixture
def stripe():
    with Stripe() as service:
        yield service


@pytest.fixture
def more_settings(stripe):
    return stripe.settings()


def check(portal):
    with portal.context():
        return online.check(site_by_slug(), payments.find(refund_of=None))


def paid(portal, stripe, flow=FEE):
    stripe.pay(url := go_to_provider(apply(portal, flow=flow)))
    notify(portal, stripe, url)
    return url


def cents(portal):
    return [units for _, units in journal(portal)]


def test_only_the_providers_word_counts(portal, stripe):
    page = apply(portal)
    url = go_to_provider(page)
    back = stripe.session_at(url)["success_url"]
    assert "/s/" not in back
    assert "not finished" in portal.open(back, page.client).text
    assert notify(portal, stripe, url) == 200
    assert notify(portal, stripe, url, secret="another") == 422
    assert (portal.stored().state, journal(portal)) == ("running", [])

    stripe.pay(url)

    assert "We have received your payment of €60.50" in portal.open(back, page.client).text
    assert "/s/" not in portal.open(back).response.text
    assert (portal.stored().ending, journal(portal)) == ("granted", stripe.ledger)


@pytest.mark.every_database
def test_a_notice_that_comes_twice_at_once_is_one_payment(portal, stripe):
    stripe.pay(url := go_to_provider(apply(portal)))
    assert overtake(lambda: check(portal), lambda: check(portal)) == ("paid", "paid")
    notify(portal, stripe, url)
    assert cents(portal) == [6050] and journal(portal) == stripe.ledger
    assert len(portal.mail("ada", "payment_receipt")) == len(events(portal.case(), "payment.received")) == 1


def test_a_notice_that_never_comes_is_made_up_for_by_the_sweep(portal, stripe):
    url = go_to_provider(apply(portal))
    portal.sweep(minutes=2)
    stripe.pay(url)
    stripe.is_down = True
    portal.sweep(minutes=2)
    stripe.is_down = False
    portal.sweep(minutes=10)
    assert (portal.stored().ending, journal(portal)) == ("granted", stripe.ledger)


@pytest.mark.every_database
def test_two_tabs_are_sent_to_one_page(portal, stripe):
    page = apply(portal)
    other = portal.open(page.url)
    first, second = overtake(lambda: go_to_provider(page), lambda: go_to_provider(other), "UPDATE cases")
    assert first == second == go_to_provider(page)
    stripe.pay(first)
    assert page.post(token=page.soup.select_one("button[name=token]")["value"]).status == 409
    assert cents(portal) == [6050] and len(stripe.sessions) == 1


def test_two_tabs_get_one_address_from_a_provider_that_makes_a_page_at_each_call(portal, stripe, monkeypatch):
    page, answer, urls = apply(portal), stripe.answer, []
    other, start = portal.open(page.url), online._provider

    def start_after_the_other_tab(*given):
        monkeypatch.setattr(online, "_provider", start)
        urls.append(ThreadPoolExecutor().submit(go_to_provider, other).result())
        return start(*given)

    monkeypatch.setattr(stripe, "answer", lambda *given: stripe.replies.clear() or answer(*given))
    monkeypatch.setattr(online, "_provider", start_after_the_other_tab)
    assert [go_to_provider(page)] == urls and len(stripe.sessions) == 2


def test_a_direct_debit_is_not_begun_again_until_the_bank_has_refused_it(portal, stripe):
    page = apply(portal)
    stripe.pay(url := go_to_provider(page), is_direct_debit=True)
    assert "Do not pay again" in page.press("Pay").text
    stripe.clear(url, succeeds=False)
    assert go_to_provider(page) != url


@pytest.mark.parametrize("taken", [{"amount_total": 5000}, {"currency": "usd"}], ids=["amount", "currency"])
def test_another_amount_moves_nothing_and_is_refunded(portal, stripe, taken):
    stripe.pay(url := go_to_provider(apply(portal)), **taken)
    notify(portal, stripe, url)
    assert portal.stored().state == "running"
    assert journal(portal) == stripe.ledger and sum(cents(portal)) == 0 and len(stripe.ledger) == 2


ENDS = {
    "deadline": lambda portal: portal.sweep(days=8),
    "cancellation": lambda portal: portal.perform(Cancel()),
    "cash": lambda portal: case_page(portal, portal.signed_in()).click("Record a payment").submit(method="cash"),
}


@pytest.mark.parametrize("end", ENDS)
def test_the_providers_page_closes_when_nothing_is_due(portal, stripe, end):
    url = go_to_provider(apply(portal))
    ENDS[end](portal)
    portal.deliver()
    assert not stripe.pay(url)


@pytest.mark.parametrize("end", ENDS)
def test_money_that_lands_when_nothing_is_due_is_refunded(portal, stripe, end):
    stripe.pay(url := go_to_provider(apply(portal)), is_direct_debit=True)
    ENDS[end](portal)
    portal.deliver()
    ending = portal.stored().ending
    stripe.clear(url)
    portal.sweep(hours=3)
    assert journal(portal)[-2:] == stripe.ledger and [each for _, each in stripe.ledger] == [6050, -6050]
    assert portal.stored().ending == ending
    assert "will be refunded" in portal.mail("ada", "payment_receipt")[-1].mail.paragraphs[-1]
    assert portal.mail("ada", "refund_receipt")
    portal.run("audit", "verify")


@pytest.mark.every_database
def test_a_cancellation_that_overtakes_a_payment_refunds_it(portal, stripe):
    stripe.pay(go_to_provider(apply(portal)))
    overtake(lambda: check(portal), lambda: portal.perform(Cancel()))
    portal.deliver()
    assert (portal.stored().state, cents(portal)) == ("cancelled", [6050, -6050])


@pytest.mark.parametrize("commits", range(7))
def test_a_crash_at_any_commit_loses_no_money_and_takes_none_twice(portal, stripe, commits):
    page = apply(portal)
    portal.deliver()

    def pay_and_be_notified():
        url = go_to_provider(page)
        stripe.pay(url)
        notify(portal, stripe, url)

    with failing(COMMIT, Crash, skip=commits), suppress(Crash):
        pay_and_be_notified()
    if not stripe.ledger:
        pay_and_be_notified()
    portal.sweep(minutes=5)
    portal.sweep(minutes=5)
    assert (portal.stored().ending, cents(portal), journal(portal)) == ("granted", [6050], stripe.ledger)


def test_a_refund_whose_reply_is_lost_is_made_once_even_days_later(portal, stripe, monkeypatch):
    paid(portal, stripe)
    case_page(portal, portal.signed_in()).click("Make a refund").submit(method="online", amount="10")
    refund = stripe._refund
    monkeypatch.setattr(stripe, "_refund", lambda *given: setattr(stripe, "loses_replies", True) or refund(*given))
    portal.deliver()
    assert cents(portal) == [6050] and len(stripe.ledger) == 2
    stripe.loses_replies, stripe.replies = False, {}
    monkeypatch.setattr(stripe, "_refund", refund)
    portal.sweep(days=2)
    assert cents(portal) == [6050, -1000] and journal(portal) == stripe.ledger


@pytest.mark.every_database
def test_a_double_click_refunds_once(portal, stripe):
    paid(portal, stripe)
    form = case_page(portal, portal.signed_in()).click("Make a refund")
    twice = [lambda: form.post(method="online", amount="10")] * 2
    assert [each.status for each in overtake(*twice, at="UPDATE cases")] == [409, 303]
    portal.deliver()
    assert cents(portal) == [6050, -1000]


@pytest.mark.every_database
def test_a_double_click_records_cash_once(portal, stripe):
    apply(portal)
    form = case_page(portal, portal.signed_in()).click("Record a payment")
    twice = [lambda: form.post(method="cash")] * 2
    assert [each.status for each in overtake(*twice, at="UPDATE cases")] == [409, 303]
    assert journal(portal) == [("cash", 6050)]


def test_two_workers_book_one_refund(portal, stripe):
    paid(portal, stripe)
    case_page(portal, portal.signed_in()).click("Make a refund").submit(method="online")

    def work():
        with portal.context():
            return online.check(site_by_slug(), payments.find(units=-6050))

    overtake(work, work)
    assert len(events(portal.case(), "refund.made")) == 1 and journal(portal) == stripe.ledger


def test_a_refund_that_fails_is_an_incident_until_staff_have_made_it(portal, stripe):
    admin = portal.signed_in()
    paid(portal, stripe, FEE.replace("withdrawable: true", "retention: 1d"))
    stripe.refund_status = "failed"
    case_page(portal, admin).click("Make a refund").submit(method="online")
    assert portal.mail("admin", "refund_owed")
    portal.sweep(days=2)
    form = portal.open("/admin/incidents", admin).click(portal.stored().reference).click("Record the refund")
    assert "Say why" in form.post(method="kept").text
    form.submit(method="transfer")
    assert form.post(method="cash").status == 409
    assert journal(portal)[1:] == [("transfer", -6050)]
    portal.deliver()
    portal.sweep(days=2)
    assert portal.cases() == [] and "€60.50" in portal.open("/admin/payments?since=2020-01-01", admin).text


@pytest.mark.parametrize("amount, refunds", [("", [-1000, -5050]), ("amount: pay.amount / 2,", [-1000, -2025])])
def test_a_refund_step_counts_what_staff_have_given_back(portal, stripe, amount, refunds):
    steps = f"""      enrolled: {{wait: 1d, next: back}}
      back: {{refund: pay, {amount} next: again}}
      again: {{refund: pay, {amount} status: Refunded}}
      lapsed: {{refund: pay}}
    """
    paid(portal, stripe, FEE[: FEE.index("      enrolled")] + steps)
    case_page(portal, portal.signed_in()).click("Make a refund").submit(method="online", amount="10")
    portal.deliver()
    portal.sweep(days=1)
    assert cents(portal) == [6050, *refunds] and journal(portal) == stripe.ledger


INSTALMENTS = """
    applicant: ask.email
    start: ask
    on_cancel: back
    steps:
      ask: {form: [{name: email, type: email}], next: pay}
      pay: {payment: town, amount: 50, next: %s}
      each: {refund: pay, amount: 10, next: pay}
      back: {refund: pay, %s}
"""


@pytest.mark.parametrize(
    ("loop", "amount", "refunds"),
    [
        ("pay", "", {1: 5000, 2: 5000}),
        ("pay", "amount: 70", {1: 2000, 2: 5000}),
        ("each", "amount: 30", {1: 1000, 2: 2000}),
    ],
)
def test_a_refund_step_covers_every_round_of_a_payment(portal, loop, amount, refunds):
    flow = INSTALMENTS % ("again", amount) + f"      again: {{wait: 1d, next: {loop}}}"
    portal.publish(flow if loop == "each" else re.sub(" +each: .*\n", "", flow))
    portal.start(email="ada@example.org")
    for _ in range(2):
        case, token = portal.stored(), portal.case()["tokens"][-1]["number"]
        with portal.context():
            counter.record_payment(case, token, payments.Method.CASH, COMMAND_LINE)
        portal.sweep(days=1)
    portal.perform(Cancel())
    entries = portal.case()["payments"]
    rounds = {each["number"]: n for n, each in enumerate((each for each in entries if not each["refund_of"]), 1)}
    given_back = Counter()
    for each in (each for each in entries if each["refund_of"]):
        given_back[rounds[each["refund_of"]]] -= Decimal(each["amount"]) * 100
    assert given_back == refunds


@pytest.mark.parametrize("is_refund", [False, True])
def test_staff_are_shown_money_about_which_the_provider_stays_silent(portal, stripe, is_refund):
    admin = portal.signed_in()
    if is_refund:
        paid(portal, stripe)
        case_page(portal, admin).click("Make a refund").submit(method="online")
    else:
        stripe.pay(go_to_provider(apply(portal)))
    stripe.is_down = True
    assert "Not confirmed" not in portal.open("/admin/incidents", admin).text
    portal.sweep(days=4)
    admin = portal.signed_in("treasurer", "admin")
    assert "Not confirmed by the payment provider" in portal.open("/admin/incidents", admin).text
    assert "has not confirmed" in portal.run("doctor", exit=None).output
    stripe.is_down = False
    portal.sweep(days=2)
    assert journal(portal) == stripe.ledger and "has not confirmed" not in portal.run("doctor", exit=None).output
