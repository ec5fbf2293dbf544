"""What a text shows when it quotes an option."""

import pytest

TREES = """
start: ask
steps:
  ask:
    form:
      - {name: offices, type: choices, options: {parks: Parks and gardens, roads: Roads}}
      - name: trees
        type: group
        fields:
          - {name: species, type: choice, options: {oak: {en: Oak, fr: Chêne}, pine: Pine}}
          - {name: age, required: false, label: "Age of the {{ row.species }}"}
    next: visit
  visit:
    for_each: ask.offices
    assign: {email: "{{ item }}@example.org"}
    mail: {subject: "For {{ item }}"}
    outcomes: {ok: Allow}
    next: permit
  permit: {document: {title: Permit, body: [PARAGRAPH]}}
"""
ASKED = {"offices": ["parks"], "trees.0.species": "oak"}


@pytest.mark.parametrize(
    ("paragraph", "words"),
    [
        ('"{{ ask.offices }}"', "Parks and gardens"),
        ('"{{ ask.trees[0].species }}"', "Oak"),
        ('{for_each: ask.trees, text: {fr: "{{ item.species }}"}}', "Chêne"),
        ('{for_each: ask.offices, text: "{{ item }}"}', "Parks and gardens"),
        ('{for_each: visit, text: "{{ item.outcome }}"}', "Allow"),
        ('{for_each: [oak], text: "{{ item }}"}', "oak"),
    ],
)
def test_an_option_shows_its_label_wherever_it_is_taken_from(portal, paragraph, words):
    portal.publish(TREES.replace("PARAGRAPH", paragraph))
    portal.start(**ASKED)
    portal.answer("parks")
    assert portal.case()["answers"]["permit"]["markdown"] == words


def test_an_address_is_made_of_the_value_and_its_mail_shows_the_label(portal):
    portal.publish(TREES.replace("PARAGRAPH", "Granted"))
    portal.start(**ASKED)
    assert [received.mail.subject.partition(" (")[0] for received in portal.mail("parks")] == ["For Parks and gardens"]


def test_a_question_quotes_the_label_chosen_in_its_row(portal):
    portal.publish(TREES.replace("PARAGRAPH", "Granted"))
    assert "Age of the Oak" in portal.open("/f/test").post(**{"trees.0.species": "oak"}).text
