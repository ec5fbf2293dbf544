"""Word templates, from the file to the filled file. LibreOffice has no part in these."""

import io
import zipfile
from datetime import date

import docx
import pytest

from portal.analysis.check import check
from portal.errors import Refusal
from portal.loader import load_workflow
from portal.loader.files import attach_files
from portal.workflow.authors import names_read
from portal.workflow.evaluation import Scope
from portal.workflow.templates import Picture
from portal.workflow.values import File
from portal.workflow.word import filling
from tests.support.word import lines_of, paragraph, picture, table, word_file

WORKFLOW = """
format: 1
key: letter
start: ask
steps:
  ask:
    form:
      - {name: name}
      - {name: kind, type: choice, options: {paid: {en: Paid, fr: Rémunéré}, free: Free}}
      - {name: day, type: date}
      - {name: photo, type: file, required: false}
      - {name: rows, type: group, fields: [{name: what}, {name: hours, type: integer}]}
    next: votes
  votes: {for_each: "['a@example.org']", assign: {email: "{{ item }}"}, outcomes: [ok], next: letter}
  letter: {document: {title: Letter, template: letter.docx}}
"""
ROWS = [{"what": "Stage", "hours": 30}, {"what": "Cours", "hours": 5}]
ASKED = {"name": "Zoé", "kind": "paid", "day": date(2027, 3, 1), "photo": File("0" * 32, "me.png", 1), "rows": ROWS}


def attached(content):
    return attach_files(load_workflow(WORKFLOW), {"letter.docx": content})


def mistakes(content):
    return [str(each.message) for each in attached(content)[1]]


def filled(content, drawn=b"", **answers):
    workflow, problems = attached(content)
    problems.raise_if_any()
    scope = Scope(date(2027, 1, 4), {"ask": ASKED | answers}.get, option_label=workflow.option_label)
    words = workflow.steps["letter"].work.words(workflow, "fr", scope)
    return filling.fill(content, words["values"], lambda file: Picture(drawn, file.name), None), words


def test_placeholders_are_found_however_word_has_cut_and_corrected_them():
    tracked = (
        "<w:p><w:r><w:t>{{ ask.</w:t></w:r><w:del><w:r><w:delText>nom</w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>name</w:t></w:r></w:ins><w:sdt><w:sdtPr/><w:sdtContent><w:r><w:t>}}</w:t></w:r>"
        "</w:sdtContent></w:sdt></w:p>"
    )
    content, words = filled(
        word_file(
            "Bonjour {|{\u00a0ask|.na\u00adme\u202f}|}, le {{ask.day}}|{{ ask.kind }}.",
            "{{ If ask.kind == «\u00a0pa|id\u00a0» }}oui{{ else }}non{{ end }}, {{ “l’été” }}, {{ ‘a’ }}, {{ 5 – 2 }}",
            tracked,
            header="Pour {{ ask.|name }}",
            footer="{{ for_each ask.rows }}{{ item.what }} {{ end }}.",
        )
    )
    assert lines_of(content) == ["Bonjour Zoé, le 1er mars 2027Rémunéré.", "oui, l’été, a, 3", "Zoé"]
    section = docx.Document(io.BytesIO(content)).sections[0]
    assert [each.paragraphs[0].text for each in (section.header, section.footer)] == ["Pour Zoé", "Stage Cours ."]
    assert words["markdown"].startswith("Bonjour Zoé")


def test_paragraphs_and_rows_come_and_go_and_leave_no_blank_line():
    template = word_file(
        *("{{ if ask.kind == 'paid' }}", "Paid.", "{{ else }}", "Free.", "{{ end }}", ""),
        "{{ if len(ask.rows) > 1 }}Several.{{ end }}",
        "{{ for_each ask.rows }}- {{ item.what }}{{ end }}",
        table(["What", "Hours"], ["{{ for_each ask.rows }}{{ item.what }}", "{{ item.hours }}{{ end }}"]),
        table(["{{ for_each ask.rows }}"], ["{{ if item.hours > 9 }}long{{ end }}"], ["{{ end }}"]),
        "The end.",
    )
    assert lines_of(filled(template)[0]) == [
        *("Paid.", "", "Several.", "- Stage", "- Cours"),
        *(["What", "Hours"], ["Stage", "30"], ["Cours", "5"], ["long"], [""], "The end."),
    ]
    assert lines_of(filled(template, kind="free", rows=[])[0]) == ["Free.", "", ["What", "Hours"], "The end."]


def test_an_answer_stays_text():
    typed = "</w:t><w:br/> & {{ ask.day }} **x**\n{{ end }}"
    content, words = filled(word_file("{{ ask.name }}"), name=typed + "\x0b")
    assert lines_of(content) == [typed + " "] and r"\*\*x\*\*" in words["markdown"]


