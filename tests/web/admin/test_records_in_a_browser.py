from pathlib import Path

from tests.support.browser import assert_accessible
from tests.support.filing import file_case

FLOW = """
    title: {en: Hall booking, fr: Réservation de salle}
    retention: 365d
    applicant: ask.email
    start: ask
    steps:
      ask: {form: [{name: email, type: email}]}
"""


def test_an_administrator_exports_holds_erases_and_reads_the_log(portal, served, new_page):
    portal.publish(FLOW)
    held, *_ = (file_case(portal, email=f"{name}@example.org") for name in ("zoe", "zoe", "al"))
    cookie = portal.signed_in().get_cookie("portal")
    page = new_page()
    page.context.add_cookies([{"name": "portal", "value": cookie.value, "url": served}])

    page.goto(f"{served}/admin/exports")
    assert_accessible(page)
    page.get_by_label("One row per case, in a single table").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert held.reference in Path(download.value.path()).read_text()

    page.goto(f"{served}/admin/cases/{held.reference}")
    page.get_by_role("button", name="Place a legal hold").click()
    page.get_by_role("link", name="Administration").click()
    page.get_by_role("link", name="Privacy").click()
    page.get_by_role("link", name="Retention").click()
    assert_accessible(page)

    page.get_by_role("link", name="One person’s data").click()
    page.get_by_label("email address").fill("zoe@example.org")
    page.keyboard.press("Enter")
    page.get_by_label("I understand").check()
    assert_accessible(page)
    page.get_by_role("button", name="Erase their data").click()
    page.get_by_text("Cases erased: 1. Cases kept: 1.").wait_for()

    page.get_by_role("link", name="Site log").click()
    page.get_by_role("link", name="Verify the log").click()
    page.get_by_text("The log verifies").wait_for()
    assert_accessible(page)
