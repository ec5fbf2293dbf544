"""A counter has no gap and no repeat."""

from datetime import UTC, datetime
from functools import partial

import pytest

from portal.errors import Refusal
from portal.services.actors import COMMAND_LINE
from portal.services.shared.numbers import start_counter
from portal.services.sites import forget_sites, site_by_slug
from tests.guarantees.interleaving import COMMIT, Caller, Fault, collide, failing, overtake, recording, stopping
from tests.guarantees.scenes import another_case, begin, in_context, rows, sending, workflow
from tests.support.driver import open_incidents

NUMBERED = """
    ticket: {number: tickets, next: done}
    done: {status: "No. {{ ticket.value }}"}
"""
AFTER_REVIEW = """
    review: {ask: bo, next: ticket}
    ticket: {number: tickets}
"""


def register(portal):
    return [line.written for line in sorted(rows(portal, "numbers"))]


def values(portal):
    return [case["answers"].get("ticket", {}).get("value") for case in portal.cases()]


def two_reviews(portal):
    """Two answers that are about to be sent, on a counter that has given its first number."""
    portal.publish(workflow(AFTER_REVIEW))
    for _ in range(3):
        another_case(portal)
    portal.answer("bo")
    return sending(portal.task("bo")), sending(portal.task("bo"))


@pytest.mark.every_database
def test_two_cases_that_are_numbered_at_once_get_one_number_each(portal):
    assert [page.status for page in collide(*two_reviews(portal))] == [303, 303]
    assert values(portal) == [1, 2, 3]


@pytest.mark.every_database
def test_a_case_that_was_read_before_another_was_numbered_gets_the_next_number(portal, database_name):
    at = "UPDATE cases" if database_name == "sqlite" else "UPDATE sharing_locks"
    assert [page.status for page in overtake(*two_reviews(portal), at)] == [303, 303]
    assert values(portal) == [1, 3, 2]


@pytest.mark.every_database
def test_the_first_two_numbers_of_a_tenant_are_drawn_at_once(portal):
    portal.publish(workflow(NUMBERED))
    collide(*[partial(another_case, portal)] * 2)
    assert register(portal) == ["1", "2"]


@pytest.mark.every_database
def test_two_workflows_that_draw_in_opposite_orders_do_not_deadlock(portal, database_name, caplog):
    for key, (first, second) in {"test": "xy", "other": "yx"}.items():
        portal.publish(workflow(f"one: {{number: {first}, next: two}}\ntwo: {{number: {second}}}"), key)
    another_case(portal)
    first_lock = "INSERT INTO cases" if database_name == "sqlite" else "UPDATE sharing_locks|INSERT INTO numbers"
    ada = Caller(partial(another_case, portal), "INSERT INTO numbers")
    bo = Caller(partial(portal.start, "other", email="bo@example.org"), first_lock)
    with caplog.at_level("INFO"), stopping(ada, bo):
        ada.run_to_its_stop()
        bo.run_to_its_stop()
    assert register(portal) == ["1", "1", "2", "2", "3", "3"] and "collided" not in caplog.text


def test_a_transaction_that_fails_gives_its_number_back(portal):
    portal.publish(workflow(NUMBERED))
    page = portal.open("/f/test")
    with failing(COMMIT), pytest.raises(Fault):
        page.post(email="ada@example.org")
    page.submit(email="ada@example.org")
    page.submit(email="ada@example.org")
    assert (register(portal), portal.case()["status"]) == (["1"], "No. 1")


def test_a_branch_that_is_withdrawn_in_the_same_command_draws_no_number(portal):
    steps = """
        ticket: {number: tickets}
        first: {number: others, next: {to: done, withdraw: true}}
        done: {}
    """
    begin(portal, steps, "[first, ticket]")
    assert [line.counter for line in rows(portal, "numbers")] == ["others"]


