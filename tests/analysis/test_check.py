from pathlib import Path

import pytest

from benchmarks.check import review_stages
from portal.analysis.check import check, require_publishable
from portal.analysis.findings import Kind, TakenMove
from portal.loader import load_workflow
from portal.loader.files import load_file
from portal.workflow.problems import InvalidWorkflow
from tests.support.memory import source, workflow

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.yaml"))

# The steps, then the one finding: its line, its step, and how it begins and ends.
FLAWED = {
    "no flow leads there": (
        """
        ask: {outcomes: [ok]}
        lost: {}
        """,
        (2, "lost", "No flow leads from the start", ""),
    ),
    "no answer leads there": (
        """
        ask: {form: [{name: n, type: integer, max: 10}], next: [{to: big, when: ask.n > 10}, {to: small, else: true}]}
        big: {}
        small: {}
        """,
        (2, "big", "No case can reach “big”, whatever the answers.", ""),
    ),
    "an outcome with no flow": (
        """
        ask: {form: [], next: review}
        review: {outcomes: [yes, no, maybe],
          next: [{to: done, when: review.outcome == "yes"}, {to: done, when: review.outcome == "no"}]}
        done: {}
        """,
        (3, "review", "No flow of “review” is taken for the outcome “maybe”.", "ask → review (maybe)."),
    ),
    "a timeout with no flow": (
        """
        ask: {form: [], next: review}
        review: {outcomes: [yes], timeouts: [{after: 1d, do: resume}], next: {to: done, when: review.outcome == "yes"}}
        done: {}
        """,
        (2, "review", "It can happen that no flow", "ask → review (timeout)."),
    ),
    "a gap between two thresholds": (
        """
        ask: {form: [{name: n, type: decimal}], next: [{to: low, when: ask.n < 500}, {to: high, when: ask.n > 500}]}
        low: {}
        high: {}
        """,
        (1, "ask", "It can happen that no flow", "ask (n: 500)."),
    ),
    "a count that some answers put out of reach": (
        """
        ask: {form: [{name: far, type: boolean}], next: [a, {to: b, when: ask.far}]}
        a: {outcomes: [ok], next: both}
        b: {outcomes: [ok], next: both}
        both: {join: 2}
        """,
        (4, "both", "The join “both” can be left unable to fire.", "ask (far: false) → a."),
    ),
    "a loop that multiplies tokens": (
        """
        ask: {form: [], next: [review, audit]}
        review: {outcomes: [ok, again], next: [{to: ask, when: review.outcome == "again"}, {to: done, else: true}]}
        audit: {outcomes: [ok]}
        done: {}
        """,
        (3, "audit", "A loop multiplies tokens", "review (again) → ask."),
    ),
    "a loop that never waits": (
        """
        ask: {form: [{name: n, type: integer}], next: turn}
        turn: {next: [{to: turn, when: ask.n > 3}, {to: done, else: true}]}
        done: {}
        """,
        (2, "turn", "The loop through “turn” can go round for ever", "ask (n: 4)."),
    ),
    "an answer from a later step": (
        """
        ask: {form: [], next: [{to: review, when: not review.note}]}
        review: {form: [{name: note}]}
        """,
        (1, "ask", "“review” cannot have been answered yet here", ""),
    ),
    "an answer from a sibling": (
        """
        ask: {form: [], next: [a, b]}
        a: {form: [{name: note}]}
        b: {outcomes: [ok], show: [a.note]}
        """,
        (3, "b", "“a” cannot have been answered yet here", ""),
    ),
    "an address from a step that can be skipped": (
        """
        ask: {form: [{name: far, type: boolean}], next: [{to: name, when: ask.far}, {to: sign, else: true}]}
        name: {form: [{name: boss, type: email}], next: sign}
        sign: {outcomes: [ok], assign: {email: "{{ name.boss }}"}}
        """,
        (3, "sign", "“sign” needs “name.boss”", "ask (far: false)."),
    ),
    "branches that merge without a join": (
        """
        ask: {form: [], next: [a, b]}
        a: {outcomes: [ok], next: pay}
        b: {outcomes: [ok], next: pay}
        pay: {call: pay}
        """,
        (4, "pay", "Parallel branches meet at “pay” without a join", "ask → a → b."),
    ),
    "a refusal that leaves its siblings to fire the join": (
        """
        ask: {form: [], next: [a, b]}
        a: {outcomes: [ok, refuse], next: [{to: accepted, when: a.outcome == "ok"},
          {to: refused, else: true}]}
        b: {outcomes: [ok], next: accepted}
        accepted: {join: all}
        refused: {}
        """,
        (3, "a", "This flow leaves for “refused”", "ask → a (refuse)."),
    ),
    "a misspelt outcome": (
        """
        ask: {outcomes: [approve, reject], next: [{to: done, when: ask.outcome != "aprove"}]}
        done: {}
        """,
        (1, "ask", "“ask.outcome” is never “aprove”", "Did you mean “approve”?"),
    ),
    "arithmetic on an optional answer": (
        """
        ask: {form: [{name: n, type: integer, required: false}],
          next: [{to: a, when: ask.n * 2 > 9}, {to: a, else: true}]}
        a: {}
        """,
        (2, "ask", "“ask.n * 2 > 9” failed. null is not a number.", "ask (n: null)."),
    ),
    "a loop of tasks with no way out": (
        """
        ask: {form: [], next: review}
        review: {outcomes: [ok, again], next: [{to: ask, when: review.outcome == "again"}, {to: sign, else: true}]}
        sign: {outcomes: [ok], next: review}
        """,
        (1, "ask", "The loop through “ask” has no way out", ""),
    ),
    "a question that depends on a later one": (
        """
        ask: {form: [{name: plate, when: ask.car}, {name: car, type: boolean}]}
        """,
        (1, "ask", "This condition reads “car”, which is asked later", ""),
    ),
    "a row's question that depends on a later one": (
        """
        ask: {form: [{name: rows, type: group, fields: [{name: plate, when: row.car}, {name: car, type: boolean}]}]}
        """,
        (1, "ask", "This condition reads “car”, which is asked later", ""),
    ),
    "a role that the applicant types": (
        """
        ask: {form: [{name: town}], next: review}
        review: {outcomes: [ok], assign: {role: "roads_{{ ask.town }}"}}
        """,
        (2, "review", "Whoever types “ask.town” chooses the role", ""),
    ),
    "a decimal comma": (
        """
        ask: {form: [{name: n, type: decimal}, {name: half, type: computed, value: "ask.n * 0,5"},
          {name: why, when: "ask.n in (1,2) or round(ask.n,1) > 2"}]}
        """,
        (1, "ask", "In an expression a comma", "write 0.5, not 0,5."),
    ),
    "a yes or no that is compared with a word": (
        """
        ask: {form: [{name: car, type: boolean}, {name: plate, when: ask.car == "yes"}]}
        """,
        (1, "ask", "“ask.car” is never a text", ""),
    ),
    "several options that are compared with one": (
        """
        ask: {form: [{name: needs, type: choices, options: [bus, bag]}, {name: stop, when: ask.needs == "bus"},
          {name: size, when: 'ask.needs == ["bag"]'}]}
        """,
        (1, "ask", "“ask.needs” holds several", 'write "bus" in ask.needs.'),
    ),
    "a misspelt part of an item": (
        """
        ask: {form: [{name: rows, type: group, fields: [{name: child}]}], next: letter}
        letter: {document: {title: T, body: [{text: "{{ item.child }} {{ item.chlid }}", for_each: ask.rows}]}}
        """,
        (2, "letter", "“item” has no field “chlid”.", "Did you mean “child”?"),
    ),
    "a text that is in no option": (
        """
        ask: {form: [{name: street, type: choices, options: [north_a, south_a]},
          {name: why, when: '"north_" in ask.street'}]}
        """,
        (2, "ask", "“ask.street” is never “north_”", ""),
    ),
}

