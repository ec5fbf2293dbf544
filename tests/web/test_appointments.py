"""Booking, moving and cancelling an appointment, and the pages on which staff keep its calendar."""

from datetime import UTC, datetime

import icalendar
import pytest

from portal.assets import EXAMPLES
from portal.services.actors import COMMAND_LINE
from portal.services.operations.tenants import add_tenant
from portal.services.sites import site_by_slug
from portal.workflow.problems import InvalidWorkflow
from tests.support.appointments import HALF_PAST, NINE, WEDNESDAY, WORKFLOW, book, held, open_desks, status_page
from tests.support.browser import assert_accessible

CALENDAR = "/admin/appointments/desks"
EXAMPLE = EXAMPLES / "appointment.yaml"


def slots(page):
    return [each["value"] for each in page.soup.select(".slots input")]


def entry(portal, name, letter):
    [event] = icalendar.Calendar.from_ical(portal.mail(name, letter)[-1].mail.attachments[0].content).events
    return event


def test_someone_without_javascript_books_moves_cancels_and_books_again(portal):
    open_desks(portal)
    form = portal.open("/f/test")
    assert slots(form) == [NINE, HALF_PAST, "2027-01-05T09:00/b"]
    for wrong in ("2027-01-05T09:10/a", "2027-01-05T09:00/z", "2027-02-02T09:00/a", "9999-12-31T23:59+01:00", "x"):
        assert "not offered" in book(portal, "ada", wrong).text
    other_day = form.post(email="ada@example.org", slot=NINE, **{"slot.day": "2027-01-06"})
    assert "You chose another day" in other_day.text and WEDNESDAY in slots(other_day)
    assert "Tuesday 5 January 2027 at 09:00" in other_day.submit().follow().text
    booked = entry(portal, "ada", "appointment_booked")
    assert (booked.start, booked["location"]) == (datetime(2027, 1, 5, 9, tzinfo=UTC), "Desk A, Hall; left, 1")
    assert NINE not in slots(portal.open("/f/test"))

    status = status_page(portal, "ada")
    assert booked["uid"] in status.click("Add to my calendar").response.text
    cancelling = status.click("Cancel the appointment")
    moving = status.click("Move the").press("Show the times", **{"slot.day": "2027-01-06"})
    assert "Choose a time." in moving.post().text
    assert [moving.post(slot=WEDNESDAY).status for _ in "12"] == [303, 303] and held(portal) == {"ada": WEDNESDAY}
    moved = entry(portal, "ada", "appointment_moved")
    assert (moved["uid"], moved["sequence"], moved.start.day) == (booked["uid"], 1, 6)
    assert "corrected" not in status_page(portal, "ada").text
    portal.sweep(hours=24)
    assert not portal.mail(letter="appointment_reminder")
    portal.sweep(hours=2)
    assert len(portal.mail(letter="appointment_reminder")) == 1 and portal.case()["state"] == "running"

    stale = cancelling.post()
    assert stale.status == 409 and "Wednesday 6 January" in stale.text and held(portal)
    assert [stale.post().status for _ in "12"] == [303, 303] and not held(portal)
    assert entry(portal, "ada", "appointment_cancelled")["status"] == "CANCELLED"
    status_page(portal, "ada").click("Choose another time").submit(slot="2027-01-06T09:30/a")
    portal.sweep(days=1)
    assert portal.case()["state"] == "completed" and "Move the" not in status_page(portal, "ada").text


def test_a_form_that_is_asked_again_does_not_start_from_a_cancelled_appointment(portal):
    visit = "{assign: {email: clerk@example.org}, outcomes: [absent], next: ask}"
    open_desks(portal, WORKFLOW.replace("{wait: {at: ask.slot.start}}", visit))
    book(portal, "ada")
    status_page(portal, "ada").click("Cancel the appointment").post()
    portal.answer("clerk", "absent")
    again = portal.task("ada")
    assert "Your choice" not in again.text and "Choose a time." in again.post().text
    again.submit(slot=WEDNESDAY)
    assert held(portal) == {"ada": WEDNESDAY}


def test_someone_whose_appointment_is_called_off_is_not_told_that_they_have_nothing_to_do(portal):
    open_desks(portal)
    book(portal, "ada")
    closing = portal.open(f"{CALENDAR}/closures?day=2027-01-05", portal.signed_in())
    closing.press("Add the closure").press("Cancel them")
    status = status_page(portal, "ada")
    assert "Please choose another time" in status.text and "nothing to do" not in status.text
    status.click("Choose another time").submit(slot=WEDNESDAY)
    assert "nothing to do" in status_page(portal, "ada").text


