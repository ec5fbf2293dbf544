"""Every key of the file has a control, and every kind of step can be added."""

import pytest
import yaml

from portal.analysis.check import check
from portal.analysis.scenarios import run_scenarios
from portal.assets import EXAMPLES
from portal.designer.additions import additions
from portal.designer.editing import naming, procedure, routes, signatures
from portal.designer.editing.document import YamlDocument
from portal.designer.editing.outline import as_list
from portal.designer.panels import OWN_PAGES, Panels
from portal.designer.parts import VALUE, Part
from portal.designer.shorthand import is_record
from portal.fields.registry import FIELD_TYPES, type_of
from portal.loader import load_workflow
from portal.loader.flows import FLOW
from portal.loader.settings import SETTING_KEYS
from portal.loader.steps import every_step_key
from portal.loader.timeouts import TIMEOUT
from portal.services.actors import COMMAND_LINE
from portal.services.tables.changing import create_from_samples
from portal.steps import KINDS
from portal.workflow.keys import Input

SMALL = """\
format: 1
key: test
start: ask
applicant: ask.email
tables:
  weeks:
    columns: {size: integer}
    sample: [{key: a, size: 4}]  # one is enough
steps:
  ask:
    form:
      - {name: email, type: email}
      - {name: days, type: integer}
      - {name: week, type: lookup, table: weeks, places: size}
    next: letter
  letter: {document: {title: Letter, body: Hello}, next: check}
  check: {assign: {role: clerk}, show: ask, outcomes: [fine], next: pay}
  pay: {payment: town, amount: 5}
"""
SHIPPED = {path.stem: path.read_text() for path in sorted(EXAMPLES.glob("*.yaml"))}
# Each of these is edited on a page that was written for it.
ON_OTHER_PAGES = {"key", "form", "fields", "name", "type", "do"}


def keys_without_control(panels, step, keys, path=""):
    for declared in keys:
        key = panels.fitted(declared, step, {})
        syntax, at = key.syntax, f"{path}{key.name}"
        if not path and key.name in ON_OTHER_PAGES:
            continue
        if not panels.controls_for([key], step) and not is_record(syntax):
            yield at
        elif syntax.input is Input.MENU and not (syntax.choices or syntax.names or declared.syntax.fitted):
            yield f"{at} (its choices have no labels)"
        if panels.has_entries(syntax):
            entry = key.but(name=VALUE, syntax=syntax.entry or syntax.values)
            yield from keys_without_control(panels, step, [entry], f"{at}.")
        elif is_record(syntax):
            yield from keys_without_control(panels, step, syntax.keys_of({}).values(), f"{at}.")


def test_every_key_has_a_control():
    workflow = load_workflow(SMALL)
    keys = [*SETTING_KEYS, *(key for key in every_step_key() if key.name not in OWN_PAGES), *FLOW.keys, *TIMEOUT.keys]
    keys += [key for kind in FIELD_TYPES.values() for key in kind.keys]
    missing = set(keys_without_control(Panels(workflow, "en"), workflow.steps["check"], keys))
    assert not missing, f"Give a label, or an input, to: {', '.join(sorted(missing))}"


def panels_inside(whole, panel, address=()):
    """Follow each link of a panel, and each of theirs."""
    yield panel
    for link in panel.links:
        words = link.key.split(".")[bool(address) :]
        for entry in [[str(place)] for place in range(len(link.captions))] if hasattr(link, "captions") else [[]]:
            part = whole.at([*address, *words, *entry])
            yield from panels_inside(whole, part.panel, part.address)


@pytest.mark.parametrize("text", SHIPPED.values(), ids=SHIPPED)
def test_no_part_of_an_example_is_shown_as_source_and_saving_a_panel_untouched_changes_nothing(text):
    workflow, document = load_workflow(text), YamlDocument(text)
    panels, data = Panels(workflow, "fr"), document.get()
    shown = [
        *panels_inside(
            Part.whole(panels.outside_steps, panels.first_step, (), SETTING_KEYS, data), panels.settings(data)
        )
    ]
    for name, step in workflow.steps.items():
        keys = data["steps"][name] or {}
        whole = Part.whole(panels, step, ("steps", name), panels.step_keys(step, keys), keys)
        shown += panels_inside(whole, panels.step(step, keys))
        shown += [panels.timeout(step, each) for each in as_list(keys.get("timeouts"))]
        shown += [panels.flow(step, flow) for flow in routes.flows_of(document, name)]
        for path, field in naming.every_field(keys.get("form"), ()):
            shown += panels_inside(
                Part.whole(panels, step, path, type_of(field).keys, field), panels.field(step, field)
            )
    assert [panel.kept for panel in shown if panel.kept] == []
    for panel in shown:
        assert panel.changes({name: value for row in panel.rows() for name, value in row.inputs.items()}) == {}


