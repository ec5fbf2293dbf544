"""Incidents, what staff can do about them, and migration."""

from datetime import timedelta

import pytest

from portal.analysis.moves import Move, new_case, play
from portal.engine.changes import CancelChild, SendReceipt
from portal.engine.commands import Resume
from portal.engine.migration import Migrate
from portal.engine.rescue import Correct, Readdress, Reassign, Resolve, Withdraw
from portal.errors import Refusal, Stale
from portal.loader import load_workflow
from portal.workflow.text import format_value
from tests.support.memory import answer, parked, source, started, token_on, walk, workflow

PAYING = """
    ask: {next: [pay, sign]}
    pay: {call: charge, next: met}
    sign: {outcomes: [ok], timeouts: [{after: 1d, do: resume}], next: met}
    met: {join: all}
    """


@pytest.mark.parametrize(
    ("how", "result"), [("retry", "parked: pay"), ("skip", "state: completed"), ("fail", "state: failed")]
)
def test_an_incident_halts_its_branch_alone_until_it_is_resolved(how, result):
    walk(
        PAYING,
        f"""
        start: {{}}
        fail: pay
        wait: 1d
        expect: {{state: running, incidents: pay, waiting: met}}
        resolve: {how}
        expect: {{{result}, incidents: []}}
        """,
    )


def test_a_skipped_step_does_not_pass_off_an_earlier_rounds_answer():
    walk(
        "ask: {next: pay}\npay: {call: charge, next: [{to: pay, when: pay.ok}, {to: end, else: true}]}\nend: {}",
        "start: {}\nfinish: pay, with: {ok: true}\nfail: pay\nresolve: skip\nexpect: {state: completed}",
    )


def test_a_failed_expression_loses_nothing_and_runs_once_after_a_correction():
    case = started("ask: {form: [{name: n, type: integer}], next: {to: a, when: 6 / ask.n > 1}}\na: {wait: 1d}", n=0)
    [incident] = case.open_incidents()
    assert str(incident.message) == "“6 / ask.n > 1” failed. It divides by zero."
    case.run(Correct(case.tokens[incident.token].answer, {"n": 2}))
    case.run(Resolve("retry", incident.number))
    with pytest.raises(Stale, match="someone may have done it already"):
        case.run(Resolve("retry", incident.number))
    assert parked(case) == ["a"]
    assert [each.values for each in case.written.values()] == [{"n": 0}, {"n": 2}]


def test_a_step_that_can_take_no_flow_is_an_incident():
    walk("ask: {next: {to: a, when: false}}\na: {}", "start: {}\nexpect: {state: running, incidents: ask}")


@pytest.mark.parametrize("typed", [None, "bo at example.org"])
def test_a_task_for_nobody_parks_until_staff_name_someone(typed):
    steps = "ask: {form: [{name: who}], next: sign}\nsign: {outcomes: [ok], assign: {email: '{{ ask.who }}'}}"
    case = started(steps, who=typed)
    assert [incident.kind for incident in case.open_incidents()] == ["nobody"]
    case.run(Reassign(token_on(case, "sign").number, addresses=(" Bo@Example.org",)))
    assert (token_on(case, "sign").recipients, case.incidents) == (("bo@example.org",), {})


def test_withdrawing_the_only_task_cannot_complete_a_case():
    case = started("ask: {next: sign}\nsign: {outcomes: [ok]}")
    with pytest.raises(Refusal, match="only open task"):
        case.run(Withdraw(token_on(case, "sign").number))


REVIEW = """
    ask: {next: [a, b]}
    a: {form: [{name: note}], next: met}
    b: {outcomes: [ok], assign: {role: r}, timeouts: [{after: 1d, do: remind}, {after: 5d, do: resume}], next: met}
    met: {join: all, set: {note: a.note}}
    """


def test_migration_keeps_links_answers_and_cohorts_through_renames():
    case = started(REVIEW)
    answer(case, "a", note="kept")
    link = token_on(case, "b")
    renamed = """
        begin: {next: [one, two]}
        one: {form: [{name: note}], next: both}
        two: {outcomes: [ok], next: both}
        both: {join: all, set: {note: one.note}}
        """
    case.run(Migrate(workflow(renamed), 2, {"ask": "begin", "a": "one", "b": "two", "met": "both"}))
    changes = case.run(Resume(link.number, {"outcome": "ok"}, link.generation))
    assert (changes.case.state, changes.answers[-1].values) == ("completed", {"note": "kept"})


def test_migration_counts_new_timeouts_from_parking_and_repeats_none():
    case = started(REVIEW)
    began = case.now
    case.advance_to(began + timedelta(days=2))
    case.run(Migrate(workflow(REVIEW.replace("5d", "9d")), 2))
    assert [timer.due for timer in token_on(case, "b").timers] == [began + timedelta(days=9)]


@pytest.mark.parametrize(
    ("target", "renames", "cause"),
    [
        ("ask: {next: a}\na: {form: []}", {}, "has no step “b”"),
        (REVIEW, {"b": "mett"}, "Did you mean “met”"),
        (REVIEW, {"b": "met"}, "not the same kind"),
    ],
)
def test_a_migration_that_does_not_fit_is_refused(target, renames, cause):
    with pytest.raises(Refusal, match=cause):
        started(REVIEW).run(Migrate(workflow(target), 2, renames))


def test_an_applicant_whose_address_staff_correct_gets_a_new_receipt():
    case = started("ask: {next: sign}\nsign: {outcomes: [ok]}")
    number = token_on(case, "sign").number
    assert SendReceipt(number) in case.run(Reassign(number, addresses=("ada@example.org",))).effects


def test_skipping_a_child_step_cancels_a_child_that_may_have_started():
    case = started("ask: {next: sub}\nsub: {workflow: other}")
    number = token_on(case, "sub").number
    play(case, Move("fail", "sub"))
    assert case.run(Resolve("skip")).effects == [CancelChild(number)]


def test_correcting_one_of_two_equal_items_leaves_the_other_as_it_was():
    case = started("""
        ask: {next: marks}
        marks: {for_each: [a, a], form: [{name: n, type: integer}], next: last}
        last: {outcomes: [ok]}
        """)
    answer(case, "marks", n=1)
    first = next(token for token in case.tokens.values() if token.fan)
    answer(case, "marks", n=1)
    case.run(Correct(first.answer, {"n": 2}))
    assert [each["n"] for each in case.scope(token_on(case, "last")).answers("marks")] == [2, 1]


def test_a_corrected_address_leaves_the_other_answers_of_its_rows_as_they_were():
    steps = """
        ask: {form: [{name: rows, type: group, fields: [{name: tutor, type: email},
          {name: week, type: lookup, table: weeks}]}], next: review}
        review: {outcomes: [ok], assign: {email: "{{ [r.tutor for r in ask.rows] }}"}}
        """
    tables = "tables: {weeks: {columns: {note: text}, sample: [{key: w1, label: July, note: Private}]}}"
    case = new_case(load_workflow(source(steps)[:-1] + f", {tables}}}"))
    play(case, Move("start", answers={"rows": [{"tutor": "typo@example.org", "week": "w1"}]}))
    case.run(Readdress(token_on(case, "review").number, addresses=("ada@example.org",)))
    rows = case.scope(token_on(case, "review")).answers("ask")["rows"]
    assert format_value(rows, "en") == "ada@example.org, July"
