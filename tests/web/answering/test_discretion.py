"""Nothing of a case reaches a reviewer but what `show` names, and mail goes only where it is addressed."""

import pytest

from portal.engine.rescue import Correct, Reassign
from tests.support.answering import downloads, fetched, pdf
from tests.support.driver import events, open_incidents

BLIND = """
start: who
steps:
  who: {form: [{name: name}], next: ask}
  ask:
    title: "Project of {{ who.name }}"
    assign: {email: ada@example.org}
    form:
      - {name: town}
      - {name: topic}
      - {name: budget, label: "Budget of {{ who.name }} in {{ ask.town }} for {{ ask.topic }}"}
    next: check
  check: {assign: {email: bo@example.org}, show: [ask.topic, ask.budget], outcomes: [ok]}
"""
NAMED_REVIEWER = """
start: ask
applicant: ask.email
steps:
  ask: {assign: applicant, form: [{name: email, type: email}, {name: boss}], next: check}
  check:
    assign: {email: "{{ ask.boss }}"}
    form: [{name: opinion}, {name: notes, type: file}]
    outcomes: [ok, back]
    next: [{to: ask, when: check.outcome == "back"}, {to: done, else: true}]
  done: {status: Done}
"""


def test_the_labels_of_shown_answers_quote_only_what_is_shown(portal):
    portal.publish(BLIND)
    portal.start(name="Lovelace")
    portal.answer("ada", None, town="Lyon", topic="looms", budget="900")
    words = portal.task("bo").text
    assert "for looms 900" in words and "Lovelace" not in words and "Lyon" not in words


def test_a_reviewers_last_answer_comes_back_to_them_and_to_nobody_else(portal):
    portal.publish(NAMED_REVIEWER)
    portal.start(email="ada@example.org", boss="bo@example.org")
    portal.answer("bo", "back", opinion="Between us", notes=pdf("notes"))
    portal.answer("ada", None)
    again = portal.task("bo")
    assert (again.values["opinion"], downloads(again)) == ("Between us", ["notes"])
    again.submit(outcome="back")
    portal.answer("ada", None, boss="cy@example.org")
    other = portal.task("cy")
    assert (other.values["opinion"], downloads(other)) == ("", [])
    assert fetched(other.fetch("?file=" + again.values["notes.kept"])) == 404


def test_an_address_that_would_be_decoded_into_a_header_is_not_mailed(portal):
    portal.publish(NAMED_REVIEWER)
    portal.start(email="ada@example.org", boss="=?utf-8?q?x=0d=0abcc=3a_y?=@example.org")
    assert not portal.mail(letter="task") and open_incidents(portal.case()) == ["check"]


@pytest.fixture
def mistyped(portal):
    """Two tasks of the applicant's have gone to a stranger. Gives one's number, and both links."""
    portal.publish("""
        start: ask
        applicant: ask.email
        steps:
          ask: {form: [{name: email, type: email}, {name: town}], next: [sign, pay]}
          sign: {assign: applicant, outcomes: [ok]}
          pay: {assign: applicant, outcomes: [ok]}
    """)
    portal.start(email="stranger@example.org", town="Lyon")
    return portal.case()["tokens"][-1]["number"], portal.links("stranger")


def correct(portal, **answers):
    portal.perform(Correct(events(portal.case(), "case.started")[0]["answer"], answers))


@pytest.mark.parametrize("move", ["correct", "reassign"])
def test_a_mistyped_address_loses_every_task_once_it_is_mended(portal, mistyped, move):
    number, links = mistyped
    if move == "correct":
        correct(portal, email="ada@example.org", town="Lyon")
    else:
        portal.perform(Reassign(number, addresses=("ada@example.org",)))
    assert [portal.open(link).status for link in links] == [410, 410]
    assert [portal.open(link).status for link in portal.links("ada")] == [200, 200]


def test_correcting_another_answer_does_not_give_the_case_back_to_a_mistyped_address(portal, mistyped):
    portal.perform(Reassign(mistyped[0], addresses=("ada@example.org",)))
    correct(portal, email="stranger@example.org", town="Nice")
    assert portal.stored().applicant == "ada@example.org"


def test_each_reviewer_of_a_list_gets_their_own_last_answer_back(portal):
    portal.publish("""
        start: ask
        steps:
          ask: {next: check}
          check:
            for_each: "['bo@example.org', 'cy@example.org']"
            assign: {email: "{{ item }}"}
            form: [{name: opinion}]
            outcomes: [ok]
            next: again
          again: {assign: {email: di@example.org}, outcomes: [ok], next: check}
    """)
    portal.start()
    for name in ("bo", "cy"):
        portal.answer(name, opinion=name)
    portal.answer("di")
    assert [portal.task(name).values["opinion"] for name in ("bo", "cy")] == ["bo", "cy"]