def test_closing_a_day_shows_who_is_affected_and_tells_them(portal):
    open_desks(portal)
    for name, slot in (("ada", NINE), ("bo", "2027-01-05T09:00/b"), ("cy", WEDNESDAY)):
        book(portal, name, slot)
    admin = portal.signed_in()
    assert "Next day" not in portal.open(f"{CALENDAR}?day=2027-01-06&desk=b", admin).text
    day = portal.open(f"{CALENDAR}?desk=a", admin).click("Next day with appointments: 5 January 2027")
    assert "ada@" in day.text and "bo@" not in day.text and "cy@" not in day.text
    asked = day.click("Close this day").press("Add the closure", reason="Burst <b>pipe")
    assert "affects 1 appointment" in asked.text and "ada@" in asked.text and len(held(portal)) == 3
    book(portal, "di", HALF_PAST)
    asked = asked.press("Cancel them")
    assert asked.status == 409 and "di@" in asked.text
    closures = asked.press("Cancel them")
    told = portal.mail(letter="appointment_called_off")
    assert "2 appointments are cancelled" in closures.text and [each.to[:2] for each in told] == ["ad", "di"]
    assert "Reason: Burst <b>pipe" in told[0].mail.paragraphs and held(portal).keys() == {"bo", "cy"}
    assert "Cancelled by a closure" in day.fetch("").text
    again = portal.open(told[0].link).click("Choose another time")
    assert NINE not in slots(again)
    closures.press("Open again")
    again.submit(slot=HALF_PAST)
    assert held(portal)["ada"] == HALF_PAST


def test_closing_for_some_hours_takes_only_the_slots_that_they_touch(portal):
    open_desks(portal)
    book(portal, "ada", NINE), book(portal, "bo", HALF_PAST)
    closing = portal.open(f"{CALENDAR}/closures?day=2027-01-05", portal.signed_in())
    assert "Write hours such as" in closing.post(hours="afternoon").text
    closures = closing.press("Add the closure", hours="9h45-12h", reason="Meeting").press("Cancel them")
    [told] = portal.mail(letter="appointment_called_off")
    assert "Reason: Meeting" in told.mail.paragraphs and held(portal) == {"ada": NINE}
    assert "09:45-12:00" in closures.text and slots(portal.open("/f/test")) == ["2027-01-05T09:00/b"]
    assert dict(told.mail.attachments[0].parameters) == {"charset": "utf-8", "method": "CANCEL"}
    closures.press("Open again")
    assert HALF_PAST in slots(portal.open("/f/test"))


def test_staff_keep_a_calendar_from_nothing_and_change_it_under_appointments(portal):
    portal.clock.set(datetime(2027, 1, 4, 8, tzinfo=UTC))
    with pytest.raises(InvalidWorkflow, match="no calendar “desks”"):
        portal.publish(WORKFLOW)
    admin = portal.signed_in()
    adding = portal.open("/admin/appointments", admin).press("Create the calendar", calendar="desks")
    portal.publish(WORKFLOW)
    assert "No time is free" in portal.open("/f/test").text
    assert "Write hours such as" in adding.post(label_en="Hall", tuesday="12-9").text
    for _ in "12":
        adding.submit(label_en="Hall", tuesday="9h-10h")
    book(portal, "ada", "2027-01-05T09:00")

    settings = portal.open(f"{CALENDAR}/settings", admin)
    assert "from 5 minutes" in settings.post(slot="1 minute").text
    settings.submit(slot="20 minutes")
    assert settings.post(least_notice="3 hours").status == 409
    assert slots(portal.open("/f/test")) == ["2027-01-05T09:40/desk_1"]
    assert book(portal, "bo", "2027-01-05T09:20/desk_1").status == 422
    desk = portal.open(f"{CALENDAR}/desks", admin).click("Change")
    desk.post(tuesday="14-15").press("Save, and keep them")
    assert "Outside opening hours" in portal.open(f"{CALENDAR}?day=2027-01-05", admin).text

    case = portal.open(f"/admin/cases/{portal.case()['reference']}", admin)
    case = case.click("Move the appointment").submit(slot="2027-01-05T14:20/desk_1").follow()
    assert held(portal) == {"ada": "2027-01-05T14:20/desk_1"} and portal.mail("ada", "appointment_moved")
    assert "affects 1 appointment" in desk.fetch("").press("Remove the desk").text
    case.click("Cancel the appointment").submit()
    assert not held(portal) and portal.mail("ada", "appointment_cancelled")


