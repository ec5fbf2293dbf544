"""An erasure goes by who wrote what."""

import pytest

from portal.engine.masking import ERASED, carry_masks
from portal.services.casework import inbox
from portal.services.identity.staff import staff_by_id
from tests.guarantees.scenes import jobs, live_token
from tests.services.records.test_erasure import erase, left_of
from tests.support.driver import events
from tests.support.filing import file_case, tamper

JURY = """
    applicant: ask.email
    start: ask
    steps:
      ask: {form: [{name: email, type: email}, {name: name}], next: vote}
      vote:
        for_each: '["bo@example.org", "cy@example.org"]'
        assign: {email: "{{ item }}"}
        form: [{name: why}, {name: score, type: integer}]
        outcomes: [ok]
        next: tally
      tally:
        set: {total: "sum(each.score for each in vote)", reasons: "[each.why for each in vote]", size: len(vote)}
        next: report
      report:
        document:
          title: "Report on {{ ask.name }}"
          body:
            - {text: "Said: {{ item.why }}, {{ item.score }} points.", for_each: vote}
            - {text: "Passed with {{ tally.total }} from {{ tally.size }}.", when: tally.total > 100}
            - {text: Failed., when: not tally.total > 100}
        next: tell
      tell:
        status: "First: {{ vote[0].why }}. Second: {{ vote[1].why }}"
        ending: {result: refused, reason: "{{ tally.reasons }}"}
        notify:
          to: [applicant, office@example.org, {role: clerk}]
          subject: "For {{ ask.name }}"
          body: "Because: {{ tally.reasons }}"
"""
SAME = "The dates do not fit"


@pytest.fixture
def judged(portal):
    """Its last mails are still queued."""
    portal.add_staff("clerk", "clerk")
    portal.publish(JURY)
    file_case(portal, email="ada@example.org", name="Quetzal")
    portal.answer("bo", why=SAME, score="7301")
    portal.answer("cy", why=SAME, score="9402")


def report(portal):
    return portal.case()["answers"]["report"]["markdown"]


def test_words_that_another_also_wrote_stay_theirs_and_a_score_goes_with_its_author(portal, judged):
    erase(portal, "bo@example.org")
    said = [line for line in report(portal).splitlines() if line]
    assert said == [f"Said: {ERASED}, {ERASED} points.", f"Said: {SAME}, 9402 points.", f"Passed with {ERASED} from 2."]
    case = portal.case()
    assert case["answers"]["tally"] == {"total": ERASED, "reasons": [ERASED, SAME], "size": 2}
    assert case["answers"]["vote"][0] == {"item": ERASED, "outcome": "ok"} and case["answers"]["vote"][1]["why"] == SAME
    assert case["status"] == f"First: {ERASED}. Second: {SAME}"
    assert events(case, "case.ending")[0]["shared_reason"] == f"{ERASED}, {SAME}"
    assert left_of(portal, '"score":7301', "7301 points") == []
    portal.run("audit", "verify")


def test_a_second_erasure_keeps_the_first_ones_masks_and_changes_no_verdict(portal, judged):
    erase(portal, "bo@example.org")
    erase(portal, "cy@example.org")
    assert left_of(portal, "dates do not", "9402 points") == []
    assert report(portal).split("\n\n") == [f"Said: {ERASED}, {ERASED} points."] * 2 + [f"Passed with {ERASED} from 2."]
    portal.run("audit", "verify")


@pytest.mark.every_database
def test_erasing_a_reviewer_drops_nobody_elses_mail(portal, judged):
    erase(portal, "bo@example.org")
    for reader in ("ada", "office", "clerk"):
        [notice] = portal.mail(reader, "notice")
        assert (notice.mail.subject, notice.mail.paragraphs) == ("For Quetzal", (f"Because: {ERASED}, {SAME}",))
    [decision] = portal.mail("ada", "ending")
    assert f"Reason: {ERASED}, {SAME}" in decision.mail.paragraphs
    assert portal.mail("cy", "task") and not jobs_to(portal, "bo")


@pytest.mark.every_database
def test_erasing_an_applicant_lets_the_mail_to_others_leave_without_their_answers(portal, judged):
    erase(portal, "ada@example.org")
    assert [portal.mail(reader, "notice")[0].mail.subject for reader in ("office", "clerk")] == [f"For {ERASED}"] * 2
    assert left_of(portal, "quetzal", "ada@", "dates do not") == []


def jobs_to(portal, name):
    return [job for job in jobs(portal) if job.recipient == f"{name}@example.org"]


def test_a_case_that_changed_version_is_read_with_the_words_of_its_time(portal):
    flow = """
        start: ask
        steps:
          ask: {form: [{name: name}], next: review}
          review: {assign: {email: bo@example.org}, form: [{name: why}], outcomes: [ok], next: report}
          report: {document: {title: Report, body: "%s"}, next: sign}
          sign: {assign: {email: cy@example.org}, outcomes: [ok]}
    """
    portal.publish(flow % "Old words: {{ review.why }}")
    reference = file_case(portal, name="Ada").reference
    portal.answer("bo", why="No")
    portal.publish(flow % "New words")
    portal.run("cases", "migrate", reference)
    portal.answer("cy")
    erase(portal, "bo@example.org")
    assert report(portal) == f"Old words: {ERASED}"


