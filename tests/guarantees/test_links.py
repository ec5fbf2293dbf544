"""A link opens one token for one person, and is kept nowhere."""

import logging
from dataclasses import replace
from functools import partial

import pytest
from sqlalchemy import insert

from portal.engine.rescue import Reassign
from portal.errors import NotFound
from portal.links import Keyring, Purpose
from portal.logs import PrivateFormatter
from portal.services.sites import forget_sites, site_by_slug
from portal.services.tasks import open_link
from portal.store import schema
from tests.guarantees.interleaving import CASE_WRITE, collide, failing, overtake
from tests.guarantees.scenes import (
    ONE_REVIEW,
    TWO_REVIEWS,
    another_case,
    begin,
    live_token,
    rows,
    run_sql,
    sending,
    stored_table,
)
from tests.support.driver import events, tokens

pytestmark = pytest.mark.every_database

PANEL = """
    vote:
      for_each: "['bo@example.org', 'cy@example.org']"
      assign: {email: "{{ item }}"}
      form: [{name: note, required: false}]
      outcomes: [ok, no]
      next: [{to: vote, when: "any(each.outcome == 'no' for each in vote)"}, {to: end, else: true}]
    end: {}
"""
CONVERGING = """
    left: {set: {side: "'left'"}, next: review}
    right: {set: {side: "'right'"}, next: review}
    review: {ask: bo, next: [{to: review, when: "review.outcome == 'no'"}, {to: end, else: true}]}
    end: {}
"""
REVISION = """
    review: {ask: bo, next: [{to: request, when: "review.outcome == 'no'"}, {to: end, else: true}]}
    end: {}
"""


def text_of(url):
    return url.rpartition("/")[2]


def test_a_link_with_any_character_changed_opens_nothing(portal):
    begin(portal, ONE_REVIEW)
    text, keyring = text_of(portal.link("bo")), portal.app.extensions["portal.settings"].keyring
    altered = [text[:at] + ("A" if text[at] != "A" else "B") + text[at + 1 :] for at in range(len(text))]
    site_id = portal.site.id
    assert not any(keyring.read(site_id, Purpose.TASK, each) for each in [*altered, text[:-1], text + "A"])
    assert [portal.open(f"/t/{each}").status for each in (text, altered[-3])] == [200, 404]


def test_a_link_signed_with_another_secret_or_for_another_tenant_opens_nothing(portal):
    begin(portal, ONE_REVIEW)
    site, keyring = portal.site, portal.app.extensions["portal.settings"].keyring
    link = keyring.read(site.id, Purpose.TASK, text_of(portal.link("bo")))
    for text in (Keyring(["another secret"]).mint(site.id, link), keyring.mint(site.id + 1, link)):
        assert portal.open(f"/t/{text}").status == 404


def test_a_tenants_own_link_does_not_reach_another_tenants_case(portal):
    begin(portal, ONE_REVIEW)
    keyring = portal.app.extensions["portal.settings"].keyring
    link = keyring.read(portal.site.id, Purpose.TASK, text_of(portal.link("bo")))
    run_sql(portal, insert(stored_table("tenants")).values(slug="other", name="Other"))
    with portal.context(), pytest.raises(NotFound):
        forget_sites()
        open_link(site_by_slug("other"), link)


def test_a_link_moves_its_own_case_and_token_alone(portal):
    begin(portal, TWO_REVIEWS, "[left, right]")
    another_case(portal)
    portal.open(portal.links("cy")[1]).submit(outcome="ok")
    assert [tokens(case, "parked") for case in portal.cases()] == [["left", "right"], ["left"]]


def test_a_status_link_cannot_answer_a_task(portal):
    begin(portal, ONE_REVIEW)
    site, keyring = portal.site, portal.app.extensions["portal.settings"].keyring
    task = keyring.read(site.id, Purpose.TASK, text_of(portal.link("bo")))
    same_numbers = keyring.mint(site.id, replace(task, purpose=Purpose.STATUS))
    for text in (text_of(portal.link("ada", "s")), same_numbers):
        assert portal.app.test_client().post(f"/t/{text}", data={"outcome": "ok"}).status_code == 404
    assert tokens(portal.case(), "parked") == ["review"]


