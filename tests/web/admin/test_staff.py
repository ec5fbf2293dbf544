import threading

import pytest

from portal.errors import Refusal
from portal.services.actors import COMMAND_LINE
from portal.services.identity import accounts
from portal.store import staff
from tests.support.people import REVIEW, give_password, is_signed_in, logged, member, sign_in


@pytest.fixture
def admin(portal):
    client = portal.signed_in()
    give_password(portal, 1)
    return lambda path="": portal.open("/admin/staff" + path, client)


@pytest.mark.every_database
def test_rights_given_to_a_role_hold_at_once_and_are_logged(portal, admin):
    portal.publish(REVIEW)
    assert "clerk Nobody Room booking" in admin("/rights").text
    clerk = portal.signed_in("clerk")
    form = admin("/rights").click("Room booking")

    def reach():
        return [clerk.get(path).status_code for path in ("/admin", "/admin/new", "/admin/design", "/admin/staff")]

    assert reach() == [403, 403, 403, 403]
    form.submit(read="clerk")
    assert reach() == [200, 403, 403, 403]
    assert form.post(design="clerk").status == 409
    admin("/rights/test").submit(read=[], operate="clerk", design="clerk")
    assert reach() == [200, 200, 200, 403]
    admin().click("clerk@").press("Save the roles", roles=[], new_role="archives")
    assert reach() == [403, 403, 403, 403]
    assert logged(portal, "rights.") == ["rights.changed"] * 2 and "user.roles_changed" in logged(portal)


def test_a_stale_page_does_not_give_back_a_role(portal, admin):
    portal.add_staff("bo", "clerk", "finance")
    page = admin().click("bo@")
    portal.run("users", "roles", "bo@example.org", "clerk")
    assert page.press("Save the roles", new_role="archives").status == 409
    assert "bo@example.org\tinvited\tclerk\n" in portal.run("users", "list").output


def test_disabling_signs_out_everywhere_for_good(portal, admin):
    member(portal, "bo", "clerk")
    laptop, phone = sign_in(portal, "bo").client, sign_in(portal, "bo").client
    page = admin().click("bo@").press("Disable the account")
    assert not is_signed_in(laptop) and sign_in(portal, "bo").status == 422
    page.press("Enable the account")
    assert not is_signed_in(phone) and sign_in(portal, "bo").status == 303


def test_wrong_invitations_say_what_to_mend_and_names_stay_text(portal, admin):
    form = admin("/new")
    for typed in ({"email": "bo"}, {"name": "x" * 201}, {"new_role": "r" * 65}):
        page = form.post(**{"email": "bo@example.org", **typed})
        assert page.status == 422 and page.soup.select_one("[aria-invalid]")["name"] in typed
    form.submit(email="bo@example.org", name="<b>Bo</b>\r\nBcc: x")
    assert "<b>Bo</b> Bcc: x" in admin().text
    assert "already has an account" in form.submit(email="BO@example.org").follow().text


def test_the_last_administrator_cannot_lock_everyone_out(portal, admin):
    portal.add_staff("invited", "admin")
    own = admin("/1")
    for page in (own.press("Disable the account"), own.press("Save the roles", roles=[])):
        assert page.status == 422 and "last administrator" in page.text
    assert "last administrator" in portal.run("users", "disable", "admin@example.org", exit=1).output
    member(portal, "bo", "admin")
    assert not is_signed_in(own.press("Disable the account").client)


@pytest.mark.every_database
def test_two_administrators_who_disable_each_other_at_once_leave_one(portal, monkeypatch):
    admins, site = [member(portal, name, "admin") for name in ("ada", "bo")], portal.site
    members_of, lock_tenant = staff.members_of, accounts.lock_tenant
    first_has_counted, second_has_come, refused = threading.Event(), threading.Event(), []

    def count(*arguments):
        found = members_of(*arguments)
        if first_has_counted.is_set():
            second_has_come.set()
        else:
            first_has_counted.set()
            assert second_has_come.wait(30)
        return found

    def lock(tenant_id):
        if first_has_counted.is_set():
            second_has_come.set()
        lock_tenant(tenant_id)

    def disable(user_id):
        with portal.context():
            try:
                accounts.set_disabled(site, user_id, True, COMMAND_LINE)
            except Refusal:
                refused.append(user_id)

    monkeypatch.setattr(staff, "members_of", count)
    monkeypatch.setattr(accounts, "lock_tenant", lock)
    first = threading.Thread(target=disable, args=admins[:1])
    first.start()
    assert first_has_counted.wait(30)
    disable(admins[1])
    first.join()
    assert refused == admins[1:]