def test_a_list_that_a_reviewer_gave_leaves_the_tasks_that_went_over_it(portal):
    portal.publish("""
        start: ask
        steps:
          ask: {form: [{name: name}], next: review}
          review: {assign: {email: bo@example.org}, form: [{name: why}], outcomes: [ok], next: fix}
          fix: {for_each: "[review.why]", assign: {email: cy@example.org}, form: [{name: how}], outcomes: [ok]}
    """)
    file_case(portal, name="Ada")
    portal.answer("bo", why="Quetzal")
    portal.answer("cy", how="Mended")
    erase(portal, "bo@example.org")
    assert left_of(portal, "quetzal") == []
    assert portal.case()["answers"]["fix"] == [{"item": ERASED, "how": "Mended", "outcome": "ok"}]
    portal.run("audit", "verify")


def test_a_text_that_an_earlier_portal_laid_out_otherwise_only_loses_words():
    stored, today = "Bo\\: too late. Cy\\: too late.", "Bo: {}.\n\nCy: too late."
    left = carry_masks(stored, today.format("too late"), today.format(ERASED))
    assert left == f"Bo\\: {ERASED}. Cy\\: too late."


def test_a_clerks_name_leaves_the_mail_of_a_handover_and_a_namesakes_stays(portal):
    portal.publish("start: a\nsteps:\n  a: {form: [{name: x}], next: b}\n  b: {assign: {role: clerk}, outcomes: [ok]}")
    bo, cy = (portal.add_staff(name, "clerk") for name in ("bo", "cy"))
    di = portal.signed_in("di", "clerk")
    tamper(portal, "UPDATE users SET name = 'Sam Quetzal'")
    case, number = file_case(portal, x="1"), live_token(portal, "b").number
    for giver, holder, taker in ((bo, None, cy), (cy, cy, cy + 1)):
        with portal.context():
            desk = inbox.inbox_of(portal.site, staff_by_id(portal.site, giver))
            inbox.give(desk, case.reference, number, seen_with=holder, to=taker)
    portal.deliver()
    portal.open(f"/inbox/{case.reference}/{number}", di).submit(outcome="ok")
    tamper(portal, f"UPDATE users SET is_disabled = 1 WHERE id = {bo}")
    erase(portal, "bo@example.org")
    handovers = [job for job in jobs(portal, "role_task") if job.recipient != "bo@example.org"][:2]
    assert [(job.recipient[:2], job.payload["handed_by"]) for job in handovers] == [("cy", None), ("di", "Sam Quetzal")]


def test_an_address_is_found_as_an_earlier_portal_spelt_its_domain(portal):
    portal.publish("applicant: a.email\nstart: a\nsteps:\n  a: {form: [{name: email}, {name: name}]}")
    file_case(portal, email="zoe@école.example.org", name="Quetzal")
    tamper(portal, "UPDATE cases SET applicant = 'zoe@école.example.org'")
    assert "Cases erased: 1" in erase(portal, "zoe@école.example.org").stdout
    assert left_of(portal, "quetzal", "zoe@") == []


def test_erasing_a_former_address_leaves_every_round_to_the_applicant(portal):
    portal.publish("""
        applicant: ask.email
        start: ask
        steps:
          ask: {form: [{name: email, type: email}, {name: name}], next: check}
          check:
            assign: {email: bo@example.org}
            outcomes: [back, ok]
            next: [{to: ask, when: check.outcome == "back"}, {to: done, else: true}]
          done: {status: Done}
    """)
    portal.start(email="ada@example.org", name="Quetzal")
    portal.answer("bo", outcome="back")
    portal.task("ada").submit(email="club@example.org", name="Toucan")
    portal.answer("bo", outcome="ok")
    assert "has changed to club@example.org" in portal.run("privacy", "find", "ada@example.org").stdout
    assert "Cases erased: 0. Other cases that no longer name them: 1." in erase(portal, "ada@example.org").stdout
    assert portal.case()["answers"]["ask"] == {"email": "club@example.org", "name": "Toucan"}
    assert left_of(portal, "ada@") == []
    erase(portal, "club@example.org")
    assert left_of(portal, "quetzal", "toucan", "club@") == []


PARENT = """
    applicant: ask.email
    start: ask
    steps:
      ask: {form: [{name: email, type: email}, {name: name}], next: review}
      review: {assign: {email: bo@example.org}, form: [{name: why}], outcomes: [ok], next: order}
      order: {workflow: order, with: {name: ask.name, why: review.why, kind: '"badge"'}}
"""
ORDER = """
    start: take
    steps:
      take: {form: [{name: name}, {name: why}, {name: kind}], next: print}
      print: {status: "{{ take.kind }} for {{ take.name }}: {{ take.why }}", workflow: print, with: {text: take.why}}
"""


@pytest.mark.parametrize(
    ("person", "gone", "left"),
    [
        ("bo", ["dates do not"], {"name": "Quetzal", "kind": "badge"}),
        ("ada", ["dates do not", "quetzal", "ada@"], {"kind": "badge"}),
    ],
)
def test_words_are_followed_into_child_cases_and_their_parent_waits_for_a_held_one(portal, person, gone, left):
    portal.publish("start: run\nsteps:\n  run: {form: [{name: text}]}", "print")
    portal.publish(ORDER, "order")
    portal.publish(PARENT)
    file_case(portal, email="ada@example.org", name="Quetzal")
    portal.answer("bo", why=SAME)
    portal.deliver()
    last = portal.case("print")["reference"]
    portal.run("privacy", "hold", last)
    assert f"the case {last}, which it started, is kept" in erase(portal, f"{person}@example.org", exit=1).stderr
    assert portal.case("test")["answers"]["review"]["why"] == SAME

    portal.run("privacy", "hold", last, "--release")
    erase(portal, f"{person}@example.org")
    assert left_of(portal, *gone) == [] and portal.case("order")["answers"]["take"] == left
    assert portal.open(f"/admin/cases/{portal.case('order')['reference']}", portal.signed_in()).status == 200
    portal.run("audit", "verify")
