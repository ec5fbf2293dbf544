import re
from datetime import UTC, datetime

import pytest

from portal.services.sites import site_by_slug
from tests.support.people import PASSWORD, REVIEW, is_signed_in, member, sign_in


def tenant(portal, slug, *options):
    portal.run("tenants", "add", slug, *options)
    portal.app.extensions.pop("portal.sites", None)  # as a few seconds would
    with portal.context():
        return site_by_slug(slug)


@pytest.mark.parametrize(
    ("options", "at"), [((), "http://localhost/org/lyon"), (("--host", "Lyon.localhost"), "http://lyon.localhost")]
)
def test_a_tenant_has_its_own_address_workflows_staff_and_language(portal, options, at):
    portal.publish(REVIEW.replace("Room booking", "Default’s own"))
    portal.add_staff("bo", "clerk")
    lyon = tenant(portal, "lyon", "--name", "Ville de Lyon", "--language", "fr", *options)
    portal.publish(REVIEW, site=lyon)
    member(portal, "ada", "clerk", "admin", site=lyon)

    home = portal.open(at)
    assert "Ville de Lyon" in home.text and "Default’s own" not in home.text
    for days in ("", "5"):
        assert home.click("Réservation de salle").submit(room="A", days=days).follow().url.startswith(f"{at}/c/")
    assert not portal.mail("bo") and all(got.link.startswith(f"{at}/") for got in portal.mail("ada"))
    link = portal.link("ada")
    assert (portal.open(link).status, portal.open(link.replace(at, "http://localhost")).status) == (200, 404)

    task = (
        portal.open(portal.mail("ada", "role_task")[0].link).submit(email="ada@example.org", password=PASSWORD).follow()
    )
    assert "Vérifier la demande" in task.text and not is_signed_in(task.client)
    assert sign_in(portal, "ada").status == 422
    staff_pages = [task.fetch(anchor["href"]) for anchor in task.soup.select(".staff-nav a")]
    for page in (home, task, *staff_pages):
        addresses = re.findall(r'(?:href|src|action)="(/[^"]*)', page.response.text)
        assert page.status == 200 and all(each.startswith(at.partition("localhost")[2]) for each in addresses), page.url


def test_one_browser_is_signed_in_to_each_tenant_apart(portal):
    member(portal, "ada", "clerk")
    member(portal, "ada", "clerk", site=tenant(portal, "lyon"))
    client = sign_in(portal, "ada", client=sign_in(portal, "ada").client, at="/org/lyon").client
    portal.open("/inbox", client).press("Sign out")
    assert is_signed_in(client, "/org/lyon") and not is_signed_in(client)


def test_an_address_that_is_no_tenants_finds_nothing_and_an_old_prefix_still_works(portal):
    tenant(portal, "lyon", "--host", "lyon.localhost")
    tenant(portal, "nice")
    wrong = ("/org/paris/", "/org/paris/healthz", "/org/default/", "/org/", "http://lyon.localhost/org/nice/")
    assert {portal.open(address).status for address in wrong} == {404}
    assert portal.open("/org/lyon/").status == 200


@pytest.mark.every_database
def test_a_wrong_tenant_is_refused_with_its_cause_and_leaves_nothing(portal):
    tenant(portal, "lyon", "--host", "lyon.localhost")
    refusals = {
        ("lyon",): "already exists",
        ("Nice!",): "small letters",
        ("nice", "--host", "https://nice.localhost/"): "host name alone",
        ("nice", "--host", "lyon.localhost"): "another tenant’s address",
        ("nice", "--host", "localhost"): "another tenant’s address",
        ("nice", "--time-zone", "../etc"): "Europe/Paris",
        ("nice", "--country", "ZZ"): "country code",
        ("nice", "--language", "xx"): "en, fr",
    }
    for arguments, cause in refusals.items():
        assert cause in portal.run("tenants", "add", *arguments, exit=1).output
    portal.run("tenants", "set", "lyon", "--host", "", "--name", "Lyon")
    listed = portal.run("tenants", "list").output.splitlines()
    assert listed == ["default\thttp://localhost\tPortal", "lyon\thttp://localhost/org/lyon\tLyon"]


def test_the_calendar_that_an_administrator_chooses_counts_the_deadlines(portal):
    portal.clock.set(datetime(2027, 3, 25, 9, tzinfo=UTC))
    portal.publish(REVIEW.replace("after: 5d", "after: 3 business days"))
    page = portal.open("/admin/region", portal.signed_in("ada", "admin"))
    assert "tenant" not in page.text.lower() and page.post(country="France").status == 422
    assert "29 March 2027" in page.submit(country="fr", time_zone="Europe/Paris").follow().text
    portal.start(room="A", days="5")
    assert "Due 31 Mar 2027, 10:00" in page.click("Inbox").text
