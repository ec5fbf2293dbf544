"""Pages that have been open while the form, the draft or the case moved on, and what they had not shown."""

import io

import pytest

from portal.services.rate_limits import DRAFT_MAIL_REQUESTS, MAILS
from portal.web.abuse import limit_client
from tests.support.answering import asked, downloads, errors, notices, pdf

LONG = """
start: ask
applicant: ask.email
steps:
  ask:
    form:
      - {type: page, fields: [{name: email, type: email}, {name: nights, type: integer, required: false}]}
      - type: page
        fields:
          - {name: plan, type: file, required: false}
          - {name: costs, type: group, required: false, fields: [{name: what}, {name: amount, type: decimal}]}
          - {name: total, type: computed, value: ask.nights * 80}
      - {type: page, fields: [{name: end, required: false}]}
"""
REVIEWED = """
start: ask
applicant: ask.email
steps:
  ask: {form: [{name: email, type: email}], next: check}
  check:
    assign: %s
    form: [{name: note, required: false}]
    outcomes: [ok, back]
    next: [{to: ask, when: check.outcome == "back"}, {to: done, else: true}]
  done: {}
"""


def save(page, **typed):
    return page.press("Save and finish later", **typed).press("Save and email")


@pytest.fixture
def second(portal):
    portal.publish(LONG)
    return portal.open("/f/test").press("Continue", email="ada@example.org", nights="2")


def resumed(portal):
    return portal.open(portal.links("ada", "d")[0])


def test_a_version_that_changes_nothing_on_the_form_does_not_ask_again(portal):
    portal.publish(REVIEWED % "{email: bo@example.org}")
    page = portal.open("/f/test")
    portal.publish(REVIEWED % "{email: cy@example.org}")
    page.press("Send", email="ada@example.org")
    assert portal.case()["version"] == 2


def test_a_draft_of_an_older_version_keeps_its_file_and_shows_the_rows_that_have_no_place(portal, second):
    save(second.press("Add"), plan=pdf("plan"), **{"costs.0.what": "Taxi", "costs.0.amount": "12"})
    portal.publish(LONG.replace("name: what", "name: purpose").replace("name: end,", "name: last, default: Bye,"))
    page = resumed(portal)
    assert "What Taxi" in notices(page) and downloads(page) == ["plan"] and page.values["costs.0.amount"] == "12"
    assert page.press("Continue", **{"costs.0.purpose": "Taxi"}).values["last"] == "Bye"


def test_a_new_version_lists_what_was_typed_into_a_hidden_question(portal):
    text = """
        start: ask
        steps:
          ask:
            form:
              - {name: more, type: boolean}
              - {type: section, label: More, when: ask.more, fields: [{name: story}, {name: guests, default: "4"}]}
    """
    portal.publish(text)
    page = portal.open("/f/test")
    portal.publish(text.replace("story", "tale"))
    assert notices(page.press("Send", more="no", story="Once", guests="4")).endswith("still need. Story Once")


def test_reloading_the_page_that_saves_does_not_hide_that_an_answer_is_left_behind(portal, second):
    asking = second.press("Save and finish later", plan=pdf())
    portal.publish(LONG.replace("name: plan", "name: map"))
    assert "Plan scan.pdf" in notices(asking.fetch(asking.url))


def test_a_file_that_arrives_for_a_question_that_is_gone_is_named(portal, second):
    portal.publish(LONG.replace("name: plan", "name: map"))
    assert "Plan scan.pdf" in notices(second.press("Continue", plan=pdf()))


@pytest.mark.parametrize("step", ["check", "review"])
def test_a_task_page_follows_its_case_to_another_version(portal, step):
    text = REVIEWED % "{email: bo@example.org}"
    portal.publish(text)
    portal.start(email="ada@example.org")
    page = portal.task("bo")
    portal.publish(text.replace("name: note", "name: remark").replace("check", step))
    portal.run("cases", "migrate", portal.case()["reference"], "--map", f"check={step}")
    again = page.press("Ok", note="Too dear")
    assert again.status == 422 and "Note Too dear" in notices(again) and portal.case()["state"] == "running"
    again.press("Ok", remark="Too dear")
    assert portal.case()["answers"][step]["remark"] == "Too dear"


def test_a_question_that_an_answer_brings_up_is_not_stored_unseen_with_its_default(portal):
    portal.publish("""
        start: ask
        steps: {ask: {form: [{name: more, type: boolean}, {name: guests, type: integer, default: 4, when: ask.more}]}}
    """)
    again = portal.open("/f/test").press("Send", more="yes")
    assert again.values["guests"] == "4" and errors(again)[0].startswith("Guests") and not portal.cases()
    again.press("Send")
    assert portal.case()["answers"]["ask"]["guests"] == 4


def test_a_total_on_a_page_that_was_jumped_over_is_shown_before_sending(portal, second):
    last = second.press("Continue")
    last.press("Back").press("Back").press("Continue", nights="9")
    again = last.fetch(last.url).press("Send")
    assert again.soup.output.text == "720" and not portal.cases()
    again.press("Continue").press("Send")
    assert portal.case()["answers"]["ask"]["total"] == 720


def test_what_was_seen_in_one_language_need_not_be_seen_again_in_another(portal, second):
    last = second.press("Continue")
    last.fetch(f"{last.url}&lang=fr").press("Envoyer")
    assert portal.case()["answers"]["ask"]["total"] == 160