def test_an_items_link_answers_that_item(portal):
    begin(portal, PANEL)
    portal.answer("cy", note="from cy")
    case = portal.case()
    assert [token["item"] for token in case["tokens"] if token["state"] == "parked"] == ["bo@example.org"]
    assert case["answers"]["vote"] == [{"note": "from cy", "outcome": "ok", "item": "cy@example.org"}]


def test_of_two_branches_on_one_step_a_link_answers_its_own(portal):
    begin(portal, CONVERGING, "[left, right]")
    first, second = (token["number"] for token in portal.case()["tokens"] if token["step"] == "review")
    portal.open(portal.links("bo")[1]).submit(outcome="ok")
    assert [row.token for row in rows(portal, "answers", step="review")] == [second]
    assert live_token(portal, "review").number == first


def test_an_earlier_rounds_link_leads_on_but_its_page_answers_nothing(portal):
    begin(portal, CONVERGING, "left")
    link = portal.link("bo")
    earlier_page = portal.open(link)
    earlier_page.submit(outcome="no")
    assert earlier_page.post(outcome="ok").status == 410
    portal.open(link).submit(outcome="ok")
    assert portal.case()["state"] == "completed"


def test_an_answered_link_never_leads_to_a_sibling_on_the_same_step(portal):
    begin(portal, CONVERGING, "[left, right]")
    first, second = portal.links("bo")
    portal.open(first).submit(outcome="ok")
    portal.open(second).submit(outcome="no")
    assert [portal.open(link).status for link in (first, second)] == [410, 200]


def test_an_answered_link_never_leads_to_another_persons_round(portal):
    begin(portal, CONVERGING, "left")
    link = portal.link("bo")
    portal.open(link).submit(outcome="no")
    portal.perform(Reassign(live_token(portal, "review").number, addresses=("cy@example.org",)))
    assert portal.open(link).status == 410


def test_an_earlier_rounds_link_leads_to_the_same_item(portal):
    begin(portal, PANEL.replace("{{ item }}", "bo@example.org"))
    links = portal.links("bo")
    for link, note in zip(links, ("first item", "second item"), strict=True):
        portal.open(link).submit(outcome="no", note=note)
    assert [portal.open(link).values["note"] for link in links] == ["first item", "second item"]


def test_leading_on_never_extends_an_expiry(portal):
    begin(portal, CONVERGING, "left")
    link = portal.link("bo")
    portal.clock.advance(days=29)
    portal.open(link).submit(outcome="no")
    led_to = portal.open(link).url
    portal.clock.advance(days=2)
    assert [portal.open(each).status for each in (link, led_to)] == [410, 410]


def test_a_reopened_form_shows_its_own_branchs_answers(portal):
    begin(portal, CONVERGING, "[left, right]")
    left, right = portal.links("bo")
    portal.open(left).submit(outcome="no", note="left's words")
    assert portal.open(right).values["note"] == ""
    portal.open(right).submit(outcome="no", note="right's words")
    assert [portal.open(link).values["note"] for link in portal.links("bo")[2:]] == ["left's words", "right's words"]


def test_a_reopened_form_shows_its_own_branchs_draft(portal):
    begin(portal, CONVERGING.replace("ask: bo", "ask: bo, drafts: true"), "[left, right]")
    left, right = portal.links("bo")
    portal.open(left).press("Save and finish later", note="left's draft")
    assert [portal.open(link).values["note"] for link in (left, right)] == ["left's draft", ""]