def test_a_calendar_shows_only_what_its_reader_may_see_and_belongs_to_one_tenant(portal, tmp_path):
    open_desks(portal)
    portal.publish("start: a\nsteps: {a: {form: [{name: x}]}}", "other")
    portal.grant("clerk", "read", "other")
    book(portal, "ada")
    book(portal, "bo", HALF_PAST)
    clerk = portal.signed_in("clerk")
    assert portal.open(f"{CALENDAR}?day=2027-01-05", clerk).status == 403
    assert {portal.open(f"{CALENDAR}/{page}", clerk).status for page in ("desk", "closures", "settings")} == {403}
    portal.open(f"{CALENDAR}/editors", portal.signed_in()).submit(roles="clerk")
    assert "Nobody has" in portal.open(f"{CALENDAR}?day=2027-01-05", clerk).text
    portal.grant("desk", "read")
    assert "ada@" in portal.open("/admin/appointments", portal.signed_in("desk")).click("Test").click("Day after").text
    asked = portal.open(f"{CALENDAR}/closures", clerk).post(first="2027-01-05")
    assert "may not read" in asked.text and "ada" not in asked.text
    own = status_page(portal, "ada").click("Move the").url
    assert portal.open(f"{portal.links('bo', 's')[0]}/{own[own.index('appointments') :]}").status == 404

    with portal.context():
        add_tenant("other", {}, COMMAND_LINE)
        other = site_by_slug("other")
    (file := tmp_path / "desks.yaml").write_text(portal.run("calendars", "export", "desks").stdout)
    portal.run("calendars", "load", "desks", file, "--tenant", "other")
    portal.publish(WORKFLOW, site=other)
    assert NINE in slots(portal.open("/org/other/f/test"))
    file.write_text(file.read_text() + "closed: [{from: 2027-01-05}]\n")
    assert "--affected" in portal.run("calendars", "load", "desks", file, exit=1).output
    portal.run("calendars", "load", "desks", file, "--affected", "call-off")
    assert len(portal.mail(letter="appointment_called_off")) == 2 and NINE in slots(portal.open("/org/other/f/test"))


def test_retention_waits_for_an_appointment_and_erasure_leaves_nobody_to_remind(portal):
    open_desks(portal, WORKFLOW.replace("{wait: {at: ask.slot.start}}", "{}") + "retention: 1d\n")
    for name, slot in (("ada", "2027-01-12T09:00/a"), ("bo", "2027-01-12T09:30/a")):
        book(portal, name, slot)
    status_page(portal, "ada").click("Move the").submit(slot="2027-01-12T09:00/b")
    portal.run("privacy", "erase", "bo@example.org", "--yes")
    portal.sweep(days=7, hours=3)
    assert [each.to for each in portal.mail(letter="appointment_reminder")] == ["ada@example.org"]
    day = portal.open(f"{CALENDAR}?day=2027-01-12", portal.signed_in())
    assert len(portal.cases()) == 2 and "No email address" in day.text and "bo@" not in day.text
    day.click(portal.cases()[1]["reference"]).click("Cancel the appointment").submit()
    assert "No email address" not in day.fetch("").text
    portal.sweep(days=2)
    assert not portal.cases()


def test_a_form_that_is_sent_again_keeps_or_moves_each_row_s_appointment(portal):
    rows = "{name: visits, type: group, fields: [{name: slot, type: appointment, calendar: desks}]}"
    source = WORKFLOW.replace("{name: slot, type: appointment, calendar: desks}", rows).replace(
        "{wait: {at: ask.slot.start}}", "{assign: {email: bo@example.org}, outcomes: [ok], next: ask}"
    )
    open_desks(
        portal,
        source.replace(
            "next: ask}", "next: [{to: ask, when: booked.outcome == 'ok'}, {to: z, else: true}]}\n  z: {}"
        ).replace("[ok]", "[ok, end]"),
    )
    form = portal.open("/f/test")
    assert form.post(email="ada@example.org", **{"visits.0.slot": NINE, "visits.1.slot": NINE}).status == 422
    form.submit(email="ada@example.org", **{"visits.0.slot": NINE, "visits.1.slot": HALF_PAST})
    portal.answer("bo")
    portal.task("ada").submit(**{"visits.1.slot": WEDNESDAY})
    assert slots(portal.open("/f/test")) == [HALF_PAST, "2027-01-05T09:00/b"]
    assert len(portal.mail(letter="appointment_moved")) == 1 and not portal.mail(letter="appointment_cancelled")


