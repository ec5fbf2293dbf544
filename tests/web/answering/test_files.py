"""Files: who may read them, and when they go."""

import errno
import io
import os
import tempfile

import pytest

from portal.errors import Unavailable
from portal.store.database import atomically, execute, table
from portal.store.models.cases import CaseRow
from tests.support.answering import downloads, errors, fetched, pdf, stored_files

TWO_FILES = """
start: ask
applicant: ask.email
steps:
  ask:
    form:
      - {name: email, type: email}
      - {name: plan, type: file}
      - {name: bank, type: file, required: false, multiple: true, max: 2}
    next: check
  check:
    assign: {email: clerk@example.org}
    show: [ask.plan]
    outcomes: [ok, back]
    timeouts: [{after: 1d, do: reassign, to: {email: deputy@example.org}}]
    next: [{to: ask, when: check.outcome == "back"}, {to: done, else: true}]
  done: {}
"""
ADA = {"email": "ada@example.org"}


@pytest.fixture
def form(portal):
    portal.publish(TWO_FILES)
    return portal.open("/f/test")


def delete_case(portal, reference):
    with portal.context():
        atomically(lambda: execute(table(CaseRow).delete().filter_by(reference=reference)))


def test_a_reviewer_downloads_only_what_is_shown_and_only_while_the_task_is_theirs(portal, form):
    form.submit(**ADA, plan=pdf("plan", "Reçu <n°4>.PDF"), bank=pdf("bank"))
    task, answers = portal.task("clerk"), portal.case()["answers"]["ask"]
    file = task.click("Reçu <n°4>.PDF")
    assert fetched(file) == "plan" and file.response.mimetype == "application/octet-stream"
    assert file.response.headers["Content-Disposition"].startswith("attachment;")
    assert task.fetch(f"?file={answers['bank'][0]['key']}").status == 404
    assert portal.open(f"/f/test?file={answers['plan']['key']}&proof=é").status == 404
    portal.sweep(days=2)
    assert downloads(task) == [410] and downloads(portal.task("deputy")) == ["plan"]


def test_an_unsent_file_is_of_no_use_to_another_browser(portal, form):
    again, other = form.post(plan=pdf("plan")), portal.open("/f/test")
    assert downloads(again) == ["plan"]
    assert other.fetch(again.soup.select_one(".file-list a")["href"]).status == 404
    assert "no longer kept" in errors(other.post(**ADA, **{"plan.kept": again.values["plan.kept"]}))[0]


@pytest.mark.parametrize("more_settings", [{"PORTAL_MAX_UPLOAD_MB": "1"}])
@pytest.mark.parametrize(
    ("content", "name", "advice"),
    [
        (b"", "IMG_0001.jpg", "download it to your device first"),
        (b"%PDF-" + b"0" * 5_000_000, "big.pdf", "larger than 1 MB"),
        (b"<script>", "page.html", "not accepted"),
        (b"<html>", "scan.pdf", "not a real PDF"),
    ],
    ids=["empty", "large", "extension", "content"],
)
def test_a_wrong_file_is_refused_with_advice_and_the_rest_is_kept(portal, form, content, name, advice):
    again = form.post(**ADA, plan=(io.BytesIO(content), name), bank=pdf("bank"))
    assert again.status == 422 and advice in errors(again)[0] and again.values["email"] == ADA["email"]
    assert stored_files(portal) == downloads(again) == ["bank"]


def test_several_files_are_added_and_removed_one_by_one(portal, form):
    page = form.press("Attach and add more", bank=pdf("one", "one.pdf"))
    assert (page.status, errors(page)) == (200, [])
    page = page.press("Attach and add more", bank=[pdf("two"), pdf("three")])
    assert "the limit is 2" in errors(page)[0]
    assert downloads(page.press("Remove one.pdf")) == ["two"]


@pytest.mark.parametrize("full", ["while it arrives", "while it is stored"])
def test_a_full_disk_is_said_plainly_and_starts_nothing(portal, form, monkeypatch, full):
    def no_space(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(*((tempfile, "TemporaryFile") if full == "while it arrives" else (os, "fsync")), no_space)
        again = form.post(**ADA, plan=pdf("plan" * 10_000))
    assert again.status == 503 and "could not be stored" in errors(again)[0]
    assert not portal.cases() and not stored_files(portal)
    again.submit(plan=pdf("plan"))


@pytest.mark.every_database
def test_only_the_files_of_a_case_stay_and_they_go_with_it(portal, form):
    forgotten = portal.open("/f/test").post(plan=pdf("forgotten"))
    again = form.post(plan=pdf("replaced"))
    again.submit(**ADA, plan=pdf("plan"))
    again.submit(**ADA, plan=pdf("plan"))
    portal.sweep(days=2)
    assert stored_files(portal) == ["forgotten", "plan", "plan", "replaced"]
    portal.sweep(days=2)
    assert stored_files(portal) == downloads(portal.task("deputy")) == ["plan"]
    assert "Add it again" in errors(forgotten.post(**ADA))[0]
    delete_case(portal, portal.case()["reference"])
    portal.sweep()
    assert not stored_files(portal)


def test_a_store_that_is_away_is_asked_again(portal, form, monkeypatch):
    def away(*_):
        raise Unavailable("away")

    form.post(plan=pdf("forgotten"))
    with monkeypatch.context() as patch, pytest.raises(AssertionError):
        patch.setattr("portal.delivery.storage.FolderStorage.delete", away)
        portal.sweep(days=4)
    portal.sweep()
    assert not stored_files(portal)


def test_a_form_sent_back_keeps_its_files_and_the_history_keeps_the_replaced_one(portal, form):
    form.submit(**ADA, plan=pdf("first"), bank=pdf("bank"))
    portal.answer("clerk", "back")
    reopened = portal.task("ada")
    assert downloads(reopened) == ["first", "bank"]
    reopened.submit(plan=pdf("second"))
    assert downloads(portal.task("clerk")) == ["second"]
    portal.sweep(days=5)
    assert stored_files(portal) == ["bank", "first", "second"]


@pytest.mark.every_database
def test_a_file_handed_to_a_child_case_outlives_its_parent(portal):
    portal.publish("start: get\nsteps: {get: {form: [{name: plan, type: file}]}}", key="child")
    portal.publish("""
        start: ask
        steps:
          ask: {form: [{name: plan, type: file}], next: hand}
          hand: {workflow: child, with: {plan: ask.plan}}
    """)
    portal.start(plan=pdf("plan"))
    portal.deliver()
    for key, left in (("test", ["plan"]), ("child", [])):
        delete_case(portal, portal.case(key)["reference"])
        portal.sweep(days=5)
        assert stored_files(portal) == left
