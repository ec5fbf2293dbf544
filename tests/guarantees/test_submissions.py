"""A form that is sent is stored once, whole, or not at all."""

from datetime import UTC, datetime
from functools import partial

import pytest

from portal.engine.rescue import Correct
from portal.store.database import Conflict
from portal.web.answering import handler
from tests.guarantees.interleaving import CASE_WRITE, COMMIT, Fault, collide, failing, overtake, recording
from tests.guarantees.scenes import ONE_REVIEW, TWO_REVIEWS, begin, hear, jobs, rows, sending, workflow
from tests.support.driver import events, tokens

pytestmark = pytest.mark.every_database

ADA = {"email": "ada@example.org"}
either_race = pytest.mark.parametrize(
    "race", [collide, lambda winner, loser: overtake(loser, winner, CASE_WRITE)[::-1]], ids=["collide", "overtake"]
)


def test_a_first_submission_that_fails_leaves_no_case_and_can_be_sent_again(portal):
    portal.publish(workflow(ONE_REVIEW))
    page = portal.open("/f/test")
    for statement in ("INSERT INTO answers", "INSERT INTO events", "INSERT INTO outbox", COMMIT):
        with failing(statement), pytest.raises(Fault):
            page.post(**ADA)
        assert not [row for name in ("cases", "tokens", "answers", "outbox") for row in rows(portal, name)]
    page.submit(**ADA)
    assert tokens(portal.case(), "parked") == ["review"]


@either_race
def test_a_start_form_sent_twice_at_once_starts_one_case(portal, race):
    portal.publish(workflow(ONE_REVIEW))
    heard, send = hear("case.started"), partial(portal.open("/f/test").post, **ADA)
    assert [page.status for page in race(send, send)] == [303, 303]
    assert (len(portal.cases()), len(heard), len(portal.mail())) == (1, 1, 2)


def test_a_start_form_edited_and_sent_again_changes_nothing(portal):
    portal.publish(workflow(ONE_REVIEW))
    page = portal.open("/f/test")
    page.submit(**ADA, note="first")
    portal.answer("bo")
    before = portal.case()
    assert page.post(**ADA, note="edited").status == 410
    assert portal.case() == before


def test_a_correction_of_the_first_answers_runs_nothing_again(portal):
    begin(portal, TWO_REVIEWS, "[left, right]")
    portal.answer("bo", "no")
    before, sent = portal.case(), len(portal.mail())
    portal.perform(Correct(rows(portal, "answers", step="request")[0].number, {**ADA, "note": "corrected"}))
    after = portal.case()
    assert after["answers"] == {**before["answers"], "request": {**ADA, "note": "corrected"}}
    assert (after["tokens"], len(portal.mail())) == (before["tokens"], sent)


def test_a_double_click_across_the_closing_time_is_not_told_that_it_came_too_late(portal):
    portal.clock.set(datetime(2027, 3, 30, tzinfo=UTC))
    portal.publish("closes: 2027-03-31\n" + workflow(ONE_REVIEW))
    in_time, late = portal.open("/f/test"), portal.open("/f/test")
    in_time.submit(**ADA)
    portal.clock.advance(days=3)
    assert [page.post(**ADA).status for page in (in_time, late)] == [303, 410]
    assert len(portal.cases()) == 1


def test_one_handler_starts_and_resumes(portal, monkeypatch):
    steps, submit = [], handler.submit

    def noting(assignment, *arguments, **options):
        steps.append(assignment.step.name)
        return submit(assignment, *arguments, **options)

    monkeypatch.setattr(handler, "submit", noting)
    portal.publish(workflow(ONE_REVIEW))
    portal.start(**ADA)
    portal.answer("bo")
    assert steps == ["request", "review"]


@either_race
def test_of_two_answers_at_once_one_is_stored_and_the_other_is_told(portal, race):
    begin(portal, ONE_REVIEW)
    heard, link = hear("task.resumed"), portal.link("bo")
    won, lost = race(sending(portal.open(link), "ok"), sending(portal.open(link), "no"))
    assert (won.status, lost.status, len(heard)) == (303, 410, 1)
    assert portal.case()["answers"]["review"]["outcome"] == "ok"
    assert len(rows(portal, "answers", step="review")) == 1


@either_race
def test_a_double_click_is_thanked_twice_and_counts_once(portal, race):
    begin(portal, TWO_REVIEWS, "[left, right]")
    portal.answer("cy")
    heard, send = hear("task.resumed"), sending(portal.task("bo"))
    assert [page.status for page in race(send, send)] == [303, 303]
    assert (len(heard), len(events(portal.case(), "join.fired")), len(portal.links("di"))) == (1, 1, 1)


def test_the_second_of_two_recipients_is_told_even_if_they_agree(portal):
    begin(portal, "review: {assign: {email: [bo@example.org, cy@example.org]}, outcomes: [ok]}")
    won, lost = collide(sending(portal.task("bo")), sending(portal.task("cy")))
    assert (won.status, lost.status) == (303, 410)


@either_race
def test_two_branches_that_arrive_at_once_fire_their_join_once(portal, race):
    begin(portal, TWO_REVIEWS, "[left, right]")
    assert [page.status for page in race(sending(portal.task("bo")), sending(portal.task("cy")))] == [303, 303]
    case = portal.case()
    assert (tokens(case, "parked"), tokens(case, "waiting"), len(portal.links("di"))) == (["sign"], [], 1)


def test_the_last_two_items_answered_at_once_are_both_counted(portal):
    vote = """vote: {for_each: "['bo', 'cy']", assign: {email: "{{ item }}@example.org"}, outcomes: [ok]}"""
    begin(portal, vote)
    collide(sending(portal.task("cy")), sending(portal.task("bo")))
    case = portal.case()
    assert (case["state"], [each["item"] for each in case["answers"]["vote"]]) == ("completed", ["bo", "cy"])


def test_a_transaction_that_collides_is_run_again_and_takes_effect_once(portal):
    begin(portal, TWO_REVIEWS, "[left, right]")
    portal.answer("cy")
    heard, page = hear("task.resumed"), portal.task("bo")
    with failing(COMMIT, Conflict):
        page.submit(outcome="ok")
    assert (len(heard), [job.recipient for job in jobs(portal, "task")].count("di@example.org")) == (1, 1)


def test_opening_a_link_writes_nothing(portal):
    begin(portal, ONE_REVIEW)
    links = portal.link("bo"), portal.link("ada", "s"), "/f/test"
    with recording() as statements:
        assert [portal.open(link).status for link in links] == [200, 200, 200]
    assert statements and all(sql.startswith("SELECT") for sql in statements)
