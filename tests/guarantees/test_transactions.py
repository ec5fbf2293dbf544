"""What no caller can do to a transaction, and what a rolled-back one leaves behind."""

import re
from pathlib import Path

import pytest
from sqlalchemy.exc import IntegrityError

from portal.engine.rescue import Cancel
from portal.errors import Stale
from portal.i18n import Message
from portal.loader import load_workflow
from portal.services.actors import COMMAND_LINE
from portal.services.commands import perform
from portal.services.sites import all_sites, forget_sites, site_by_slug
from portal.services.workflows import publish
from portal.store import cases, sites
from portal.store.database import atomically, end_reading
from portal.web.admin.drawing import diagram_of
from tests.guarantees.scenes import ONE_REVIEW, another_case, begin, overwrite, rows

ROOT = Path(__file__).parents[2]
FORM = "start: ask\nsteps:\n  ask: {title: %s, form: [{name: name, label: %s}]}"


def refused_after(work):
    def refuse():
        work()
        raise Stale(Message("Nothing was changed."))

    with pytest.raises(Stale):
        atomically(refuse)


def test_a_refused_publishing_leaves_nothing_for_the_next_version_with_its_id(portal):
    portal.run("tenants", "add", "other")
    draft = load_workflow("format: 1\nkey: test\n" + FORM % ("Secret", "Secret"))
    with portal.app.test_request_context():
        forget_sites()
        ours, other = site_by_slug(), site_by_slug("other")
        refused_after(lambda: diagram_of(publish(ours, draft, COMMAND_LINE)[0]))
    theirs = portal.publish(FORM % ("Theirs", "Theirs"), site=other)
    assert "Secret" not in portal.open("/org/other/f/test").text
    with portal.app.test_request_context():
        assert "Theirs" in repr(diagram_of(theirs))


def test_a_tenant_that_was_rolled_back_is_not_remembered(portal):
    with portal.context():
        forget_sites()
        refused_after(lambda: (sites.add_tenant("ghost"), all_sites()))
        assert [site.slug for site in all_sites().values()] == ["default"]


def test_only_the_cache_keeps_what_the_database_said():
    """The others share clients, settings, a webhook's replies, and events between threads."""
    sharing = {
        str(file.relative_to(ROOT / "portal"))
        for folder in ("store", "services", "web", "designer")
        for file in (ROOT / "portal" / folder).rglob("*.py")
        if re.search(r"current\.shared\(|extensions\.setdefault", file.read_text())
    }
    others = {
        "services/outbox.py",
        "services/mail/mailing.py",
        "services/action_timeouts.py",
        "services/tables/remote.py",
    }
    assert sharing == {"store/caching.py", *others}


def test_a_transaction_cannot_be_ended_halfway(portal):
    def work():
        sites.add_tenant("first")
        end_reading()
        sites.add_tenant("second")

    with portal.context(), pytest.raises(RuntimeError, match="end_reading"):
        atomically(work)
    assert len(rows(portal, "tenants")) == 1


@pytest.mark.parametrize("earlier", [cases.case_by_id, cases.lock_case])
def test_a_case_is_locked_first_or_not_at_all(portal, earlier):
    begin(portal, ONE_REVIEW)
    another_case(portal)
    one, other = (row.id for row in rows(portal, "cases"))
    with portal.context(), pytest.raises(RuntimeError, match="first statement"):
        atomically(lambda: (earlier(one), perform(other, Cancel())))
    assert {row.state for row in rows(portal, "cases")} == {"running"}


def test_a_command_may_join_the_transaction_that_holds_its_case(portal):
    case_id = portal.stored(begin(portal, ONE_REVIEW)).id
    with portal.context():
        atomically(lambda: (cases.locked_case(case_id), perform(case_id, Cancel())))
    assert portal.case()["state"] == "cancelled"


@pytest.mark.every_database
@pytest.mark.parametrize("columns", [["tenant_id"], ["workflow_id"], ["version_id"], ["workflow_id", "version_id"]])
def test_the_database_refuses_a_case_whose_parts_belong_to_two_tenants(portal, columns):
    begin(portal, ONE_REVIEW)
    portal.run("tenants", "add", "other")
    with portal.context():
        forget_sites()
        other = site_by_slug("other")
    version = portal.publish(FORM % ("Theirs", "Theirs"), site=other)
    theirs = {"tenant_id": other.id, "workflow_id": version.workflow_id, "version_id": version.id}
    with pytest.raises(IntegrityError):
        overwrite(portal, "cases", {}, **{name: theirs[name] for name in columns})
