"""A case whose step was deleted goes on only as far as somebody's decision takes it."""

import pytest

from portal.engine.migration import Migrate
from portal.errors import Refusal
from portal.loader import load_workflow
from tests.support.memory import answer, parked, source, started, workflow

ENDS = "\nok: {ending: granted}\nko: {ending: refused}"


def decision(name, yes, no="ko"):
    flows = (
        f'[{{to: {yes}, when: {name}.outcome == "yes"}}, {{to: {no}, when: {name}.outcome == "no", withdraw: true}}]'
    )
    return f"\n{name}: {{outcomes: [yes, no], next: {flows}}}"


def migrate(case, steps, **renames):
    case.run(Migrate(workflow(steps + ENDS), 2, renames))


def test_an_earlier_approval_is_enough_and_an_earlier_refusal_is_not():
    only_a = "ask: {form: [], next: a}" + decision("a", "ok")
    case = started("ask: {form: [], next: a}" + decision("a", "b") + decision("b", "ok") + ENDS)
    answer(case, "a", "yes")
    migrate(case, only_a, b="+ok")
    assert case.case.ending == "granted"

    appeal = started("ask: {form: [], next: a}" + decision("a", "ok", no="b") + decision("b", "ok") + ENDS)
    answer(appeal, "a", "no")
    with pytest.raises(Refusal, match="nobody has decided"):
        migrate(appeal, only_a, b="+ok")


@pytest.mark.parametrize("wait", ["all", "first"])
def test_a_deleted_review_of_several_counts_for_no_answer(wait):
    rest = decision("a", "met") + f"\nmet: {{join: {wait}, next: ok}}"
    case = started("ask: {form: [], next: [a, b]}" + decision("b", "met") + rest + ENDS)
    migrate(case, "ask: {form: [], next: a}" + rest, b="+met")
    assert case.case.ending is None and "a" in parked(case)
    answer(case, "a", "no")
    assert case.case.ending == "refused"


def test_two_deleted_reviews_do_not_stand_for_each_other():
    met = "\nmet: {join: all, next: ok}"
    case = started("ask: {form: [], next: [a, b]}" + decision("a", "met") + decision("b", "met") + met + ENDS)
    with pytest.raises(Refusal, match="nobody has decided"):
        migrate(case, "ask: {form: [], next: met}" + met, a="+met", b="+met")


def test_the_steps_of_a_cancellation_do_not_follow_a_deleted_step():
    case = started("ask: {form: [], next: a}" + decision("a", "ok") + ENDS)
    target = load_workflow(source("ask: {form: []}\nbye: {wait: 1d}" + ENDS)[:-1] + ", on_cancel: bye}")
    with pytest.raises(Refusal, match="does not come right after"):
        case.run(Migrate(target, 2, {"a": "+bye"}))
