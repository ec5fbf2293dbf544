"""Sending a one-page form, and everything that can go wrong meanwhile."""

from datetime import UTC, datetime

import pytest

from portal import field_type
from portal.fields import limits
from portal.services.rate_limits import Limit
from portal.services.sites import forget_sites
from portal.web.answering import handler
from tests.guarantees.interleaving import watching
from tests.support.answering import asked, database_away, downloads, errors, pdf

PLAIN = """
start: ask
applicant: ask.email
steps:
  ask:
    form:
      - {name: email, type: email, domains: [example.org]}
      - {name: amount, type: decimal, from_query: true}
      - {name: extra, type: decimal, required: false}
    next: check
  check: {assign: {email: clerk@example.org}, show: [ask], form: [{name: note, required: false}], outcomes: [ok, no]}
"""
WITH_FILE = "start: ask\nsteps: {ask: {form: [{name: story}, {name: proof, type: file}]}}"
GOOD = {"email": "ada@example.org", "amount": "12"}


@pytest.fixture
def form(portal):
    portal.publish(PLAIN)
    return portal.open("/f/test")


def test_a_blank_optional_amount_is_null_and_a_required_zero_is_zero(portal, form):
    form.submit(email="ada@example.org", amount="0")
    assert portal.case()["answers"]["ask"] == {"email": "ada@example.org", "amount": "0", "extra": None}


def test_errors_come_back_with_what_was_typed_and_link_to_their_fields(portal, form):
    again = form.post(email="ada@elsewhere.org", amount="lots", extra="1.239")
    assert (again.status, again.values["amount"], again.values["extra"]) == (422, "lots", "1.239")
    assert [link["href"] for link in again.soup.select(".error-summary a")] == ["#f-email", "#f-amount"]
    assert "ends in @example.org" in errors(again)[0] and again.soup.title.text.startswith("Error")
    assert not portal.cases()


def test_a_double_click_starts_one_case_and_other_answers_are_shown_back(portal, form):
    form.submit(**GOOD)
    form.submit(**GOOD)
    late = form.post(**GOOD, extra="4321")
    assert late.status == 410 and "4,321" in late.text
    assert portal.case()["answers"]["ask"]["extra"] is None


def test_what_is_typed_into_a_task_that_has_closed_is_shown_even_if_it_is_wrong(portal, form):
    form.submit(**GOOD)
    link = portal.link("clerk")
    tab = portal.open(link)
    portal.open(link).submit(outcome="ok")
    late = tab.post(note="My long opinion")
    assert late.status == 410 and "My long opinion" in late.text


def test_posting_to_an_expired_link_reads_nothing_of_the_case(portal):
    portal.publish(PLAIN.replace("required: false}], outcomes", 'label: "On {{ ask.email }}"}], outcomes'))
    portal.start(**GOOD)
    tab = portal.task("clerk")
    portal.clock.advance(days=31)
    late = tab.post(note="My long opinion", outcome="ok")
    assert late.status == 410 and "My long opinion" in late.text and GOOD["email"] not in late.text


def test_enter_never_picks_an_outcome(portal, form):
    form.submit(**GOOD)
    task = portal.task("clerk")
    assert task.form.select_one("button").has_attr("disabled") and task.post().status == 422


def test_a_plain_form_touches_neither_drafts_nor_uploads(portal, form):
    form.submit(**GOOD)
    link, statements = portal.link("clerk"), []
    with watching(statements.append):
        start = portal.open("/f/test")
        assert len([sql for sql in statements if "tenants" not in sql]) == 1
        start.submit(**GOOD)
        portal.open(link).submit(outcome="ok")
    assert not [sql for sql in statements if "drafts" in sql or "uploads" in sql]


@pytest.mark.parametrize("lost", ["cookie", "csrf_token"])
def test_a_lost_cookie_or_a_stale_token_loses_no_text_and_no_file(portal, lost):
    portal.publish(WITH_FILE)
    form = portal.open("/f/test")
    if lost == "cookie":
        form.client = portal.app.test_client()
    again = form.post(story="Once upon a time", proof=pdf("one"), **({lost: "stale"} if lost != "cookie" else {}))
    assert again.status == 422 and "press the button again" in again.text and not portal.cases()
    assert downloads(again) == ["one"]
    again.submit()
    answers = portal.case()["answers"]["ask"]
    assert (answers["story"], answers["proof"]["name"]) == ("Once upon a time", "scan.pdf")


@pytest.mark.parametrize(
    ("at", "file_is_kept"), [("", False), ("INSERT INTO uploads", False), ("INSERT INTO events", True)]
)
def test_while_the_database_is_away_the_page_holds_the_answers(portal, at, file_is_kept):
    portal.publish(WITH_FILE)
    form = portal.open("/f/test")
    with portal.context():
        forget_sites()
    with database_away(at):
        held = form.post(story="Once <upon> a time", proof=pdf("one"))
    assert held.status == 503 and "Once <upon> a time" in held.text and not portal.cases()
    assert ("Choose “scan.pdf” again" in held.text) != file_is_kept
    held.submit(**({} if file_is_kept else {"proof": pdf("one")}))
    assert portal.case()["answers"]["ask"]["story"] == "Once <upon> a time"


def test_only_allowed_query_parameters_prefill(portal, form):
    values = portal.open("/f/test?amount=12.5&email=eve@example.org&unknown=1").values
    assert (values["amount"], values["email"]) == ("12.5", "")


