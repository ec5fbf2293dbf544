"""Actions and mail run at least once, under a lease, and their result counts once."""

import sys
from collections import Counter
from datetime import timedelta
from functools import partial

import pytest
from sqlalchemy.exc import OperationalError

from portal import current, plugins
from portal.engine.rescue import Cancel, Reassign, Resolve
from portal.services.destinations import BULK_MAIL
from portal.services.mail import mailing
from portal.services.sites import Site
from portal.store import outbox
from portal.store.database import atomically
from portal.store.outbox import Lane
from portal.sweeps.leases import LEASE, extend_leases
from portal.sweeps.outbox import TAKEOVERS, drain, work_through
from tests.guarantees.interleaving import CASE_WRITE, Caller, Crash, collide, failing, overtake, stopping
from tests.guarantees.scenes import ONE_REVIEW, another_case, begin, in_context, jobs, live_token
from tests.support.driver import events, open_incidents, tokens

pytestmark = pytest.mark.every_database

CALL = """
    budget: {call: budget, attempts: 3, retry_after: 1m, next: review}
    review: {ask: bo}
    other: {ask: cy}
"""
JOB_WRITE = "UPDATE outbox"
PAST_THE_LEASE = {"seconds": LEASE.total_seconds() + 1}


@pytest.fixture
def work(portal):
    return in_context(portal, drain, Lane.WORK)


@pytest.fixture
def post(portal):
    return in_context(portal, drain, Lane.MAIL)


def budget(*turns):
    """Registers an action that takes each turn in order, and then succeeds. Gives the keys with which it was run."""
    keys = []

    @plugins.action("budget")
    def action(context):
        keys.append(context.idempotency_key)
        count = len(keys)
        for turn in turns[count - 1 : count]:
            turn()
        return {"run": count}

    return keys


def raising(error=RuntimeError):
    def turn(*_):
        raise error

    return turn


def elsewhere(function):
    """On another connection, from start to end."""
    caller = Caller(function, "(?!)")
    caller.run_to_its_stop()
    return caller.finish()


def test_two_workers_that_see_one_job_run_it_once(portal, work):
    keys = budget()
    begin(portal, CALL)
    assert collide(work, work) == (1, 0)
    assert len(keys) == 1


def test_an_action_runs_outside_any_transaction(portal, work):
    budget(lambda: elsewhere(lambda: portal.answer("cy")))
    begin(portal, CALL, "[budget, other]")
    in_context(portal, drain, Lane.MAIL)()
    work()
    assert set(portal.case()["answers"]) == {"request", "other", "budget"}


def test_a_killed_workers_action_is_taken_over_when_its_lease_ends(portal, work):
    keys = budget(raising(Crash))
    begin(portal, CALL)
    with pytest.raises(Crash):
        work()
    assert work() == 0
    portal.clock.advance(seconds=60)
    assert work() == 1
    assert (len(keys), len(set(keys)), tokens(portal.case(), "parked")) == (2, 1, ["review"])


def test_a_worker_killed_after_handing_in_its_result_is_not_run_again(portal, work):
    keys = budget()
    begin(portal, CALL)
    with failing(JOB_WRITE, Crash, skip=1), pytest.raises(Crash):
        work()
    portal.sweep(**PAST_THE_LEASE)
    assert (len(keys), len(portal.links("bo"))) == (1, 1)


def test_a_slow_worker_that_is_alive_keeps_its_job(portal, work):
    def take_long():
        for _ in range(3):
            portal.clock.advance(seconds=LEASE.total_seconds() * 0.75)
            elsewhere(in_context(portal, extend_leases))
            elsewhere(work)

    keys = budget(take_long)
    begin(portal, CALL)
    work()
    assert len(keys) == 1


def test_a_lease_that_was_extended_at_the_last_moment_is_not_taken(portal):
    begin(portal, CALL)
    [job] = jobs(portal, "call_action")
    with portal.context():
        now = current.now()
        held = atomically(lambda: outbox.claim(job, now, now))
        assert atomically(lambda: outbox.extend_lease(held, now + LEASE))
        assert atomically(lambda: outbox.claim(held, now, now + LEASE)) is None


def test_a_late_extension_of_a_lease_does_not_move_a_retry(portal, work):
    extending = Caller(in_context(portal, extend_leases), JOB_WRITE)
    budget(lambda: extending.run_to_its_stop() or 1 / 0)
    begin(portal, CALL.replace("1m", "1h"))
    with stopping(extending):
        work()
        extending.finish()
    assert jobs(portal, "call_action")[0].due_at > current.now() + timedelta(minutes=59)


