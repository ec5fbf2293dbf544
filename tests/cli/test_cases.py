import json

import pytest

from portal import plugins
from tests.guarantees.scenes import ONE_REVIEW, another_case, begin, workflow
from tests.support.driver import events, open_incidents, tokens


def lines(result):
    return [line.split("\t") for line in result.stdout.splitlines()]


def test_list_gives_a_line_for_each_case_and_can_be_narrowed(portal):
    first, second = begin(portal, ONE_REVIEW), another_case(portal)
    portal.publish(workflow(ONE_REVIEW), "other")
    portal.run("cases", "cancel", first)
    assert [line[:5] for line in lines(portal.run("cases", "list"))] == [
        [first, "test", "1", "cancelled", ""],
        [second, "test", "1", "running", "Under review"],
    ]
    assert [line[0] for line in lines(portal.run("cases", "list", "--state", "running"))] == [second]
    assert lines(portal.run("cases", "list", "--workflow", "other")) == []
    assert "“other”" in portal.run("cases", "list", "--workflow", "othre", exit=1).stderr


def test_a_status_that_quotes_an_answer_stays_on_its_line(portal):
    portal.publish(
        workflow('review: {ask: bo, status: "{{ request.note }}"}').replace("note,", "note, type: textarea,")
    )
    portal.start(email="ada@example.org", note="one\ntwo\tthree")
    assert [line[4] for line in lines(portal.run("cases", "list"))] == ["one two three"]


def test_show_takes_a_reference_as_people_type_it(portal):
    reference = begin(portal, ONE_REVIEW)
    assert (
        json.loads(portal.run("cases", "show", reference.lower().replace("-", " "), "--json").stdout) == portal.case()
    )
    assert "status: Under review\n" in portal.run("cases", "show", reference).stdout


def test_every_verb_names_a_case_that_does_not_exist(portal):
    for verb, *more in (["show"], ["cancel"], ["fire"], ["retry"], ["skip"], ["fail"], ["migrate"], ["signal", "paid"]):
        assert "There is no case “0000-0000”" in portal.run("cases", verb, "0000-0000", *more, exit=1).stderr


def test_cancel_records_its_reason_and_works_once(portal):
    reference = begin(portal, ONE_REVIEW)
    assert lines(portal.run("cases", "cancel", reference, "--reason", "Sent twice")) == [[reference, "cancelled"]]
    assert events(portal.case(), "case.cancelled")[0]["reason"] == "Sent twice"
    assert "has ended" in portal.run("cases", "cancel", reference, exit=1).stderr


def test_fire_fires_one_deadline_at_a_time_before_it_returns(portal):
    timeouts = "[{after: 9d, do: resume, outcome: no}, {after: 1d, do: remind}]"
    reference = begin(portal, f"review: {{ask: bo, timeouts: {timeouts}, next: sign}}\nsign: {{ask: cy}}")
    for parked in ("review", "sign"):
        portal.run("cases", "fire", reference)
        assert tokens(portal.case(), "parked") == [parked]
    assert "no deadline" in portal.run("cases", "fire", reference, exit=1).stderr


@pytest.mark.parametrize(
    ("verb", "state", "answer"),
    [("retry", "completed", {"left": 3}), ("skip", "completed", {}), ("fail", "failed", None)],
)
def test_an_incident_is_resolved_only_once_it_is_open(portal, verb, state, answer):
    reference = begin(portal, "budget: {call: budget, attempts: 1}")
    assert "no open incident" in portal.run("cases", verb, reference, exit=1).stderr
    portal.deliver()
    plugins.action("budget")(lambda context: {"left": 3})
    portal.run("cases", verb, reference)
    portal.run("sweep")
    case = portal.case()
    assert (case["state"], case["answers"].get("budget"), open_incidents(case)) == (state, answer, [])


def test_a_mistyped_signal_is_refused_with_the_name_probably_meant(portal):
    reference = begin(portal, "pay: {signal: paid}")
    assert "“paid”" in portal.run("cases", "signal", reference, "payd", exit=1).stderr
    assert lines(portal.run("cases", "signal", reference, "paid")) == [[reference, "completed"]]


class TestMigrate:
    @pytest.fixture
    def references(self, portal):
        """Three cases of version 1: at `sign`, which version 2 renames; at `review`; and cancelled."""
        found = begin(portal, "review: {ask: bo, next: sign}\nsign: {ask: cy}"), another_case(portal)
        portal.run("cases", "cancel", another_case(portal))
        portal.answer("bo")
        portal.publish(workflow("review: {ask: bo, next: approve}\napprove: {ask: cy}\npause: {wait: 1d}"))
        return found

    def versions(self, portal):
        return [case["version"] for case in portal.cases()]

    def test_a_dry_run_says_what_would_happen_and_changes_nothing(self, portal, references):
        before = portal.cases()
        result = portal.run("cases", "migrate", "--all", "test", "--dry-run", exit=1)
        assert lines(result) == [[references[1], "can be migrated"]]
        assert references[0] in result.stderr and "“sign”" in result.stderr
        portal.run("cases", "migrate", references[0], "--map", "sign=approve", "--dry-run")
        assert portal.cases() == before

    def test_all_moves_those_that_fit_and_can_be_run_again_for_the_rest(self, portal, references):
        portal.run("cases", "migrate", "--all", "test", exit=1)
        assert self.versions(portal) == [1, 2, 1]
        result = portal.run("cases", "migrate", "--all", "test", "--map", "sign=approve")
        assert (lines(result), self.versions(portal)) == ([[references[0], "migrated"]], [2, 2, 1])

    def test_a_map_that_does_not_fit_is_refused_with_its_cause(self, portal, references):
        for pair, cause in (("sign=aprove", "“approve”"), ("sign=pause", "not the same kind")):
            assert cause in portal.run("cases", "migrate", references[0], "--map", pair, exit=1).stderr
        for wrong in ([], [references[0], "--all", "test"], [references[0], "--map", "sign"]):
            portal.run("cases", "migrate", *wrong, exit=2)
        portal.run("cases", "migrate", references[0], "--map", "sign=approve", "--map", "sign=review", exit=2)
        assert self.versions(portal) == [1, 1, 1]
