"""`portal demo` as a visitor meets it: the real command, in a real browser."""

import io
import json
import os
import re
import subprocess
import sys
import zipfile
from datetime import date, timedelta
from functools import partial
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, build_opener, urlopen

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.permits import pdf_text
from tests.support.ports import free_port

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Its address, and the account that it prints. It must ignore a real portal's settings, and leave nothing."""
    scratch, real, port = tmp_path_factory.mktemp("scratch"), tmp_path_factory.mktemp("real"), free_port()
    settings = {"PORTAL_DATA_DIR": str(real), "PORTAL_DATABASE_URL": f"sqlite:///{real}/db", "PORTAL_LANGUAGE": "en"}
    variables = {**os.environ, **settings, "TMPDIR": str(scratch)}
    command = [sys.executable, "-m", "portal", "demo", "--port", str(port)]
    with (
        (tmp_path_factory.mktemp("log") / "demo.log").open("w+") as log,
        subprocess.Popen(
            command,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process,
    ):
        try:
            accounts = (re.match(r"Sign in as (\S+) with the password (\S+)", line) for line in process.stdout)
            account = next(filter(None, accounts), None)
            assert account, (log.seek(0), log.read())
            urlopen(f"http://127.0.0.1:{port}/").close()
            yield f"http://127.0.0.1:{port}", *account.groups()
        finally:
            process.terminate()
    assert [*scratch.iterdir(), *real.iterdir()] == []


def sign_in(page, demo):
    url, email, password = demo
    page.goto(f"{url}/admin")
    expect(page.get_by_text(password)).to_be_visible()
    page.locator("[name=email]").fill(email)
    page.locator("[name=password]").fill(password)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{url}/admin")


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def press(page, name):
    page.get_by_role("button", name=name).click()


def check(page):
    page.wait_for_load_state()
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{page.url} is too wide"


def open_new_mail(page, to, words=""):
    follow(page, "Boîte aux lettres")
    mail = page.locator(".is-new").filter(has_text=to).filter(has_text=words)
    for _ in range(300):
        page.wait_for_load_state()
        if mail.count():
            break
        page.reload()
    mail.get_by_role("link").first.click()


def test_each_line_of_the_guide_opens_a_page_that_has_something_to_show(demo):
    """It comes first, since the other tests change the town."""
    guide, visitor = f"{demo[0]}/demo", build_opener(HTTPCookieProcessor())
    page = BeautifulSoup(visitor.open(guide), "lxml")
    token, names = (
        page.select_one("[name=csrf_token]")["value"],
        [each["value"] for each in page.select("[name=sight]")],
    )
    assert len(set(names)) == len(names) > 40
    for name in names:
        with visitor.open(guide, urlencode({"csrf_token": token, "sight": name}).encode()) as reply:
            assert urlsplit(reply.url).path not in ("/demo", "/sign-in", "/find"), name
            assert b'class="empty"' not in reply.read(), name


def test_a_travel_request_goes_from_its_form_through_two_reviews_to_the_staff_pages(demo, new_page):
    page = new_page(360, "fr")
    page.goto(demo[0])
    follow(page, "Demande de déplacement")
    page.get_by_label("Courriel du demandeur").fill("ada@example.org")
    page.get_by_label("Courriel du responsable").fill("chef@example.org")
    page.get_by_label("Destination").fill("Besançon")
    page.get_by_label("Coût estimé").fill("812,50")
    press(page, "Envoyer")
    reference = page.locator(".reference").inner_text()

    for reviewer, decision in (("chef@example.org", "Approuver"), ("finance@example.org", "Le budget le permet")):
        open_new_mail(page, reviewer)
        expect(page.locator(".letter")).to_have_attribute("lang", "fr")
        page.locator(".letter button").click()
        expect(page.get_by_text("Besançon")).to_be_visible()
        with page.expect_navigation():
            press(page, decision)
    follow(page, "Boîte aux lettres")
    check(page)
    open_new_mail(page, "ada@example.org")
    check(page)

    sign_in(page, demo)
    check(page)
    page.get_by_role("searchbox").fill("besancon")
    press(page, "Rechercher")
    follow(page, reference)
    expect(page.locator(".case-state")).to_have_text("Demande acceptée Acceptée")
    expect(page.get_by_text("Signatures vérifiées")).to_be_visible()
    check(page)
    for address in ("/admin/dashboard", "/admin/incidents"):
        page.goto(demo[0] + address)
        check(page)


def test_an_operator_fixes_a_bounced_address_and_reminds_the_overdue(demo, new_page):
    page = new_page(color_scheme="dark")
    sign_in(page, demo)
    badges, older = page.locator("tbody .badge"), page.locator(".pager [rel=next]")
    seen = badges.all_inner_texts()
    while older.count():
        with page.expect_navigation():
            older.click()
        seen += badges.all_inner_texts()
    for state in ("Running", "Request granted", "Cancelled", "Failed", "Overdue", "Incident"):
        assert state in " ".join(seen)

    follow(page, "Incidents")
    page.locator("main h2 a").click()
    check(page)
    follow(page, "Reassign or correct the address")
    page.get_by_label("Email address").fill("claire.fontaine@example.org")
    press(page, "Reassign")
    expect(page.locator(".error-summary")).to_contain_text("Give a reason")
    check(page)
    page.get_by_label("Reason").fill("A slip in the address")
    press(page, "Reassign")
    expect(page.locator(".trail")).to_contain_text("Reason: A slip in the address")
    expect(page.locator(".is-stuck")).to_have_count(0)

    page.goto(f"{demo[0]}/admin?q=bogota")
    page.locator("tbody th a").click()
    follow(page, "Correct the answers")
    check(page)
    page.get_by_label("My own car").check()
    page.get_by_label("Registration number").fill("AB-123-CD")
    page.get_by_label("Reason").fill("She drives to the airport")
    press(page, "Save the correction")
    expect(page.locator("main")).to_contain_text("AB-123-CD")

    follow(page, "Dashboard")
    check(page)
    page.goto(f"{demo[0]}/admin/dashboard?workflow=event-permit")
    page.locator(".stats .warning a").click()
    page.get_by_text("Dates, status and step").click()
    check(page)
    press(page, "Select all")
    press(page, "Send reminders")
    page.wait_for_url(re.compile("/bulk"))
    check(page)
    press(page, "Send reminders")
    expect(page.get_by_role("status")).to_contain_text("Done for")


def download(page, control):
    with page.expect_download() as arriving:
        control.first.click()
    return arriving.value.path().read_bytes()


def zipped(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return [archive.read(name) for name in archive.namelist()]


def test_a_permit_goes_from_its_form_to_its_pdf_and_every_kind_of_download_arrives(demo, new_page):
    page, plan = new_page(360, "fr"), b"%PDF-1.4 the safety plan"
    link, button = (partial(page.get_by_role, role) for role in ("link", "button"))
    day = f"{date.today() + timedelta(days=60):%d/%m/%Y}"  # noqa: DTZ011
    page.goto(f"{demo[0]}/f/event-permit")
    page.get_by_label("Personne ou organisme").fill("Les Amis du canal")
    page.get_by_label("Votre courriel").fill("canal@example.org")
    page.get_by_label("Téléphone").fill("+33 1 99 00 12 34")
    press(page, "Continuer")
    page.get_by_label("Nom de la manifestation").fill("Fête des écluses")
    page.get_by_label("Rues et places").fill("Quai du Nord")
    page.get_by_label("Premier jour").fill(day)
    page.get_by_label("Dernier jour").fill(day)
    page.get_by_label("Affluence").fill("800")
    page.get_by_label("J’atteste").check()
    page.get_by_label("Dossier de sécurité").set_input_files({"name": "plan.pdf", "mimeType": "", "buffer": plan})
    press(page, "Continuer")
    press(page, "Envoyer")
    reference = page.locator(".reference").inner_text()
    status_page = page.locator("main a[href*='/s/']").first.evaluate("link => link.href")
    assert "Fête des écluses" in pdf_text(download(page, page.locator("a[href*='/receipt']")))

    sign_in(page, demo)
    for reviewer, decision in (
        ("clerk@", "Le dossier est complet"),
        *((service, "Avis favorable") for service in ("police@", "roads@", "fire@")),
        ("mayor@", "Autoriser"),
    ):
        page.goto(demo[0])
        open_new_mail(page, reviewer, reference)
        page.locator(".letter button").first.click()
        assert download(page, link(name="plan.pdf")) == plan
        with page.expect_navigation():
            press(page, decision)

    page.goto(demo[0])
    open_new_mail(page, "canal@", "Fête des écluses")
    permit = download(page, link(name=".pdf"))
    assert "Les Amis du canal" in pdf_text(permit)
    page.goto(status_page)
    assert download(page, link(name="Arrêté d’autorisation")) == permit
    assert download(page, link(name="plan.pdf")) == plan
    assert reference in pdf_text(download(page, page.locator("a[href*='/receipt']")))

    page.goto(f"{demo[0]}/admin/cases/{reference}")
    assert download(page, link(name="Arrêté d’autorisation")) == permit
    assert download(page, link(name="plan.pdf")) == plan
    assert "Quai du Nord" in pdf_text(download(page, page.locator("[name=format][value=pdf]")))
    assert {plan, permit} <= set(zipped(download(page, page.locator("[name=format][value=zip]"))))

    page.goto(f"{demo[0]}/admin/exports?workflow=event-permit")
    exports = {}
    for kind in ("xlsx", "csv", "jsonl"):
        page.locator(f"#format-{kind}").check()
        exports[kind] = download(page, button(name="Télécharger"))
    assert any(reference.encode() in part for part in zipped(exports["xlsx"]))
    assert "Fête des écluses" in exports["csv"].decode()
    assert json.loads(exports["jsonl"].splitlines()[-1])["reference"] == reference

    page.goto(f"{demo[0]}/admin/privacy")
    page.locator("main [name=email]").fill("canal@example.org")
    page.keyboard.press("Enter")
    assert plan in zipped(download(page, button(name="Télécharger")))
    page.goto(f"{demo[0]}/admin/design/event-permit/source")
    assert b"key: event-permit" in download(page, link(name="Télécharger"))