def least_inputs(panel):
    """Fill in what a panel needs with the first thing that fits."""
    typed = {name: text for row in panel.rows() for name, text in row.inputs.items()}
    for control in panel.controls:
        key = control.key
        if control.is_needed or key in ("wait.after", "voters"):
            chosen = [word for word in getattr(control, "choices", ()) if word]
            word = "role" if typed.get(key) == "role" else typed.get(key) or next(iter(chosen), "x")
            own = {"voters": "a@example.org", "amount": "5", "value": "5", "wait.after": "3"}
            typed |= {key: own.get(key, word), f"{key}.en": "Words", f"{key}.role": "clerk", f"{key}.unit": "d"}
    return typed


def test_every_kind_of_step_can_be_added_and_leaves_a_valid_file():
    workflow, made = load_workflow(SMALL), set()
    panels, step = Panels(workflow, "en"), workflow.steps["check"]
    for addition in additions().values():
        typed = least_inputs(addition.panel(panels, step))
        document = YamlDocument(SMALL)
        addition.apply(document, "check", addition.panel(panels, step, typed).filled(typed))
        steps = load_workflow(document.text).steps
        made |= {type(each.work) for name, each in steps.items() if name not in workflow.steps}
    assert made >= set(KINDS)


def create_tables(portal, text):
    with portal.context():
        create_from_samples(portal.site, load_workflow(text), COMMAND_LINE)


@pytest.fixture
def designer(portal):
    create_tables(portal, SMALL)
    portal.publish(SMALL)
    client = portal.signed_in("admin")
    return lambda path: portal.open(f"/admin/design/test{path}", client)


def file_of(designer):
    return yaml.load(designer("/source?download=yes").response.text, yaml.BaseLoader)


def test_entries_are_added_moved_and_removed_on_pages_of_their_own(designer):
    for words in ("Too long", "Too short"):
        designer("/steps/ask?part=rules.new").press("Add", **{"value.check": "ask.days < 9", "value.message.en": words})
    refused = designer("/steps/ask?part=rules.new").press("Add", **{"value.message.en": "Kept"})
    assert "The form is accepted only if: This cannot be left blank." in refused.text
    assert refused.soup.find(attrs={"name": "value.message.en"})["value"] == "Kept"

    moved = designer("/steps/ask?part=rules.1").press("Move up").press("Save", **{"value.field": "days"})
    assert [(x["message"]["en"], x.get("field")) for x in file_of(designer)["steps"]["ask"]["rules"]] == [
        ("Too short", "days"),
        ("Too long", None),
    ]
    moved.press("Delete")
    designer("/steps/ask?part=rules.0").press("Delete")
    assert designer("/source?download=yes").response.text == SMALL
    for nowhere in ("rules.0", "form.0", "title", "list.order.-1", "rules.new.check", ""):
        assert designer(f"/steps/ask?part={nowhere}").soup.find(id="step-title")


def test_a_list_and_a_report_are_built_from_menus(designer):
    page = designer("/steps/check?part=list")
    half = page.press("Save", **{"value.budget.amount": "50 000"})
    assert "Amounts that draw on the budget: This cannot be left blank." in half.text
    half.press(
        "Save", **{"value.columns": "ask.days", "value.columns-2": "ask.email", "value.budget.column": "ask.days"}
    )
    designer("/steps/check?part=list.order.new").press("Add", **{"value.by": "ask.days"})
    designer("/settings?part=reports.new").press("Add", name="Jours demandés", **{"value.by": "year"})
    designer("/settings?part=reports.0.figures.new").press("Add", **{"value.count": "true"})
    written = file_of(designer)
    assert written["reports"] == {"jours_demandes": {"by": "year", "figures": ["count"]}}
    assert written["steps"]["check"]["list"] == {
        "columns": ["ask.days", "ask.email"],
        "budget": {"column": "ask.days", "amount": "50000"},
        "order": ["ask.days"],
    }


