"""Past twenty task mails in an hour, an address gets the rest in one."""

import re

import pytest

from portal.engine.rescue import Cancel
from portal.services.destinations import BULK_MAIL, GATHERED_MAIL
from portal.store.outbox import Result
from portal.sweeps.outbox import work_through
from tests.guarantees.interleaving import COMMIT, Caller, recording, watching
from tests.guarantees.scenes import begin, in_context, jobs
from tests.support.driver import open_incidents


@pytest.fixture
def more_settings(smtp_server):
    return {"PORTAL_SMTP_URL": smtp_server.url, "PORTAL_RATE_LIMITS": "on"}


@pytest.fixture
def to_bo(smtp_server):
    return lambda: [message for message in smtp_server.messages if message["To"] == "bo@example.org"]


def ask_bo(portal, times, more=""):
    reference = begin(portal, f"review: {{for_each: '{list(range(times))}', ask: bo{more}}}")
    portal.deliver()
    return reference


def links_in(message):
    return re.findall(r"/t/\S+", message.get_body("plain").get_content())


@pytest.mark.every_database
def test_the_rest_leave_in_one_mail_when_the_hour_ends_each_with_its_own_link(portal, to_bo):
    ask_bo(portal, 24)
    assert len(to_bo()) == 20
    assert "Mail is not going out" not in portal.open("/admin", portal.signed_in()).text
    portal.sweep(minutes=61)
    assert (len(to_bo()), to_bo()[-1]["Subject"]) == (21, "4 tasks are waiting for you")
    assert len({link for message in to_bo() for link in links_in(message)}) == 24
    assert {job.result for job in jobs(portal, "task")} == {Result.DONE}
    [whole_list] = re.findall(r"\S+/l/\S+", to_bo()[-1].get_body("plain").get_content())
    assert len(portal.open(whole_list).soup.select(".own-tasks li")) == 24
    assert portal.open(links_in(to_bo()[-1])[-1]).submit(outcome="ok").status == 303


def test_one_more_mail_costs_four_statements_and_one_commit(portal):
    begin(portal, "review: {for_each: '[1, 2, 3]', ask: bo}")
    with recording() as statements:
        in_context(portal, work_through, BULK_MAIL)()
    commits = [place for place, sql in enumerate(statements) if sql == COMMIT]
    assert (len(commits), commits[2] - commits[1]) == (4, 5)


def test_only_tasks_that_were_mailed_are_said_to_need_no_answer(portal, to_bo):
    ask_bo(portal, 20)
    unheard, heard = ask_bo(portal, 1), ask_bo(portal, 2)
    portal.perform(Cancel(), unheard)
    portal.sweep(minutes=61)
    portal.perform(Cancel(), heard)
    portal.deliver()
    gathered, withdrawn = to_bo()[20:]
    assert len(links_in(gathered)) == 2 and heard in withdrawn["Subject"]


def test_a_task_with_little_time_is_not_held_past_half_of_it(portal, to_bo):
    ask_bo(portal, 21)
    ask_bo(portal, 1, ", timeouts: [{after: 20m, do: resume, outcome: no}]")
    portal.sweep(minutes=11)
    assert [len(links_in(message)) for message in to_bo()[20:]] == [2]


def test_each_task_shares_the_fate_of_the_mail_that_carried_it(portal, to_bo, smtp_server):
    ask_bo(portal, 22)
    smtp_server.refusal = "450 4.2.1 Try later"
    portal.sweep(minutes=61)
    assert [(job.result, job.failures) for job in jobs(portal, "task")[20:]] == [(None, 1)] * 2
    smtp_server.refusal = "550 5.1.1 No such user"
    portal.sweep(minutes=1)
    assert open_incidents(portal.case()) == ["review"] * 2


@pytest.mark.every_database
def test_two_workers_send_no_gathered_link_twice(portal, to_bo):
    ask_bo(portal, 23)
    portal.clock.advance(minutes=61)
    work = in_context(portal, work_through, GATHERED_MAIL)
    rival, writes = Caller(work, "(?!)"), []

    def overtake_after_the_first_claim(sql):
        writes.extend(re.findall("^UPDATE outbox", sql))
        if len(writes) == 2 and not rival.ident:
            rival.run_to_its_stop()

    with watching(overtake_after_the_first_claim):
        work()
    rival.finish()
    assert len(to_bo()) == 22
    links = [link for message in to_bo()[20:] for link in links_in(message)]
    assert len(links) == len(set(links)) == 3


@pytest.mark.parametrize("more_settings", [{"PORTAL_RATE_LIMITS": "on"}])
def test_the_local_mailbox_keeps_each_mail_apart(portal):
    ask_bo(portal, 21)
    assert len(portal.links("bo")) == 21
