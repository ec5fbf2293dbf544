"""Documents from Word files, with pictures and QR codes: published, drawn, confirmed and erased."""

import io
import re
import socket
import sys

import pytest
from pypdf import PdfReader

from portal.delivery import office
from portal.engine.rescue import Cancel
from portal.errors import Unavailable
from portal.services.actors import COMMAND_LINE
from portal.services.operations.doctor import examine
from portal.services.operations.tenants import add_tenant
from portal.services.sites import site_by_slug
from portal.services.workflow_files import files_of
from portal.workflow.problems import InvalidWorkflow
from tests.support.api import Api
from tests.support.permits import pdf_text, status_page
from tests.support.word import picture, table, word_file

PERMIT = """\
format: 1
key: test
title: Street works
start: ask
applicant: ask.email
steps:
  ask:
    form:
      - {name: email, type: email}
      - {name: street}
      - {name: photo, type: file, required: false}
      - {name: works, type: group, required: false, fields: [{name: what, label: Work}, {name: days, type: integer}]}
    next: review
  review: {assign: {email: bo@example.org}, form: [{name: note, required: false}], outcomes: [ok], next: permit}
  permit:
    document:
      title: "Permit for {{ ask.street }}"
      template: letters/permit.docx
    next: send
  send: {notify: {to: applicant, subject: Permit, body: Attached., attach: permit}, next: later}
  later: {assign: {email: cy@example.org}, outcomes: [ok], next: repeal}
  repeal: {document: {title: Repeal, body: Repealed., replaces: permit}}
"""
TEMPLATE = word_file(
    "Street: {{ ask.|street }}. Note: {{ review.note }}.",
    table(["{{ for_each ask.works }}{{ item.what }}", "{{ item.days }} days{{ end }}"]),
    "{{ picture ask.photo }}{{ qr_code }}",
    footer="Case {{ case.reference }}",
)
WORKS = {"works.0.what": "Dig | *deep*", "works.0.days": "3"}


@pytest.fixture
def no_office(monkeypatch):
    monkeypatch.setattr(office, "program", lambda: None)


def publish(portal, folder, template=TEMPLATE, text=PERMIT, exit=0):
    (folder / "letters").mkdir(exist_ok=True)
    (folder / "letters" / "permit.docx").write_bytes(template)
    (folder / "letters" / "stamp.png").write_bytes(picture(colour="blue"))
    (folder / "permit.yaml").write_text(text)
    return portal.run("publish", str(folder / "permit.yaml"), exit=exit).output


def issue(portal, **typed):
    portal.start(email="ada@example.org", street="Mill Lane", **typed)
    portal.answer("bo", note="Mind the oak")
    return portal.mail("ada", "notice")[-1].mail.attachments[0].content


def diagnosis(portal):
    with portal.context():
        return str(next(found.message for name, found in examine() if name == "documents"))


def confirmation(portal, content):
    return re.search(r"/v/[\w-]{23}", "".join(pdf_text(content).split()))[0]


@pytest.mark.system
def test_libreoffice_draws_the_template_of_the_cases_own_version(portal, tmp_path):
    assert "LibreOffice" not in publish(portal, tmp_path)
    portal.start(email="ada@example.org", street="<b>Mill</b> Lane", photo=(io.BytesIO(picture()), "a.png"), **WORKS)
    assert "version 2 is published" in publish(portal, tmp_path, word_file("Changed"))
    portal.answer("bo", note="Mind the oak")
    content = portal.mail("ada", "notice")[0].mail.attachments[0].content
    assert pdf_text(content).replace(f"Case {portal.case()['reference']}", "").strip() == (
        "Street: <b>Mill</b> Lane. Note: Mind the oak. Dig | *deep* 3 days"
    )
    read = PdfReader(io.BytesIO(content))
    assert len(read.pages[0].images) == 2 and read.metadata.title == "Permit for <b>Mill</b> Lane"


