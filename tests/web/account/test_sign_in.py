import unicodedata

import pytest

from portal.services.identity import sign_in as proofs
from tests.support.people import PASSWORD, REVIEW, is_signed_in, logged, member, sign_in


def test_signing_in_leads_back_to_the_page_asked_for_and_signing_out_ends_every_copy_of_the_cookie(portal, client):
    portal.add_staff("ada", "clerk", password="café violet kettle")
    typed = {"email": " Ada@Example.org", "password": unicodedata.normalize("NFD", "café violet kettle")}
    inbox = portal.open("/inbox?show=mine", client).submit(**typed).follow()
    assert inbox.url.endswith("/inbox?show=mine")
    copy = portal.app.test_client()
    copy.set_cookie("portal", client.get_cookie("portal").value)
    assert is_signed_in(copy)
    inbox.press("Sign out")
    assert not is_signed_in(client) and not is_signed_in(copy)
    assert logged(portal) == ["user.added", "user.signed_in"]


def test_a_refusal_does_not_tell_whether_the_address_has_an_account(portal):
    member(portal, "ada", "clerk")
    member(portal, "left", "clerk")
    portal.add_staff("invited", "clerk")
    portal.run("users", "disable", "left@example.org")
    pages = [sign_in(portal, *attempt) for attempt in (("ada", "wrong"), ("nobody",), ("left",), ("invited", ""))]
    assert {(page.status, page.text) for page in pages} == {(422, pages[0].text)}
    assert "The email address or the password is wrong." in pages[0].text and PASSWORD not in pages[1].response.text
    assert logged(portal).count("user.sign_in_refused") == 4


def test_staff_who_only_answer_tasks_go_from_the_admin_address_to_their_inbox(portal):
    for name, page in (("clerk", "/inbox"), ("admin", "/admin")):
        member(portal, name, name)
        signed_in = portal.open("/admin", portal.app.test_client()).submit(
            email=f"{name}@example.org", password=PASSWORD
        )
        assert signed_in.response.location == page


def test_next_never_leads_off_the_site(portal):
    client = portal.signed_in("ada", "clerk")
    elsewhere = ("https://example.net", "//example.net", "/\\example.net", "/\t/example.net", "javascript:x", "/a\n")
    for address in elsewhere:
        assert client.get("/sign-in", query_string={"next": address}).location == "/inbox"


@pytest.mark.parametrize("more_settings", [{"PORTAL_RATE_LIMITS": "on"}])
def test_guessing_is_throttled_without_shutting_the_owner_out(portal, monkeypatch):
    monkeypatch.setattr(proofs, "BY_CLIENT_AND_ADDRESS", proofs.Limit("pair", 2, proofs.BY_ADDRESS.period))
    member(portal, "ada", "clerk")
    tries = [PASSWORD, "wrong", "wrong", PASSWORD]
    assert [sign_in(portal, "ada", password).status for password in tries] == [303, 422, 422, 429]
    elsewhere = portal.app.test_client()
    elsewhere.environ_base["REMOTE_ADDR"] = "192.0.2.7"
    assert sign_in(portal, "ada", client=elsewhere).status == 303
    portal.clock.advance(minutes=16)
    assert sign_in(portal, "ada").status == 303


@pytest.mark.parametrize("more_settings", [{"PORTAL_SESSION_IDLE": "", "PORTAL_SESSION_LIFETIME": ""}])
def test_a_session_ends_after_half_an_hour_idle_or_twelve_hours_in_all(portal):
    idle, busy, seen = portal.signed_in("ada", "clerk"), portal.signed_in("bo", "clerk"), []
    for turn in range(25):
        portal.clock.advance(minutes=29)
        seen.append(is_signed_in(busy))
        assert turn != 1 or not is_signed_in(idle)
    assert seen == [True] * 24 + [False]


def test_a_password_changed_while_the_old_one_is_checked_opens_no_session(portal, monkeypatch):
    member(portal, "ada", "clerk")

    def right_but_slow(stored, password):
        portal.run("users", "reset", "ada@example.org", "--password-stdin", stdin="amber lantern meadow\n")
        return True

    monkeypatch.setattr(proofs, "is_right_password", right_but_slow)
    assert not is_signed_in(sign_in(portal, "ada").client)


def test_an_account_with_no_role_is_an_applicant_whom_a_form_knows(portal):
    portal.publish("sign_in: true" + REVIEW)
    member(portal, "zoe")
    form = portal.open("/f/test").submit(email="zoe@example.org", password=PASSWORD).follow()
    form.submit(room="A")
    assert portal.case()["initiator"] == "zoe@example.org" and portal.mail("zoe", "receipt")
    assert [form.fetch(path).status for path in ("/inbox", "/admin", "/account")] == [403, 403, 200]


@pytest.mark.parametrize(
    ("base_url", "name", "path"),
    [("https://localhost", "__Host-portal", "/"), ("https://localhost/in", "__Secure-portal", "/in")],
)
def test_over_https_the_cookie_is_bound_to_the_host_where_browsers_allow_it(client, base_url, name, path):
    cookie = client.get(f"{base_url}/sign-in").headers["Set-Cookie"]
    assert cookie.startswith(f"{name}=") and f"; Secure; HttpOnly; Path={path}; SameSite=Lax" in cookie


@pytest.mark.parametrize("path", ["/f/test", "/sign-in"])
def test_a_post_from_another_site_which_comes_without_the_cookie_does_not_replace_it(portal, client, path):
    portal.publish(REVIEW)
    assert "Set-Cookie" not in client.post(path, headers={"Sec-Fetch-Site": "cross-site"}).headers
    assert "Set-Cookie" in client.get(path, headers={"Sec-Fetch-Site": "cross-site"}).headers