def test_a_loop_keeps_its_number_even_if_the_numbered_branch_was_withdrawn(portal):
    steps = """
        split: {next: [ticket, review]}
        ticket: {number: tickets, next: sign}
        sign: {ask: cy}
        review: {ask: bo, next: {to: split, withdraw: true}}
    """
    begin(portal, steps)
    portal.answer("bo")
    assert (register(portal), values(portal)) == (["1"], [1])


def test_each_item_has_its_own_number_and_keeps_it_in_a_loop(portal):
    steps = """
        ticket: {number: tickets, for_each: [x, y, x], next: review}
        review: {ask: bo, next: ticket}
    """
    begin(portal, steps)
    portal.answer("bo")
    assert [each["value"] for each in portal.case()["answers"]["ticket"]] == [1, 2, 3]
    assert register(portal) == ["1", "2", "3"]


def test_a_loop_that_never_waits_is_an_incident_with_one_number(portal):
    begin(portal, "ticket: {number: tickets, next: ticket}")
    assert open_incidents(portal.case()) and register(portal) == ["1"]


def test_a_yearly_counter_restarts_at_the_sites_midnight_and_never_goes_back(portal):
    portal.run("tenants", "set", "default", "--time-zone", "Europe/Paris")
    portal.publish(workflow('ticket: {number: t, restart: yearly, format: "{year}-{number}", digits: 4}'))
    for minutes in (58, 59, 61, 59):
        portal.clock.set(datetime(2027, 12, 31, 22 + minutes // 60, minutes % 60, tzinfo=UTC))
        another_case(portal)
    assert values(portal) == ["2027-0001", "2027-0002", "2028-0001", "2028-0002"]


def test_each_tenant_counts_for_itself_and_its_workflows_share(portal):
    portal.run("tenants", "add", "other")
    for key in ("test", "second"):
        portal.publish(workflow(NUMBERED), key)
        portal.start(key, email="ada@example.org")
    with portal.context():
        forget_sites()
        other = site_by_slug("other")
    portal.publish(workflow(NUMBERED), site=other)
    portal.open("/org/other/f/test").submit(email="ada@example.org")
    assert values(portal) == [1, 2, 1]


def test_a_counter_starts_where_the_paper_register_stopped_and_staff_read_it(portal):
    portal.publish(workflow(NUMBERED))
    assert "Did you mean “tickets”?" in portal.run("numbers", "start", "ticket", 5, exit=1).output
    portal.run("numbers", "start", "tickets", 400)
    admin = portal.signed_in()
    portal.open("/admin/places", admin).click("Test").press("Save", next="42")
    reference = another_case(portal)
    assert "already given 42" in portal.run("numbers", "start", "tickets", 7, exit=1).output
    assert portal.run("numbers", "list").output.startswith("tickets\t42\t")
    page = portal.open("/admin/register?counter=tickets", admin)
    assert reference in page.text and values(portal) == [42]
    export = admin.post("/admin/register/export?counter=tickets", data=page.values)
    assert export.text.splitlines()[1].startswith("42,") and reference in export.text


@pytest.mark.every_database
def test_a_counter_cannot_be_set_while_its_first_number_is_being_given(portal):
    portal.publish(workflow(NUMBERED))
    portal.run("numbers", "start", "tickets", 10)
    setting = in_context(portal, start_counter, portal.site, "tickets", 1, COMMAND_LINE)
    assert isinstance(collide(partial(another_case, portal), setting)[1], Refusal)
    another_case(portal)
    assert register(portal) == ["10", "11"]


def test_a_register_keeps_the_line_of_a_deleted_case(portal):
    portal.publish("retention: 1d\n" + workflow(NUMBERED))
    another_case(portal)
    portal.deliver()
    portal.sweep(days=2)
    assert not portal.cases()
    assert "Deleted case" in portal.open("/admin/register?counter=tickets", portal.signed_in()).text


def test_a_workflow_without_numbers_or_places_never_asks_for_them(portal):
    with recording() as statements:
        reference = begin(portal, "review: {ask: bo}")
        portal.run("cases", "cancel", reference)
    assert not [sql for sql in statements if "sharing_locks" in sql or " places" in sql]