@pytest.mark.system
def test_the_converter_has_no_network_and_no_secret_and_is_stopped_at_its_deadline(monkeypatch, tmp_path):
    def stand_in(code):
        (program := tmp_path / "soffice").write_text(f"#!{sys.executable}\nimport os, socket, time\n{code}")
        program.chmod(0o700)
        monkeypatch.setattr(office, "program", lambda: str(program))

    monkeypatch.setenv("PORTAL_SECRET_KEY", "x")
    with socket.create_server(("127.0.0.1", 0)) as server:
        stand_in(
            f"try: said = socket.create_connection({server.getsockname()})\n"
            "except OSError as error: said = error\n"
            "open('letter.pdf', 'w').write(repr((type(said).__name__, 'PORTAL_SECRET_KEY' in os.environ)))"
        )
        assert office.to_pdf(b"", "UTC") == b"('PermissionError', False)"
    stand_in(f"bytearray({office.MEMORY_BYTES}); open('letter.pdf', 'w')")
    with pytest.raises(office.NotConverted):
        office.to_pdf(b"", "UTC")
    stand_in("os.kill(os.getpid(), 15)")
    with pytest.raises(Unavailable):
        office.to_pdf(b"", "UTC")
    stand_in("time.sleep(600)")
    monkeypatch.setattr(office, "DEADLINE_SECONDS", 0)
    with pytest.raises(Unavailable):
        office.to_pdf(b"", "UTC")


@pytest.mark.every_database
def test_a_template_is_published_with_its_version_and_only_for_its_tenant(portal, tmp_path, no_office):
    refusal = publish(portal, tmp_path, word_file("{{ ask.stret }}"), exit=1)
    assert "permit.yaml:18: letters/permit.docx: main text, paragraph 1: " in refusal
    assert "LibreOffice is not installed" in publish(portal, tmp_path)
    assert "unchanged" in publish(portal, tmp_path)
    api = Api(portal, "office", "--write")
    source = api.get("/workflows/test")["source"]
    assert "LibreOffice" in api.post("/workflows", data=source)["warnings"][0]["detail"]
    assert "missing" in api.post("/workflows", 422, data=PERMIT)["detail"]
    api.post("/workflows", 422, data={"workflow": PERMIT, "other.docx": (io.BytesIO(TEMPLATE), "a.docx")})
    sent = {"workflow": (io.BytesIO(PERMIT.encode()), "a.yaml"), "letters/permit.docx": (io.BytesIO(word_file()), "a")}
    assert api.post("/workflows", 201, data=sent)["version"] == 2
    with portal.context():
        add_tenant("other", {}, COMMAND_LINE)
        other = site_by_slug("other")
        assert files_of(site_by_slug().id, source) == {"letters/permit.docx": TEMPLATE}
    with pytest.raises(InvalidWorkflow, match="missing"):
        portal.publish(source, site=other)


def test_without_libreoffice_a_letter_has_its_text_and_an_erasure_reaches_it(portal, tmp_path, no_office):
    publish(portal, tmp_path)
    assert "LibreOffice is not installed" in diagnosis(portal)
    first = issue(portal)
    assert "needs LibreOffice on the server. Street: Mill Lane. Note: Mind the oak." in pdf_text(first)
    portal.answer("cy")
    portal.run("privacy", "erase", "bo@example.org", "--yes")
    words = portal.case()["answers"]["permit"]
    assert "oak" not in str(words)
    assert "Mill Lane" in words["values"].values()
    again = status_page(portal).click("Permit for").response.data
    assert "oak" not in pdf_text(again) and confirmation(portal, again) == confirmation(portal, first)
    portal.run("privacy", "erase", "ada@example.org", "--yes")
    assert portal.open(confirmation(portal, first)).status == 200


