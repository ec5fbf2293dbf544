"""Each destination has its own workers and its own pause, so that none holds up another."""

import threading
from collections import Counter
from datetime import timedelta
from functools import partial
from queue import SimpleQueue

import pytest
from sqlalchemy import update

from portal import current, plugins
from portal.delivery.failures import DeliveryError, FailureScope
from portal.engine.rescue import Resolve
from portal.i18n import Message
from portal.services import action_timeouts, destinations
from portal.services.mail import mailing
from portal.services.mail.case_letters import RoleTask
from portal.services.mail.site_letters import IncidentOpened, PasswordChanged
from portal.services.operations.doctor import examine
from portal.services.operations.metrics import exposition
from portal.services.outbox import queue
from portal.services.sites import forget_sites, site_by_slug
from portal.store import outages
from portal.store.database import atomically
from portal.store.outbox import Result
from portal.sweeps import registry
from portal.sweeps.dispatcher import Dispatcher
from portal.sweeps.outbox import work_through
from tests.guarantees.interleaving import overtake
from tests.guarantees.scenes import ONE_REVIEW, another_case, begin, in_context, jobs, rows, run_sql, stored_table
from tests.support.driver import events, open_incidents

PATIENCE = 120  # only a test that fails waits so long
REFUSED = DeliveryError(Message("Daily quota exceeded"), blame=FailureScope.DESTINATION)
ROLE_TASK = "start: a\nsteps:\n  a: {form: [{name: x}], next: b}\n  b: {assign: {role: clerk}, outcomes: [ok]}"
SUBSCRIBER = {
    "PORTAL_WEBHOOK_CRM_URL": "http://127.0.0.1:1/",
    "PORTAL_WEBHOOK_CRM_SECRET": "whsec_" + "A" * 32,
    "PORTAL_WEBHOOK_CRM_EVENTS": "case.started",
}


class Relay:
    """Takes the place of delivery. It notes each try, and does the next of its `turns` first."""

    def __init__(self):
        self.tried, self.turns, self.error = [], [], None

    def deliver(self, context, smtp):
        self.tried.append(context.job.recipient)
        if self.turns:
            self.turns.pop(0)()
        if self.error:
            raise self.error
        return Result.DONE


@pytest.fixture
def relay(monkeypatch):
    monkeypatch.setattr(mailing, "deliver", (relay := Relay()).deliver)
    return relay


class Hang:
    """A call that does not return until the test lets it."""

    def __init__(self):
        self.callers, self.may_end = SimpleQueue(), threading.Event()

    def __call__(self, *_, **__):
        self.callers.put(threading.current_thread())
        self.may_end.wait(PATIENCE)
        return {"late": True}


@pytest.fixture
def hang():
    yield (hang := Hang())
    hang.may_end.set()


def post(portal, letter, *recipients, tenant=None, workflow=0):
    mails = [letter.job(tenant or portal.site.id, to) for to in recipients]
    in_context(portal, atomically, partial(queue, mails, workflow))()


def diagnosis(portal):
    with portal.context():
        return [(found.level, str(found.message)) for subject, found in examine() if subject == "outbox"]


def banner(portal, client):
    return " ".join(notice.get_text() for notice in portal.open("/admin", client).soup.select(".notice"))


class TestWithThreads:
    @pytest.fixture
    def more_settings(self, smtp_server):
        return {"PORTAL_SMTP_URL": smtp_server.url, **SUBSCRIBER}

    @pytest.fixture
    def dispatcher(self, portal, hang):
        (dispatcher := Dispatcher(portal.app)).start()
        yield dispatcher
        hang.may_end.set()
        dispatcher.stop(PATIENCE)
        dispatcher.looker.join(PATIENCE)

    @pytest.mark.parametrize(
        ("steps", "hung", "name"),
        [
            ("end: {}", "portal.delivery.webhooks.post", "endpoint:crm"),
            ("wait: {call: hang}", None, "action:hang"),
            ("paper: {document: {title: T, body: B}}", "portal.services.jobs.documents.keep_pdf", "documents"),
        ],
    )
    def test_role_mail_leaves_while_every_worker_of_another_destination_hangs(
        self, portal, smtp_server, dispatcher, hang, monkeypatch, steps, hung, name
    ):
        monkeypatch.setattr("portal.delivery.webhooks.post", lambda *_, **__: b"")
        monkeypatch.setattr(hung, hang) if hung else plugins.action("hang")(hang)
        portal.add_staff("ann", "clerk", password="a long enough password")
        portal.publish(ROLE_TASK, "other")
        begin(portal, steps)
        for _ in range(5):
            another_case(portal)
        for _ in range(bound := destinations.workers_for(name)):
            hang.callers.get(timeout=PATIENCE)
        portal.start("other", x="1")

        arrived = Counter(message["To"] for message in smtp_server.wait_for(7, PATIENCE / 3))
        assert arrived == {"ada@example.org": 6, "ann@example.org": 1}
        # A mail arrives before it is settled, and the clock must not move under its worker.
        with dispatcher.changed:
            assert dispatcher.changed.wait_for(lambda: dispatcher.workers == {name: bound}, PATIENCE / 3)
        assert hang.callers.empty()
        portal.clock.advance(minutes=2)
        assert ("warning", f"“{name}” may be failing. A job began 2 min ago and has not ended.") in diagnosis(portal)
        assert f"Work is waiting for “{name}”" in banner(portal, portal.signed_in())

    def test_awaited_mail_leaves_while_a_bulk_mail_hangs(self, portal, dispatcher, hang, relay):
        has_left = threading.Event()
        relay.turns = [hang, has_left.set]
        post(portal, IncidentOpened(), "bulk1", "bulk2")
        hang.callers.get(timeout=PATIENCE)
        post(portal, PasswordChanged(), "waiting")
        assert has_left.wait(PATIENCE / 3) and relay.tried == ["bulk1", "waiting"]