def test_a_late_extension_of_a_lease_does_not_revive_a_finished_job(portal, work):
    extending = Caller(in_context(portal, extend_leases), JOB_WRITE)
    budget(extending.run_to_its_stop)
    begin(portal, CALL)
    with stopping(extending):
        work()
        extending.finish()
    assert jobs(portal, "call_action")[0].due_at is None


def test_of_two_workers_that_both_ran_an_action_the_first_result_stands(portal, work):
    budget()
    begin(portal, CALL)
    overtake(work, lambda: portal.sweep(**PAST_THE_LEASE), CASE_WRITE)
    case = portal.case()
    assert (case["answers"]["budget"], len(events(case, "step.finished"))) == ({"run": 2}, 1)


def test_a_worker_that_lost_its_lease_cannot_give_up_for_its_successor(portal, work):
    def be_taken_over():
        portal.clock.advance(**PAST_THE_LEASE)
        successor.run_to_its_stop()
        raise RuntimeError

    budget(be_taken_over)
    begin(portal, CALL.replace("attempts: 3", "attempts: 1"))
    with stopping(successor := Caller(work, CASE_WRITE)):
        work()
        successor.finish()
    assert (portal.case()["incidents"], portal.case()["answers"]["budget"]) == ([], {"run": 2})


def test_a_result_from_before_an_operators_retry_is_not_taken(portal, work):
    def give_up_and_retry():
        portal.sweep(**PAST_THE_LEASE)
        portal.perform(Resolve("retry"))

    budget(lambda: None, raising())
    begin(portal, CALL.replace("attempts: 3", "attempts: 1"))
    overtake(work, give_up_and_retry, CASE_WRITE)
    assert portal.case()["answers"]["budget"] == {"run": 3}


def test_a_job_that_kills_every_worker_becomes_an_incident(portal, work):
    budget(*[raising(Crash)] * TAKEOVERS * 2)
    begin(portal, CALL)
    for _ in range(TAKEOVERS):
        with pytest.raises(Crash):
            work()
        portal.clock.advance(**PAST_THE_LEASE)
    work()
    assert open_incidents(portal.case()) == ["budget"]


def test_a_failing_action_backs_off_then_halts_its_branch_alone(portal, work):
    keys = budget(raising(), sys.exit, raising())
    begin(portal, CALL, "[budget, other]")
    runs = []
    for seconds in (0, 50, 11, 100, 21, 9999):
        portal.clock.advance(seconds=seconds)
        work()
        runs.append(len(keys))
    assert runs == [1, 1, 2, 2, 3, 3]
    portal.answer("cy")
    case = portal.case()
    assert (case["state"], tokens(case, "error"), open_incidents(case)) == ("running", ["budget"], ["budget"])
    portal.perform(Resolve("retry"))
    work()
    assert (len(set(keys)), tokens(portal.case(), "parked")) == (1, ["review"])


def test_a_cancelled_cases_action_and_mail_are_dropped(portal):
    keys = budget()
    begin(portal, CALL, "[budget, other]")
    portal.perform(Cancel())
    assert (portal.links("cy"), keys) == ([], [])


def test_a_result_that_comes_after_a_cancel_is_not_stored(portal, work):
    budget()
    begin(portal, CALL)
    overtake(work, partial(portal.perform, Cancel()), CASE_WRITE)
    assert (portal.case()["state"], list(portal.case()["answers"])) == ("cancelled", ["request"])


def test_a_roles_members_are_mailed_once_even_if_the_job_runs_twice(portal, work):
    portal.add_staff("ann", "clerk")
    begin(portal, "review: {assign: {role: clerk}, outcomes: [ok]}")
    overtake(work, lambda: portal.sweep(**PAST_THE_LEASE), r"UPDATE outbox SET .*result")
    assert len(portal.mail("ann")) == 1


def test_a_role_without_members_leaves_the_task_parked_with_an_incident(portal):
    begin(portal, "review: {assign: {role: clerk}, outcomes: [ok]}")
    portal.deliver()
    assert tokens(portal.case(), "parked") == open_incidents(portal.case()) == ["review"]
    portal.add_staff("ann", "clerk")
    portal.perform(Resolve("retry"))
    assert (len(portal.mail("ann")), open_incidents(portal.case())) == (1, [])