def test_a_qr_code_confirms_the_document_and_shows_nothing_else(portal, tmp_path, no_office):
    publish(portal, tmp_path)
    address = confirmation(portal, issue(portal))
    page = portal.open(address.upper().replace("/V/", "/v/"))
    assert "This document is genuine" in page.text and "Street works" in page.text
    assert not re.search(f"Mill|ada@|oak|{portal.case()['reference']}", page.response.text)
    with portal.context():
        add_tenant("other", {}, COMMAND_LINE)
    for wrong in (address[:-1] + ("2" if address[-1] != "2" else "3"), "/v/%00", f"/t/other{address}"):
        assert portal.open(wrong).status == 404
    portal.answer("cy")
    assert "has been replaced" in portal.open(address).text
    second = confirmation(portal, issue(portal))
    portal.perform(Cancel(), portal.cases()[-1]["reference"])
    assert "was cancelled" in portal.open(second).text


def test_markdown_has_tables_pictures_and_the_letterhead(portal, tmp_path):
    body = """qr_code: true
      body:
        - {table: ask.works}
        - {table: ask.works, columns: {days: Length}}
        - {picture: ask.photo, text: The place, width: 40}
        - {file: letters/stamp.png}"""
    publish(portal, tmp_path, text=PERMIT.replace("template: letters/permit.docx", body))
    portal.open("/admin/appearance", portal.signed_in()).submit(contact="1 Town Square")
    content = issue(portal, photo=(io.BytesIO(picture("JPEG")), "a.jpg"), **WORKS)
    assert "1 Town Square" in pdf_text(content) and "Work Days Dig | *deep* 3 Length 3 The place" in pdf_text(content)
    assert len(PdfReader(io.BytesIO(content)).pages[0].images) == 3
    assert portal.open(confirmation(portal, content)).status == 200
    assert "[plan.pdf] The place" in pdf_text(issue(portal, photo=(io.BytesIO(b"%PDF-1.4"), "plan.pdf")))
    assert "The place" not in pdf_text(issue(portal))


def test_a_designer_adds_sees_replaces_and_publishes_a_word_file(portal, no_office):
    def send(page, button, content):
        return page.press(button, file=(io.BytesIO(content), "Arrêté (2).docx"))

    portal.publish(PERMIT.replace("template: letters/permit.docx", "body: Granted."))
    page = portal.open("/admin/design/test/documents", portal.signed_in())
    assert "main text, paragraph 1" in send(page, "Use this Word file", word_file("{{ ask.stret }}")).text
    page = send(page, "Use this Word file", TEMPLATE)
    assert page.click("Arrêté 2.docx").response.data == TEMPLATE
    specimen = page.fetch("/admin/design/test/specimens/permit").response.data
    assert "Street: [Street]. Note: [Note]. [Work] · 12 days" in pdf_text(specimen)
    page.click("Publish").press("Publish version 2")
    page = send(page.fetch(page.url), "Replace the file", word_file("New, for {{ ask.street }}."))
    publishing = page.click("Publish")
    assert "A new file" in publishing.text
    publishing.press("Publish version 3")
    assert "New, for Mill Lane." in pdf_text(issue(portal))

    source = page.click("Source")
    source.press("Save", source=source.soup.textarea.text.replace("street", "road"))
    assert "“street”" in page.fetch(page.url).text and "Publish version 4" not in page.click("Publish").text


@pytest.mark.parametrize(
    ("endings", "said"),
    [("lost", "request was refused"), ("won", "contradictory decisions")],
)
def test_a_qr_code_says_that_the_request_was_refused_or_has_both_endings(portal, tmp_path, no_office, endings, said):
    steps = "  won: {ending: granted, next: lost}\n  lost: {ending: refused}\n"
    publish(portal, tmp_path, text=PERMIT.replace("next: repeal", f"next: {endings}") + steps)
    address = confirmation(portal, issue(portal))
    portal.answer("cy")
    assert said in (text := portal.open(address).text) and "is genuine" not in text
