"""The designer says each finding with titles and labels, from its parts."""

import ast
import re
from pathlib import Path

import portal
from portal.analysis.check import check
from portal.assets import EXAMPLES
from portal.designer.facts import facts_of
from portal.designer.plain_messages import PLAIN_MESSAGES
from portal.designer.rewording import REWORDINGS, reword
from portal.loader import load_workflow
from tests.analysis import test_check, test_grants
from tests.support.memory import workflow


def test_every_rewording_can_be_filled_in_from_a_real_finding():
    flawed = [steps for steps, _ in test_check.FLAWED.values()]
    flawed += ["\n".join([*steps, *test_grants.ENDINGS]) for steps, _ in test_grants.FLAWED.values()]
    said = {
        found.kind: reword(found, each, "fr").in_language("fr")
        for each in map(workflow, flawed)
        for found in check(each).problems
    }
    assert all("«" in said[kind] for kind in REWORDINGS)


def test_an_answer_with_commas_and_arrows_stays_whole_on_the_way_there():
    flawed = workflow("""
        ask: {title: Request, form: [{name: way, type: choice, label: Route, options: {"a, b → c": Long, d: Short}}],
          next: {to: end, when: ask.way == "d"}}
        end: {}
        """)
    [found] = check(flawed).problems
    assert str(reword(found, flawed, "en")).endswith("To get there: Request (Route: Long).")


# Only a text that was typed on the Source page can cause these, and there its keys are on the screen.
SOURCE_ONLY = (
    "This Portal reads",
    "A move has one",
    "A scenario has one",
    "“add” needs",
    "Keys and values",
    "“tables” cannot",
)
SPEAKS_OF_KEYS = re.compile(r"“[a-z_]+(: [^”]*)?”|\b(flows?|joins? |timeouts?|tokens|for_each)\b")


def test_no_message_about_a_workflow_reaches_a_page_with_a_key_of_the_file_in_it():
    templates = {
        node.args[0].value
        for package in ("loader", "workflow", "steps", "fields", "analysis")
        for file in (Path(portal.__file__).parent / package).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Message"
        if isinstance(node.args[0], ast.Constant)
    }
    assert not [start for start in PLAIN_MESSAGES if not any(each.startswith(start) for each in templates)]
    findings = ("This flow leaves", "Parallel branches meet", "A loop multiplies", "No flow ", "It can happen")
    known = (*PLAIN_MESSAGES, *SOURCE_ONLY, *findings, "The request is granted at", "A case can reach both")
    known += ("Write {{ if", "This {{ end", "Full: you", "The name that the site")  # about a Word file, or no key
    assert not [each for each in templates if SPEAKS_OF_KEYS.search(each) and not each.startswith(known)]


def test_no_finding_names_a_key_or_a_step_of_the_file():
    flawed = [steps for steps, _ in test_check.FLAWED.values()]
    flawed += ["\n".join([*steps, *test_grants.ENDINGS]) for steps, _ in test_grants.FLAWED.values()]
    said = [str(reword(found, each, "en")) for each in map(workflow, flawed) for found in check(each).problems]
    said = [each for each in said if "chlid" not in each]  # what the author mistyped is quoted as it was typed
    assert not [each for each in said if SPEAKS_OF_KEYS.search(each) or re.search(r"“\w+\.\w", each)]


def test_the_difference_tells_every_key_of_the_examples_by_its_label():
    for example in (load_workflow(file.read_bytes()) for file in EXAMPLES.glob("*.yaml")):
        told = [f"{fact.subject} = {fact.words}" for fact in facts_of(example, "fr").values()]
        paths = rf"\b({'|'.join(example.steps)})\.[a-z_]+\b(?!\.)|==|^[a-z_]+ =|\b(true|false)\b"
        assert not [each for each in told if re.search(paths, each)]
