"""A stored version that does not load halts its own workflow, and no other."""

import pytest

from portal import current, plugins
from portal.services import workflows
from portal.services.actors import COMMAND_LINE
from portal.services.payments import counter
from portal.store import places
from portal.store.payments import Method
from tests.guarantees.scenes import jobs
from tests.support.api import Api
from tests.support.driver import tokens
from tests.support.filing import file_case

PARKING = """
    title: Parking
    start: ask
    applicant: ask.email
    steps:
      ask: {form: [{name: email, type: email}, {name: car, type: plate}], next: [check, charge, pause]}
      check: {assign: {role: admin}, outcomes: [ok]}
      charge: {call: charge}
      pause: {wait: 1d}
"""
PLAIN = "title: Plain\nstart: ask\napplicant: ask.email\nsteps:\n  ask: {form: [{name: email, type: email}]}"
CAUSE = "Version 1 of “parking” does not load. Line 7"


def load_plugin():
    plugins.field_type("plate")(lambda typed, language: typed)


def lose_plugin(portal):
    """As after a restart without it."""
    plugins.field_types.clear()
    with portal.context():
        current.shared("versions").clear()


@pytest.fixture
def parked(portal):
    load_plugin()
    portal.publish(PARKING, "parking")
    portal.publish(PLAIN, "plain")
    return file_case(portal, "parking", email="ada@example.org", car="AB-123").reference


def test_every_other_page_goes_on_and_its_own_say_why(portal, parked):
    boss, form = portal.signed_in(), portal.open("/f/parking")
    portal.deliver()
    lose_plugin(portal)
    portal.start("plain", email="ada@example.org")
    shared = ["/", "/admin", "/admin/incidents", "/admin/exports", "/admin/privacy", "/admin/staff", "/admin/mailbox"]
    shared += ["/admin/dashboard", "/admin/dashboard?workflow=plain", "/admin/privacy/retention"]
    shared += ["/inbox", "/admin/design", "/admin/design/plain", "/admin?workflow=parking", "/readyz"]
    assert {path: portal.open(path, boss).status for path in shared} == dict.fromkeys(shared, 200)
    assert CAUSE in portal.open("/admin", boss).text and parked in portal.open("/admin", boss).text
    assert CAUSE in portal.open(f"/admin/cases/{parked}", boss).text
    assert "Version 1 does not load" in portal.open("/admin/design", boss).text
    assert "plate" in portal.open("/admin/design/parking/source", boss).text

    public = portal.open("/f/parking")
    assert public.status == 503 and "needs a repair" in public.text and "plate" not in public.text
    held = form.post(email="bo@example.org", car="CD-456")
    assert held.status == 503 and "CD-456" in held.text

    assert CAUSE in portal.run("doctor", exit=1).stdout
    assert CAUSE in portal.run("export", "parking", "--format", "csv", exit=1).stderr
    assert "AB-123" in portal.run("export", "parking", "--format", "jsonl").stdout
    assert parked in portal.run("privacy", "find", "ada@example.org").stdout
    portal.run("audit", "verify")


def test_the_api_lists_it_with_its_problem_and_starts_no_case(portal, parked):
    program = Api(portal, "office", "--write")
    lose_plugin(portal)
    broken, plain = program.get("/workflows")["workflows"]
    assert CAUSE in broken["problem"] and plain["problem"] is None
    assert program.get(f"/cases/{parked}")["answers"]["ask"]["car"] == "AB-123"
    assert program.get("/events")["events"][0]["workflow"] == "parking"
    assert CAUSE in program.post("/cases", 503, workflow="parking")["detail"]


def test_its_work_waits_for_as_long_as_it_takes_and_is_then_done_once(portal, parked, caplog):
    charged = []
    plugins.action("charge")(charged.append)
    portal.add_staff("boss", "admin")
    lose_plugin(portal)
    for _ in range(12):
        portal.sweep(days=1)
    assert not charged and CAUSE in "".join(caplog.messages) and "Traceback" not in caplog.text
    assert [(job.result, job.failures) for job in jobs(portal, "call_action")] == [(None, 0)]

    load_plugin()
    portal.sweep(minutes=2)
    assert len(charged) == 1 and portal.mail("boss", "role_task")
    assert tokens(portal.case("parking"), "done") == ["ask", "charge", "pause"]


