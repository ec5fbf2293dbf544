"""Every YAML example of the manual is a whole workflow that loads, has no warning, and passes its scenarios."""

import re
from textwrap import dedent

import pytest

from portal.analysis.check import check
from portal.analysis.scenarios import run_scenarios
from portal.assets import EXAMPLES
from portal.loader import load_workflow
from portal.loader.files import load_file

ROOT = EXAMPLES.parent


def shown_in(page):
    return map(dedent, re.findall(r"```ya?ml\n(.*?)```", page.read_text(), re.DOTALL))


PATTERNS = {f"patterns/{file.name}": file.read_text() for file in sorted(ROOT.glob("tests/docs/patterns/*.yaml"))}
SHOWN = PATTERNS | {
    f"{page.relative_to(ROOT)}:{place}": block
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    # The tutorial shows a flaw on purpose, and has a test of its own.
    if page.name != "tutorial.md"
    for place, block in enumerate(shown_in(page), 1)
}


def failures(workflow):
    return [
        (result.name, each.line, str(each.message)) for result in run_scenarios(workflow) for each in result.problems
    ]


@pytest.mark.parametrize("place", SHOWN)
def test_a_workflow_in_the_docs_is_sound(place):
    workflow = load_workflow(SHOWN[place])
    assert [(problem.line, str(problem.message)) for problem in check(workflow).problems] == []
    assert failures(workflow) == []


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.yaml")), ids=lambda path: path.stem)
def test_each_example_has_scenarios_that_pass(example):
    workflow = load_file(example)
    assert workflow.scenarios
    assert failures(workflow) == []


def test_each_supported_pattern_has_a_scenario():
    page = ROOT / "docs" / "patterns.md"
    marks = dict(re.findall(r"^\| (\d+) \|.*?\| (direct|workaround|unsupported) \|", page.read_text(), re.M))
    names = [result.name for block in PATTERNS.values() for result in run_scenarios(load_workflow(block))]
    shown = {number for name in names for number in name.partition(".")[0].split(", ")}
    assert list(marks) == [str(number) for number in range(1, 44)]
    assert shown == {number for number, mark in marks.items() if mark != "unsupported"}