def test_a_refused_file_does_not_keep_a_draft_from_being_saved(portal, second):
    wrong = {"plan": (io.BytesIO(b"<html>"), "plan.pdf")}
    asking = second.press("Add").press("Save and finish later", **wrong, **{"costs.0.what": "Taxi"})
    assert "not a real PDF" in asking.text
    asking.press("Save and email")
    again = resumed(portal).press("Save", plan=(io.BytesIO(b"<html>"), "plan.pdf"), **{"costs.0.amount": "12"})
    assert "not a real PDF" in errors(again)[0] and "Saved, but not sent yet" in again.text
    assert [resumed(portal).values[f"costs.0.{name}"] for name in ("what", "amount")] == ["Taxi", "12"]


def test_rows_and_files_that_are_added_to_a_draft_are_saved(portal, second):
    save(second).press("Add").press("Add", plan=pdf("plan"), **{"costs.0.what": "Taxi"})
    portal.sweep(days=5)
    page = resumed(portal)
    assert (page.values["costs.0.what"], downloads(page)) == ("Taxi", ["plan"]) and "costs.1.what" in asked(page)


def test_two_devices_that_fill_in_different_rows_keep_both(portal, second):
    phone = save(second.press("Add").press("Add"))
    resumed(portal).press("Save", plan=pdf("plan"), **{"costs.0.what": "Taxi"})
    merged = phone.press("Add", **{"costs.1.what": "Hotel"})
    assert [merged.values[f"costs.{row}.what"] for row in range(3)] == ["Taxi", "Hotel", ""]
    assert downloads(merged) == downloads(resumed(portal)) == ["plan"]


def test_reloading_the_first_tab_shows_what_another_device_saved(portal, second):
    phone = save(second)
    resumed(portal).press("Save", plan=pdf("newer"))
    assert downloads(phone.fetch(phone.url)) == downloads(resumed(portal)) == ["newer"]


def test_a_choice_between_two_answers_lapses_if_the_other_changes_again(portal, second):
    phone = save(second.press("Continue"))
    laptop = resumed(portal).press("Save", end="One")
    asking = phone.press("Back", end="Mine")
    laptop.press("Save", end="Two")
    choice = asking.soup.select_one("[value^=ours]")
    assert "Saved from elsewhere Two" in asking.press("Back", **{choice["name"]: choice["value"]}).text


@pytest.mark.parametrize("assign", ["{email: bo@example.org}", "{role: bo}"])
def test_a_tab_of_an_earlier_round_leads_to_the_round_that_waits(portal, assign):
    portal.publish(REVIEWED % assign)
    client = portal.signed_in("bo")
    portal.start(email="ada@example.org")
    tab = portal.open(portal.mail("bo")[-1].link, client)
    tab.submit(outcome="back")
    portal.answer("ada", None)
    late = tab.post(note="Fine now", outcome="ok")
    assert late.status == 410 and "waiting for a new answer" in late.text and "Fine now" in late.text
    assert "nothing more to do" not in late.text and late.click("Open the new round").soup.select("[name=note]")


@pytest.mark.parametrize("assign", ["{email: bo@example.org}", "{role: bo}"])
def test_a_second_tab_with_another_decision_says_which_one_counts(portal, assign):
    portal.publish(REVIEWED % assign)
    client = portal.signed_in("bo")
    portal.start(email="ada@example.org")
    first, second = (portal.open(portal.mail("bo")[-1].link, client) for _ in "12")
    first.submit(outcome="back")
    late = second.post(outcome="ok")
    assert "Only the first answer counts" in late.text and "You chose “Back”" in late.text


def test_every_page_that_a_large_group_can_draw_can_be_posted(portal):
    fields = ", ".join(f"{{name: f{number}, required: false}}" for number in range(26))
    portal.publish(f"start: ask\nsteps: {{ask: {{form: [{{name: pupils, type: group, fields: [{fields}]}}]}}}}")
    rows = {f"pupils.{row}.f{number}": "" if number else "Ada" for row in range(200) for number in range(26)}
    portal.open("/f/test").submit(**rows)
    assert len(portal.case()["answers"]["ask"]["pupils"]) == 200


@pytest.mark.parametrize("more_settings", [{"PORTAL_RATE_LIMITS": "on"}])
def test_a_school_behind_one_address_can_save_and_confirm_whatever_is_asked_of_find(portal):
    portal.publish(
        "start: ask\napplicant: ask.email\nconfirm_email: true\n"
        "steps: {ask: {drafts: true, form: [{name: email, type: email}]}}"
    )
    for _ in range(MAILS.times):
        portal.open("/find").submit(email="ada@example.org")
    with portal.app.test_request_context(environ_base={"REMOTE_ADDR": "127.0.0.1"}):
        limit_client(DRAFT_MAIL_REQUESTS, 2 * 299)
    assert save(portal.open("/f/test"), email="ada@example.org").press("Send").status == 202


class TestOverSmtp:
    @pytest.fixture
    def more_settings(self, smtp_server):
        return {"PORTAL_SMTP_URL": smtp_server.url}

    def test_a_page_says_that_the_link_was_emailed_only_once_it_was(self, portal, second, smtp_server):
        smtp_server.refusal = "550 No such user"
        page = save(second)
        assert "We are emailing" in page.text
        portal.deliver()
        page = page.fetch(page.url)
        assert "could not be emailed to ada@example.org" in page.text and "We have emailed" not in page.text
        smtp_server.refusal = None
        page = page.press("Save and finish later").press("Save and email", _address="adah@example.org")
        portal.deliver()
        assert "We have emailed a link to adah@example.org" in page.fetch(page.url).text
