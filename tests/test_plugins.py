import sys
from decimal import Decimal

import pytest

from portal import plugins
from tests.guarantees.scenes import begin
from tests.support.driver import open_incidents

PLUGIN = """
import portal

heard = []

@portal.action("budget")
def budget(context):
    return {"asked_by": context.answers["request"]["email"], "case": context.reference}

@portal.listener("case.completed")
def note(event):
    heard.append((event.type, event.reference))
"""
CALL = "budget: {call: budget, attempts: 1}"


@pytest.fixture
def site_packages(tmp_path, monkeypatch):
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "town_hall.py").write_text(PLUGIN)
    (folder / "broken.py").write_text("raise KeyError('LDAP_URL')")
    monkeypatch.syspath_prepend(folder)
    yield folder
    sys.modules.pop("town_hall", None)


def by_setting(folder, monkeypatch):
    monkeypatch.setenv("PORTAL_PLUGINS", "json, town_hall,")


def by_entry_point(folder, monkeypatch):
    (info := folder / "town_hall-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: town-hall\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[portal.plugins]\ntown_hall = town_hall\n")


@pytest.mark.parametrize("install", [by_setting, by_entry_point])
def test_a_plugins_action_and_listener_run(portal, site_packages, monkeypatch, install):
    reference = begin(portal, CALL)
    install(site_packages, monkeypatch)
    portal.run("sweep")
    assert portal.case()["answers"]["budget"] == {"asked_by": "ada@example.org", "case": reference}
    assert sys.modules["town_hall"].heard == [("case.completed", reference)]


@pytest.mark.parametrize(("name", "cause"), [("absent", "No module named"), ("broken", "LDAP_URL")])
def test_a_plugin_that_cannot_be_imported_is_one_clear_line(portal, site_packages, monkeypatch, name, cause):
    monkeypatch.setenv("PORTAL_PLUGINS", name)
    [line] = portal.run("sweep", exit=1).stderr.splitlines()
    assert name in line and cause in line


def test_a_workflow_can_call_registered_names_only(portal):
    begin(portal, CALL.replace("call: budget", "call: print"))
    portal.deliver()
    assert "No plugin has registered the action “print”" in portal.case()["incidents"][0]["message"]


def test_a_result_keeps_its_decimals_exact(portal):
    plugins.action("budget")(lambda context: {"left": Decimal("1200.10"), "rate": 0.1})
    begin(portal, "budget: {call: budget, next: total}\ntotal: {set: {sum: budget.left + budget.rate}}")
    portal.deliver()
    assert portal.case()["answers"]["total"] == {"sum": "1200.20"}


def test_a_result_that_cannot_be_stored_is_an_incident_at_once(portal):
    endless = {}
    endless["again"] = endless
    results = [[1], {"a": object()}, {"a": float("nan")}, {"a": "x" * 1_000_001}, endless]
    plugins.action("budget")(lambda context: results[context.item])
    begin(portal, "budget: {call: budget, for_each: '[0, 1, 2, 3, 4]'}")
    portal.deliver()
    assert open_incidents(portal.case()) == ["budget"] * len(results)
    assert all("cannot be stored" in incident["message"] for incident in portal.case()["incidents"])
