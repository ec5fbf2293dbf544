"""Imports and exports, with files as spreadsheets save them."""

import io
from datetime import date

import openpyxl
import pytest

from portal.errors import Refusal
from tests.support.tables import import_file, rows_of

CLEAN = "key,label,price,day\n01000,Été,1234.50,2027-07-05\nb,Noël,8,2027-12-25\n"
ROWS = {
    "01000": {"label": "Été", "price": "1234.50", "day": "2027-07-05"},
    "b": {"label": "Noël", "price": "8", "day": "2027-12-25"},
}


def workbook(*rows, formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, number_format in formats:
        book.active[cell].number_format = number_format
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        (
            "Tarifs, été 2027;;;;\r\n;;;;\r\nKEY; Label ;Price;DAY;\r\n"
            "01000;Été;1\xa0234,50 €;05/07/2027;\r\n;;;;\r\nb;Noël;8;25/12/2027;\r\n"
        ).encode("cp1252"),
        'sep=,\rkey,label,price,day\r01000,Été,"1,234.50",5 July 2027\rb,Noël,8,2027-12-25 00:00:00'.encode(),
    ],
    ids=["byte order mark", "unicode text", "french excel", "english excel"],
)
def test_a_file_as_excel_saves_it_reads_like_a_clean_one(portal, content):
    import_file(portal, content)
    assert rows_of(portal) == ROWS


def test_a_workbook_keeps_the_zeros_that_it_shows_and_its_dates(portal):
    rows = ["Tariffs"], [], ["Key", "Label", "Price", "Day"], [1000, "Été", 0.1 + 0.2, date(2027, 7, 5)]
    import_file(portal, workbook(*rows, formats=[("A4", "00000")]))
    assert rows_of(portal) == {"01000": ROWS["01000"] | {"price": "0.3"}}


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("b,", "01000,", "Row 3, column “key”: The key “01000” is already in row 2"),
        ("b,", ",", "Row 3, column “key”: Every row needs a key"),
        (",8,", ",eight,", "Row 3, column “price”: “eight”"),
        ("1234.50", '"1,234"', "Row 2, column “price”: .* two numbers"),
        ("2027-12-25", "12/25/2027", "Row 3, column “day”: .* day first"),
        (",8,", ",8,50,", "Row 3 has “2027-12-25” in a column with no name"),
        ("Noël", "#N/A", "Row 3, column “label”: .* spreadsheet’s error"),
        ("b,", "1.23457E+13,", "Row 3, column “key”: The spreadsheet has rounded"),
        ("01000", "1000", "Row 2, column “key”: .* lost its leading zeros"),
        ("Noël", '"Noël', "Row 3 cannot be read"),
        ("b,Noël,", "Total,,", "Row 3, column “label”: This last row has no label"),
        ("key", "code", "No column is named “key”"),
        ("day", "Price", "Two columns are named “price”"),
    ],
)
def test_a_fault_is_named_and_changes_nothing(portal, right, wrong, said):
    import_file(portal, CLEAN)
    with pytest.raises(Refusal, match=said):
        import_file(portal, CLEAN.replace("Été", "Summer").replace(right, wrong))
    assert rows_of(portal) == ROWS


def test_codes_stay_text_and_whole_numbers_may_gain_decimals(portal):
    import_file(portal, "key;postcode;phone;price\na;01000;+33612345678;60")
    import_file(portal, "key;postcode;phone;price\na;2A004;06 12;60,125")
    assert rows_of(portal) == {"a": {"postcode": "2A004", "phone": "06 12", "price": "60.125"}}


@pytest.mark.parametrize("options", [(), ("--language", "fr"), ("--language", "en"), ("--format", "xlsx")], ids=str)
def test_an_export_has_no_live_formula_and_imports_unchanged(portal, options):
    import_file(portal, 'key,label,n,ok\n007,=SUM(A1),-1.234,true\n-b,"x;=1+1\nnext",2.5,false\n1/2,l\'@,,\n')
    exported = portal.run("tables", "export", "weeks", *options).stdout_bytes
    assert "xlsx" in options or (b"'=SUM" in exported and b";=1" not in exported)
    change = import_file(portal, exported)
    assert change.is_empty, (change.old, change.new)


@pytest.mark.every_database
def test_the_command_says_what_changes_and_logs_it(portal, tmp_path):
    (file := tmp_path / "weeks.csv").write_text(CLEAN)
    portal.run("tables", "import", "weeks", file)
    file.write_text(CLEAN.replace(",8,", ",9,").replace("01000", "B"))
    assert "no column “sise”" in portal.run("tables", "import", "weeks", file, "--type", "sise", "text", exit=1).stderr
    assert "added: 1; changed: 1; removed: 1" in portal.run("tables", "import", "weeks", file, "--dry-run").output
    assert portal.run("tables", "export", "weeks").stdout == CLEAN
    portal.run("tables", "import", "weeks", file)
    assert portal.run("tables", "export", "weeks").stdout == file.read_text()
    admin = portal.signed_in()
    log = portal.open("/admin/log?type=table.imported", admin)
    assert len([entry for entry in log.soup.select("tbody tr") if "added" in entry.text]) == 2
    assert "Été" not in portal.open("/admin/tables/weeks?q=noel", admin).text
    assert "Noël" in portal.open("/admin/tables/weeks?q=noel", admin).text
    portal.publish("""
        tables: {weeks: {columns: {price: decimal}}}
        start: a
        steps: {a: {form: [{name: week, type: lookup, table: weeks, where: option.price == 9.0}]}}
    """)
    file.write_text("key,label,price\n" + "".join(f"k{n},Week {n},{9 if n % 9 else 1}\n" for n in range(70)))
    portal.run("tables", "import", "weeks", file)
    found = portal.open("/f/test").press("Search", **{"week.search": "week 3"})
    assert "Week 35" in found.text and "Week 36" not in found.text
