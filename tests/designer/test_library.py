"""Beginning from a shipped procedure, making what it needs, and taking a workflow to another site."""

import io
import unicodedata
import zipfile
from datetime import UTC, datetime

import pytest

from portal.analysis.scenarios import run_scenarios
from portal.assets import EXAMPLES
from portal.designer.library import find_example
from portal.errors import Refusal
from portal.loader.archives import Archive
from portal.services.actors import COMMAND_LINE
from portal.services.appointments.reading import calendar_named
from portal.services.sites import forget_sites, site_by_slug
from portal.services.tables.importing import import_table
from portal.store import tables

TEXT = b"format: 1\nkey: test\nstart: ask\nsteps: {ask: {form: [{name: who}]}}\n"
LETTER = "Décision à l'été.docx"


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return packed.getvalue()


def with_unmarked_name(folder, spelled):
    """Zip a letter whose name has these bytes, with no flag that says how to read them."""
    stand_in = "x" * len(spelled)
    return zipped({f"{folder}test.yaml": TEXT, folder + stand_in: b"letter"}).replace(stand_in.encode(), spelled)


def rows_of(portal, name):
    with portal.context():
        return {row.key: row.cells for row in tables.all_rows(tables.table_by_name(portal.site.id, name).id)}


@pytest.fixture
def designer(portal):
    return portal.open("/admin/design", portal.signed_in())


def test_an_example_is_shown_in_french_before_it_is_copied(designer):
    page = designer.fetch("?lang=fr").click("Centre de loisirs")
    for words in ("liste d’attente avance", "Semaine forêt", "Remboursement", "prestataire de paiement"):
        assert words in page.text
    assert "Quotient familial" in page.fetch(page.soup.iframe["src"]).text
    assert page.press("Copier l’exemple").url.endswith("/admin/design/camp")
    assert designer.fetch("/admin/design/_examples/none").status == 404


def test_an_example_has_weeks_to_offer_and_passes_its_scenarios_in_any_year(portal):
    portal.clock.set(datetime(2031, 7, 20, tzinfo=UTC))
    designer = portal.open("/admin/design", portal.signed_in())
    assert "Forest week – 28 June 2032" in designer.fetch("/admin/design/_examples/camp/form/en").text
    assert not [problem for each in run_scenarios(find_example("camp")) for problem in each.problems]


def test_a_preview_takes_a_photo_from_a_phone(designer):
    page = designer.fetch("/admin/design/_examples/street-report/form/en")
    sent = page.post(photo=(io.BytesIO(b"\xff\xd8\xff" + bytes(5_000_000)), "pothole.jpg"))
    assert sent.status == 200 and "pothole.jpg" in sent.text


def test_the_publish_page_makes_the_tables_and_calendars_that_a_copy_needs(portal, designer):
    with portal.context():
        import_table(portal.site, "bands", b"key,ceiling\nz,9\n", COMMAND_LINE)
    before = designer.press("Copy the example", example="camp").click("Publish")
    assert "Publish version 1" not in before.text and "lacks these columns: fee" in before.text
    page = before.press("Create it with the sample rows").press("Add the columns")
    assert "already there" in before.press("Create it empty").text
    assert len(rows_of(portal, "weeks")) == 3 and rows_of(portal, "bands") == {"z": {"ceiling": "9"}}
    assert "Version 1 is live" in page.press("Publish version 1").text

    page = designer.press("Copy the example", example="appointment").click("Publish")
    portal.grant("clerk", "design", "camp")
    clerks = portal.open(page.url, portal.signed_in("clerk"))
    assert "Only an administrator can do this" in clerks.text
    forged = clerks.values | {"_do": "calendar:town_hall:sample"}
    assert clerks.client.post("/admin/design/appointment/needs", data=forged).status_code == 403
    assert "Version 1 is live" in page.press("Create it with the sample desks").press("Publish version 1").text


def test_the_publish_page_names_each_team_and_asks_for_rights(portal, designer):
    def standing():
        needs = portal.open("/admin/design/street-report/publish", designer.client).soup.select(".needs li")
        return [(next(need.div.stripped_strings), need.select_one(".badge").text) for need in needs[1:]]

    with portal.context():
        import_table(portal.site, "streets", b"key,district\na,north\nb,south\n", COMMAND_LINE)
    portal.signed_in("roads_north")
    designer.press("Copy the example", example="street-report").click("Publish").press("Publish version 1")
    assert standing() == [
        ("Staff with the role “roads_north”", "In place"),
        ("Staff with the role “roads_south”", "Still to do"),
        ("Staff who may open its cases", "To check"),
    ]
    portal.grant("roads_north", "operate-team", "street-report")
    assert standing()[-1][1] == "In place"


def test_renaming_a_question_that_a_word_file_quotes_asks_first(designer):
    page = designer.press("Copy the example", example="internship").fetch("?field=0").press("Rename", name="pupil")
    assert "The Word file “internship.en.docx”" in page.text and "You would have to correct that file" in page.text


