"""Ticks, leases and deadlines go on when the clock jumps, or when one case has very much to do."""

import threading
from datetime import UTC, datetime, timedelta

import pytest

from portal import current
from portal.store import outbox
from portal.store.database import atomically
from portal.sweeps import cases, registry
from portal.sweeps.background import ClockWatch
from portal.sweeps.leases import LEASE, LeaseWatch
from portal.sweeps.outbox import work_through
from portal.sweeps.scheduler import Scheduler
from tests.guarantees.interleaving import overtake
from tests.guarantees.scenes import begin, in_context, jobs, overwrite


@pytest.mark.parametrize("planned", [timedelta(hours=1), timedelta(days=-20_000)], ids=["back", "forward"])
def test_a_tick_that_was_planned_before_the_clock_jumped_comes_at_once(planned):
    scheduler, has_ticked = Scheduler(), threading.Event()
    scheduler.add(600, has_ticked.set)
    scheduler.start()
    scheduler.apscheduler.get_jobs()[0].modify(next_run_time=datetime.now(UTC) + planned)
    scheduler.follow_clock()
    assert has_ticked.wait(30)
    scheduler.stop()


def test_an_occasional_sweep_runs_again_after_the_clock_is_set_back(portal, monkeypatch):
    runs = []
    registry.import_all("portal.sweeps")
    monkeypatch.setattr(registry, "_sweeps", {})
    registry.sweep(every=timedelta(minutes=10))(lambda: runs.append(1))
    counts = []
    for minutes in (0, 1, -60, 1):
        portal.clock.advance(minutes=minutes)
        in_context(portal, registry.run_sweeps)()
        counts.append(len(runs))
    assert counts == [1, 1, 2, 2]


def test_a_mail_queued_just_before_the_clock_is_set_back_does_not_wait_for_it(portal):
    look = in_context(portal, ClockWatch().look)
    look()
    begin(portal, "end: {}")
    portal.clock.advance(hours=-1)
    assert not portal.mail("ada")
    look()
    assert len(portal.mail("ada")) == 1


class TestLeases:
    seconds = 0

    @pytest.fixture
    def held(self, portal):
        begin(portal, "end: {}")
        [job] = jobs(portal)
        return in_context(portal, atomically, lambda: outbox.claim(job, current.now(), current.now() + LEASE))()

    @pytest.fixture
    def renew(self, portal, held):
        return in_context(portal, atomically, lambda: outbox.extend_lease(held, current.now() + LEASE))

    @pytest.fixture
    def look(self, portal, held):
        look = in_context(portal, LeaseWatch(lambda: self.seconds).take_over_silent_leases)
        look()
        return look

    def test_a_live_workers_job_is_not_taken_when_the_clock_jumps_forward(self, portal, look, renew):
        for _ in range(3):
            portal.clock.advance(hours=1)
            self.seconds += LEASE.total_seconds() / 2
            look()
            assert in_context(portal, work_through, "relay")() == 0
            renew()

    def test_a_dead_workers_job_is_taken_although_the_clock_was_set_back(self, portal, look):
        portal.clock.advance(hours=-1)
        self.seconds += LEASE.total_seconds()
        look()
        assert in_context(portal, work_through, "relay")() == 1

    @pytest.mark.every_database
    def test_a_lease_that_is_renewed_while_it_is_being_judged_stays(self, portal, look, renew):
        self.seconds += LEASE.total_seconds()
        overtake(look, renew, "UPDATE outbox")
        assert in_context(portal, work_through, "relay")() == 0


@pytest.mark.every_database
@pytest.mark.parametrize("late_commit", [False, True])
def test_cases_take_turns_with_their_deadlines_and_one_that_falls_due_meanwhile_goes_next(
    portal, monkeypatch, late_commit
):
    start = "start: a\nsteps:\n  a: {form: [{name: x}], next: w}\n  w: "
    task = "assign: {email: bo@example.org}, outcomes: [ok], timeouts: [{after: 1h, do: remind}]"
    many = f"{{for_each: '[1, 2, 3, 4]', {task}}}"
    for key, step in {"large": many, "small": "{wait: 2h}", "later": "{wait: 4h}"}.items():
        portal.publish(start + step, key)
        portal.start(key, x="1")
    names = {portal.stored(case["reference"]).id: case["workflow"] for case in portal.cases()}
    order, perform = [], cases.perform

    def noting(case_id, command):
        order.append(names[case_id])
        if len(order) == 3:
            if late_commit:
                [later] = [case for case, name in names.items() if name == "later"]
                overwrite(
                    portal, "tokens", {"case_id": later, "step": "w"}, deadline=current.now() - timedelta(hours=1)
                )
            portal.clock.advance(hours=2)
        return perform(case_id, command)

    monkeypatch.setattr(cases, "perform", noting)
    portal.clock.advance(hours=3)
    in_context(portal, cases.fire_deadlines)()
    assert order[:6] == ["large", "small", "large", "later", "large", "large"]
