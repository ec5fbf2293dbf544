"""Staff invite a table's rows to a form."""

import pytest

from portal.services.invitations import planning
from tests.guarantees.scenes import rows
from tests.support.invitations import CLUBS, SURVEY, invited, open_survey, preview
from tests.support.tables import import_file


@pytest.fixture
def staff(portal):
    return open_survey(portal)


def test_each_row_is_invited_once_to_its_own_form_and_staff_see_who_has_answered(portal, staff):
    page = preview(portal, staff)
    unreached, reached = (each.get_text(" ") for each in page.soup.select("tbody"))
    assert unreached.split() == ["c", "–", "d", "caretaker@example"] and "ann@example.org" in reached
    assert "as in these rows: b" in page.text and invited(portal) == []
    assert page.submit().response.location == page.submit().response.location
    assert invited(portal) == ["ann", "bob"]

    form = portal.open(link := portal.link("ann", "i"))
    filled = {name: form.values.get(name) for name in ("contact", "club", "members", "hall", "agree")}
    assert filled == {"contact": "Ann@example.org", "club": ["a"], "members": "12", "hall": ["big"], "agree": None}
    assert "Owes money" not in form.response.text
    other_browser = portal.open(link)
    for _ in range(2):
        form.submit(members="13", agree="yes")
    assert other_browser.post(agree="yes").status == portal.open(link).status == 410
    assert portal.case()["answers"]["ask"]["members"] == 13

    campaign = portal.open("/admin/tables/clubs/invitations", staff).click("Survey")
    assert "1 / 2" in campaign.text and portal.case()["reference"] in campaign.click("With an answer").text
    assert "ann@" not in campaign.click("With no answer").text
    for _ in range(2):
        campaign.press("Remind")
    assert invited(portal) == ["ann", "bob", "bob"]
    portal.run("audit", "verify")


def test_a_changed_list_is_shown_again_and_a_second_campaign_takes_only_the_new_rows(portal, staff):
    stale = preview(portal, staff)
    import_file(portal, CLUBS.replace(",30,", ",31,"), "clubs")
    again = stale.post()
    assert (again.status, invited(portal)) == (409, []) and "31" in again.text
    again.submit()
    import_file(portal, CLUBS.replace("Rugby,", "Rugby,cat@example.org"), "clubs")
    preview(portal, staff).submit()
    assert invited(portal) == ["ann", "bob", "cat"] and "nobody to invite" in preview(portal, staff).text


def test_withdrawing_ends_the_links_and_loses_no_answer(portal, staff):
    campaign = preview(portal, staff).submit().follow()
    open_form, link = portal.open(portal.link("ann", "i")), portal.link("bob", "i")
    campaign.press("Remind")
    campaign.press("Withdraw")
    assert invited(portal) == ["ann", "bob"] and "invitation has ended" in portal.open(link).text
    assert open_form.post(agree="yes").status == 202
    portal.open(portal.link("ann", "d")).submit()
    assert "1 / 2" in portal.open(campaign.url, staff).text
    assert "Send 1 invitation" in preview(portal, staff).text
    assert "Send 2 invitations" in preview(portal, staff, "&address=courriel&again=1" + last_day(portal)).text


def last_day(portal):
    return f"&last_day={portal.clock.now().year + 1}-{portal.clock.now():%m}-01"


def test_an_invitation_keeps_its_draft_follows_a_new_version_and_goes_with_an_erasure(portal, staff):
    preview(portal, staff).submit()
    portal.open(link := portal.link("ann", "i")).press("Save and finish later", members="99", contact="eve@example.org")
    assert portal.open(link).values["members"] == "99"
    assert [each.email for each in rows(portal, "drafts")] == ["ann@example.org"]
    portal.publish(SURVEY.replace("members, type: integer", "members, type: consent"))
    form = portal.open(link := portal.link("bob", "i"))
    assert (form.values["club"], form.values.get("members")) == (["b"], None)
    portal.run("privacy", "erase", "bob@example.org", "--yes")
    assert portal.open(link).status == 410 and [each.row_key for each in rows(portal, "invitees")] == ["a"]


def test_bad_choices_and_a_long_table_are_refused(portal, staff, monkeypatch):
    assert "between today and a year" in preview(portal, staff, "&address=courriel&last_day=1999-01-01").text
    assert "no longer has one of these columns" in preview(portal, staff, "&address=gone").text
    monkeypatch.setattr(planning, "MOST_ROWS", 3)
    assert "up to 3 rows" in preview(portal, staff).text


def test_it_takes_the_table_and_every_team_to_invite_or_to_see_who_was_invited(portal, staff):
    campaign = preview(portal, staff).submit().follow()
    portal.publish("team: north\n" + SURVEY)
    portal.grant("whole", "operate")
    portal.run("rights", "grant", "test", "operate-team", "north")
    nina, walt = portal.signed_in("nina", "north"), portal.signed_in("walt", "whole")
    portal.open("/admin/tables/clubs/settings", staff).press("Save the rights", roles="north")
    assert [portal.open(campaign.url, each).status for each in (nina, walt)] == [404, 403]
    assert "You need the right" in preview(portal, nina).text and "Survey" not in preview(portal, nina).text