SOUND = {
    "a refusal that withdraws": FLAWED["a refusal that leaves its siblings to fire the join"][0].replace(
        "else: true", "else: true, withdraw: true"
    ),
    "a refusal that is meant to leave the others": FLAWED["a refusal that leaves its siblings to fire the join"][
        0
    ].replace("else: true", "else: true, withdraw: false"),
    "a merge that is meant": FLAWED["branches that merge without a join"][0].replace("call:", "join: none, call:"),
    "a loop that withdraws": FLAWED["a loop that multiplies tokens"][0].replace('"again"', '"again", withdraw: true'),
    "whole numbers that leave no gap": """
        ask: {form: [{name: n, type: integer}], next: [{to: pay, when: ask.n <= 4}, {to: pay, when: ask.n >= 5}]}
        pay: {call: pay}
        """,
    "a part of an option's text": FLAWED["a text that is in no option"][0].replace("choices", "choice"),
    "a loop that another branch stops": """
        ask: {form: [], next: [report, review]}
        report: {outcomes: [ok], next: report}
        review: {outcomes: [ok], next: {to: done, withdraw: true}}
        done: {}
        """,
    "a loop that counts its turns": """
        ask: {form: [], next: turn}
        turn: {set: {n: (turn.n or 0) + 1}, next: [{to: turn, when: turn.n < 5}, {to: done, else: true}]}
        done: {}
        """,
    "a vote": """
        ask: {form: [], next: vote}
        vote: {for_each: [a, b, c, d, e], outcomes: [yes, no], until: {outcome: yes, count: 3},
          next: [{to: won, when: sum(r.outcome == "yes" for r in vote) >= 3}, {to: lost, else: true}]}
        won: {}
        lost: {}
        """,
    "rows that must all differ": """
        ask: {form: [{name: people, type: group, min: 2, fields: [{name: email, type: email}]}], next: vote,
          rules: [{check: "all(sum(a.email == b.email for b in ask.people) == 1 for a in ask.people)", message: x}]}
        vote: {for_each: ask.people, outcomes: [ok]}
        """,
}


