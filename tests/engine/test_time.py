"""Waits, timeouts and the calendar. A scenario starts on Monday 4 January 2027 at 09:00."""

from datetime import timedelta

import pytest

from portal.engine.changes import Invite, RunAction
from portal.engine.commands import ClaimDeadline, GiveUp, Resume
from portal.engine.rescue import Claim, Extend, FireNow, Resolve
from portal.errors import Stale
from portal.i18n import Message
from tests.support.memory import started, token_on, walk

TASK = """
    ask: {form: [{name: day, type: date, required: false}], next: sign}
    sign: {outcomes: [ok], assign: {email: bo@example.org}, timeouts: [%s]}
    """
PARIS = "time_zone: Europe/Paris, holidays: FR, now: "


def test_three_business_days_skip_the_weekend_and_easter_monday():
    moves = "start: {}\nexpect: {deadlines: {sign: 2027-03-31 10:00}}"
    walk(TASK % "{after: 3 business days, do: resume}", moves, PARIS + "2027-03-25 10:00")


def test_a_daily_reminder_stays_at_nine_across_a_clock_change():
    walk(
        TASK % "{after: 1d, time: '09:00', do: remind, every: 1d}",
        """
        start: {}
        wait: 1d
        expect: {mails: bo@example.org, deadlines: {sign: 2027-03-28 09:00}}
        wait: 1d
        expect: {mails: bo@example.org, deadlines: {sign: 2027-03-29 09:00}}
        """,
        PARIS + "2027-03-26 15:00",
    )


@pytest.mark.parametrize(
    ("when", "day", "due"),
    [
        ("at: ask.day - 7", "2027-02-10", "2027-02-03 00:00"),
        ("at: ask.day, time: '17:00'", "2027-02-10", "2027-02-10 17:00"),
        ("at: 2027-05-01", "null", "2027-05-01 00:00"),
        ("after: 2w, at: ask.day", "2027-01-10", "2027-01-10 00:00"),
        ("after: 2w, at: ask.day", "2027-02-10", "2027-01-18 09:00"),
        ("after: 2w, at: ask.day", "null", "2027-01-18 09:00"),
    ],
)
def test_a_deadline_can_be_a_date(when, day, due):
    walk(TASK % f"{{{when}, do: resume}}", f"start: {{day: {day}}}\nexpect: {{deadlines: {{sign: {due}}}}}")


def test_a_deadline_that_is_already_past_fires_once_at_the_next_sweep():
    walk(
        TASK % "{at: ask.day - 7, do: remind, every: 1d}",
        "start: {day: 2027-01-05}\nwait: 1s\nexpect: {mails: bo@example.org, deadlines: {sign: 2027-01-05}}",
    )


def test_a_deadline_that_cannot_be_worked_out_is_an_incident_and_the_task_stays_open():
    moves = (
        "start: {}\nexpect: {incidents: sign, parked: sign}\nanswer: sign\nexpect: {state: completed, incidents: []}"
    )
    walk(TASK % "{at: ask.day, do: resume}", moves)


def test_a_wait_ends_at_its_time():
    walk(
        "ask: {form: [{name: day, type: date}], next: a}\na: {wait: 4h, next: b}\nb: {wait: {at: ask.day}}",
        """
        start: {day: 2027-01-06}
        wait: 239m
        expect: {parked: a}
        wait: 1d
        expect: {parked: b}
        wait: 1d
        expect: {state: completed}
        """,
    )


def test_timeouts_remind_escalate_reassign_and_resume_in_turn():
    walk(
        TASK
        % """{after: 1d, do: remind, every: 1d, times: 2}, {after: 5d, do: escalate, to: {role: head}},
          {after: 6d, do: reassign, to: {email: cy@example.org}}, {after: 7d, do: resume, outcome: lapsed}""",
        """
        start: {}
        wait: 4d
        expect: {mails: [bo@example.org, bo@example.org]}
        wait: 1d
        expect: {mails: {role: head}}
        wait: 1d
        expect: {mails: cy@example.org}
        wait: 1d
        expect: {state: completed, answers: {sign.outcome: lapsed}}
        """,
    )


def test_reassigning_kills_the_older_links():
    case = started(TASK % "{after: 1d, do: reassign, to: {role: head}}")
    before = token_on(case, "sign")
    case.advance_to(before.deadline)
    with pytest.raises(Stale, match="someone else"):
        case.run(Resume(before.number, {}, before.generation))


def test_unclaim_returns_a_task_to_its_role():
    case = started((TASK % "{after: 1d, do: unclaim}").replace("email: bo@example.org", "role: clerk"))
    token = token_on(case, "sign")
    case.run(Claim(token.number, None, 7))
    with pytest.raises(Stale, match="claimed"):
        case.run(Resume(token.number, {}, claimant=8))
    case.advance_to(token.deadline)
    case.run(Resume(token.number, {}, claimant=8))
    assert case.case.state == "completed"


def test_a_timeouts_action_that_gives_up_leaves_the_task_open_and_can_be_retried():
    case = started(TASK % "{after: 1d, do: call, action: page}")
    token = token_on(case, "sign")
    [fired] = case.advance_to(token.deadline)
    assert [(type(effect), effect.call.name) for effect in fired.effects] == [(RunAction, "page")]
    case.run(GiveUp(token.number, Message("No"), timeout=0))
    assert token_on(case, "sign").has_incident
    assert case.run(Resolve("retry")).effects == fired.effects


def test_a_deadline_is_claimed_only_when_due_and_as_it_was_seen():
    case = started(TASK % "{after: 1d, do: remind, every: 1d}")
    token = token_on(case, "sign")
    with pytest.raises(Stale, match="not due"):
        case.run(ClaimDeadline(token.number, token.deadline))
    case.now += timedelta(days=30, hours=1)
    assert case.run(ClaimDeadline(token.number, token.deadline)).effects == [Invite(token.number, is_reminder=True)]
    assert token_on(case, "sign").deadline == token.deadline + timedelta(days=30)
    for again in (ClaimDeadline, FireNow):
        with pytest.raises(Stale, match="has changed"):
            case.run(again(token.number, token.deadline))


def test_extending_a_task_moves_its_reminders_by_as_much():
    case = started(TASK % "{after: 1d, do: remind}, {after: 3d, do: resume}")
    token, week = token_on(case, "sign"), timedelta(days=7)
    case.run(Extend(token.number, token.due, token.due + week))
    assert [timer.due for timer in token_on(case, "sign").timers] == [timer.due + week for timer in token.timers]
