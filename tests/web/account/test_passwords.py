import pytest

from portal.errors import WrongEntry
from portal.services.identity import password_changes
from portal.services.identity.passwords import hash_new_password
from tests.support.people import PASSWORD, is_signed_in, member, sign_in

NEW = "amber lantern meadow"


def ask_for_reset(portal, email):
    return portal.open("/sign-in").click("Forgotten").submit(email=email).follow()


@pytest.mark.parametrize(
    "password",
    [
        "short one",
        "a" + " " * 20 + "b",
        "x7" * 200,
        "a" * 14,
        "123456789012",
        "Password1234!",
        "azertyuiop2027",
        "MotDePasse2026",
        "ada.lovelace1815",
        "abc123abc123",
        "1q2w3e4r5t6y",
    ],
)
def test_a_short_endless_or_obvious_password_is_refused(password):
    with pytest.raises(WrongEntry):
        hash_new_password(password, "ada.lovelace@example.org")


@pytest.mark.parametrize(
    ("password", "email"), [("パスワードは長いほうが安全です", "a@example.org"), ("k9#Tq2vLx0!m", "k@example.org")]
)
def test_any_script_will_do_and_only_an_argon2id_hash_is_kept(password, email):
    assert hash_new_password(password, email).startswith("$argon2id$")


def test_an_invitation_works_once_and_a_newer_one_replaces_it(portal):
    admin = portal.signed_in()
    page = portal.open("/admin/staff", admin).click("Invite").submit(email="Bo@example.org", new_role="clerk").follow()
    first = portal.link("bo", "p")
    page.press("Send the invitation again")
    assert portal.open(first).status == 410
    form = portal.open(link := portal.link("bo", "p"))
    assert form.post(password="short").status == 422
    form.submit(password=NEW)
    assert portal.open(link).status == 410 and form.post(password=PASSWORD).status == 410
    assert sign_in(portal, "bo", NEW).follow().url.endswith("/inbox")


def test_a_reset_tells_nothing_is_not_at_rest_and_signs_out_everywhere(portal):
    member(portal, "ada", "clerk")
    thief = sign_in(portal, "ada").client
    assert ask_for_reset(portal, "ada@example.org").text == ask_for_reset(portal, "nobody@example.org").text
    ask_for_reset(portal, "ada@example.org")
    first, second = portal.links("ada", "p")
    assert not portal.mail("nobody")
    files = portal.app.extensions["portal.settings"].data_dir.glob("portal.sqlite3*")
    assert first.rpartition("/")[2].encode() not in b"".join(file.read_bytes() for file in files)

    owner = portal.open(first).submit(password=NEW).client
    assert not is_signed_in(thief) and not is_signed_in(owner) and portal.open(second).status == 410
    assert (sign_in(portal, "ada").status, sign_in(portal, "ada", NEW).status) == (422, 303)
    assert portal.mail("ada", "password_changed")


def test_a_reset_link_expires_an_hour_after_it_was_asked_for_however_late_it_is_read(portal):
    portal.add_staff("ada", "clerk")
    ask_for_reset(portal, "ada@example.org")
    portal.clock.advance(minutes=61)
    page = portal.open(portal.link("ada", "p"))
    assert page.status == 410 and "Ask for a new link" in page.text


def test_of_two_simultaneous_uses_of_a_link_one_wins(portal, monkeypatch):
    portal.run("users", "add", "ada@example.org", "--role", "clerk")
    link = portal.link("ada", "p")
    slow, quick = portal.open(link), portal.open(link)

    def overtaken(password, email):
        monkeypatch.setattr(password_changes, "hash_new_password", hash_new_password)
        with portal.context():
            quick.submit(password=NEW)
        return hash_new_password(password, email)

    monkeypatch.setattr(password_changes, "hash_new_password", overtaken)
    assert slow.post(password=PASSWORD).status == 410 and sign_in(portal, "ada", NEW).status == 303


def test_changing_a_password_needs_the_old_one_and_closes_the_other_sessions(portal):
    member(portal, "ada", "clerk")
    here, there = sign_in(portal, "ada").client, sign_in(portal, "ada").client
    form = portal.open("/account", here).click("Change your password")
    assert form.post(current_password="wrong", password=NEW).status == 422 and is_signed_in(there)
    form.submit(current_password=PASSWORD, password=NEW)
    assert is_signed_in(here) and not is_signed_in(there)

    there = sign_in(portal, "ada", NEW).client
    portal.open("/account", here).press("Close the other sessions")
    assert is_signed_in(here) and not is_signed_in(there)


@pytest.mark.parametrize("piped", [f"{NEW}\n", f"{NEW}\r\n", f"\ufeff{NEW}\r\n", NEW])
def test_a_piped_password_reads_the_same_from_any_shell(portal, piped):
    portal.run("users", "add", "ada@example.org", "--role", "admin", "--password-stdin", stdin=piped)
    assert sign_in(portal, "ada", NEW).status == 303
