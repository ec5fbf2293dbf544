"""What holds for every type of field, and that nothing else in Portal singles one out."""

import ast
import re
from datetime import date
from decimal import Decimal

import pytest

from portal.answers.showing import show_answers
from portal.answers.tables import table_of
from portal.engine.commands import SendSignal
from portal.fields.base import search_texts
from portal.fields.registry import FIELD_TYPES
from portal.loader import load_workflow
from portal.workflow.values import File
from tests.support.branching import ROOT, lines_in, lines_where
from tests.support.forms import sent, step_of

CLASSES = {type(kind).__name__ for kind in FIELD_TYPES.values()}
_NAMES = "|".join(FIELD_TYPES)
# `source.type` is a Markdown node's.
_TYPE_OF_A_FIELD = (
    r"(?<!source)\.type\b|\['type'\]|\.get\('type'|kind\.(name|control)|\bkind\b(?!\.)|type_of\(.*\)\.name"
)


def singles_out_a_type(node):
    match node:
        case ast.ImportFrom(module, imported) if module.startswith("portal.fields"):
            return bool({each.name for each in imported} & CLASSES)
        case ast.Compare() | ast.Match():
            source = ast.unparse(node)
            subject = source if isinstance(node, ast.Compare) else ast.unparse(node.subject)
            return bool(re.search(_TYPE_OF_A_FIELD, subject) and re.search(f"'({_NAMES})'", source))
        case ast.Call(ast.Name("isinstance" | "hasattr" | "type"), [ast.Attribute(attr="kind"), *_]):
            return True
        case ast.Subscript(ast.Name("FIELD_TYPES"), ast.Constant()):
            return True
        case ast.Dict(entries) | ast.Tuple(entries) | ast.Set(entries) | ast.List(entries):
            words = [getattr(each, "value", None) for each in entries]
            return len(words) > 2 and all(isinstance(word, str) and word in FIELD_TYPES for word in words)
    return False


def test_nothing_outside_the_types_singles_one_of_them_out():
    assert (
        lines_where(singles_out_a_type, rf"""(\.type|\bkind(\.name)?) *(==|!=|in|not in) *[(\[]?["']({_NAMES})["']""")
        == []
    )


@pytest.mark.parametrize(
    "source",
    [
        "field.type == 'email'",
        "spec.kind.name in ('file', 'group')",
        "data.get('type') != 'page'",
        "match field.type:\n case 'money': pass",
        "from portal.fields.group import Group",
        "isinstance(field.kind, anything)",
        "FIELD_TYPES['date']",
        "CONTAINERS = ('page', 'section', 'group')",
    ],
)
def test_each_way_to_single_out_a_type_is_noticed(source):
    assert lines_in(source, singles_out_a_type) == [1]


def test_each_type_has_its_own_module_and_a_macro_that_draws_it():
    controls = (ROOT / "templates/forms/controls.html").read_text()
    for name, kind in FIELD_TYPES.items():
        assert type(kind).__module__ == f"portal.fields.{name}"
        assert f'"{kind.control}": ' in controls


ODD_VALUES = [
    *(None, True, 75001, Decimal("1E+37"), "", "words", date(2027, 4, 3), File("key", "scan.pdf", 1), [], {}),
    *([1, None, ["a"]], [{"a": {"b": 1}}, "c"], [{"inner": [1]}], {"postcode": 75001, "street": ["a"], "city": {}}),
]


@pytest.mark.parametrize(
    "kind", [kind for kind in FIELD_TYPES.values() if kind.holds_answer], ids=lambda kind: kind.name
)
def test_any_value_from_a_program_or_an_older_version_can_be_shown_exported_and_indexed(kind):
    field = {"name": "it", "type": kind.name, **kind.starting_keys()}
    head = "format: 1\nkey: a\nstart: a\ntables: {options: {}}"
    workflow = load_workflow(f"{head}\nsteps: {{a: {{form: [{field}], outcomes: [ok]}}}}")
    step, table = workflow.steps["a"], table_of({1: workflow}, "fr")
    for value in ODD_VALUES:
        answers = {"it": value, "outcome": value}
        assert all(isinstance(each.text, str) for each in show_answers(step, answers, "fr"))
        assert len(table.flat_cells({"a": answers}, 1)) == len(table.flat_labels)
        assert all(isinstance(text, str) for text in search_texts(step.fields, answers))


def test_a_postcode_that_came_as_a_number_is_shown_in_its_address():
    step = step_of("form: [{name: home, type: address}]")
    [shown] = show_answers(step, {"home": {"street": "1 rue Haute", "postcode": 75001, "city": "Paris"}}, "fr")
    assert shown.text == "1 rue Haute\n75001 Paris"


@pytest.mark.parametrize(
    ("field", "typed", "texts"),
    [
        ("type: phone", "+33199001234", {"01 99 00 12 34", "0199001234", "+33 1 99 00 12 34", "33199001234"}),
        ("type: phone", "0199001234", {"01 99 00 12 34", "0199001234"}),
        ("type: choices, options: {air: {en: Plane, fr: Avion}}", "air", {"air", "Plane", "Avion"}),
        ("type: date", "3/4/2027", {"2027-04-03", "03/04/2027", "3/4/2027", "3 avril 2027"}),
        ("type: siret", "12345678200002", {"12345678200002", "123 456 782 00002"}),
        ("type: integer", "1 204", {"1204"}),
    ],
)
def test_an_answer_can_be_looked_for_as_a_caller_would_spell_it_in_a_row_too(field, typed, texts):
    step = step_of(f"form: [{{name: rows, type: group, fields: [{{name: it, {field}}}]}}]")
    assert set(search_texts(step.fields, sent(step, {"rows.0.it": typed}).answers)) >= texts


@pytest.mark.parametrize("outcome", [{"code": 200}, ["paid"], 200])
def test_staff_and_reviewers_can_read_a_case_whose_signal_had_an_odd_outcome(portal, outcome):
    portal.publish("""
        start: ask
        steps:
          ask: {form: [{name: what}], next: pay}
          pay: {signal: paid, next: review}
          review: {assign: {email: bo@example.org}, show: [pay], outcomes: [ok]}
    """)
    portal.start(what="A stall")
    portal.perform(SendSignal("paid", {"outcome": outcome}))
    for page in (portal.open(f"/admin/cases/{portal.stored().reference}", portal.signed_in()), portal.task("bo")):
        assert page.status == 200 and re.search("200|paid", page.text)


@pytest.mark.parametrize("name", ["address", "appointment", "location"])
def test_the_parts_of_an_answer_are_labelled_in_a_language_that_a_site_adds(name, monkeypatch):
    kind = FIELD_TYPES[name]
    kind.parts(None)
    for module in ("portal.i18n", type(kind).__module__):
        monkeypatch.setattr(f"{module}.languages", lambda: ("en", "fr", "eo"))
    assert all("eo" in part.label.variants for part in kind.parts(None))
