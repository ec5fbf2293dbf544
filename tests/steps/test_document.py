from dataclasses import replace

import pytest

from portal.answers.showing import show_answers
from portal.delivery import pdf
from portal.engine.masking import ERASED, mask
from portal.engine.replay import replay
from portal.engine.rescue import Resolve
from portal.markdown import render_markdown
from tests.support.memory import started
from tests.support.permits import pdf_text

ROWS = [{"who": "Ada", "note": "a | b\nc"}, {"who": "1. Bo", "note": "*x*"}]


def html_of(body, before="last", more=""):
    case = started(
        f"""
        ask: {{form: [{{name: rows, type: group, fields: [{{name: who}}, {{name: note, type: textarea}}]}}],
          next: {before}}}
        last: {{document: {{title: T, body: {body}}}}}
        {more}""".rstrip(),
        rows=ROWS,
    )
    [words] = [answer.values for answer in case.written.values() if answer.step == "last"]
    return str(render_markdown(words["markdown"])).replace("\n", "")


def test_each_item_of_a_for_each_gets_a_paragraph():
    assert html_of('[{for_each: ask.rows, text: "{{ item.who }} came."}]') == "<p>Ada came.</p><p>1. Bo came.</p>"


@pytest.mark.parametrize(("marker", "tag"), [("-", "ul"), ("1.", "ol")])
def test_the_entries_of_a_list_stay_one_list(marker, tag):
    body = '[{for_each: ask.rows, text: "%s {{ item.who }}"}, End.]' % marker  # noqa: UP031
    assert html_of(body) == f"<{tag}><li>Ada</li><li>1. Bo</li></{tag}><p>End.</p>"


@pytest.mark.parametrize("head", [r'"| Who | Note |\n|---|---|"', '"| Who | Note |", "|---|---|"'])
def test_rows_join_the_table_above_and_an_answer_stays_in_its_cell(head):
    rows = '{for_each: ask.rows, text: "| {{ item.who }} | {{ item.note }} |"}'
    html = html_of(rf'[{head}, {rows}, "| Total | 2 |", "| Next |\n|---|", End.]')
    cells = "<tr><td>Ada</td><td>a | b c</td></tr><tr><td>1. Bo</td><td>*x*</td></tr><tr><td>Total</td><td>2</td></tr>"
    assert f"<tbody>{cells}</tbody></table><table>" in html
    assert html.endswith("</table><p>End.</p>")


def test_an_answer_of_several_lines_stays_in_its_heading():
    assert html_of('"## {{ ask.rows[0].note }}"') == "<h2>a | b c</h2>"


def test_a_quoted_document_keeps_its_formatting_and_its_answers_stay_text():
    first = 'first: {document: {title: T, body: ["**Seen.**", "{{ ask.rows[1].note }}"]}, next: last}'
    assert html_of('"{{ first.markdown }}"', "first", first) == "<p><strong>Seen.</strong></p><p>*x*</p>"


def test_each_items_document_can_be_quoted():
    first = 'first: {for_each: ask.rows, document: {title: T, body: "*{{ item.who }}*"}, next: last}'
    html = html_of('[{for_each: first, text: "{{ item.markdown }}"}]', "first", first)
    assert html == "<p><em>Ada</em></p><p><em>1. Bo</em></p>"


def test_an_answer_that_is_merely_named_markdown_stays_text():
    first = 'first: {set: {markdown: "ask.rows[1].note"}, next: last}'
    assert html_of('"{{ first.markdown }}"', "first", first) == "<p>*x*</p>"


def test_a_long_address_wraps_in_a_pdf_with_no_character_added(portal):
    address = "https://example.org/" + "0123456789abcdef" * 20
    with portal.context():
        text = pdf_text(pdf.from_markdown(pdf.Sheet("T", "en"), f"See {address} today."))
    assert address in text.replace(" ", "")
    assert address not in text


def test_an_address_and_an_iban_are_quoted_as_people_write_them():
    case = started(
        """
        ask: {form: [{name: home, type: address}, {name: account, type: iban}], next: last}
        last: {document: {title: "{{ ask.home }} / {{ ask.account }}", body: Paid.}}""",
        home={"street": "2 rue Haute", "postcode": "01000", "city": "Bourg"},
        account="DE89370400440532013000",
    )
    [title] = [answer.values["title"] for answer in case.written.values() if answer.step == "last"]
    assert title == "2 rue Haute, 01000 Bourg / DE89 3704 0044 0532 0130 00"


def test_an_erased_amount_is_masked_where_a_document_gives_it_as_money():
    case = started(
        """
        ask: {form: [{name: n, type: decimal}], next: letter}
        letter: {document: {title: T, body: "You get {{ money(ask.n) }} today"}}
        """,
        n=12,
    )
    masked = {number: replace(each, values=mask(each.values)) for number, each in case.written.items()}
    token = next(each for each in case.tokens.values() if each.step == "letter")
    [words] = replay(case.workflow, case.case, token, case.calendar, case.tokens, case.written, masked).answers
    assert words.values["markdown"] == f"You get {ERASED} today"


def test_a_document_that_was_skipped_for_one_item_is_shown_for_the_others():
    case = started("""
        ask: {next: letter}
        letter: {for_each: "[2, 0]", document: {title: T, body: "{{ 6 // item }}"}}
        """)
    case.run(Resolve("skip"))
    [shown] = show_answers(case.workflow.steps["letter"], case.written[max(case.written)].values, "en")
    assert [[(each.label, each.text) for each in row] for row in shown.rows] == [[("T", "3")], [("Concerns", "0")]]
