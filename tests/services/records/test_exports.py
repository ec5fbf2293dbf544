import csv
import io
import json
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pytest
from pypdf import PdfReader

from portal.services import cases
from tests.support.filing import file_case, stored_file

CLAIM = """
    title: {en: Claim, fr: Note de frais}
    start: ask
    steps:
      ask:
        form:
          - {name: what, label: {en: What, fr: Objet}}
          - {name: amount, type: decimal, label: {en: Amount, fr: Montant}}
          - {name: note}
          - {name: home, type: address}
          - {name: way, type: choice, options: {rail: {en: By rail, fr: En train}}}
          - name: costs
            type: group
            fields: [{name: day, type: date}, {name: price, type: decimal}, {name: scan, type: file}]
        next: vote
      vote:
        for_each: '["bo@example.org", "cy@example.org"]'
        assign: {email: "{{ item }}"}
        outcomes: [agree, refuse]
"""
ANSWERS = {
    "what": "Café, thé",
    "amount": Decimal("12.5"),
    "note": "=1+1",
    "home": {"street": "1 rue Haute", "postcode": "01000", "city": "Bourg"},
    "way": "rail",
    "costs": [{"day": date(2027, 3, 1), "price": Decimal("10.00")}, {"price": Decimal("2.50")}],
}


@pytest.fixture
def more_settings():
    return {"PORTAL_TIME_ZONE": "Europe/Paris"}


@pytest.fixture
def claim(portal):
    portal.clock.set(datetime(2027, 3, 1, 23, 30, tzinfo=UTC))
    portal.publish(CLAIM)
    case = file_case(portal, **ANSWERS)
    portal.answer("cy", "refuse")
    return case


def exported_csv(portal, language="en"):
    text = portal.run("export", "test", "--format", "csv", "--language", language).stdout_bytes.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter={"en": ",", "fr": ";"}[language]))


def test_french_excel_gets_its_columns_a_summable_amount_text_as_text_and_the_zero(portal, claim):
    [row] = exported_csv(portal, "fr")
    assert (row["Référence"], row["État"], row["Way"]) == (claim.reference, "En cours", "En train")
    assert (row["Objet"], row["Montant"], row["Note"]) == ("Café, thé", "12,5", "'=1+1")
    assert row["Home – Code postal"] == "\t01000"
    assert row["Dépôt"].startswith("2027-03-02 00:30")


def test_in_csv_each_repeated_row_is_a_numbered_line_of_its_cell(portal, claim):
    [row] = exported_csv(portal)
    assert (row["Costs – Day"], row["Costs – Price"]) == ("[1] 2027-03-01", "[1] 10.00\n[2] 2.50")
    assert (row["Vote – Concerns"], row["Vote – Decision"]) == ("[1] cy@example.org", "[1] Refuse")


def test_in_xlsx_what_repeats_has_its_own_sheet_and_cells_keep_their_types(portal, claim):
    book = openpyxl.load_workbook(io.BytesIO(portal.run("export", "test", "--format", "xlsx").stdout_bytes))
    assert book.sheetnames == ["Claim", "Costs", "Vote"]
    cells = {head.value: cell for head, cell in zip(*book["Claim"].rows, strict=True)}
    assert [cells[name].value for name in ("Amount", "Note", "Home – Postcode")] == [12.5, "=1+1", "01000"]
    assert cells["Note"].data_type == "s"
    assert list(book["Costs"].values) == [
        ("Reference", "Costs – row", "Day", "Price", "Scan"),
        (claim.reference, 1, datetime.fromisoformat("2027-03-01"), 10, None),
        (claim.reference, 2, None, 2.5, None),
    ]


