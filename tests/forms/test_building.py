from datetime import date
from decimal import Decimal

import pytest
import wtforms
from werkzeug.datastructures import MultiDict

from portal import plugins
from portal.answers.showing import mark_changes, show_answers
from portal.answers.step_form import InvalidAnswers, read_json_form
from portal.forms.building import build_form
from tests.support.forms import SCOPE, answer, sent, step_of

TRIP = step_of("""
    form:
      - {name: car, type: boolean}
      - type: section
        when: ask.car
        fields:
          - {name: shared, type: boolean}
          - {name: passenger, when: ask.shared}
          - name: tolls
            type: group
            max: 3
            row_label: Toll
            fields:
              - {name: amount, type: money}
              - {name: reason, when: row.amount > 100}
      - {name: total, type: computed, currency: EUR, value: sum(toll.amount for toll in ask.tolls)}
""")
BY_CAR = {"car": "yes", "shared": "no"}


def test_a_steps_form_is_one_wtforms_class_whatever_its_fields_are_called():
    step = step_of("form: [{name: data}, {name: errors}, {name: meta}, {name: validate}]")
    typed = dict.fromkeys(step.fields, "x")
    assert sent(step, typed).answers == typed
    assert type(sent(step, typed)) is type(build_form(step, SCOPE, "fr"))
    assert isinstance(sent(step, typed), wtforms.Form)


def test_nothing_in_a_hidden_section_is_checked_stored_or_summed():
    form = sent(TRIP, {"car": "no", "shared": "yes", "tolls.0.amount": "40", "tolls.1.amount": "lots"})
    assert (form.problems, form.answers) == ([], {"car": False, "total": Decimal("0.00")})
    assert ("tolls.1.amount", "lots") in list(form.entries())


def test_a_computed_value_cannot_be_posted():
    assert sent(TRIP, {**BY_CAR, "tolls.0.amount": "4", "total": "1"}).answers["total"] == 4


def test_each_row_has_its_own_conditions_and_its_errors_name_the_row():
    form = sent(TRIP, {**BY_CAR, "tolls.0.amount": "4", "tolls.7.amount": "400"})
    assert [(each.name, each.label) for each in form.summary] == [("tolls.7.reason", "Toll 2, Reason")]


def test_a_blank_row_is_dropped_unless_it_is_the_only_one():
    assert len(sent(TRIP, {**BY_CAR, "tolls.rows": "0 1", "tolls.1.amount": "4"}).answers["tolls"]) == 1
    assert [name for name, _ in sent(TRIP, {**BY_CAR, "tolls.rows": "0"}).problems] == ["tolls.0.amount"]


def test_rows_are_bounded():
    assert "limit is 3" in dict(sent(TRIP, BY_CAR | {f"tolls.{n}.amount": "1" for n in range(4)}).problems)["tolls"]
    flood = sent(TRIP, {**BY_CAR, "tolls.rows": " ".join(map(str, range(50_000)))})
    assert len([each for each in flood.walk() if each.name.endswith(".amount")]) == 4


def test_rows_past_the_limit_are_not_drawn_but_what_was_typed_in_them_is_kept():
    form = sent(TRIP, {**BY_CAR, "tolls.rows": "0 1"} | {f"tolls.{n}.amount": str(n) for n in range(2, 9)})
    assert [each.text for each in form.walk() if each.name.endswith(".amount")] == ["2", "3", "4", "5"]
    assert "limit is 3" in dict(form.problems)["tolls"]
    after = sent(TRIP, [*form.entries(), ("_do", "remove:tolls.2")])
    assert [text for name, text in after.entries() if name.endswith(".amount")] == list("345678")


def test_earlier_answers_come_back_as_they_were_in_either_language():
    answers = sent(TRIP, {**BY_CAR, "tolls.0.amount": "1,234", "tolls.0.reason": "Tunnel"}).answers
    for language in ("en", "fr"):
        reopened = build_form(TRIP, SCOPE, language, initial=answers)
        assert sent(TRIP, list(reopened.entries()), language).answers == answers


def test_a_number_keeps_its_meaning_when_the_language_changes_before_sending():
    form = sent(step_of("form: [{name: mass, type: decimal}]"), {"mass": "1,234", "_language": "fr"}, "en")
    assert (form.answers["mass"], dict(form.entries())) == (Decimal("1.234"), {"mass": "1.234"})


def test_a_first_visit_starts_from_prefills_and_defaults():
    step = step_of("""
        form:
          - {name: rate, type: decimal, default: 1.125}
          - {name: day, type: date, prefill: today() + 1}
          - {name: cleared, default: x, required: false}
    """)
    form = build_form(step, SCOPE, "fr", initial={"cleared": None})
    assert dict(form.entries()) == {"rate": "1,125", "day": "26/03/2027"}


def test_options_can_come_from_earlier_answers():
    step = step_of("""
        form:
          - {name: days, type: choices, options: {mon: Monday, tue: Tuesday, wed: Wednesday}}
          - {name: best, type: choice, options_from: ask.days}
    """)
    assert sent(step, {"days": ["wed", "mon"], "best": "wed"}).answers == {"days": ["mon", "wed"], "best": "wed"}
    assert [name for name, _ in sent(step, {"days": ["mon"], "best": "tue"}).problems] == ["best"]


def test_a_field_can_be_required_for_some_outcomes_only():
    step = step_of("{form: [{name: why, required: [refuse]}], outcomes: [accept, refuse]}")
    assert sent(step, {"outcome": "accept"}).answers == {"why": None, "outcome": "accept"}
    assert [name for name, _ in sent(step, {"outcome": "refuse"}).problems] == ["why"]
    assert [name for name, _ in sent(step, {"outcome": "other"}).problems] == ["outcome"]
    assert [name for name, _ in sent(step, {}).problems] == ["outcome"]


