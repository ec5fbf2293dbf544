"""Opinions that staff ask for, outside the workflow's steps."""

import csv
import io
import json
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from portal.engine.rescue import Cancel
from portal.sweeps import opinions
from tests.guarantees.scenes import rows
from tests.support.api import Api
from tests.support.batches import BY_LINK, apply, decisions, own_list, ticks
from tests.support.correspondence import GRANT, Desk, pdf
from tests.support.driver import events, open_incidents
from tests.support.grants import exported


@pytest.fixture
def desk(portal):
    return Desk(portal)


def test_an_expert_reads_only_what_was_ticked(portal, desk):
    desk.ask("bandstand", "budget.pdf")
    page, [mail] = desk.expert_page(), portal.mail("expert")
    assert "Is it safe?" in page.text and "A bandstand" in page.text and page.click("budget.pdf").status == 200
    for hidden in ("Lovelace", "ada@example.org", "identity.pdf"):
        assert hidden not in page.response.text and hidden not in repr((mail.mail.subject, mail.mail.paragraphs))
    other = portal.case()["answers"]["ask"]["scans"][1]["key"]
    assert portal.open(f"{mail.link}/files/{other}").status == 404


def test_an_opinion_shows_to_staff_and_on_their_task_but_never_to_the_applicant(portal, desk):
    desk.ask("All of")
    budget = desk.expert_page().soup.find("a", string="budget.pdf")["href"]
    refused = desk.give(view="", files=pdf("survey"))
    assert refused.status == 422 and refused.values["text"] == "The roof is weak."
    assert "Thank you" in refused.press("Send my opinion", view="unfavourable").text
    assert portal.open(budget).status == 404
    assert [got.mail.subject[:16] for got in portal.mail("clerk", "opinion_news")] == ["Opinion received"]
    for page in (desk.case_page(), desk.task_page()):
        assert "Unfavourable" in page.text and "The roof is weak." in page.text
        assert page.click("survey.pdf").status == 200
    theirs = desk.status_page().text
    assert "roof" not in theirs and "expert" not in theirs and "pinion" not in theirs
    assert portal.open(f"{desk.status_link}/files/{desk.opinion()['answer']['files'][0]['key']}").status == 404


def test_a_wrong_request_keeps_what_was_typed_and_a_double_click_asks_once(portal, desk):
    for wrong in ({"expert": "no@body"}, {"expert": "ADA@example.org"}, {"due": "2001-01-01"}, {"due": "soon"}):
        page = desk.ask("bandstand", **wrong)
        assert page.status == 422 and page.values["question"] == "Is it safe?" and page.values["show"]
    for _ in range(2):
        page.press("Send the request", due=desk.day(3))
    assert len(portal.mail("expert")) == len(portal.case()["opinions"]) == 1


def test_while_the_case_waits_no_decision_goes_through_and_its_typing_is_kept(portal, desk):
    page, api = desk.task_page(), Api(portal, "office", "--write")
    desk.ask(waits="1")
    page = page.press("Ok", why="Fine by me")
    assert "waiting for an opinion" in page.text and page.values["why"] == "Fine by me"
    problem = api.post(f"/cases/{desk.reference}/tasks/{desk.task}", 409, answers={"outcome": "ok"})
    assert "waiting for an opinion" in problem["detail"] and not portal.case()["ending"]
    desk.give()
    page.press("Ok")
    assert portal.case()["ending"] == "granted"


def test_a_batch_leaves_a_case_that_waits_and_a_reviewers_link_shows_no_opinion(portal):
    portal.publish(BY_LINK)
    first, _ = apply(portal, 100, 200)
    page, api = own_list(portal), Api(portal, "office", "--write")
    confirming = page.press("Answer the ticked", _ticks=ticks(page)).press("Grant")
    due = str(datetime.now(UTC).date() + timedelta(days=9))
    api.post(f"/cases/{first}/opinions", 201, expert="expert@example.org", question="Well?", due=due, waits=True)
    report = confirming.press("Confirm 2")
    assert "waiting for an opinion" in report.text and [bool(each) for each in decisions(portal)] == [False, True]
    task = portal.task("mayor").text
    assert "waiting for an opinion" in task and "expert@" not in task and "Well?" not in task