@pytest.mark.parametrize("name", FLAWED)
def test_a_flaw_is_found_on_its_line_with_the_shortest_way_there(name):
    steps, (line, step, opening, ending) = FLAWED[name]
    [problem] = check(workflow(steps)).problems
    assert (problem.line, problem.step, problem.is_warning) == (line, step, True)
    assert str(problem.message).startswith(opening)
    assert str(problem.message).endswith(ending)
    assert not problem.message.in_language("fr").startswith(opening)


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_workflow_has_no_warning(name):
    assert [str(problem.message) for problem in check(workflow(SOUND[name])).problems] == []


def test_a_join_that_no_answers_can_fire_is_named():
    steps = FLAWED["a count that some answers put out of reach"][0].replace("join: 2", "join: 3")
    messages = [str(problem.message) for problem in check(workflow(steps)).problems]
    assert "The join “both” can never fire, whatever the answers." in messages


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_are_explored_to_their_end_and_have_no_warning(example):
    report = check(load_file(example))
    assert ([str(problem.message) for problem in report.problems], report.notes) == ([], [])


@pytest.mark.parametrize(
    "steps",
    [
        """
        ask: {form: [{name: n, type: integer}],
          next: [{to: rare, when: ask.n * ask.n == 1369}, {to: usual, else: true}]}
        rare: {}
        usual: {}
        """,
        """
        ask: {form: [{name: n, type: integer}], rules: [{check: ask.n * ask.n == 1369, message: x}], next: rare}
        rare: {for_each: "[ask.n]", outcomes: [ok]}
        """,
    ],
)
def test_a_step_that_the_samples_miss_is_not_called_unreachable(steps):
    report = check(workflow(steps))
    assert (report.problems, report.is_complete) == ([], False)
    assert str(report.notes[0]).startswith("None of the answers tried leads through")


def test_at_its_bound_it_says_so_and_claims_nothing_of_what_lies_beyond():
    chain = "\n".join(f"s{n}: {{outcomes: [ok], next: s{n + 1}}}" for n in range(30)) + "\ns30: {}"
    report = check(workflow(chain), bound=50)
    assert (report.problems, report.is_complete) == ([], False)
    assert "reached its bound" in str(report.notes[0])


@pytest.mark.parametrize(("stages", "reviewers"), [(12, 3), (8, 5), (4, 11)])
def test_fifty_steps_are_explored_to_the_end_within_the_bound(stages, reviewers):
    report = check(review_stages(stages, reviewers))
    assert (report.problems, report.notes) == ([], [])


def test_a_finding_gives_its_kind_its_flow_and_the_way_there_as_data():
    [found] = check(workflow(FLAWED["a refusal that leaves its siblings to fire the join"][0])).problems
    assert (found.kind, found.step, found.flow) == (Kind.LEAVES_OTHER_BRANCHES, "a", 1)
    assert found.way == (TakenMove("ask"), TakenMove("a", answers=(("outcome", "refuse"),)))
    [found] = check(workflow(FLAWED["a text that is in no option"][0])).problems
    assert (found.kind, found.flow, found.field) == (Kind.IMPOSSIBLE_VALUE, None, "why")