@pytest.mark.parametrize("more_settings", [{"PORTAL_IMAP_URL": "imap://forms:hush@127.0.0.1:1"}])
@pytest.mark.parametrize("call", ["mail.bounces.apply_new_bounces", "answering.uploads.delete_orphans"])
def test_a_sweep_that_calls_an_outside_service_shares_its_thread_with_no_other(portal, monkeypatch, call):
    calls = []
    monkeypatch.setattr("portal.services.mail.bounces.apply_new_bounces", lambda server: None)
    monkeypatch.setattr(f"portal.services.{call}", lambda *_: calls.append(call))
    *apart, shared = registry.split_round()
    assert in_context(portal, shared)() and not calls
    assert all(in_context(portal, part)() for part in apart) and calls == [call]


class TestTimeLimit:
    @pytest.fixture(autouse=True)
    def _no_time_at_all(self, hang, monkeypatch):
        monkeypatch.setattr(action_timeouts, "action_seconds", lambda: 0)
        plugins.action("budget")(hang)

    def test_an_action_past_its_limit_opens_an_incident_and_its_late_result_is_not_used(
        self, portal, hang, monkeypatch
    ):
        begin(portal, "budget: {call: budget, next: review}\nreview: {ask: bo}")
        portal.deliver()
        assert "did not end within" in portal.case()["incidents"][0]["message"]
        assert "“action:budget” may be failing" in diagnosis(portal)[0][1]

        monkeypatch.setattr(action_timeouts, "action_seconds", lambda: PATIENCE)
        plugins.action("budget")(lambda context: {"late": False})
        portal.perform(Resolve("retry"))
        hang.may_end.set()
        hang.callers.get(timeout=PATIENCE).join()
        portal.deliver()
        case = portal.case()
        assert (case["answers"]["budget"], len(events(case, "step.finished"))) == ({"late": False}, 1)
        assert (open_incidents(case), diagnosis(portal)[0][0]) == ([], "ok")

    def test_an_action_that_never_ends_cannot_fill_the_process_with_threads(self, portal, hang, monkeypatch):
        monkeypatch.setattr(action_timeouts, "MOST_ABANDONED", 1)
        begin(portal, "budget: {call: budget}")
        another_case(portal)
        portal.deliver()
        assert [(job.result, job.failures) for job in jobs(portal, "call_action")] == [(Result.FAILED, 0), (None, 0)]
        assert "Too many calls" in diagnosis(portal)[0][1]


@pytest.mark.every_database
def test_a_relay_that_fails_as_a_whole_is_paused_and_named_and_loses_no_mail(portal, relay):
    admin, relay.error = portal.signed_in(), REFUSED
    begin(portal, ONE_REVIEW)
    tries = []
    for seconds in (0, 0, 5, 0, 9):
        portal.clock.advance(seconds=seconds)
        portal.deliver()
        tries.append(len(relay.tried))
    assert tries == [1, 1, 2, 2, 3]
    assert {(job.result, job.claims, job.failures) for job in jobs(portal)} == {(None, 0, 0)}
    [(level, said)] = diagnosis(portal)
    assert level == "error" and "“relay”" in said and "quota" in said and "quota" in banner(portal, admin)
    metrics = in_context(portal, exposition)().decode()
    assert 'paused{destination="relay"} 1.0' in metrics and 'waiting{destination="relay"} 2.0' in metrics

    relay.error = None
    portal.run("sweep", "--resume", "relay")
    assert {job.result for job in jobs(portal)} == {Result.DONE}
    assert (banner(portal, admin), diagnosis(portal)[0][0]) == ("", "ok")
    assert "No destination named" in portal.run("sweep", "--resume", "relay", exit=1).output


def test_three_doubtful_failures_in_a_row_pause_a_destination_and_a_success_ends_that(portal, relay, caplog):
    relay.error = DeliveryError(Message("No answer"), blame=FailureScope.EITHER)
    post(portal, PasswordChanged(), *"abcde")
    portal.deliver()
    assert [job.failures for job in jobs(portal)] == [1, 1, 1, 0, 0]
    assert caplog.text.count("relay is paused for 4 seconds") == 1
    relay.error = None
    portal.sweep(seconds=5)
    assert ({job.result for job in jobs(portal)}, rows(portal, "outages")) == ({Result.DONE}, [])


