import io
import zipfile
from pathlib import Path

import pytest

import portal as package
from portal.delivery.clamav import Scanner, Verdict
from portal.services.files.scanning import ScanPending
from portal.services.mail import mailing
from portal.services.sites import site_by_slug
from portal.store import outbox
from portal.store.models.outbox import JobRow
from tests.support.clamd import MARK, Clamd
from tests.support.driver import events
from tests.support.filing import file_case, stored_file

pytestmark = pytest.mark.system

WORKFLOW = """
start: ask
applicant: ask.email
steps:
  ask:
    form: [{name: email, type: email}, {name: plan, type: file}]
    next: copy
  copy:
    notify: {to: office@example.org, subject: Plan, body: Here it is., attach: [ask.plan]}
    next: done
  done: {status: Done}
"""
CLEAN, INFECTED = b"A harmless plan", b"A plan with " + MARK


@pytest.fixture
def clamd(tmp_path):
    daemon = Clamd(tmp_path / "clamd")
    yield daemon
    daemon.stop()


@pytest.fixture
def more_settings(clamd):
    return {"PORTAL_CLAMAV_URL": clamd.url}


@pytest.fixture
def staff(portal):
    portal.publish(WORKFLOW)
    return portal.signed_in()


def send(portal, content):
    return portal.open("/f/test").post(email="ada@example.org", plan=(io.BytesIO(content), "plan.txt"))


def download(portal, staff, query=""):
    case = portal.case()
    return staff.get(f"/admin/cases/{case['reference']}/files/{case['answers']['ask']['plan']['key']}{query}")


def case_page(portal, staff):
    return portal.open(f"/admin/cases/{portal.case()['reference']}", staff)


def exported(portal, staff):
    token = case_page(portal, staff).soup.select_one("[name=csrf_token]")["value"]
    asked = {"csrf_token": token, "reference": portal.case()["reference"], "format": "zip"}
    archive = zipfile.ZipFile(io.BytesIO(staff.post("/admin/exports/case", data=asked).data))
    return {name.split("/")[-1]: archive.read(name) for name in archive.namelist() if "/ask/" in name}


def test_an_infected_file_is_refused_on_the_form_and_a_clean_one_opens(portal, staff, clamd):
    clamd.start()
    page = send(portal, INFECTED)
    assert "“plan.txt” is blocked: the virus scanner found a threat in it." in page.text
    assert not portal.cases()
    page.submit(plan=(io.BytesIO(CLEAN), "plan.txt"))
    clamd.stop()
    assert download(portal, staff).data == CLEAN


def test_while_the_scanner_is_down_the_form_is_accepted_and_the_file_leaves_by_no_way(portal, staff, clamd):
    send(portal, CLEAN)
    assert [download(portal, staff, query).status_code for query in ("", "?view", "?preview")] == [503] * 3
    assert list(exported(portal, staff)) == ["plan.txt.missing.txt"]
    assert "Waiting for the virus scan" in case_page(portal, staff).text
    assert "Files are waiting for the virus scanner." in portal.open("/admin", staff).text
    assert "Files waiting for their scan: 1." in portal.run("doctor", exit=1).output
    with portal.context(), pytest.raises(ScanPending):
        [notice] = outbox.jobs_where(JobRow.recipient == "office@example.org")
        mailing.write(mailing.MailContext(notice, site_by_slug()))

    clamd.start()
    assert download(portal, staff).status_code == 503, "the scanner is left alone during its pause"
    portal.sweep(minutes=6)
    assert exported(portal, staff) == {"plan.txt": CLEAN}
    assert [each.content for each in portal.mail("office")[0].mail.attachments] == [CLEAN]


def test_a_file_found_infected_later_is_held_and_its_sender_and_staff_are_told_once(portal, staff, clamd):
    send(portal, INFECTED)
    clamd.start()
    portal.sweep(minutes=6)
    portal.sweep(minutes=6)
    assert download(portal, staff).status_code == 403
    assert list(exported(portal, staff)) == ["plan.txt.missing.txt"]
    assert not portal.mail("office")[0].mail.attachments
    [told] = portal.mail("ada", "file_blocked")
    assert "“plan.txt” is blocked: the virus scanner found a threat in it." in told.mail.paragraphs
    assert len(events(portal.case(), "file.blocked")) == 1
    page = case_page(portal, staff).text
    assert "Blocked: virus found" in page and "The virus scanner blocked the file “plan.txt”." in page
    portal.run("audit", "verify", "--files")


@pytest.mark.parametrize(("content", "status"), [(CLEAN, 200), (INFECTED, 403)])
def test_a_file_from_before_the_scanner_is_scanned_when_it_is_asked_for(portal, staff, clamd, content, status):
    file_case(portal, email="ada@example.org", plan=stored_file(portal, "plan.txt", content))
    clamd.start()
    assert download(portal, staff).status_code == status


@pytest.mark.parametrize("limit", ["StreamMaxLength", "MaxFileSize"])
def test_a_file_past_one_of_the_daemons_limits_is_never_clean(portal, staff, clamd, limit):
    clamd.start(**{limit: "1M"})
    assert "too large for the virus scanner" in send(portal, b"word " * 1_000_000).text


def test_a_file_past_the_operators_limit_is_not_even_sent(clamd):
    assert Scanner(("127.0.0.1", clamd.port), 5).scan(io.BytesIO(CLEAN), len(CLEAN), 60) is Verdict.TOO_LARGE


@pytest.mark.parametrize("alerts", ["yes", "no"])
def test_doctor_finds_a_daemon_that_keeps_quiet_about_its_limits(portal, clamd, alerts):
    clamd.start(AlertExceedsMax=alerts)
    assert ("AlertExceedsMax" in portal.run("doctor", exit=None).output) == (alerts == "no")


def test_only_modules_that_heed_the_scanner_or_serve_the_operator_reach_the_file_store():
    """Anything else opens an upload with `open_file`, which asks for the verdict first."""
    source = Path(package.__file__).parent
    reaching = {path.stem for path in source.rglob("*.py") if "storage()" in path.read_text()}
    assert reaching == {"storage", "uploads", "scanning", "previews", "backups", "doctor", "installation"}
