"""Every mistake is refused on its line, with the likely cure."""

import copy
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from portal.analysis.check import check
from portal.analysis.scenarios import run_scenarios
from portal.loader import load_workflow
from portal.workflow.problems import InvalidWorkflow
from tests.support.memory import refusal, source

ASK = "ask: {form: [{name: amount, type: decimal}], next: step}\n"


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("nxt: ask", "Did you mean “next”?"),
        ("next: aks", "Did you mean “ask”?"),
        ("next: {to: ask, withdraw: [nope]}", "There is no step “nope”."),
        ("next: {to: ask, when: ask.amout > 1}", "Did you mean “amount”?"),
        ("next: {to: ask, when: amount > 1}", "write ask.amount."),
        ("next: {to: ask, when: ask.amount = 1}", "Compare with =="),
        ("next: {to: ask, when: ask.outcome == approve}", "Text goes in quotes."),
        ("next: {to: ask, when: '{{ ask.amount }}'}", "without braces"),
        ("next: {to: ask, when: true, else: true}", "not both"),
        ("set: {x: lenn(ask.amount)}", "Did you mean “len”?"),
        ("set: {x: item}", "There is no step “item”."),
        ("status: 'Hello {{ ask.amount'", "does not close it"),
        ("status: {en: Yes, thank you}", "must be put in quotes"),
        ("form: [{name: a, type: intger}]", "Did you mean “integer”?"),
        ("form: [{name: a}, {name: a}]", "already given"),
        ("form: [{name: outcome}]", "reserved"),
        ("form: [{name: first name}]", "cannot be a name"),
        ("form: [{name: a, required: no}]", "true or false"),
        ("form: [{name: a, type: choice}]", "“options” is missing"),
        ("form: [{name: a, type: date, min: 31/03/2027}]", "2027-03-31"),
        ("form: [{name: a, type: decimal, max: '1,000'}]", "no separators"),
        ("form: [{name: a, pattern: '(a'}]", "not a valid regular expression"),
        ("form: [{name: a, required: [refuse]}], outcomes: [refused]", "Did you mean “refused”?"),
        ("outcomes: [ok], show: [ask.amont]", "Did you mean “amount”?"),
        ("outcomes: [ok], assign: bo@example.org", "{email: ADDRESS}"),
        ("outcomes: [ok], assign: {email: request.manager}", 'write "{{ request.manager }}"'),
        ("notify: {to: request.email, subject: a, body: b}", 'write "{{ request.email }}"'),
        ("wait: {at: today() + 21d}", "the number alone: 21"),
        ("outcomes: [ok], wait: 1d", "A step does one thing"),
        ("outcomes: [ok], for_each: [a], next: {to: ask, when: step.outcome}", "is a list"),
        ("outcomes: [yes], for_each: [a], until: {outcome: yess, count: 2}", "Did you mean “yes”?"),
        ("until: true", "only makes sense with “for_each”"),
        ("wait: 3 moons", "such as 30s"),
        ("wait: 6M", "such as 30s"),
        ("wait: 1d, timeouts: [{after: 1h, do: remind}]", "Try “escalate”."),
        ("timeouts: [{after: 1h, do: resume}]", "never waits"),
        ("join: 0", "whole number from 1"),
        ("notify: {to: applicant, subject: S, body: B, attach: ask}", "makes a document"),
    ],
)
def test_a_mistake_is_named_on_its_line(step, words):
    [(line, message)] = refusal(source(f"{ASK}step: {{{step}}}"))
    assert line == 2
    assert words in message


def test_the_mistakes_of_several_steps_are_reported_together():
    assert [line for line, _ in refusal(source(ASK + "step: {wait: soon}\nother: {join: some}"))] == [2, 3]


SIGNED = """
    ask: {form: [], next: paper}
    paper: {document: {title: T, body: B}, next: signer}
    signer: {sign: paper, next: %s}
    sealed: {seal: paper}
    """


@pytest.mark.parametrize(
    ("steps", "settings"),
    [
        (SIGNED % "nope", ""),
        (SIGNED % "sealed", "clock: {after: 1d, then: nope}"),
        ("ask: {form: []}\nbye: {}", "on_cancel: bye, clock: {after: 1d, then: nope}"),
    ],
)
def test_a_misspelt_step_is_refused_before_anything_follows_the_flows(steps, settings):
    [(_, message)] = refusal(source(steps)[:-1] + f", {settings}}}")
    assert message == "There is no step “nope”."


def test_two_joins_that_could_wait_for_each_other_are_refused():
    [(_, message)] = refusal(source("ask: {next: [a, b]}\na: {join: all, next: b}\nb: {join: all, next: a}"))
    assert "could each wait for the other" in message


def loads_or_names_a_line(content):
    try:
        loaded = load_workflow(content)
    except InvalidWorkflow as error:
        for problem in error.problems:
            assert 1 <= problem.line <= len(content) + 1
            assert problem.message.in_language("fr").encode()
    else:
        check(loaded, bound=300)
        run_scenarios(loaded)


SEEDED = settings(derandomize=True, deadline=None, max_examples=60)
EXAMPLES = [path.read_text() for path in sorted((Path(__file__).parents[2] / "examples").glob("*.yaml"))]
TREES = [yaml.load(text, yaml.BaseLoader) for text in EXAMPLES]
ODD = ["", "null", "true", "0", "-1", "²", "9" * 50, "1d", "all", "{{", "{{ x }}", "2027-02-30", "item", "[]", "1/0"]
VALUES = st.recursive(
    st.sampled_from(ODD) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["en", "to", "at", "x"]), inner),
    max_leaves=3,
)


def places(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree) if isinstance(tree, list) else ():
        if key not in ("en", "fr"):
            yield tree, key
            yield from places(value)


@SEEDED
@given(st.binary() | st.text() | st.text("ab:-[]{}&*!|>'\"#%?, \n\t\u2028"))
def test_any_content_loads_or_is_refused_on_a_line(content):
    loads_or_names_a_line(content)


@SEEDED
@given(st.sampled_from(TREES), st.randoms(use_true_random=False), VALUES | st.none())
def test_an_example_with_any_value_changed_loads_or_is_refused_on_a_line(tree, random, value):
    everywhere = list(places(tree := copy.deepcopy(tree)))
    (owner, key), (other, its_key) = random.choice(everywhere), random.choice(everywhere)
    owner[key] = copy.deepcopy(other[its_key]) if value is None else value
    loads_or_names_a_line(yaml.dump(tree, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper)))
