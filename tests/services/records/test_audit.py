import json

import pytest

from portal import current
from portal.engine.rescue import Cancel
from portal.services.actors import PORTAL
from portal.services.records.seals import seal_what_moved
from portal.services.sites import record_site_event
from portal.store import seals, site_log
from portal.store.database import atomically
from tests.conftest import SECRET
from tests.guarantees.interleaving import overtake
from tests.guarantees.scenes import in_context
from tests.support.filing import everything_stored, file_case, tamper

FLOW = """
    start: ask
    steps:
      ask: {form: [{name: what}], next: first}
      first: {assign: {email: bo@example.org}, outcomes: [ok], next: second}
      second: {assign: {email: cy@example.org}, outcomes: [ok]}
"""


@pytest.fixture
def case(portal):
    portal.publish(FLOW)
    return file_case(portal, what="Original")


def complaints(portal, *options):
    return portal.run("audit", "verify", *options, exit=1).stderr.splitlines()


def kept_copy(portal, tmp_path):
    (file := tmp_path / "seals.jsonl").write_text(portal.run("audit", "seal").stdout)
    return file


def wind_back(portal, case):
    """Put back the genuine, signed head that the case had earlier."""
    head = f"event_count = {case.event_count}, last_mac = '{case.last_mac}', signed_head = '{case.signed_head}'"
    tamper(portal, f"DELETE FROM events WHERE number > {case.event_count}", f"UPDATE cases SET {head}")


@pytest.mark.every_database
def test_a_case_deleted_after_a_seal_is_named_and_a_forged_tombstone_does_not_help(portal, case):
    portal.sweep()
    portal.run("audit", "verify")
    tamper(portal, "DELETE FROM cases")
    assert complaints(portal) == [f"{case.reference}: It was deleted, and not by retention."]
    tamper(portal, f"INSERT INTO tombstones VALUES ({case.id}, '{case.reference}', '2027-01-01 00:00:00', '')")
    assert case.reference in complaints(portal)[0]


def test_a_case_wound_back_to_an_earlier_genuine_head_is_named(portal, case):
    portal.run("privacy", "hold", case.reference)
    portal.run("privacy", "hold", case.reference, "--release")
    portal.sweep()
    wind_back(portal, case)
    assert complaints(portal) == [f"{case.reference}: Its trail is not the one that was sealed."]


def test_the_next_command_does_not_sign_over_a_cut_trail(portal, case):
    last = f"(SELECT mac FROM events WHERE number = {case.event_count - 1})"
    cut = f"DELETE FROM events WHERE number = {case.event_count}"
    tamper(portal, cut, f"UPDATE cases SET event_count = event_count - 1, last_mac = {last}")
    portal.perform(Cancel())
    assert case.reference in complaints(portal)[0]


@pytest.mark.every_database
def test_a_seal_lists_only_what_moved(portal, case, monkeypatch):
    monkeypatch.setattr(seals, "CASES_PER_SEAL", 2)
    others = [file_case(portal, what="x").reference for _ in range(2)]
    portal.sweep()
    portal.sweep()
    portal.perform(Cancel(), case.reference)
    lines = map(json.loads, portal.run("audit", "seal").stdout.splitlines())
    sealed = [[head[1] for head in line["heads"]["cases"]] for line in lines]
    assert sealed == [[case.reference, others[0]], [others[1]], [case.reference]]
    portal.run("audit", "verify")


def test_a_seal_that_was_edited_or_removed_shows(portal, case):
    for _ in range(3):
        portal.sweep()
        file_case(portal, what="x")
    tamper(portal, """UPDATE seals SET heads = '{"cases":[],"logs":[]}' WHERE number = 1""")
    tamper(portal, "DELETE FROM seals WHERE number = 2")
    assert complaints(portal) == ["Seal 1: It was altered.", "Seal 2: It is missing."]


@pytest.mark.every_database
def test_the_copy_kept_elsewhere_names_a_case_deleted_with_its_seals(portal, case, tmp_path):
    copy = kept_copy(portal, tmp_path)
    portal.answer("bo")
    copy.write_bytes(b"\xef\xbb\xbf" + copy.read_bytes().replace(b"\n", b"\r\n\r\n"))
    portal.run("audit", "verify", "--against", copy)
    tamper(portal, "DELETE FROM cases", "DELETE FROM seals")
    portal.run("audit", "verify")
    assert [line.partition(":")[0] for line in complaints(portal, "--against", copy)] == ["Seal 1", case.reference]


