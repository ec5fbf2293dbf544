"""The tacit-approval example and a scheduled workflow, as an applicant, a clerk and a director meet them."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.guarantees.scenes import overwrite
from tests.support.api import Api

KEY = "tacit-approval"
SOURCE = (Path(__file__).parents[2] / "examples" / f"{KEY}.yaml").read_text()
SHED = {"name": "Ada", "email": "ada@example.org", "site": "1 Mill Lane", "works": "shed", "area": "12"}


@pytest.fixture
def more_settings():
    return {
        "PORTAL_TIME_ZONE": "Europe/Paris",
        **dict.fromkeys(("PORTAL_SESSION_IDLE", "PORTAL_SESSION_LIFETIME"), "1 year"),
    }


@pytest.fixture
def clerk(portal):
    portal.clock.set(datetime(2027, 1, 31, 23, 30, tzinfo=UTC))  # 1 February in Paris
    portal.publish(SOURCE)
    return portal.signed_in("clerk", "admin", "planning")


def case_page(portal, clerk):
    return portal.open(f"/admin/cases/{portal.cases()[-1]['reference']}", clerk)


def review(portal, clerk, outcome, **typed):
    case = portal.cases()[-1]
    portal.open(f"/inbox/{case['reference']}/{case['tokens'][-1]['number']}", clerk).submit(outcome=outcome, **typed)


def test_every_page_follows_the_date_until_silence_approves(portal, clerk):
    assert "1 April 2027" in portal.start(KEY, **SHED).follow().text
    [receipt] = portal.mail("ada")
    assert "Decision due: 1 April 2027. With no decision by then, the request is granted." in receipt.mail.paragraphs
    assert "1 Apr 2027, 23:59" in portal.open("/inbox", clerk).text

    review(portal, clerk, "incomplete", comment="The height is missing.")
    portal.sweep(days=10)
    assert "suspended since 1 February 2027" in portal.open(receipt.link).text
    assert (portal.case()["clock"]["state"], portal.case()["clock"]["due"]) == ("paused", None)
    assert "11 April 2027" in portal.answer("ada", None, details="2 m").follow().text
    _, suspended, resumed = (" ".join(each.mail.paragraphs) for each in portal.mail("ada"))
    assert "time limit is suspended" in suspended and "not answered by 11 April 2027" in resumed
    assert "11 Apr 2027, 23:59" in portal.open("/inbox", clerk).text

    move = case_page(portal, clerk).click("Move the time limit")
    asked = move.post(moment="2027-04-20", reason="Agreed")
    assert "The time limit would end on 20 April 2027." in asked.text
    assert "Decision due: 20 April 2027" in asked.submit().follow().text
    assert "has changed since you saw it" in move.post(moment="2027-04-25", reason="Stale").text
    assert "20 April 2027" in portal.open(receipt.link).text
    assert "2027-04-20" in portal.run("export", KEY, "--format", "csv").stdout

    portal.clock.set(datetime(2027, 4, 20, 21, 59, tzinfo=UTC))
    portal.sweep()
    assert portal.case()["state"] == "running"
    portal.sweep(minutes=1)
    case = Api(portal).get(f"/cases/{portal.case()['reference']}")
    assert (case["ending"], case["state"], case["clock"]["due"]) == ("granted", "completed", "2027-04-20")
    assert "had not objected by 20 April 2027" in " ".join(portal.mail("ada")[-1].mail.paragraphs)
    assert "The time limit ran out." in case_page(portal, clerk).text
    portal.run("audit", "verify")


def test_a_paper_request_needs_no_address_unless_the_workflow_reads_it(portal, clerk):
    unreachable = {**SHED, "email": ""}
    assert portal.open(f"/f/{KEY}").post(**unreachable).status == 422
    portal.open(f"/admin/new/{KEY}", clerk).submit(**unreachable)
    assert not portal.mail(letter="receipt") and "Under review" in case_page(portal, clerk).text
    review(portal, clerk, "incomplete", comment="The height is missing.")
    assert "Nobody is assigned" in case_page(portal, clerk).text
    case_page(portal, clerk).click("Reassign").submit(role="planning", reason="By post")
    case_page(portal, clerk).click("this task").press("Send", details="2 m, by post")
    assert "nobody to send this message to" in case_page(portal, clerk).text
    portal.run("cases", "skip", portal.case()["reference"], "--reason", "Told by post")
    assert portal.case()["status"] == "Under review" and portal.case()["clock"]["state"] == "running"
    portal.publish(SOURCE.replace("{{ request.site }}", "{{ request.email }}"))
    assert portal.open(f"/admin/new/{KEY}", clerk).post(**unreachable).status == 422


def test_outcomes_with_no_label_are_in_french_on_a_french_page(portal, clerk):
    portal.publish(SOURCE.replace("refuse: {en: Refuse, fr: Refuser}", "refuse:"))
    portal.start(KEY, **SHED)
    page = portal.open(f"/admin/cases/{portal.case()['reference']}?lang=fr", clerk)
    assert page.soup.select_one("button[value=refuse]").get_text().strip() == "Refuser"
    assert "Abandon" in page.text.split() and "Abandoned" not in page.text


def test_a_paper_request_counts_from_its_arrival_which_staff_can_correct(portal, clerk):
    form = portal.open(f"/admin/new/{KEY}", clerk)
    assert form.post(**SHED, case__received="2027-02-02").status == 422
    form = portal.open(f"/admin/new/{KEY}", clerk)
    assert "the time limit has run out" in form.post(**SHED, case__received="2026-11-30").text
    assert portal.cases() == []
    page = portal.open(f"/admin/new/{KEY}", clerk).submit(**SHED, case__received="2026-12-31").follow()
    assert "Decision due: 28 February 2027" in page.text
    assert portal.case()["answers"]["request"].keys() == {*SHED, "plan"}
    assert "on 31 December 2026" in portal.mail("ada")[0].mail.paragraphs[0]

    correction = page.click("Correct the day of arrival")
    assert "cannot have arrived after" in correction.post(moment="2027-02-05", reason="Slip").text
    assert "The request would be granted" in correction.post(moment="2026-01-10", reason="Slip").text
    assert "10 March 2027" in correction.post(moment="2027-01-10", reason="Slip").submit().follow().text
    assert (portal.case()["received"], portal.case()["state"]) == ("2027-01-10", "running")
    assert len(Api(portal).get("/cases?to=2027-01-10")["cases"]) == 1
    assert portal.run("export", KEY, "--from", "2027-01-11").stdout == ""


@pytest.fixture
def decided(portal, clerk):
    """Three cases of February, on two versions: decided after 2 days, after 5, and not yet."""
    for works, area, days, outcome in (("shed", "12.5", 2, "approve"), ("fence", "3", 5, "refuse")):
        portal.start(KEY, **{**SHED, "works": works, "area": area})
        portal.clock.advance(days=days)
        review(portal, clerk, outcome, comment="Seen")
    portal.publish(SOURCE.replace("Garden shed", "Shed"))
    portal.start(KEY, **SHED)


def test_a_report_counts_every_version_on_the_page_in_files_and_in_the_api(portal, clerk, decided):
    portal.clock.advance(days=30)
    page = portal.open(f"/admin/dashboard?workflow={KEY}", clerk).click("Notices by month")
    assert "February 2027 3 27.5 3.5 March 2027 0 0 –" in page.text
    assert (
        "ends before it begins"
        in portal.open(f"/admin/reports/{KEY}/monthly?from=2027-02-02&to=2027-01-01", clerk).text
    )
    csv = portal.run("report", KEY, "decisions", "--language", "fr", "--to", "2027-02-03").stdout
    assert csv.splitlines()[1:] == ["Abri de jardin;Demande acceptée;1;0;2", "Tous les dossiers;;1;0;2"]
    report = Api(portal).get(f"/workflows/{KEY}/reports/decisions?from=2027-02-01")
    assert [[group["label"] for group in row["by"]] for row in report["rows"]] == [
        ["Fence", "Request refused"],
        ["Shed", "Request granted"],
    ]
    assert (
        report["total"]
        == json.loads(portal.run("report", KEY, "decisions", "--format", "json").stdout)["total"]
        == [2, 0, "3.5"]
    )


def test_each_director_gets_one_mail_a_month_with_the_figures_that_they_may_read(portal, clerk, decided):
    overwrite(portal, "cases", {"reference": portal.cases()[0]["reference"]}, team="north")
    north = portal.signed_in("north", "director", "north")
    portal.add_staff("head", "director", "admin")
    outsider = portal.signed_in("outsider", "director")
    portal.grant("north", "read_team", KEY)
    assert "February 2027 1 12.5 2" in portal.open(f"/admin/reports/{KEY}/monthly", north).text
    assert portal.open(f"/admin/reports/{KEY}/monthly", outsider).status == 403
    portal.sweep(days=22)
    portal.sweep(days=1)
    mails = {
        got.to.partition("@")[0]: got.mail
        for got in portal.mail(letter="monthly_report")
        if "February" in got.mail.subject
    }
    assert mails["head"].paragraphs[0].startswith("All cases\nCases: 2\n")
    assert mails["north"].paragraphs[1].startswith("All cases\nCases: 1\n")
    assert b"Fence" in mails["head"].attachments[0].content and b"Fence" not in mails["north"].attachments[0].content
    assert not mails["outsider"].attachments
    assert len(portal.mail(letter="monthly_report")) == 3


def test_a_schedule_starts_one_case_after_an_outage_and_none_for_the_time_before_it(portal, clerk):
    portal.publish("""
        start: check
        schedule: {every: week, on: friday, time: "08:00"}
        steps: {check: {assign: {role: planning}, form: [{name: note}]}}
    """)
    portal.sweep(days=4, hours=7)
    assert portal.cases() == []
    portal.sweep(hours=1)
    portal.sweep(days=30)
    portal.sweep(days=1)
    assert [case["received"] for case in portal.cases()] == ["2027-02-05", "2027-03-07"]
    review(portal, clerk, "", note="All is well")
    assert "started by its workflow’s schedule" in case_page(portal, clerk).text
    assert portal.cases()[-1]["answers"] == {"check": {"note": "All is well"}}
    assert "closed" in portal.open("/f/test").text


def test_a_report_groups_by_a_lookups_row_and_column_and_by_each_chosen_option(portal, tmp_path):
    (tmp_path / "streets.csv").write_text("key,label,district\nmill,Mill Lane,north\nhigh,High Street,north\n")
    portal.run("tables", "import", "streets", tmp_path / "streets.csv")
    portal.publish("""
        start: ask
        tables: {streets: {columns: {district: text}, sample: [{key: a, label: A, district: south}]}}
        reports: {streets: {by: [ask.street.district, ask.street]}, faults: {by: ask.faults}}
        steps:
          ask:
            form: [{name: street, type: lookup, table: streets}, {name: faults, type: choices, options: [lamp, hole]}]
    """)
    for street, faults in (("mill", ["lamp", "hole"]), ("high", ["hole"]), ("mill", ["hole"])):
        portal.start(street=street, faults=faults)
    streets, faults = (portal.run("report", "test", name).stdout.splitlines()[1:] for name in ("streets", "faults"))
    assert streets == ["north,High Street,1", "north,Mill Lane,2", "All cases,,3"]
    assert [line.lower() for line in faults] == ["lamp,1", "hole,3", "all cases,3"]
