"""Whatever a designer adds to an approval, a request is granted only by its approval."""

import pytest

from portal.analysis.check import check
from portal.analysis.moves import Move, new_case, open_tokens, play
from portal.designer.editing import fields, procedure, routes
from portal.designer.editing.document import YamlDocument
from portal.loader import load_workflow

ROOT = "/admin/design/leave"
LONG = {"when.0.subject": "request.days", "when.0.test": ">", "when.0.value": "10"}


def leave():
    document = YamlDocument(procedure.blank_workflow("leave", "Leave"))
    fields.add_field(document, ("steps", "request", "form"), "integer", "Days")
    procedure.add_approval(document, "request", "Boss", {"role": "admin"})
    return document


@pytest.fixture
def designer(portal):
    portal.publish(leave().text)
    client = portal.signed_in("admin")
    return lambda path: portal.open(ROOT + path, client)


def drafted(designer):
    return load_workflow(designer("/source?download=yes").response.text)


def after(workflow, days, *moves):
    """The ending, the open steps and the steps with an incident."""
    case = new_case(workflow)
    play(case, Move("start", answers={"email": "ada@example.org", "days": days}))
    for move in moves:
        play(case, Move("answer", move[0], outcome=move[1]) if isinstance(move, tuple) else Move("wait", move))
    return case.case.ending, [each.step for each in open_tokens(case)], [each.step for each in case.open_incidents()]


def test_a_new_outcome_grants_nothing_and_the_page_asks_for_its_route(designer):
    designer("/steps/boss").press("Save", **{"outcomes.2.en": "Not eligible"})
    assert "The outcome “Not eligible” of “Boss” leads nowhere" in designer("/publish").text
    assert after(drafted(designer), 1, ("boss", "not_eligible")) == (None, [], ["boss"])
    designer("/steps/boss?route=new").press("Add", outcome="not_eligible", to="refused")
    assert "No flaw found" in designer("/publish").text
    assert after(drafted(designer), 1, ("boss", "not_eligible")) == ("refused", [], [])


def test_going_on_without_an_answer_grants_nothing_unless_that_is_meant(designer):
    designer("/steps/boss?deadline=resume").press("Add", **{"after": "3", "after.unit": "d"})
    assert "Boss (No answer was given in time)" in designer("/publish").text
    assert after(drafted(designer), 1, "3d") == (None, [], ["boss"])
    designer("/steps/boss?deadline=0").press("Save", outcome="approve")
    assert "granted at “Accepted” when nobody answers “Boss” in time" in designer("/publish").text
    designer("/steps/accepted").press("Save", **{"ending.tacit": "on"})
    assert "No flaw found" in designer("/publish").text


@pytest.mark.parametrize("otherwise", [{}, {"outcome": "approve"}])
def test_a_condition_keeps_the_outcome_of_its_route(designer, otherwise):
    designer("/steps/boss?add=approval").press("Add", **{"title.en": "Head", "assign.role": "admin"})
    designer("/steps/boss?route=1").press("Save", **LONG)
    designer("/steps/boss?route=new").press("Add", to="accepted", **{"else": "on"}, **otherwise)
    workflow = drafted(designer)
    assert after(workflow, 20, ("boss", "reject")) == ("refused", [], [])
    assert after(workflow, 20, ("boss", "approve")) == (None, ["head"], [])
    assert after(workflow, 5, ("boss", "approve")) == ("granted", [], [])
    assert ("when staff skip “Boss”" in designer("/publish").text) == (not otherwise)


def test_a_route_with_only_a_condition_replaces_the_grant_and_not_the_refusal_or_the_send_back():
    document = leave()
    document.put(("steps", "head"), {"outcomes": ["ok"], "next": "accepted"})
    routes.add_flow(document, "boss", {"to": "head", "when": "request.days > 10"})
    procedure.add_send_back(document, "boss", "request")
    workflow = load_workflow(document.text)
    assert [after(workflow, 20, ("boss", outcome))[:2] for outcome in ("approve", "reject", "revise")] == [
        (None, ["head"]),
        ("refused", []),
        (None, ["request"]),
    ]
    assert after(workflow, 5, ("boss", "approve"))[0] == "granted"


def test_another_outcome_keeps_the_condition_of_its_route(designer):
    designer("/steps/boss?route=0").press("Save", **LONG)
    designer("/steps/boss?route=0").press("Save", outcome="approve")
    assert drafted(designer).steps["boss"].flows[0].when.source == 'boss.outcome == "approve" and request.days > 10'


def test_an_else_that_gets_a_condition_keeps_the_outcome_that_it_stood_for():
    document = leave()
    old = {"to": "accepted", "else": "true"}
    document.put(("steps", "boss", "next", 1), old)
    flow = routes.compose_flow(document, "boss", {"to": "accepted", "when": "request.days > 9 or true"}, old)
    assert flow == {"to": "accepted", "when": 'boss.outcome == "approve" and (request.days > 9 or true)'}
    assert routes.split_condition("boss", flow["when"]) == ("approve", "(request.days > 9 or true)")
    assert routes.split_condition("boss", loose := 'boss.outcome == "approve" and true or true') == (None, loose)