def test_a_picture_has_its_width_and_fits_the_page_and_anything_else_is_named():
    template = word_file("{{ picture ask.photo, 30 mm }}")
    for size, millimetres in (((60, 40), (30, 20)), ((10, 200), (10, 200))):
        [shape] = docx.Document(io.BytesIO(filled(template, picture(size=size))[0])).inline_shapes
        assert (round(shape.width.mm), round(shape.height.mm)) == millimetres
    assert lines_of(filled(template)[0]) == ["[me.png] "]
    assert lines_of(filled(template, photo=None)[0]) == [""]


def test_each_unknown_name_is_refused_with_its_place():
    rows = table(["a", "b"], ["{{ for_each ask.rows }}", "{{ item.hour }}{{ end }}"])
    first, second, third = mistakes(word_file("Hello", "{{ ask.nmae }}", rows, footer="{{ item }}"))
    assert first.startswith("letter.docx: main text, paragraph 2: ") and "Did you mean “name”?" in first
    assert second.startswith("letter.docx: main text, table 1, row 2, cell 2: ") and "“hours”" in second
    assert third.startswith("letter.docx: page footer, paragraph 1: ")


def test_mistakes_of_every_kind_are_reported_together_and_each_once():
    unreadable = ["{{ for_each ask.rows) }}", "{{ item.what }}", "{{ end }}"]
    unclosed = "{{ for_each ask.rows }}{{ item.what }}"
    found = mistakes(word_file("{{ end }}", "{{ ask.nmae }}", *unreadable, "a {{ if 1 }} b", "c {{ end }} d", unclosed))
    assert sorted(each.split(": ")[1][-1] for each in found) == ["1", "2", "3", "6", "8"]


FIELD = '<w:p><w:fldSimple w:instr=" INCLUDETEXT &quot;other.docx&quot;"/></w:p>'


@pytest.mark.parametrize(
    ("blocks", "words"),
    [
        (["{{ ask.name", "}}"], "paragraph 1: This text opens {{"),
        (["{% if ask.name %}"], "Write {{ if … }}"),
        (["{{ if ask.name }}"], "has no {{ end }}"),
        (["{{ end }}"], "This {{ end }} has no"),
        (["{{ for_each ask.rows }}{{ else }}{{ end }}"], "This {{ else }} has no"),
        (["One {{ if ask.name }} two", "three {{ end }} four"], "in one paragraph"),
        (["{{ if ask.name }}", table(["{{ end }}", "kept"])], "in one paragraph"),
        (["{{ ask.name, 30 mm }}"], "Only a picture has a width"),
        (["{{ }}"], "A value is missing"),
        (["{{ ask.name.__class__() }}"], "paragraph 1"),
        ([FIELD], "outside itself"),
    ],
)
def test_a_template_that_is_wrong_is_refused(blocks, words):
    [mistake] = mistakes(word_file(*blocks))
    assert words in mistake


def test_what_is_not_a_plain_word_file_is_refused():
    linked = docx.Document()
    linked.part.relate_to("logo.png", docx.opc.constants.RELATIONSHIP_TYPE.IMAGE, is_external=True)
    linked.save(saved := io.BytesIO())
    with zipfile.ZipFile(swollen := io.BytesIO(word_file("a")), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/more.xml", b" " * 6_000_000)
    assert "linked to “logo.png”" in mistakes(saved.getvalue())[0]
    assert "too large" in mistakes(swollen.getvalue())[0]
    for content in (b"", b"\xd0\xcf\x11\xe0 an older format", word_file("a")[:2000]):
        assert "not a Word file" in mistakes(content)[0]
    with pytest.raises(Refusal, match="beside the workflow"):
        load_workflow(WORKFLOW.replace("letter.docx", "../letter.docx"))


def test_a_letter_that_would_be_endless_is_refused(monkeypatch):
    monkeypatch.setattr(filling, "MOST_ELEMENTS", 100)
    with pytest.raises(Refusal, match="too long"):
        filled(word_file("{{ for_each ask.rows }}", paragraph("a|b"), "{{ end }}"), rows=ROWS * 50)


def test_the_rest_of_portal_knows_what_a_template_reads():
    signed = "{{ for_each votes }}{{ item.answered_by.name }}{{ end }}"
    workflow, problems = attached(word_file(signed, "{{ if ask.kind == 'payd' }}!{{ end }}"))
    assert not problems and names_read(workflow, "votes") == ("answered_by",)
    [warning] = check(workflow).problems
    assert "is never “payd”" in str(warning.message)