def test_versions_share_their_columns_and_keep_those_that_were_dropped(portal):
    form = "start: ask\nsteps:\n  ask: {form: [%s]}"
    portal.publish(form % "{name: size, type: choice, options: {s: Small}}, {name: fax, label: Number}, {name: pets}")
    file_case(portal, size="s", fax="none", pets="a cat")
    pets = "{name: pets, type: group, fields: [{name: kind}]}"
    portal.publish(form % ("{name: size, type: integer, label: Height}, {name: phone, label: Number}, " + pets))
    file_case(portal, size=180, phone="later", pets=[{"kind": "dog"}])
    names = ("Version", "Height", "Number (ask.phone)", "Number (ask.fax)", "Pets", "Pets – Kind")
    assert [[row[name] for name in names] for row in exported_csv(portal)] == [
        ["1", "Small", "", "none", "a cat", ""],
        ["2", "180", "later", "", "", "[1] dog"],
    ]


def test_a_hidden_section_is_not_exported(portal):
    portal.publish("""
        start: ask
        steps:
          ask:
            form:
              - {name: car, type: boolean}
              - {type: section, when: ask.car, fields: [{name: plate}]}
    """)
    portal.start(car="no", plate="AB-123-CD")
    [row] = exported_csv(portal)
    assert (row["Car"], row["Plate"]) == ("No", "")


@pytest.mark.every_database
def test_cases_come_oldest_first_across_batches_and_for_one_workflow(portal, monkeypatch):
    monkeypatch.setattr(cases, "BATCH", 2)
    monkeypatch.setattr("portal.services.records.exports.BATCH", 2)
    for key in ("test", "other"):
        portal.publish("start: ask\nsteps:\n  ask: {form: [{name: n, type: integer}]}", key)
    for number in range(5):
        file_case(portal, n=number)
        file_case(portal, "other", n=-1)
    lines = portal.run("export", "test").stdout.splitlines()
    assert [json.loads(line)["answers"]["ask"]["n"] for line in lines] == [0, 1, 2, 3, 4]
    assert [row["N"] for row in exported_csv(portal)] == list("01234")


def test_the_page_exports_only_workflows_that_the_clerk_may_read(portal, claim):
    portal.publish("title: Secret\nstart: ask\nsteps:\n  ask: {form: [{name: n}]}", "secret")
    secret = file_case(portal, "secret", n="x")
    portal.grant("clerk", "read")
    page = portal.open("/admin/exports", portal.signed_in("clerk"))
    assert "Secret" not in page.text
    response = page.post(format="csv", language="fr").response
    assert response.headers["Content-Disposition"] == "attachment; filename=test-2027-03-02.csv"
    assert "Café, thé;12,5" in response.text
    assert page.post(workflow="secret").status == 403
    assert page.post(format="doc").status == 400
    asked = {"csrf_token": page.values["csrf_token"], "reference": secret.reference, "format": "zip"}
    assert page.client.post("/admin/exports/case", data=asked).status_code == 403


def test_one_case_comes_as_a_pdf_or_as_a_zip_with_every_file_under_a_safe_name(portal):
    portal.publish(CLAIM)
    names = ["scan.pdf", "SCAN.pdf", "../../reçu\n.pdf"]
    costs = [{"scan": stored_file(portal, name, name.encode())} for name in names]
    reference = file_case(portal, **ANSWERS | {"costs": costs}).reference
    page = portal.open("/admin/exports", portal.signed_in())

    def download(file_format):
        asked = {"csrf_token": page.values["csrf_token"], "reference": reference, "format": file_format}
        return io.BytesIO(page.client.post("/admin/exports/case", data=asked).data)

    text = PdfReader(download("pdf")).pages[0].extract_text()
    assert all(words in text for words in (reference, "Café, thé", "By rail", "Costs 2 – Scan"))
    archive = zipfile.ZipFile(download("zip"))
    files = {name.removeprefix(f"{reference}/"): archive.read(name) for name in archive.namelist()}
    assert json.loads(files.pop("case.json"))["answers"]["ask"]["what"] == "Café, thé"
    assert files.pop(f"{reference}.pdf").startswith(b"%PDF")
    assert files == {
        "ask/scan.pdf": b"scan.pdf",
        "ask/SCAN (2).pdf": b"SCAN.pdf",
        "ask/_.._reçu_.pdf": names[2].encode(),
    }