def test_no_link_is_at_rest(portal, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG, "portal")
    monkeypatch.setattr(caplog.handler, "formatter", PrivateFormatter(as_json=True))
    portal.app.testing = False
    reference = begin(portal, TWO_REVIEWS, "[left, right]")
    portal.answer("bo")
    page = portal.task("cy")
    with failing(CASE_WRITE):
        error_page = page.post(outcome="ok")
    assert error_page.status == 500 and "Fault" in caplog.text
    logging.getLogger("portal.a_plugin").warning("Could not open %s", page.url)
    places = [error_page.text, caplog.text, portal.run("export", "test", "--format", "jsonl").output]
    places += [portal.run("cases", "show", reference).output]
    places += [repr(rows(portal, name)) for name in schema.metadata().tables]
    links = [text_of(link) for link in (*portal.links("bo"), *portal.links("cy"), *portal.links("ada", "s"))]
    assert len(links) == 3
    assert not [(link, place) for link in links for place in places if link in place]


def test_an_expired_link_on_the_start_step_is_refused_and_starts_nothing(portal):
    begin(portal, REVISION)
    portal.answer("bo", "no")
    link = portal.link("ada")
    page = portal.open(link)
    portal.clock.advance(days=31)
    for refused in (portal.open(link), page.post(_nonce="n" * 22)):
        assert refused.status == 410 and "expired" in refused.text
    assert tokens(portal.case(), "parked") == ["request"]


def test_a_task_reassigned_while_its_form_is_being_sent_refuses_it(portal):
    begin(portal, ONE_REVIEW)
    reassign = Reassign(live_token(portal, "review").number, addresses=("cy@example.org",))
    refused, _ = overtake(sending(portal.task("bo")), lambda: portal.perform(reassign), CASE_WRITE)
    assert refused.status == 410 and not events(portal.case(), "task.resumed")


def test_a_revoked_link_is_not_thanked_for_its_successors_answer(portal):
    begin(portal, ONE_REVIEW)

    def reassign_and_answer():
        portal.perform(Reassign(live_token(portal, "review").number, addresses=("cy@example.org",)))
        portal.answer("cy")

    refused, _ = overtake(sending(portal.task("bo")), reassign_and_answer, CASE_WRITE)
    assert refused.status == 410


def test_a_reassigned_tasks_old_link_is_dead_and_a_reminded_one_is_not(portal):
    begin(portal, "review: {ask: bo, timeouts: [{after: 1d, do: remind}]}")
    link = portal.link("bo")
    portal.sweep(days=1)
    assert portal.open(link).status == 200
    portal.perform(Reassign(live_token(portal, "review").number, addresses=("cy@example.org",)))
    assert portal.open(link).status == 410


def test_sending_an_old_form_again_gives_no_link_to_a_task_that_was_since_reassigned(portal):
    begin(portal, "review: {ask: bo, next: more}\nmore: {outcomes: [ok], next: last}\nlast: {outcomes: [ok]}")
    portal.answer("bo")
    page = portal.task("ada")
    assert [page.submit(outcome="ok").response.location[:3] for _ in "12"] == ["/t/", "/t/"]
    portal.perform(Reassign(live_token(portal, "last").number, addresses=("ida@example.org",)))
    assert page.post(outcome="ok").status == 410


def test_sending_the_start_form_again_gives_no_link_to_a_reassigned_task(portal):
    begin(portal, "more: {outcomes: [ok]}")
    page = portal.open("/f/test")
    assert ["/t/" in page.submit(email="eve@example.org").response.location for _ in "12"] == [True, True]
    reference = portal.cases()[1]["reference"]
    portal.perform(Reassign(live_token(portal, "more", reference).number, addresses=("ida@example.org",)), reference)
    assert "/t/" not in page.submit(email="eve@example.org").response.location


def test_an_applicant_who_corrects_their_address_with_a_double_click_is_thanked_twice(portal):
    begin(portal, REVISION)
    portal.answer("bo", "no")
    send = partial(portal.task("ada").post, email="ida@example.org")
    assert [page.follow().status for page in collide(send, send)] == [200, 200]


def test_sending_the_start_form_again_gives_no_link_to_a_later_task(portal):
    begin(portal, REVISION)
    page = portal.open("/f/test")
    page.submit(email="eve@example.org")
    portal.open(portal.links("bo")[1]).submit(outcome="no")
    assert "/t/" not in page.submit(email="eve@example.org").response.location