def test_a_table_comes_from_the_site_and_its_sample_follows_its_columns(portal, designer):
    other = SMALL.replace("weeks", "rooms").replace("{size: integer}", "{size: integer, floor: text}")
    create_tables(portal, other.replace("size: 4", "size: 9, floor: top"))
    added = designer("/forms/ask").press("Add to the form", **{"new.label.en": "Room", "new.type": "lookup"})
    added.press("Save", table="rooms")
    tables = file_of(designer)["tables"]
    assert list(tables) == ["weeks", "rooms"] and tables["rooms"]["columns"] == {"size": "integer", "floor": "text"}
    assert [row["key"] for row in tables["rooms"]["sample"]] == ["sample1", "sample2", "sample3"]
    assert "top" not in str(tables["rooms"])  # a real row may describe a person
    create_tables(portal, SMALL.replace("weeks", "bands"))
    designer("/settings?part=tables.new").press("Add", name="bands")
    assert file_of(designer)["tables"]["bands"]["columns"] == {"size": "integer"}

    designer("/settings?part=tables.1.columns.1").press("Save", name="storey")
    assert file_of(designer)["tables"]["rooms"]["sample"][0].items() >= {"size": "12", "storey": "North"}.items()
    designer("/settings?part=tables.1.columns.1").press("Delete")
    assert "storey" not in file_of(designer)["tables"]["rooms"]["sample"][0]

    assert "A question offers this table’s rows" in designer("/settings?part=tables.1").press("Delete").text
    designer("/settings?part=tables.1").press("Save", name="halls")
    assert file_of(designer)["steps"]["ask"]["form"][-1]["table"] == "halls"


def test_a_step_cannot_lose_what_it_does_and_a_refund_can_follow_a_cancellation(designer):
    pause = designer("/steps/pay?add=wait").press("Add", **{"title.en": "Pause", "wait.after": "3"})
    assert "Wait for: This cannot be left blank." in pause.press("Save", **{"wait.after": ""}).text
    designer("/steps/pay?add=refund").press("Add", refund="pay", position="on_cancel", **{"title.en": "Back"})
    written = file_of(designer)
    assert (written["steps"]["pause"]["wait"], written["on_cancel"]) == ("3d", "back")
    for step in ("back", "pause"):
        designer(f"/steps/{step}").press("Delete this step").press("Yes, make this change")
    assert file_of(designer) == yaml.load(SMALL, yaml.BaseLoader)


def test_a_document_is_sealed_once_after_its_last_signature_and_the_seal_goes_with_it():
    document = YamlDocument(SMALL)
    first = signatures.add_signature(document, "letter", "Parent", "applicant", "letter")
    second = signatures.add_signature(document, first, "Mayor", {"role": "mayor"}, "letter")
    steps = load_workflow(document.text).steps
    assert [[flow.to for flow in steps[name].flows] for name in (first, second, "sealing")] == [
        ["refused", second],
        ["refused", "sealing"],
        ["check"],
    ]
    for name, is_sealed in ((first, True), (second, False)):
        signatures.remove_with_seal(document, name)
        assert ("sealing" in load_workflow(document.text).steps) == is_sealed


@pytest.mark.parametrize(("ballots", "ending"), [("yes yes no no", "refused"), ("no yes yes yes", "granted")])
def test_a_majority_follows_the_voters_that_are_added(ballots, ending):
    document = YamlDocument(procedure.blank_workflow("test", "Test"))
    name = procedure.add_vote(document, "request", "Board", ["a@example.org", "b@example.org"], None)
    voters = [f"{each}@example.org" for each in "abcd"]
    workflow, keys = load_workflow(document.text), document.get(("steps", name))
    panel = Panels(workflow, "en").step(workflow.steps[name], keys)
    shown = {name: value for row in panel.rows() for name, value in row.inputs.items()}
    document.update(("steps", name), panel.changes(shown | {"for_each.way0": ", ".join(voters)}))
    votes = [{"answer": name, "item": who, "outcome": said} for who, said in zip(voters, ballots.split(), strict=True)]
    moves = [{"start": {"email": "ada@example.org"}}, *votes, {"expect": {"ending": ending}}]
    document.put(("scenarios",), [{"name": "Vote", "moves": moves}])
    workflow = load_workflow(document.text)
    assert run_scenarios(workflow)[0].passed and check(workflow).problems == []