def test_the_designer_publishes_a_version_that_does_without_the_plugin(portal, parked):
    boss = portal.signed_in()
    lose_plugin(portal)
    source = portal.open("/admin/design/parking/source", boss)
    source.press("Save", source=source.soup.select_one("[name=source]").text.replace(", type: plate", ""))
    assert "Version 2 is published" in portal.open("/admin/design/parking/publish", boss).press("Publish").text
    assert portal.open("/admin/design/parking/history?version=2", boss).status == 200
    assert portal.open("/f/parking").status == 200 and CAUSE in portal.open("/admin", boss).text


def test_a_draft_of_it_opens_in_the_version_that_replaces_it(portal, parked):
    with_drafts = PARKING.replace("ask: {", "ask: {drafts: true, ")
    portal.publish(with_drafts, "parking")
    portal.open("/f/parking").press("Save and finish", email="bo@example.org", car="CD-456").press("Save and email")
    link = portal.link("bo", "d")
    lose_plugin(portal)
    portal.publish(with_drafts.replace(", type: plate", ""), "parking")
    assert portal.open(link).values["car"] == "CD-456"


def test_a_crash_of_the_loader_stays_as_small(portal, parked, monkeypatch):
    load = workflows.load_workflow
    monkeypatch.setattr(workflows, "load_workflow", lambda text: 1 / 0 if "plate" in text else load(text))
    lose_plugin(portal)
    assert "Plain" in portal.open("/").text
    assert "ZeroDivisionError" in portal.open("/admin", portal.signed_in()).text


SPACE = """
    start: ask
    applicant: ask.email
    clock: {after: 10d}
    tables: {spaces: {columns: {size: integer}}}
    steps:
      ask:
        form:
          - {name: email, type: email}
          - {name: car, type: plate}
          - {name: space, type: lookup, table: spaces, places: size}
        next: [check, badge, pay]
      check: {assign: {email: bo@example.org}, outcomes: [ok]}
      badge: {workflow: badge}
      pay: {payment: town, amount: 5}
"""


def test_a_case_of_it_can_be_cancelled_by_force_unless_it_holds_money(portal, tmp_path):
    (tmp_path / "spaces.csv").write_text("key,label,size\na,Yard,2\n")
    portal.run("tables", "import", "spaces", str(tmp_path / "spaces.csv"))
    load_plugin()
    portal.publish("start: make\nsteps:\n  make: {signal: made}", "badge")
    portal.publish(SPACE)
    for name in ("ada", "cy"):
        portal.start(email=f"{name}@example.org", car="AB-123", space="a")
    portal.deliver()
    unpaid, paid = (portal.stored(case["reference"]) for case in portal.cases("test"))
    [bill] = [token["number"] for token in portal.cases("test")[1]["tokens"] if token["step"] == "pay"]
    with portal.context():
        counter.record_payment(paid, bill, Method.CASH, COMMAND_LINE)
    portal.deliver()
    lose_plugin(portal)

    assert "add “--force”" in portal.run("cases", "cancel", unpaid.reference, exit=1).stderr
    assert "has payments" in portal.run("cases", "cancel", paid.reference, "--force", exit=1).stderr
    assert "running" in portal.run("cases", "cancel", unpaid.reference, "--force", "--dry-run").stdout
    assert "cancelled" in portal.run("cases", "cancel", unpaid.reference, "--force").stdout
    portal.deliver()
    assert [case["state"] for case in portal.cases("badge")] == ["cancelled", "running"]
    mailbox = portal.open("/admin/mailbox", portal.signed_in()).text
    assert f"Request cancelled: Test ({unpaid.reference})" in mailbox and "No answer needed" in mailbox
    assert portal.stored(unpaid.reference).clock_due is None
    assert [job.kind for job in jobs(portal) if not job.result] == []
    with portal.context():
        assert not places.places_shown(unpaid.id) and places.places_shown(paid.id)
    portal.run("audit", "verify")
