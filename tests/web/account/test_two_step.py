from dataclasses import dataclass

import pyotp
import pytest

from tests.support.people import PASSWORD, is_signed_in, logged, member, sign_in


@dataclass
class Phone:
    portal: object
    key: str
    recovery_codes: list = ()

    def code(self):
        return pyotp.TOTP(self.key).at(self.portal.clock.now())


@pytest.fixture
def phone(portal):
    member(portal, "ada", "clerk")
    page = portal.open("/account", sign_in(portal, "ada").client).click("Turn on two-step")
    phone = Phone(portal, page.soup.code.get_text().replace(" ", ""))
    assert page.post(code="", current_password=PASSWORD).status == 422
    assert page.post(code=phone.code(), current_password="wrong").status == 422
    done = page.post(code=phone.code(), current_password=PASSWORD)
    phone.recovery_codes = [code.get_text() for code in done.soup.select(".recovery-codes code")]
    portal.clock.advance(seconds=60)
    return phone


def test_a_password_alone_opens_nothing_and_no_code_works_twice(portal, phone):
    asked = sign_in(portal, "ada").follow()
    assert not is_signed_in(asked.client)
    code = phone.code()
    assert is_signed_in(asked.submit(code=f"{code[:3]} {code[3:]}").client)

    asked = sign_in(portal, "ada").follow()
    assert asked.post(code=code).status == asked.post(code="é").status == 422
    inbox = asked.submit(code=phone.recovery_codes[0].upper()).follow()
    assert "9 recovery codes are left" in inbox.click("My account").text
    assert sign_in(portal, "ada").follow().post(code=phone.recovery_codes[0]).status == 422

    stored = b"".join(file.read_bytes() for file in portal.app.extensions["portal.settings"].data_dir.glob("portal.*"))
    assert phone.key.encode() not in stored and phone.recovery_codes[1].encode() not in stored


@pytest.mark.parametrize("more_settings", [{"PORTAL_RATE_LIMITS": "on"}])
def test_codes_cannot_be_tried_at_length_nor_long_after_the_password(portal, phone):
    asked = sign_in(portal, "ada").follow()
    assert [asked.post(code="x").status for _ in range(8)][-1] == 429 and asked.post(code=phone.code()).status == 429
    portal.clock.advance(minutes=16)
    assert "start again" in asked.post(code=phone.code()).text and not is_signed_in(asked.client)


def test_its_owner_turns_it_off_with_their_password(portal, phone):
    account = sign_in(portal, "ada").follow().submit(code=phone.code()).follow().click("My account")
    assert account.press("Turn off two-step", current_password="wrong").status == 422
    account.press("Turn off two-step", current_password=PASSWORD)
    assert is_signed_in(sign_in(portal, "ada").client)
    assert len(portal.mail("ada", "second_factor_changed")) == 2


def test_a_new_password_leaves_it_on_and_an_administrator_can_turn_it_off(portal, phone):
    portal.run("users", "reset", "ada@example.org", "--password-stdin", stdin=PASSWORD)
    assert not is_signed_in(sign_in(portal, "ada").client)
    portal.open("/admin/staff", portal.signed_in()).click("ada@").press("Turn off two-step")
    assert is_signed_in(sign_in(portal, "ada").client) and "user.second_factor_off" in logged(portal)
