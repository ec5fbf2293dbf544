import pytest

from portal.services.actors import PORTAL
from portal.services.records import retention
from portal.services.workflows import published
from tests.support.filing import everything_stored, file_case, tamper

FLOW = """
    retention: 30d
    start: ask
    steps:
      ask: {form: [{name: what}], next: [{to: check, when: ask.what == "slow"}, {to: end, else: true}]}
      check: {assign: {email: bo@example.org}, outcomes: [ok]}
      end: {}
"""


def references(portal):
    return [case["reference"] for case in portal.cases()]


@pytest.mark.every_database
def test_only_cases_that_ended_long_enough_ago_and_are_not_held_are_deleted(portal, monkeypatch):
    monkeypatch.setattr("portal.store.retention.BATCH", 1)
    portal.publish(FLOW)
    portal.publish(FLOW.replace("retention: 30d", ""), "lasting")
    held, old, running = (file_case(portal, what=what).reference for what in ("held", "Quetzal", "slow"))
    lasting = file_case(portal, "lasting", what="x").reference
    portal.run("privacy", "hold", held, "--reason", "An appeal")
    portal.sweep(days=2)
    recent = file_case(portal, what="recent").reference
    portal.clock.advance(days=29)
    assert portal.run("privacy", "retention", "--dry-run").stdout.splitlines() == [
        f"{held}\ttest\tKept: it is under a legal hold.",
        f"{old}\ttest\tWould be deleted.",
    ]
    assert old in references(portal)
    portal.sweep()
    assert references(portal) == [held, running, lasting, recent]
    assert "quetzal" not in everything_stored(portal)
    portal.run("privacy", "hold", held, "--release")
    assert portal.run("privacy", "retention").stdout == f"{held}\ttest\tDeleted.\n"
    portal.run("audit", "verify")


@pytest.mark.every_database
def test_a_hold_placed_after_the_case_was_picked_still_saves_it(portal):
    portal.publish(FLOW)
    _, second = (file_case(portal, what="x") for _ in range(2))
    portal.clock.advance(days=31)
    site = portal.site
    with portal.context():
        outcomes = retention.apply_retention(site, published(site, "test"), PORTAL)
        next(outcomes)
        retention.set_hold(site, second.id, True, PORTAL)
        list(outcomes)
    assert references(portal) == [second.reference]


@pytest.mark.parametrize("change", ["ended_at = '2000-01-01 00:00:00', is_held = 0", "is_held = 0"])
def test_editing_the_database_does_not_get_a_case_deleted_under_a_genuine_tombstone(portal, change):
    portal.publish(FLOW)
    case = file_case(portal, what="slow" if "ended_at" in change else "x")
    if "ended_at" not in change:
        portal.run("privacy", "hold", case.reference)
    portal.deliver()
    tamper(portal, f"UPDATE cases SET {change}")
    portal.sweep(days=31)
    assert case.reference in portal.run("audit", "verify", exit=1).stderr
    assert references(portal) == [case.reference]


def test_the_page_says_what_goes_next_and_what_is_held(portal):
    portal.publish(FLOW)
    held, free = (file_case(portal, what="x").reference for _ in range(2))
    portal.grant("reader", "read")

    def hold(client):
        token = portal.open("/admin/exports", client).values["csrf_token"]
        return client.post("/admin/privacy/hold", data={"csrf_token": token, "reference": held, "held": "yes"})

    assert hold(portal.signed_in("reader")).status_code == 403
    admin = portal.signed_in()
    assert hold(admin).location == f"/admin/cases/{held}"
    hold(admin)
    page = portal.open("/admin/privacy/retention", admin)
    assert "This case is already held." in page.text
    assert f"30 days {free}" in page.text and f"Legal holds {held}" in page.text