def test_an_ending_is_added_with_its_result(designer):
    designer("/steps/boss?add=ending").press("Add", **{"title.en": "Too late", "result": "refused"})
    assert drafted(designer).steps["too_late"].ending.result == "refused"


MOVES = {
    "approval": lambda document, step: procedure.add_approval(document, step, "Head", {"role": "a"}),
    "parallel": lambda document, step: procedure.add_parallel_review(document, step, [("A", {"role": "a"})] * 2),
    "vote": lambda document, step: procedure.add_vote(document, step, "Vote", ["a@example.org", "b@example.org"], 2),
    "pause": lambda document, step: procedure.insert_step(document, step, {"title": "Pause", "wait": "1d"}),
}


@pytest.mark.parametrize("first", MOVES)
@pytest.mark.parametrize("second", MOVES)
def test_ready_made_moves_in_a_row_leave_no_flaw_and_no_step_out(first, second):
    document = leave()
    procedure.add_send_back(document, "boss", "request")
    routes.add_flow(document, "boss", {"to": "refused", "when": 'boss.outcome == "approve" and request.days > 99'})
    MOVES[second](document, MOVES[first](document, "boss"))
    workflow = load_workflow(document.text)
    assert [str(each.message) for each in check(workflow).problems] == []
    assert [step.name for step in workflow.steps.values() if step.ending] == ["accepted", "refused"]
    assert after(workflow, 1, ("boss", "approve"))[0] is None


def test_a_condition_that_would_fail_for_everyone_stops_publishing_but_not_editing(designer):
    designer("/steps/request?route=0").press("Save", when="request.days.yaer > 1")
    page = designer("/publish")
    assert "can never be worked out" in page.text and "Publish version 2" not in page.text
    assert designer("/steps/request?route=0").status == 200


WAITING = """
    start: request
    steps:
      request: {form: [{name: email, type: email}, {name: days, type: integer}], next: boss}
      boss:
        assign: {role: admin}
        outcomes: [approve, reject]
        next: [{to: fee, when: boss.outcome == "approve"}, {to: refused, else: true}]
      fee: {%s, next: accepted}
      accepted: {ending: granted}
      refused: {ending: refused}
"""
FIVE_DAYS = {"after": "5", "after.unit": "d"}


def endings_in_time_and_late(workflow, move):
    found = []
    for last in (move, Move("wait", "5d")):
        case = new_case(workflow)
        for each in (Move("start", answers={"email": "a@example.org", "days": 1}), APPROVE, last):
            play(case, each)
        found.append(None if case.open_incidents() else case.case.ending)
    return found


APPROVE = Move("answer", "boss", outcome="approve")


@pytest.mark.parametrize(
    ("work", "move", "captions"),
    [
        ("payment: town, amount: 25", Move("finish", "fee"), ("Paid", "Not paid in time")),
        ("form: []", Move("answer", "fee"), ("Answered in time", "No answer")),
        ("signal: go", Move("signal", "go"), ("Answered in time", "No answer")),
        ("outcomes: [a, b]", Move("answer", "fee", outcome="b"), ("Answered in time", "No answer in time")),
    ],
)
def test_a_case_that_runs_out_of_time_takes_only_its_own_route(portal, work, move, captions):
    portal.publish(WAITING % work)
    client = portal.signed_in("admin")

    def designer(path):
        return portal.open("/admin/design/test" + path, client)

    designer("/steps/fee?deadline=resume").press("Add", **FIVE_DAYS)
    assert endings_in_time_and_late(drafted(designer), move) == ["granted", None]
    page = designer("/steps/fee?route=new").press("Add", to="refused")
    assert f"{captions[0]} → Accepted {captions[1]} → Refused" in page.text
    assert endings_in_time_and_late(drafted(designer), move) == ["granted", "refused"]


def test_a_deadline_asks_where_the_case_goes_and_a_fork_to_both_endings_is_named(portal):
    portal.publish(WAITING % "payment: town, amount: 25")
    client = portal.signed_in("admin")
    portal.open("/admin/design/test/steps/fee?deadline=resume", client).press("Add", then="refused", **FIVE_DAYS)
    assert "No flaw found" in portal.open("/admin/design/test/steps/fee", client).text
    portal.open("/admin/design/test/steps/fee?route=1", client).press("Save", outcome="")
    page = portal.open("/admin/design/test/publish", client)
    assert "The ways part at “Fee”" in page.text and "Open the step “Fee”" in page.text


def test_a_refusal_with_no_reason_says_so_and_can_share_the_comment_of_whoever_refuses(designer):
    designer("/steps/boss?add=approval").press("Add", **{"title.en": "Head", "assign.role": "admin"})
    assert [each.step for each in drafted(designer).steps["head"].task.show] == ["request", "boss"]
    page = designer("/publish").click("without giving the applicant a reason")
    assert "unless you share it: Boss, Head" in page.text
    page.press("Give that comment as the reason").press("Save")
    assert "without giving" not in designer("/publish").text
    case = new_case(drafted(designer))
    play(case, Move("start", answers={"email": "ada@example.org", "days": 1}))
    play(case, Move("answer", "boss", {"comment": "Between us"}, "approve"))
    play(case, Move("answer", "head", {"comment": "Too long"}, "reject"))
    assert "Too long" in str(ended := next(each for each in case.events if each.type == "case.ending"))
    assert "Between us" not in str(ended)
