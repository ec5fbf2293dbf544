"""A page asks the database as many questions for many cases, tasks or rounds as for a few."""

from contextlib import contextmanager

import pytest
from sqlalchemy import event

from benchmarks.support import approval
from portal.services import sites
from portal.store.database import db
from tests.support.api import Api

MOST_PER_CASE = 45
GRANT = """
start: ask
applicant: ask.email
steps:
  ask:
    form: [{name: email, type: email}, {name: panel, type: choices, options: [a, b, c, d, e, f]}]
    next: [review, check, broken]
  review:
    for_each: ask.panel
    assign: {email: "{{ item }}@example.org"}
    show: [ask]
    outcomes: [ok]
  check:
    assign: {role: admin}
    show: [ask]
    outcomes: [ok]
    timeouts: [{after: 1h, do: escalate, to: {email: head@example.org}}]
  broken: {set: {share: 1 / (len(ask.panel) - len(ask.panel))}}
"""
LOOP = """
start: ask
steps:
  ask: {form: [], next: amend}
  amend: {assign: {email: ada@example.org}, form: [{name: text}], show: [review], next: review}
  review:
    assign: {email: bo@example.org}
    show: [amend]
    outcomes: [ok, again]
    next: [{to: amend, when: review.outcome == "again"}, {to: agreed, else: true}]
  agreed: {}
"""


@pytest.fixture(autouse=True)
def _keep_sites(monkeypatch):
    monkeypatch.setattr(sites, "CACHE_SECONDS", 10**6)


@contextmanager
def statements(portal):
    asked = []

    def note(connection, cursor, sql, *_):
        asked.append(sql)

    with portal.context():
        engine = db.engine
    event.listen(engine, "before_cursor_execute", note)
    yield asked
    event.remove(engine, "before_cursor_execute", note)


def cost(portal, work, *arguments, **options):
    with statements(portal) as asked:
        work(*arguments, **options)
    return len(asked)


def test_no_page_asks_more_as_cases_tasks_and_incidents_pile_up(portal):
    portal.publish(GRANT)
    staff, api = portal.signed_in(), Api(portal)

    def costs(cases, panel):
        for _ in range(cases):
            confirmation = portal.start(email="zoe@example.org", panel=list(panel)).response.location
        for member in panel[1:]:
            portal.open(portal.links(member)[-1]).submit(outcome="ok")
        portal.sweep(hours=2)
        case = portal.cases()[-1]["reference"]
        pages = {
            "home": "/",
            "form": "/f/test",
            "confirmation": confirmation,
            "status": portal.links("zoe", "s")[-1],
            "task": portal.links("a")[-1],
            "inbox": "/inbox",
            "list": "/admin",
            "list with columns": "/admin?workflow=test&column=ask.email&overdue",
            "search": "/admin?q=zoe",
            "case": f"/admin/cases/{case}",
            "dashboard": "/admin/dashboard",
            "incidents": "/admin/incidents",
            "mailbox": "/admin/mailbox",
            "API list": "/api/v1/cases",
            "API case": f"/api/v1/cases/{case}",
            "API events": "/api/v1/events",
        }

        def fetch(url):
            assert staff.get(url, headers={"Authorization": f"Bearer {api.key}"}).status_code == 200, url

        for url in pages.values():
            fetch(url)  # fills what is cached, and brings the feed up to date
        return {name: cost(portal, fetch, url) for name, url in pages.items()}

    assert costs(1, "ab") == costs(6, "abcdef")


def test_a_start_and_a_review_cost_the_same_whatever_the_size_of_the_panel(portal):
    portal.publish(GRANT)

    def costs(panel):
        start = cost(portal, portal.open("/f/test").submit, email="zoe@example.org", panel=list(panel))
        return start, cost(portal, portal.task("a").submit, outcome="ok")

    assert costs("ab") == costs("abcdef")


def test_a_late_round_of_a_loop_costs_what_an_early_one_does(portal):
    portal.publish(LOOP)
    portal.start()

    def answer(link, **typed):
        portal.open(link).submit(**typed)

    rounds = [
        (
            cost(portal, answer, portal.link("ada"), text=number),
            cost(portal, answer, portal.link("bo"), outcome="again"),
        )
        for number in range(10, 16)
    ]
    assert set(rounds[3:]) == {rounds[2]}


@pytest.mark.parametrize("more_settings", [{"PORTAL_RATE_LIMITS": "on"}])
def test_a_whole_approval_case_stays_within_its_budget(portal):
    portal.publish(approval.WORKFLOW)

    def answer(url, typed):
        portal.open(url).submit(**typed)

    spent = cost(portal, answer, "/f/approval", approval.START)
    for person, step in zip(("ada", "bo", "cy"), approval.TASKS, strict=True):
        spent += cost(portal, answer, portal.link(person), {step: "ok"})
    assert portal.case()["state"] == "completed"
    assert spent <= MOST_PER_CASE