def test_an_appointment_follows_a_correction_and_a_new_version(portal):
    open_desks(portal)
    book(portal, "ada")
    book(portal, "bo", HALF_PAST)
    admin, reference = portal.signed_in(), portal.cases()[0]["reference"]

    def correcting():
        return portal.open(f"/admin/cases/{reference}", admin).click("Correct")

    assert correcting().values["slot"] == [NINE]
    taken = correcting().post(slot=HALF_PAST, _reason="Asked by phone").post()
    assert taken.status == 422 and "no longer free" in taken.text
    correcting().post(slot=WEDNESDAY, _reason="Asked by phone").submit()
    assert held(portal) == {"ada": WEDNESDAY, "bo": HALF_PAST}
    portal.publish(WORKFLOW.replace("{wait: {at: ask.slot.start}}", "{wait: {at: ask.slot.end}}"))
    portal.run("cases", "migrate", reference, "--reason", "x")
    status_page(portal, "ada").click("Move the").submit(slot=NINE)
    assert held(portal) == {"ada": NINE, "bo": HALF_PAST}


def test_a_cancelled_appointment_can_be_booked_again_after_its_question_was_renamed(portal):
    open_desks(portal, WORKFLOW.replace("{wait: {at: ask.slot.start}}", "{wait: 30d}"))
    book(portal, "ada")
    status_page(portal, "ada").click("Cancel the appointment").submit()
    portal.publish(WORKFLOW.replace("{wait: {at: ask.slot.start}}", "{wait: 30d}").replace("name: slot", "name: time"))
    portal.run("cases", "migrate", portal.case()["reference"], "--map", "ask.slot=time", "--reason", "x")
    status_page(portal, "ada").click("Choose another time").submit(slot=WEDNESDAY)
    assert portal.case()["answers"]["ask"]["time"]["key"] == WEDNESDAY


def test_try_offers_the_sample_s_slots_and_can_run_out_of_them(portal):
    portal.clock.set(datetime(2027, 1, 4, 8, tzinfo=UTC))
    admin = portal.signed_in()
    portal.open("/admin/design", admin).press("Copy the example", example="appointment")
    page = portal.open("/admin/design/appointment/try", admin).press("Others take every place")
    assert "No time is free" in page.text
    page = page.press("Someone frees a place")
    page = page.post(purpose="passport", name="Ada", email="ada@example.org", slot=slots(page)[0])
    page = page.press("Move it to the next day")
    assert "5 January 2027 at 09:00, Town hall" in page.text
    assert "Cancel the appointment" not in page.press("Cancel the appointment").text


def test_the_example_on_a_phone_in_french_by_keyboard(portal, served, new_page):
    portal.clock.set(datetime(2027, 1, 4, 8, tzinfo=UTC))
    portal.run("calendars", "load", "town_hall", EXAMPLE)
    portal.publish(EXAMPLE.read_text())
    page = new_page(360, "fr")

    def press(name, role="button"):
        with page.expect_navigation():
            page.get_by_role(role, name=name).click()

    def reads(words):
        assert words in " ".join(page.locator("main").inner_text().split())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    def choose_second_time_of_next_day(day):
        page.get_by_label("Choisissez un jour").focus()
        page.keyboard.press("ArrowDown")
        page.locator(".slot-date", has_text=day).wait_for()
        for key in ("Tab", "Tab", "ArrowDown"):
            page.keyboard.press(key)
        assert_accessible(page)

    page.goto(f"{served}/f/appointment")
    choose_second_time_of_next_day("mardi 5 janvier")
    page.get_by_label("Passeport").check()
    page.get_by_label("Prénom et nom").fill("Ada Morel")
    page.get_by_label("Adresse électronique").fill("ada@example.org")
    press("Envoyer")
    reads("Mardi 5 janvier 2027 à 09:30 Hôtel de ville")
    assert "Vous avez rendez-vous le" in " ".join(portal.mail("ada", "appointment_booked")[0].mail.paragraphs)
    press("Déplacer", "link")
    choose_second_time_of_next_day("mercredi 6 janvier")
    press("Réserver")
    reads("Mercredi 6 janvier 2027 à 09:30")
    press("Annuler le rendez-vous", "link")
    reads("Votre demande sera retirée")
    press("Oui")
    reads("Ce rendez-vous est annulé")
    assert portal.case()["state"] == "cancelled"