@pytest.mark.parametrize(
    ("dates", "kinds"),
    [
        ("opens: 2027-03-02, closes: 2027-03-01", [Kind.NEVER_OPEN]),
        ("opens: 2027-03-01 12:00 Europe/Paris, closes: 2027-03-01 11:00", [Kind.NEVER_OPEN]),
        ("opens: 2027-03-01 12:00 Europe/Paris, closes: 2027-03-01 11:30 Europe/London", []),
        ("opens: 2027-03-01, closes: 2027-03-01", []),
    ],
)
def test_a_form_that_closes_before_it_opens_is_reported(dates, kinds):
    text = source("ask: {form: []}")[:-1] + f", {dates}}}"
    assert [found.kind for found in check(load_workflow(text)).problems] == kinds


def with_rule(rule):
    return workflow(f"""
        ask: {{rules: [{{check: '{rule}', message: x}}], form: [{{name: day, type: date}}, {{name: words}},
          {{name: n, type: integer}}, {{name: end, type: date, required: false}}, {{name: plan, type: file}},
          {{name: rows, type: group, fields: [{{name: day, type: date}}]}}]}}
        """)


@pytest.mark.parametrize(
    "rule", ["ask.day.yaer > 2000", "ask.day > 5", "len(ask.n) > 1", "ask.day + ask.day", "ask.plan.sise < 9 or true"]
)
def test_a_rule_that_would_fail_for_everyone_loads_but_cannot_be_published(rule):
    with pytest.raises(InvalidWorkflow, match="can never be worked out"):
        require_publishable(with_rule(rule))


@pytest.mark.parametrize(
    "rule", ["ask.end.yaer != 1", "ask.n < 9 or ask.day.yaer > 1", "all(r.day.yaer > 1 for r in ask.rows)"]
)
def test_a_rule_that_fails_only_for_some_is_a_warning(rule):
    require_publishable(with_rule(rule))
    assert [(each.kind, each.is_warning) for each in check(with_rule(rule)).problems] == [
        (Kind.FAILING_EXPRESSION, True)
    ]


@pytest.mark.parametrize(
    "rule",
    [
        "ask.day.year > 2000 and ask.plan.size < 9",
        "ask.words * 2 > 9 and ask.words < ask.day",
        'ask.day - today() > 30 and ask.day > "2027-01-01"',
        "100 / ask.n > 1 and 1 / round(ask.n / 1000) < 1",
        "len(ask.rows) > 0 and ask.rows[0].day.month == 1",
    ],
)
def test_a_rule_that_can_be_worked_out_is_left_alone(rule):
    assert check(with_rule(rule)).problems == []


YES = 'sum(r.outcome == "yes" for r in vote)'


@pytest.mark.parametrize(
    ("voters", "rule", "figures"),
    [
        ("[a, b, c]", "until: {outcome: yes, count: 4}", (4, 3)),
        ("[a, b, c]", "until: {outcome: yes, count: 3}", None),
        ("[a, b, c]", "until: {outcome: yes, count: majority}", None),
        ("[a, b, c]", f"until: '{YES} > 3'", (4, 3)),
        ("[a, b, c]", f"until: '{YES} > 2'", None),
        ("[a, b, c]", f"until: '3 < {YES}'", (4, 3)),
        ("[a, b, c]", "until: 'sum(r.mark for r in vote) > 10'", None),
        ("[a, b, c]", f"next: [{{to: end, when: '{YES} >= 5'}}, {{to: end, else: true}}]", (5, 3)),
        ("ask.who", "until: len(vote) == 3", (3, 2)),
        ("'ask.who + [1]'", "until: len(vote) == 3", None),
        ("'[r.x for r in ask.few]'", "until: 'len([r for r in vote if r.mark]) >= 5'", (5, 4)),
        ("ask.many", "until: len(vote) >= 50", None),
    ],
)
def test_a_vote_that_needs_more_answers_than_it_has_voters_is_reported(voters, rule, figures):
    steps = f"""
        ask: {{next: vote, form: [{{name: who, type: choices, options: [a, b]}},
          {{name: few, type: group, max: 4, fields: [{{name: x}}]}},
          {{name: many, type: group, fields: [{{name: x}}]}}]}}
        vote: {{for_each: {voters}, outcomes: [yes, no], form: [{{name: mark, type: integer}}], {rule}}}
        end: {{}}
        """
    found = [each for each in check(workflow(steps), bound=50).problems if each.kind is Kind.UNREACHABLE_THRESHOLD]
    assert [(each.summary.values["needed"], each.summary.values["most"]) for each in found] == [figures] * bool(figures)
