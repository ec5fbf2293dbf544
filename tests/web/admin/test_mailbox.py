"""Without a mail server, admins read the portal's mail in its own pages."""

import pytest

from portal.assets import EXAMPLES
from tests.support.driver import events

REQUEST = {"email": "ada@example.org", "manager": "manager@example.org", "destination": "Lyon", "amount": "80"}


@pytest.fixture
def started(portal):
    portal.publish((EXAMPLES / "travel.yaml").read_text())
    portal.start("travel", **REQUEST)
    portal.deliver()
    return portal


@pytest.mark.every_database
def test_the_trail_names_the_admin_who_uses_a_link(started):
    admin = started.signed_in("admin")
    mail = started.open("/admin/mailbox", admin).click("manager@example.org")
    assert "/t/" not in mail.response.text
    mail.post().follow().submit(outcome="approve")

    case = started.case()
    assert events(case, "mailbox.opened")[0]["actor"] == "admin@example.org"
    page = started.open("/admin", admin).click(case["reference"])
    assert "A link meant for manager@example.org was opened from the local mailbox." in page.text
    assert "by admin@example.org, on behalf of manager@example.org" in page.text
    assert "Signatures verified" in page.text


def test_only_admins_read_it(started):
    started.grant("clerk", "operate", "travel")
    assert started.app.test_client().get("/admin/mailbox").status_code == 302
    assert started.open("/admin/mailbox", started.signed_in("clerk")).status == 403


def test_a_mail_that_is_not_there_is_not_found(started):
    admin = started.signed_in("admin")
    for path in ("999", "0", "1/attachments/3"):
        assert started.open(f"/admin/mailbox/{path}", admin).status == 404


@pytest.mark.parametrize("more_settings", [{"PORTAL_SMTP_URL": "smtp://127.0.0.1:9"}])
def test_there_is_no_mailbox_beside_a_mail_server(portal):
    admin = portal.signed_in("admin")
    assert portal.open("/admin/mailbox", admin).status == 404
    assert "Mailbox" not in portal.open("/admin", admin).text