def test_no_posted_or_queried_address_is_followed(portal, form):
    away = "https://elsewhere.example/"
    sent = portal.open(f"/f/test?next={away}").submit(**GOOD, next=away, _next=away)
    assert sent.response.location.startswith("/c/")


def test_a_robot_starts_nothing(portal, form):
    assert form.post(**GOOD, _remarks="Buy now").status == 422 and not portal.cases()


@pytest.mark.parametrize("more_settings", [{"PORTAL_RATE_LIMITS": "on"}])
def test_past_the_rate_limit_the_form_comes_back_filled_in(portal, form, monkeypatch):
    monkeypatch.setattr(handler, "STARTS", Limit("starts", 1, handler.STARTS.period))
    form.submit(**GOOD)
    refused = portal.open("/f/test").post(**GOOD)
    assert (refused.status, refused.values["amount"]) == (429, "12")
    assert len(portal.cases()) == 1
    portal.clock.advance(hours=1)
    refused.submit()


@pytest.mark.parametrize("file", [{}, {"proof": "a file"}])
@pytest.mark.parametrize(
    "flood",
    [{f"n{n}": "x" for n in range(limits.INPUTS + 1)}, {f"n{n}": "x" * 100_000 for n in range(45)}],
    ids=["inputs", "bytes"],
)
def test_a_body_past_the_limits_gets_a_page_that_says_so(portal, flood, file):
    portal.publish(WITH_FILE)
    refused = portal.open("/f/test").post(**flood, **{name: pdf() for name in file})
    assert refused.status == 413 and refused.soup.h1


def test_a_call_closes_on_the_minute_in_its_own_zone_and_corrections_still_pass(portal):
    portal.publish("""
        start: ask
        applicant: ask.email
        opens: 2027-03-01 09:00 Europe/Paris
        closes: 2027-04-01 00:00 Europe/Paris
        steps:
          ask: {form: [{name: email, type: email}], next: check}
          check: {assign: {email: clerk@example.org}, outcomes: [back], next: ask}
    """)
    portal.clock.set(datetime(2027, 3, 1, 7, 59, tzinfo=UTC))
    assert portal.open("/f/test").status == 410
    portal.clock.set(datetime(2027, 3, 31, 21, 30, tzinfo=UTC))
    early, late = portal.open("/f/test"), portal.open("/f/test")
    assert "1 April 2027 at 00:00 (Paris time)" in early.text
    early.submit(email="ada@example.org")
    portal.clock.advance(minutes=31)
    refused = late.post(email="bo@example.org")
    assert refused.status == 410 and "bo@example.org" in refused.text
    portal.answer("clerk", "back")
    portal.answer("ada", None)
    assert portal.case()["initiator"] == "ada@example.org"


@pytest.mark.parametrize("more_settings", [{"PORTAL_TIME_ZONE": "Pacific/Honolulu"}])
def test_a_birth_date_is_the_same_day_west_of_utc(portal):
    portal.publish("""
        start: ask
        steps:
          ask: {form: [{name: born, type: date}], check_answers: true, next: check}
          check: {assign: {email: clerk@example.org}, show: [ask], outcomes: [ok]}
    """)
    check = portal.open("/f/test").press("Continue", born="1/1/1990")
    check.submit()
    assert "1 January 1990" in check.text and "1 January 1990" in portal.task("clerk").text
    assert portal.case()["answers"]["ask"]["born"] == "1990-01-01"


def test_a_form_that_needs_sign_in_knows_its_applicant_and_outlives_the_session(portal):
    portal.publish("start: ask\nsign_in: true\nsteps: {ask: {form: [{name: story}]}}")
    assert "/sign-in" in portal.open("/f/test").url
    ada = portal.signed_in("ada")
    form = portal.open("/f/test", ada)
    form.client = portal.app.test_client()
    held = form.post(story="Once upon a time")
    assert held.status == 403 and "no longer signed in" in held.text
    held.client = ada
    held.submit()
    case = portal.case()
    assert (case["initiator"], case["answers"]["ask"]["story"]) == ("ada@example.org", "Once upon a time")


def test_someone_signed_in_is_told_whose_task_they_have_opened(portal, form):
    form.submit(**GOOD)
    assert "This task is for clerk@example.org" in portal.open(portal.link("clerk"), portal.signed_in()).text


def test_a_plugin_reads_its_own_type_of_field(portal):
    @field_type("plate")
    def read_plate(typed, language):
        if len(typed) != 7:
            raise ValueError("A plate has 7 characters.")
        return typed.upper()

    portal.publish("start: ask\nsteps: {ask: {form: [{name: car, type: plate}]}}")
    again = portal.open("/f/test").post(car="ab1")
    assert errors(again) == ["Car: A plate has 7 characters."]
    again.submit(car="ab123cd")
    assert portal.case()["answers"]["ask"] == {"car": "AB123CD"}


def test_without_a_script_a_question_that_an_answer_brings_up_is_shown_before_sending(portal):
    portal.publish("""
        start: ask
        steps:
          ask: {form: [{name: car, type: boolean}, {name: plate, required: false, when: ask.car}]}
    """)
    again = portal.open("/f/test").press("Send", car="yes")
    assert again.status == 422 and "plate" in asked(again)
    again.press("Send")
    assert portal.case()["answers"]["ask"] == {"car": True, "plate": None}