def test_a_deadline_that_passes_while_the_case_waits_grants_nothing_then_or_later(portal, desk):
    desk.ask(waits="1", due=desk.day(90))
    portal.sweep(days=61)
    assert open_incidents(portal.case()) == ["check"]
    desk.give()
    portal.sweep(days=1)
    assert not portal.case()["ending"]
    desk.task_page().press("Ok")
    assert (portal.case()["ending"], open_incidents(portal.case())) == ("granted", [])


def test_a_branch_that_needs_nobody_does_not_grant_while_the_case_waits(portal):
    desk = Desk(
        portal, GRANT.replace("next: check", "next: [check, silence]") + "      silence: {wait: 9d, next: granted}"
    )
    desk.ask(waits="1")
    portal.sweep(days=10)
    assert (portal.case()["ending"], open_incidents(portal.case())) == (None, ["granted"])


def test_the_expert_is_reminded_before_the_due_date_and_staff_are_told_after_it(portal, desk):
    desk.ask(due=desk.day(10), waits="1")
    for days, mails in ((6, 1), (3, 2), (0, 2), (3, 3), (30, 3)):
        portal.sweep(days=days)
        assert len(portal.mail("expert")) == mails
    assert [got.mail.subject[:15] for got in portal.mail("clerk", "opinion_news")] == ["Opinion overdue"]
    assert portal.stored().awaited_opinions
    page = desk.case_page()
    page.press("Send the request again")
    assert "Nothing was done" in page.press("Send the request again").text
    assert len(portal.mail("expert")) == 4 and "Thank you" in desk.give().text


def test_a_case_whose_reminder_fails_holds_up_no_other(portal, desk, monkeypatch, caplog):
    desk.ask(due=desk.day(1))
    damaged = portal.stored().id
    portal.start(email="bo@example.org", name="Bo", project="A pond", scans=[pdf("budget")])
    desk.reference = portal.cases()[-1]["reference"]
    desk.ask(expert="other@example.org", due=desk.day(2))
    remind = opinions.send_due_reminders
    monkeypatch.setattr(
        opinions, "send_due_reminders", lambda case_id: 1 / 0 if case_id == damaged else remind(case_id)
    )
    portal.sweep(days=4)
    assert len(portal.mail("other")) == 2 and "could not handle the opinions" in caplog.text


def test_a_corrected_address_revokes_the_link_and_a_stale_change_is_refused(portal, desk):
    desk.ask("bandstand", expert="wrong@example.org", waits="1")
    theirs, form = desk.expert_page("wrong"), desk.case_page().click("Change or withdraw")
    form.press("Change the request", expert="expert@example.org", waits="")
    assert not portal.stored().awaited_opinions
    assert form.press("Change the request", due=desk.day(30)).status == 409
    late = theirs.press("Send my opinion", view="favourable", text="All is well")
    assert late.status == 409 and "All is well" in late.text and "bandstand" not in desk.expert_page("wrong").text
    assert "Thank you" in desk.give().text


@pytest.mark.parametrize("how", ["withdrawn", "cancelled", "completed"])
def test_a_request_that_ends_tells_its_expert_and_opens_nothing(portal, desk, how):
    desk.ask("bandstand", waits="1" if how == "cancelled" else "")
    page = desk.expert_page()
    if how == "withdrawn":
        desk.case_page().click("Change or withdraw").press("Withdraw the request")
    elif how == "cancelled":
        portal.perform(Cancel())
    else:
        desk.task_page().press("Ok")
    assert page.press("Send my opinion", view="reserved", text="Late").status == 409
    portal.sweep(days=30)
    assert [got.letter for got in portal.mail("expert")] == ["opinion_request", "opinion_withdrawn"]
    assert desk.expert_page().status == 410 and len(events(portal.case(), "opinion.withdrawn")) == 1
    portal.run("audit", "verify")