def test_a_rule_speaks_in_the_authors_words_once_its_answers_can_be_read():
    step = step_of("""
        form:
          - {type: page, fields: [{name: start, type: date}]}
          - {type: page, fields: [{name: end, type: date}]}
        rules: [{check: ask.end >= ask.start, field: end, message: Come back after leaving.}]
    """)
    backwards = {"start": "2/1/2027", "end": "1/1/2027"}
    assert sent(step, backwards).problems == [("end", "Come back after leaving.")]
    assert [name for name, _ in sent(step, backwards | {"start": "soon"}).problems] == ["start"]
    pages = [build_form(step, SCOPE, "en", typed=MultiDict(backwards)).validate(page=page) for page in (0, 1)]
    assert pages == [True, False]


def test_an_address_is_whole_or_absent():
    step = step_of("form: [{name: home, type: address, required: false}]")
    assert (sent(step, {}).problems, sent(step, {}).answers) == ([], {"home": None})
    assert [name for name, _ in sent(step, {"home.city": "Bourg"}).problems] == ["home.street", "home.postcode"]
    whole = sent(step, {"home.street": "1 rue Haute", "home.postcode": "01000", "home.city": "Bourg"})
    assert show_answers(step, whole.answers, "fr")[0].text == "1 rue Haute\n01000 Bourg"


def test_a_plugins_field_type_reads_and_advises(monkeypatch):
    def plate(typed, language):
        if len(typed) != 7:
            raise ValueError("Seven characters, 100% of them.")
        return typed.upper()

    monkeypatch.setitem(plugins.field_types, "plate", plate)
    assert [answer("type: plate", each) for each in ("ab123cd", "ab")] == ["AB123CD", "Seven characters, 100% of them."]


def test_an_answer_quoted_in_guidance_stays_text():
    step = step_of("form: [{name: who}, {type: guidance, text: '**Hello** {{ ask.who }}'}]")
    html = sent(step, {"who": "[x](https://example.org) <b>"}).questions[1].details
    assert html == "<p><strong>Hello</strong> [x](https://example.org) &lt;b&gt;</p>\n"


def test_a_program_is_held_to_the_same_rules_and_writes_numbers_with_a_point():
    step = step_of("form: [{name: mass, type: decimal}, {name: day, type: date}, {name: unit, default: kg}]")
    read = read_json_form(step, SCOPE, "fr", {"mass": "1.234", "day": "2027-04-03"}).answers
    assert read == {"mass": Decimal("1.234"), "day": date(2027, 4, 3), "unit": "kg"}
    with pytest.raises(InvalidAnswers) as refused:
        read_json_form(step, SCOPE, "en", {"mass": float("nan"), "unit": {"a": 1}, "dya": "2027-04-03"})
    assert [name for name, _ in refused.value.problems] == ["dya", "mass", "day", "unit"]


def test_a_program_sends_rows_as_a_list():
    data = {"car": True, "shared": False, "tolls": [{"amount": 1.5}, {"amount": "2"}]}
    assert read_json_form(TRIP, SCOPE, "en", data).answers["total"] == Decimal("3.50")


def test_answers_are_shown_in_the_readers_language_and_only_those_asked_for():
    step = step_of("""
        form:
          - {name: cost, type: money}
          - {name: day, type: date}
          - {name: way, type: choice, options: {air: {en: Plane, fr: Avion}}}
        outcomes: {ok: {en: Agreed, fr: Accord}}
    """)
    values = {"cost": Decimal("1234.50"), "day": date(2027, 4, 3), "way": "air", "outcome": "ok"}
    texts = [each.text for each in show_answers(step, values, "fr")]
    assert texts == ["1\u202f234,50\u00a0€", "3 avril 2027", "Avion", "Accord"]
    [listed] = show_answers(step, [values | {"item": "bo@example.org"}], "en", only=["way"])
    assert [[each.text for each in row] for row in listed.rows] == [["Plane"]]


def test_changes_are_marked_down_to_the_cell_and_removing_a_row_marks_no_other():
    def shown(*amounts):
        typed = BY_CAR | {f"tolls.{n}.amount": amount for n, amount in enumerate(amounts)}
        return show_answers(TRIP, sent(TRIP, typed).answers, "en")

    marked = mark_changes(shown("2", "9"), shown("1", "2"))
    assert [each.name for each in marked if each.is_changed] == ["tolls", "total"]
    assert [(row[0].is_changed, row[0].earlier_text) for row in marked[2].rows] == [(False, ""), (True, "€1.00")]


def test_a_row_that_a_correction_removes_is_kept_for_the_reviewer_even_the_last_or_a_twin():
    def shown(*amounts):
        rows = [{"amount": Decimal(amount)} for amount in amounts]
        return show_answers(TRIP, {"tolls": rows} if rows else {}, "en")

    def removed(now, earlier):
        [tolls] = mark_changes(now, earlier)
        return [row[0].text for row in tolls.removed_rows]

    assert removed(shown(1, 3), shown(1, 2, 3)) == ["€2.00"]
    assert removed(shown(1), shown(1, 1)) == ["€1.00"]
    assert removed(shown(), shown(1, 2)) == ["€1.00", "€2.00"]
    assert removed(shown(1, 9), shown(1, 2)) == []


@pytest.mark.parametrize(("label", "is_live"), [("For {{ ask.child }}", True), ("For a child", False)])
def test_a_page_refreshes_itself_if_an_option_quotes_one_of_its_answers(label, is_live):
    step = step_of(f'form: [{{name: child}}, {{name: who, type: choice, options: {{me: For me, child: "{label}"}}}}]')
    assert build_form(step, SCOPE, "en").is_live == is_live