def test_a_pause_that_another_worker_begins_ends_a_row_of_mails(portal, relay):
    relay.turns = [partial(destinations.record_failure, "relay", None, REFUSED)]
    post(portal, PasswordChanged(), "a", "b")
    portal.deliver()
    assert relay.tried == ["a"]


def test_a_trial_that_shows_nothing_lets_the_next_job_try(portal, relay):
    relay.error = REFUSED
    post(portal, PasswordChanged(), "a", "b")
    portal.deliver()
    relay.error = DeliveryError(Message("No such user"), is_permanent=True)
    portal.sweep(seconds=5)
    assert relay.tried == ["a", "b", "a"]


@pytest.mark.every_database
def test_after_a_pause_one_worker_alone_tries_the_destination(portal, relay):
    relay.error = REFUSED
    post(portal, PasswordChanged(), "awaited")
    post(portal, IncidentOpened(), "bulk")
    portal.deliver()
    portal.clock.advance(seconds=5)
    awaited, bulk = (in_context(portal, work_through, name) for name in (destinations.RELAY, destinations.BULK_MAIL))
    overtake(bulk, awaited, "UPDATE outages")
    assert relay.tried == ["awaited", "awaited"]


@pytest.mark.every_database
def test_an_older_failure_or_success_does_not_cut_a_later_pause_short(portal):
    with portal.context():
        destinations.record_failure("relay", None, REFUSED)
        earlier = outages.outage_of("relay")
        locked = DeliveryError(Message("Locked"), retry_after=900, blame=FailureScope.DESTINATION)
        destinations.record_failure("relay", None, locked)
        destinations.record_failure("relay", None, REFUSED)
        atomically(lambda: outages.end(earlier))
        assert outages.outage_of("relay").paused_until > current.now() + timedelta(minutes=14)


def test_a_pause_ends_when_the_clock_is_set_back(portal, relay):
    relay.error = REFUSED
    post(portal, PasswordChanged(), "before")
    portal.deliver()
    portal.clock.advance(hours=-1)
    relay.error = None
    post(portal, PasswordChanged(), "after")
    portal.deliver()
    assert relay.tried == ["before", "after"]


@pytest.mark.every_database
def test_tenants_take_turns_and_so_do_the_workflows_of_each(portal, relay):
    portal.run("tenants", "add", "other")
    with portal.context():
        forget_sites()
        other = site_by_slug("other").id
    post(portal, IncidentOpened(), "a1", "a2", "a3", workflow=1)
    post(portal, IncidentOpened(), "b1", workflow=2)
    post(portal, IncidentOpened(), "x1", "x2", "x3", tenant=other, workflow=3)
    post(portal, PasswordChanged(), "awaited")
    portal.deliver()
    assert relay.tried == ["awaited", "a1", "x1", "b1", "x2", "a2", "x3", "a3"]

    relay.tried.clear()
    post(portal, IncidentOpened(), "a4", "a5", workflow=1)
    post(portal, IncidentOpened(), "b2", "b3", workflow=2)
    portal.deliver()
    assert relay.tried == ["b2", "a4", "b3", "a5"]


def test_a_cases_jobs_wait_in_their_own_queues_under_their_workflow(portal):
    steps = """
        paper: {document: {title: T, body: B}, next: tell}
        tell: {notify: {to: bo@example.org, subject: S, body: B, attach: [paper]}, next: review}
        review: {ask: bo}
    """
    begin(portal, steps)
    assert destinations.queue_for(RoleTask(generation=1).job(1, "ann@example.org")) == "relay:staff"
    assert {job.kind: job.queue for job in jobs(portal)} == {
        "receipt": "relay",
        "make_document": "documents",
        "notice": "relay:documents",
        "task": "relay:bulk",
    }
    assert {job.workflow_id for job in jobs(portal)} == {portal.stored().workflow_id}


@pytest.mark.every_database
def test_a_job_that_an_earlier_release_queued_is_given_a_queue(portal):
    plugins.action("budget")(lambda context: {})
    begin(portal, "budget: {call: budget}")
    run_sql(portal, update(stored_table("outbox")).values(queue=None, workflow_id=0))
    assert (len(portal.mail("ada")), portal.case()["state"]) == (1, "completed")


def test_no_web_page_is_made_in_the_background_for_a_document_that_is_too_long(portal, monkeypatch):
    rendered = []
    monkeypatch.setattr("portal.delivery.pdf.MOST_LINES", 0)
    monkeypatch.setattr("portal.services.records.drawing.render_markdown", rendered.append)
    begin(portal, "paper: {document: {title: T, body: B}}")
    portal.deliver()
    assert (jobs(portal, "make_document")[0].result, rendered) == (Result.DONE, [])