def test_an_address_that_cannot_be_worked_out_leaves_the_task_parked_with_an_incident(portal):
    begin(portal, 'review: {assign: {email: "{{ 1 / 0 }}"}, outcomes: [ok]}')
    assert tokens(portal.case(), "parked") == open_incidents(portal.case()) == ["review"]
    portal.perform(Reassign(live_token(portal, "review").number, addresses=("bo@example.org",)))
    portal.answer("bo")
    assert portal.case()["state"] == "completed"


class TestOverSmtp:
    @pytest.fixture
    def more_settings(self, smtp_server):
        return {"PORTAL_SMTP_URL": smtp_server.url}

    @pytest.fixture
    def to_bo(self, smtp_server):
        return lambda: [message for message in smtp_server.messages if message["To"] == "bo@example.org"]

    def test_a_worker_killed_after_sending_sends_the_same_message_again(self, portal, post, smtp_server):
        begin(portal, "end: {}")
        with failing(JOB_WRITE, Crash, skip=1), pytest.raises(Crash):
            post()
        assert post() == 0
        portal.sweep(seconds=60)
        portal.sweep(seconds=60)
        first, second = smtp_server.messages
        assert first["Message-ID"] == second["Message-ID"]

    def test_a_worker_killed_in_a_row_of_mails_held_one_and_repeats_no_other(self, portal, post, to_bo):
        begin(portal, "review: {for_each: '[1, 2, 3, 4]', ask: bo}")
        with failing(r"UPDATE outbox SET .*result", Crash, skip=2), pytest.raises(Crash):
            post()
        assert [(job.result, job.claims) for job in jobs(portal, "task")] == [("done", 1), (None, 1), *[(None, 0)] * 2]
        portal.sweep(**PAST_THE_LEASE)
        assert sorted(Counter(message["Message-ID"] for message in to_bo()).values()) == [1, 1, 1, 2]

    def test_mails_whose_tasks_end_while_another_is_sent_are_dropped_together(self, portal):
        begin(portal, "review: {for_each: '[1, 2, 3, 4]', ask: bo}")
        ended, bulk = portal.stored(another_case(portal)), in_context(portal, work_through, BULK_MAIL)
        overtake(bulk, partial(portal.perform, Cancel(), ended.reference), r"UPDATE outbox SET .*result")
        outcomes = Counter((job.case_id == ended.id, job.result, job.claims) for job in jobs(portal, "task"))
        assert outcomes == {(False, "done", 1): 4, (True, "dropped", 1): 1, (True, "dropped", 0): 3}

    def test_mail_that_is_deferred_is_tried_again_within_ten_seconds(self, portal, post, smtp_server, to_bo):
        smtp_server.refusal = "451 Try later"
        begin(portal, ONE_REVIEW)
        post()
        smtp_server.refusal = None
        portal.sweep(seconds=10)
        assert (len(to_bo()), portal.case()["incidents"]) == (1, [])

    def test_mail_that_is_refused_opens_an_incident_and_staff_can_correct_it(self, portal, post, smtp_server, to_bo):
        smtp_server.refusal = "550 No such user"
        begin(portal, "review: {ask: bob}")
        post()
        case = portal.case()
        assert tokens(case, "parked") == ["review"] and "No such user" in case["incidents"][0]["message"]
        smtp_server.refusal = None
        portal.perform(Reassign(live_token(portal, "review").number, addresses=("bo@example.org",)))
        post()
        assert (len(to_bo()), open_incidents(portal.case())) == (1, [])

    @pytest.mark.parametrize(
        ("owner", "name"), [(Site, "mint"), (mailing, "mime_message")], ids=["minting", "rendering"]
    )
    def test_mail_that_cannot_be_written_shows_to_staff_and_can_be_sent_again(self, portal, to_bo, owner, name):
        begin(portal, ONE_REVIEW)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(owner, name, raising())
            for _ in range(5):
                portal.sweep(minutes=2)
        assert tokens(portal.case(), "parked") == open_incidents(portal.case()) == ["review"]
        portal.perform(Resolve("retry"))
        portal.deliver()
        assert (len(to_bo()), open_incidents(portal.case())) == (1, [])


def test_a_database_outage_uses_up_none_of_an_actions_attempts(portal, work):
    plugins.action("budget")(lambda context: {"left": 1})
    portal.publish(
        "start: ask\nsteps:\n  ask: {form: [{name: topic}], next: budget}\n  budget: {call: budget, attempts: 1}"
    )
    portal.start(topic="x")
    with failing(CASE_WRITE, OperationalError("", None, OSError())), pytest.raises(OperationalError):
        work()

    portal.sweep(**PAST_THE_LEASE)
    assert (portal.case()["state"], portal.case()["incidents"]) == ("completed", [])