@pytest.mark.parametrize(("content", "said"), [("", "holds no seal"), ('\n{"number": 1}', "Line 2"), ("[", "Line 1")])
def test_a_file_that_is_no_copy_of_the_seals_is_refused(portal, tmp_path, content, said):
    (file := tmp_path / "seals.jsonl").write_text(content)
    assert said in complaints(portal, "--against", file)[0]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE site_events SET actor = 'eve@example.org' WHERE number = 2",
        "UPDATE site_events SET data = '{}' WHERE number = 1",
        "UPDATE site_events SET type = 'user.signed_in' WHERE number = 2",
        "DELETE FROM site_events WHERE number = 1",
        "DELETE FROM site_events WHERE number = 2",
        "DELETE FROM site_logs",
    ],
)
def test_a_change_to_the_site_log_shows(portal, case, statement):
    portal.run("export", "test")
    portal.run("audit", "verify")
    tamper(portal, statement)
    assert complaints(portal)[0].startswith("Site log (default): ")


@pytest.mark.every_database
def test_the_next_entry_does_not_sign_over_a_cut_site_log(portal, case):
    portal.run("export", "test")
    head = "UPDATE site_logs SET event_count = 1, last_mac = (SELECT mac FROM site_events WHERE number = 1)"
    tamper(portal, "DELETE FROM site_events WHERE number = 2", head)
    portal.run("export", "test")
    assert complaints(portal) == ["Site log (default): The end of the trail is missing or was replaced."]


def test_a_site_log_removed_whole_shows_once_sealed(portal, case):
    portal.sweep()
    tamper(portal, "DELETE FROM site_events", "DELETE FROM site_logs")
    assert complaints(portal) == ["Site log (default): Its trail is not the one that was sealed."]


def test_everything_verifies_after_a_rotation_even_if_the_old_secret_was_mislaid_for_a_while(portal, case, monkeypatch):
    portal.sweep()
    monkeypatch.setenv("PORTAL_SECRET_KEY", "the secret that follows the first one")
    portal.run("privacy", "hold", case.reference)
    portal.run("audit", "seal")
    assert all("a secret that this portal does not have" in line for line in complaints(portal))
    monkeypatch.setenv("PORTAL_OLD_SECRET_KEYS", SECRET)
    portal.run("audit", "verify")


def test_the_log_page_filters_pages_and_verifies(portal, case, monkeypatch):
    monkeypatch.setattr("portal.services.records.audit.LOG_PAGE", 2)
    admin = portal.signed_in()
    portal.run("export", "test", "--format", "csv")
    page = portal.open("/admin/log", admin)
    assert "Cases exported Command line Workflow test Format csv" in page.text
    assert "Version 1" not in page.text and "Version 1" in page.click("Older entries").text
    assert "Format csv" not in portal.open("/admin/log?type=user.added&before=x", admin).text
    assert "The log verifies" in page.click("Verify the log").text
    tamper(portal, "DELETE FROM site_events WHERE number = 2")
    assert "Event 2 is missing" in page.click("Verify the log").text


@pytest.mark.every_database
def test_a_case_that_moves_while_it_is_being_sealed_is_in_the_next_seal(portal, case):
    overtake(in_context(portal, seal_what_moved), lambda: portal.perform(Cancel()), at="INSERT INTO seals")
    last = json.loads(portal.run("audit", "seal").stdout.splitlines()[-1])
    assert [head[2] for head in last["heads"]["cases"]] == [portal.stored().event_count]


@pytest.mark.every_database
def test_two_nodes_that_seal_or_log_at_once_keep_one_chain(portal, case):
    site = portal.site

    def read_then_log():
        site_log.flaw_in_log(current.settings().keyring, site.id)
        record_site_event(site, "user.signed_in", PORTAL)

    for work in (seal_what_moved, lambda: atomically(read_then_log)):
        assert overtake(in_context(portal, work), in_context(portal, work)) == (None, None)
    portal.run("audit", "verify")
    assert sum(row.startswith("site_events") for row in everything_stored(portal).splitlines()) == 3