def test_a_program_asks_for_an_opinion_and_withdraws_it(portal, desk):
    api, path = Api(portal, "office", "--write"), f"/cases/{desk.reference}/opinions"
    request = {"expert": "expert@example.org", "question": "Well?", "due": desk.day(5), "waits": True}
    assert api.post(path, 422, **request, show=["ask.nothing"])["errors"][0]["field"] == "show"
    for status in (201, 200):
        [asked] = api.post(path, status, {"Idempotency-Key": "1"}, **request, show=["ask.project"])["opinions"]
    assert asked["show"] == ["ask.project"] and "A bandstand" in desk.expert_page().text
    assert api.post(f"{path}/{asked['number']}/withdraw")["opinions"][0]["state"] == "withdrawn"
    api.post(path, 201, **request), desk.give()
    assert api.get(f"/cases/{desk.reference}")["opinions"][1]["answer"]["view"] == "unfavourable"


def test_erasing_an_expert_leaves_their_view_and_takes_their_words_and_files(portal, desk):
    desk.ask(), desk.give(files=pdf("survey")), desk.reply("Hello", files=pdf("plan"))
    portal.perform(Cancel())

    def exported(name):
        copy = zipfile.ZipFile(io.BytesIO(portal.run("privacy", "export", f"{name}@example.org").stdout_bytes))
        return json.loads(copy.read(f"{desk.reference}/case.json"))

    assert exported("expert")["opinions"][0]["answer"]["text"] == "The roof is weak."
    assert "messages" not in exported("expert") and "opinions" not in exported("ada")
    portal.run("privacy", "erase", "expert@example.org", "--yes")
    opinion = desk.opinion()
    assert (opinion["expert"], opinion["answer"]["view"], opinion["answer"]["text"]) == (None, "unfavourable", "")
    assert {row.name for row in rows(portal, "uploads")} == {"budget.pdf", "identity.pdf", "plan.pdf"}
    assert "expert@" not in desk.case_page().text
    portal.run("privacy", "erase", "ada@example.org", "--yes")
    assert not rows(portal, "uploads") and "Is it safe?" not in desk.case_page().text
    portal.run("audit", "verify")


def test_an_expert_reads_the_ticked_files_beside_the_form(desk):
    desk.ask("budget.pdf")
    page = desk.expert_page()
    [frame] = page.soup.select(".viewer iframe")
    sent = page.client.get(frame["src"].partition("#")[0])
    assert sent.data == b"%PDF-1.4 budget" and "attachment" not in sent.headers.get("Content-Disposition", "")


def test_a_task_leads_to_an_opinion_only_for_those_who_may_ask(portal, desk):
    asking = desk.task_page().click("Ask for an opinion")
    assert asking.fetch("?lang=fr").values["language"] == ["fr"]
    portal.run("rights", "revoke", "test", "operate", "clerk")
    assert not desk.task_page().soup.select("main a[href*='/admin/']")


def test_a_row_of_a_spreadsheet_has_the_cases_messages_and_opinions(portal, desk):
    assert "Opinions" not in exported(portal.open("/admin", desk.clerk))[0]
    desk.write("Which year?"), desk.reply("This year."), desk.ask(), desk.give()
    whole = list(csv.reader(io.StringIO(portal.run("export", "test", "--format", "csv").stdout)))
    for heading, row in (whole, *(exported(portal.open(path, desk.clerk)) for path in ("/admin", "/inbox"))):
        assert heading[-2:] == ["Messages", "Opinions"] and "The roof is weak." in row[-1]
        assert [line.rpartition(" | ")[2] for line in row[-2].splitlines()] == ["Which year?", "This year."]
    portal.run("rights", "revoke", "test", "operate", "clerk")
    assert "year" not in str(exported(portal.open("/inbox", desk.clerk)))
