"""Parent and child cases, and signals from outside."""

from functools import partial

import pytest

from portal.engine.commands import SendSignal
from portal.engine.rescue import Cancel, Resolve
from portal.errors import Stale
from portal.store.outbox import Lane
from portal.sweeps.outbox import drain
from portal.workflow import limits
from tests.guarantees.interleaving import Crash, collide, failing, overtake
from tests.guarantees.scenes import begin, in_context, workflow
from tests.support.driver import events, open_incidents, tokens

pytestmark = pytest.mark.every_database

PARENT = """
    sub: {workflow: child, with: {email: request.email, note: "'from the parent'"}, next: after}
    after: {ask: di}
"""
PAYMENT = """
    review: {ask: bo, next: pay}
    pay: {signal: paid, next: ship}
    ship: {signal: shipped, next: sign}
    sign: {ask: di}
"""


@pytest.fixture
def parent(portal):
    portal.publish(workflow("check: {ask: cy}"), "child")
    return begin(portal, PARENT)


def states(portal):
    portal.deliver()
    return [case["state"] for case in portal.cases()]


def test_a_child_gets_its_answers_and_its_parent_goes_on_when_it_ends(portal, parent):
    portal.answer("cy")
    assert states(portal) == ["running", "completed"]
    assert portal.case("child")["answers"]["request"] == {"email": "ada@example.org", "note": "from the parent"}
    assert (portal.case("test")["answers"]["sub"], len(portal.links("di"))) == ({"outcome": "completed"}, 1)


def test_a_cancelled_child_is_its_parents_outcome(portal, parent):
    portal.deliver()
    portal.perform(Cancel(), portal.case("child")["reference"])
    assert states(portal) == ["running", "cancelled"]
    assert portal.case("test")["answers"]["sub"] == {"outcome": "cancelled"}


def test_a_worker_killed_after_starting_a_child_starts_no_second_one(portal, parent):
    with failing("UPDATE outbox", Crash, skip=1), pytest.raises(Crash):
        portal.deliver()
    portal.sweep(seconds=60)
    assert states(portal) == ["running", "running"]


def test_a_childs_end_reported_twice_moves_its_parent_once(portal, parent):
    portal.answer("cy")
    with failing("UPDATE outbox", Crash, skip=1), pytest.raises(Crash):
        portal.deliver()
    portal.sweep(seconds=60)
    assert len(portal.links("di")) == 1


def test_cancelling_a_parent_cancels_its_descendants(portal, parent):
    portal.publish(workflow("check: {ask: cy}"), "grandchild")
    portal.publish(workflow("sub: {workflow: grandchild}"), "child")
    assert states(portal) == ["running"] * 3
    portal.perform(Cancel(), parent)
    assert states(portal) == ["cancelled"] * 3


def test_a_parent_cancelled_while_its_child_is_starting_leaves_no_orphan(portal, parent):
    def cancel():
        portal.perform(Cancel(), parent)
        portal.deliver()

    overtake(in_context(portal, drain, Lane.WORK), cancel, "INSERT INTO cases")
    assert states(portal) == ["cancelled", "cancelled"]


def test_a_child_whose_start_was_given_up_does_not_run_on_beside_its_replacement(portal, parent, monkeypatch):
    monkeypatch.setattr("portal.sweeps.outbox.TAKEOVERS", 1)
    with failing("UPDATE outbox", Crash, skip=1), pytest.raises(Crash):
        portal.deliver()
    portal.sweep(seconds=60)
    portal.perform(Resolve("retry"), parent)
    assert states(portal) == ["running", "cancelled", "running"]
    assert tokens(portal.case("test"), "parked") == ["sub"]


def test_a_deadline_on_a_child_step_escalates_and_then_cancels_the_child(portal):
    portal.publish(workflow("check: {ask: cy}"), "child")
    timeouts = "[{after: 1d, do: escalate, to: {email: boss@example.org}}, {after: 3d, do: resume, outcome: late}]"
    begin(portal, PARENT.replace("next: after", f"next: after, timeouts: {timeouts}"))
    portal.sweep(days=2)
    assert (len(portal.mail("boss")), states(portal)) == (1, ["running", "running"])
    portal.sweep(days=2)
    assert (states(portal), portal.case("test")["answers"]["sub"]) == (["running", "cancelled"], {"outcome": "late"})


def test_a_child_that_is_not_published_is_an_incident_until_it_is(portal):
    reference = begin(portal, PARENT)
    portal.deliver()
    assert open_incidents(portal.case()) == ["sub"]
    portal.publish(workflow("check: {ask: cy}"), "child")
    portal.perform(Resolve("retry"), reference)
    assert states(portal) == ["running", "running"]


def test_a_workflow_that_starts_itself_stops_at_the_depth_limit(portal):
    begin(portal, "sub: {workflow: test}")
    assert len(states(portal)) == limits.CHILD_DEPTH + 1
    assert open_incidents(portal.cases()[-1]) == ["sub"]


def test_a_signal_sent_early_is_kept_with_its_data(portal):
    begin(portal, PAYMENT)
    portal.perform(SendSignal("paid", {"receipt": "R-1"}))
    assert tokens(portal.case(), "parked") == ["review"]
    portal.answer("bo")
    assert (tokens(portal.case(), "parked"), portal.case()["answers"]["pay"]) == (["ship"], {"receipt": "R-1"})


def test_a_signal_sent_as_its_step_is_reached_is_not_lost(portal):
    begin(portal, PAYMENT)
    collide(partial(portal.perform, SendSignal("paid")), partial(portal.task("bo").post, outcome="ok"))
    assert tokens(portal.case(), "parked") == ["ship"]


def test_a_callback_that_comes_twice_or_late_resumes_no_other_step(portal):
    begin(portal, PAYMENT)
    portal.answer("bo")
    paid = partial(portal.perform, SendSignal("paid"))
    collide(paid, paid)
    assert (tokens(portal.case(), "parked"), len(events(portal.case(), "step.finished"))) == (["ship"], 1)
    portal.perform(Cancel())
    with pytest.raises(Stale):
        paid()
