"""Pages, the check page, rows and later rounds, without JavaScript."""

import pytest

from tests.support.answering import asked, downloads, errors, pdf

PAGES = """
start: ask
steps:
  ask:
    check_answers: true
    form:
      - {type: page, label: You, fields: [{name: name}, {name: car, type: boolean}]}
      - {type: page, label: Car, when: ask.car, fields: [{name: plate}]}
      - {type: page, label: Trip, fields: [{name: town, default: Lyon}, {name: proof, type: file, required: false}]}
"""
ROWS = """
start: ask
steps:
  ask:
    form:
      - {name: travelled, type: boolean}
      - type: section
        when: ask.travelled
        fields:
          - {name: where}
          - name: costs
            type: group
            row_label: Cost
            fields: [{name: what}, {name: amount, type: money}, {name: receipt, type: file}]
      - {name: total, type: computed, value: sum(cost.amount for cost in ask.costs)}
    next: [{to: check, when: ask.total > 0}, {to: done, else: true}]
  check: {assign: {email: clerk@example.org}, show: [ask], outcomes: [ok]}
  done: {}
"""


def test_pages_go_forward_and_back_and_only_the_check_page_sends(portal):
    portal.publish(PAGES)
    first = portal.open("/f/test")
    assert "Page 1 of 2" in first.text and len(errors(first.press("Continue"))) == 2
    car = first.press("Continue", name="Ada", car="yes")
    assert "Page 2 of 3" in car.text and asked(car) == ["plate"]
    trip = car.press("Back", plate="AB").press("Continue", car="no")
    assert asked(trip) == ["town", "proof"] and trip.values["town"] == "Lyon"
    check = trip.press("Continue", proof=pdf("proof"))
    assert "Ada" in check.text and "AB" not in check.text and downloads(check) == ["proof"] and not portal.cases()
    car = check.press("Change Car").press("Continue", car="yes")
    assert "Check your answers" in car.text and "AB" in car.text
    car.submit()
    answers = portal.case()["answers"]["ask"]
    assert (answers["plate"], answers["town"], answers["proof"]["name"]) == ("AB", "Lyon", "scan.pdf")


def test_a_change_that_brings_up_a_page_leads_there_before_the_check_page(portal):
    portal.publish(PAGES)
    check = portal.open("/f/test").press("Continue", name="Ada", car="no").press("Continue")
    changing = check.press("Change Car")
    assert changing.soup.select_one("[autofocus]")["name"] == "car"
    car = changing.press("Continue", car="yes")
    assert asked(car) == ["plate"] and not errors(car)
    assert "Check your answers" in car.press("Continue", plate="AB").text


@pytest.mark.parametrize("page", ["3", "9999"])
def test_skipping_to_the_end_skips_no_check(portal, page):
    portal.publish(PAGES)
    again = portal.open("/f/test").post(_page=page, name="Ada", car="yes", town="")
    assert again.status == 422 and asked(again) == ["plate"] and len(errors(again)) == 1


def test_continue_never_sends_when_the_last_page_turns_out_to_be_hidden(portal):
    portal.publish("""
        start: ask
        steps:
          ask:
            form:
              - {type: page, fields: [{name: car, type: boolean}]}
              - {type: page, when: ask.car, fields: [{name: plate}]}
    """)
    check = portal.open("/f/test").press("Continue", car="no")
    assert not portal.cases()
    check.press("Send")
    assert portal.case()["answers"]["ask"] == {"car": False}


def test_an_optional_file_that_expired_on_an_earlier_page_is_not_dropped_in_silence(portal):
    portal.publish(PAGES)
    first = portal.open("/f/test").press("Continue", name="Ada", car="no").press("Back", proof=pdf())
    portal.sweep(days=4)
    assert "Add it again" in errors(first.press("Continue"))[0]


@pytest.fixture
def three_rows(portal):
    portal.publish(ROWS)
    page = portal.open("/f/test").press("Update", travelled="yes")
    for number, (what, amount) in enumerate([("Train", "80"), ("Hotel", "120"), ("Taxi", "15,50")]):
        row = {"what": what, "amount": amount, "receipt": pdf(what)}
        page = page.press("Add", where="Lyon", **{f"costs.{number}.{name}": value for name, value in row.items()})
    return page


def test_removing_a_row_leaves_the_others_their_files_and_the_total_follows(portal, three_rows):
    page = three_rows.press("Remove Cost 2")
    assert downloads(page) == ["Train", "Taxi"] and page.soup.output.text == "95.50"
    page.submit()
    assert [row["what"] for row in portal.case()["answers"]["ask"]["costs"]] == ["Train", "Taxi"]
    assert downloads(portal.task("clerk")) == ["Train", "Taxi"]


def test_nothing_in_a_hidden_section_is_checked_stored_summed_or_routed_on(portal, three_rows):
    three_rows.submit(travelled="no", **{"costs.0.amount": "lots"})
    case = portal.case()
    assert (case["state"], case["answers"]["ask"]) == ("completed", {"travelled": False, "total": 0})


SENT_BACK = """
start: ask
applicant: ask.email
steps:
  ask:
    show: [check.reason]
    form: [{name: email, type: email}, {name: town}, {name: amount, type: integer}, {name: secret}]
    next: [{to: recheck, when: check.outcome == "back"}, {to: check, else: true}]
  check:
    assign: {email: clerk@example.org}
    show: [ask.town, ask.amount]
    form: [{name: reason, required: [back]}, {name: aside, required: false}]
    outcomes: [back, again]
    next: ask
  recheck: {assign: {email: clerk@example.org}, show: [ask.town, ask.amount], outcomes: [ok], next: outside}
  outside: {assign: {email: expert@example.org}, show: [ask], outcomes: [ok]}
"""


@pytest.mark.parametrize("outcome", ["back", "again"], ids=["another step", "the same step"])
def test_a_case_sent_back_shows_the_reason_and_then_what_changed(portal, outcome):
    portal.publish(SENT_BACK)
    portal.start(email="ada@example.org", town="Lyon", amount="900", secret="old secret")
    portal.answer("clerk", outcome, reason="Too dear", aside="Between us")
    reopened = portal.task("ada")
    assert "Too dear" in reopened.soup.select_one(".notice").text and "Between us" not in reopened.text
    assert reopened.values["town"] == "Lyon"
    reopened.submit(amount="400", secret="new secret")
    second = portal.task("clerk")
    [changed] = second.soup.select("div.changed")
    assert changed.get_text(" ", strip=True) == "Amount Changed 400 Before: 900" and "secret" not in second.text


def test_someone_new_to_a_case_is_not_shown_the_round_that_was_replaced(portal):
    portal.publish(SENT_BACK)
    portal.start(email="ada@example.org", town="Lyon", amount="900", secret="old secret")
    portal.answer("clerk", "back", reason="Too dear")
    portal.answer("ada", None, secret="new secret")
    portal.answer("clerk")
    assert "old secret" not in portal.task("expert").text