def test_word_files_travel_in_an_archive_that_was_zipped_again(portal, designer, tmp_path):
    page = designer.press("Copy the example", example="internship").click("Settings").click("Send it to another site")
    with zipfile.ZipFile(io.BytesIO(page.click("Download the archive").response.data)) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    assert entries["internship.fr.docx"] == (EXAMPLES / "internship.fr.docx").read_bytes() and len(entries) == 3

    entries["internship.yaml"] = entries["internship.yaml"].replace(b"key: internship", b"key: placement")
    entries["internship.en.docx"] = entries["internship.fr.docx"]  # changed since the text pinned it
    again = zipped({f"stage/{name}": content for name, content in entries.items()} | {"__MACOSX/._a.yaml": b"\0"})
    page = designer.press("Import the file", file=(io.BytesIO(again), "stage.zip"))
    assert page.fetch("placement/documents/file?name=internship.en.docx").response.data == entries["internship.fr.docx"]
    assert "Version 1 is live" in page.click("Publish").press("Publish version 1").text
    refused = designer.press("Import the file", file=(io.BytesIO(again[:-40]), "stage.zip"))
    assert refused.status == 422 and "damaged" in refused.text

    (file := tmp_path / "stage.zip").write_bytes(again)
    assert "version 1 is unchanged" in portal.run("publish", str(file)).output


PEOPLE = """
start: ask
tables:
  people:
    columns: {age: integer}
    sample: [{key: p1, label: Ada Real, age: 36}, {key: nobody, label: Nobody, age: 1}]
steps:
  ask:
    form:
      - {name: who, type: lookup, table: people}
      - {name: slot, type: appointment, calendar: desks, required: false}
scenarios:
  - {name: First, moves: [{start: {who: p1}}, {expect: {answers: {ask.who.label: Ada Real}}}]}
  - {name: Second, moves: [{start: {who: nobody}}]}
"""
DESKS = """
desks: {east: {label: East wing, hours: {monday: 09:00-10:00}}}
closed: [{from: 2040-01-02, reason: Bo is ill}]
"""


def test_an_archive_has_the_shape_of_tables_and_calendars_and_no_real_row(portal, designer, tmp_path):
    (file := tmp_path / "desks.yaml").write_text(DESKS)
    portal.run("calendars", "load", "desks", str(file))
    with portal.context():
        import_table(portal.site, "people", b"key,label,age\np1,Ada Real,36\np2,Cy Real,40\n", COMMAND_LINE)
    portal.publish(PEOPLE)
    page = designer.fetch("/admin/design/test/archive")
    assert "1 sample row is also in the site’s table “people”" in page.text and "left out: First" in page.text
    content = page.click("Download the archive").response.data
    text = Archive(content).text()
    assert "East wing" in text and "Second" in text
    assert not [secret for secret in ("Real", "p1", "36", "is ill") if secret in text]

    (file := tmp_path / "test.zip").write_bytes(content)
    portal.run("tenants", "add", "lyon", "--name", "Lyon")
    assert "1 of 1" in portal.run("test", str(file)).output
    assert "is published" in portal.run("publish", str(file), "--tenant", "lyon", "--create-missing").output
    with portal.context():
        forget_sites()
        lyon = site_by_slug("lyon")
        people = tables.table_by_name(lyon.id, "people")
        assert (people.types["age"], people.row_count) == ("integer", 0)
        assert list(calendar_named(lyon, "desks").rules.desks) == ["east"]


@pytest.mark.parametrize(
    "content",
    [
        zipped({"test.yaml": TEXT, LETTER: b"letter"}, zipfile.ZIP_STORED),
        zipped({"a\\b\\TEST.YML": TEXT, f"a\\b\\{LETTER.upper()}": b"letter", "a\\b\\old\\test.yaml": b""}),
        with_unmarked_name("windows/", LETTER.encode("cp850")),
        with_unmarked_name("mac/", unicodedata.normalize("NFD", LETTER).encode()),
        zipped({"a/": b"", "a/test.yaml": TEXT, "a/._test.yaml": b"\0", f"a/{LETTER}": b"letter", "../b.yaml": b""}),
    ],
    ids=["stored", "backslashes", "code page", "decomposed", "extras"],
)
def test_an_archive_from_any_system_reads_like_a_clean_one(content):
    archive = Archive(content)
    assert (archive.text(), archive.files([LETTER, "absent.png"])) == (TEXT.decode(), {LETTER: b"letter"})


def with_password():
    content = bytearray(zipped({"test.yaml": TEXT}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


WRONG = {
    "not a ZIP": lambda: TEXT,
    "no workflow": lambda: zipped({"notes.txt": b""}),
    "several workflows": lambda: zipped({"a.yaml": TEXT, "b.yaml": TEXT}),
    "damaged": lambda: zipped({"test.yaml": TEXT}, zipfile.ZIP_STORED).replace(b"who", b"why"),
    "password": with_password,
    "unusual way": lambda: zipped({"test.yaml": TEXT}, zipfile.ZIP_BZIP2),
    "twice": lambda: zipped({"test.yaml": TEXT, "A.png": b"", "a.PNG": b""}),
    "a.png: The file is larger": lambda: zipped({"test.yaml": TEXT, "a.png": bytes(5_000_001)}),
    "more than 500 files": lambda: zipped({f"{number}.txt": b"" for number in range(501)}),
}


@pytest.mark.parametrize("cause", WRONG)
def test_a_wrong_archive_is_refused_with_its_cause(cause):
    with pytest.raises(Refusal) as refused:
        archive = Archive(WRONG[cause]())
        archive.text(), archive.files(["a.png"])
    assert cause in refused.value.message.in_language("en")
