"""The status follows the case, and the signed trail shows any change made behind Portal's back."""

import pytest
from sqlalchemy import delete, insert

from portal.engine.rescue import Cancel, Resolve
from portal.services.records.audit import verify_all
from tests.guarantees.interleaving import overtake
from tests.guarantees.scenes import (
    ONE_REVIEW,
    another_case,
    begin,
    overwrite,
    rows,
    run_sql,
    sending,
    stored_table,
)
from tests.support.driver import events

pytestmark = pytest.mark.every_database


def statuses(portal):
    return [event["status"] for event in events(portal.case(), "case.status")]


def flaws(portal):
    with portal.context():
        return {case.reference: str(flaw) for case, flaw in verify_all() if flaw}


def test_a_completed_case_does_not_keep_an_earlier_steps_status(portal):
    begin(portal, "review: {ask: bo, status: Under review, next: end}\nend: {}")
    portal.answer("bo")
    assert (portal.case()["status"], statuses(portal)) == (None, ["Under review", None])


@pytest.mark.parametrize("command", [Cancel(), Resolve("fail")], ids=["cancel", "fail"])
def test_a_cancel_or_a_failure_clears_the_status(portal, command):
    begin(portal, "broken: {status: Checking, set: {ratio: 1 / 0}}")
    portal.perform(command)
    assert (portal.case()["status"], statuses(portal)) == (None, ["Checking", None])


def test_the_trail_signs_each_status_and_who_started_the_case(portal):
    reference = begin(portal, ONE_REVIEW)
    portal.answer("bo")
    assert statuses(portal) == ["Under review", "Accepted"] and not flaws(portal)
    assert events(portal.case(), "case.started")[0]["initiator"] == "ada@example.org"
    for column, old, new in (("personal", "ada@", "eve@"), ("data", "Under review", "Refused")):
        [row] = [row for row in rows(portal, "events") if old in (getattr(row, column) or "")][:1]
        overwrite(portal, "events", {"number": row.number}, **{column: getattr(row, column).replace(old, new)})
        assert flaws(portal) == {reference: f"Event {row.number} was altered."}
        overwrite(portal, "events", {"number": row.number}, **{column: getattr(row, column)})


def edit_an_event(portal, case):
    overwrite(portal, "events", {"case_id": case.id, "number": 2}, type="case.cancelled")


def backdate_an_event(portal, case):
    overwrite(portal, "events", {"case_id": case.id, "number": 2}, at=case.created_at.replace(year=2020))


def leave_a_gap(portal, case):
    run_sql(portal, delete(stored_table("events")).filter_by(case_id=case.id, number=2))


def swap_two_events(portal, case):
    for old, new in ((2, 99), (3, 2), (99, 3)):
        overwrite(portal, "events", {"case_id": case.id, "number": old}, number=new)


def cut_the_tail(portal, case):
    run_sql(portal, delete(stored_table("events")).filter_by(case_id=case.id, number=case.event_count))


def cut_the_tail_and_mend_the_count(portal, case):
    cut_the_tail(portal, case)
    [last] = rows(portal, "events", case_id=case.id, number=case.event_count - 1)
    overwrite(portal, "cases", {"id": case.id}, event_count=last.number, last_mac=last.mac)


def edit_an_answer(portal, case):
    overwrite(portal, "answers", {"case_id": case.id, "step": "review"}, content='{"outcome":"no"}')


def empty_an_answer(portal, case):
    overwrite(portal, "answers", {"case_id": case.id, "step": "review"}, content=None, salt=None)


def add_an_answer(portal, case):
    row = {"case_id": case.id, "number": 99, "step": "review", "token": 1, "content": "{}", "salt": "0"}
    run_sql(portal, insert(stored_table("answers")).values(row))


def hide_an_answer(portal, case):
    overwrite(portal, "tokens", {"case_id": case.id, "step": "review"}, answer=None)


def edit_the_state(portal, case):
    overwrite(portal, "cases", {"id": case.id}, state="cancelled")


def edit_the_status(portal, case):
    overwrite(portal, "cases", {"id": case.id}, status={"en": "Refused"})


TAMPERING = {
    edit_an_event: "Event 2 was altered",
    backdate_an_event: "Event 2 was altered",
    leave_a_gap: "Event 2 is missing",
    swap_two_events: "Event 2 was altered",
    cut_the_tail: "end of the trail",
    cut_the_tail_and_mend_the_count: "own record",
    edit_an_answer: "“review” were altered",
    empty_an_answer: "“review” were altered",
    add_an_answer: "not in the trail",
    hide_an_answer: "“review” were altered",
    edit_the_state: "own record",
    edit_the_status: "own record",
}


def test_verify_names_each_case_that_was_tampered_with_and_no_other(portal):
    begin(portal, ONE_REVIEW)
    expected = {}
    for tamper, words in TAMPERING.items():
        portal.answer("bo")
        expected[portal.cases()[-1]["reference"]] = tamper, words
        untouched = another_case(portal)
    for reference, (tamper, _) in expected.items():
        tamper(portal, portal.stored(reference))
    lines = portal.run("audit", "verify", exit=1).stderr
    found = dict(line.split(": ", 1) for line in lines.splitlines() if ": " in line)
    assert [tamper for reference, (tamper, words) in expected.items() if words not in found.get(reference, "")] == []
    assert untouched not in lines


def test_a_case_that_moves_while_it_is_verified_is_not_called_altered(portal):
    begin(portal, ONE_REVIEW)
    found, _ = overtake(lambda: flaws(portal), sending(portal.task("bo")), "SELECT .* FROM events")
    assert found == {}
