"""The shipped travel request, from its form to its end."""

import pytest

from portal.assets import EXAMPLES
from tests.support.driver import events, tokens

pytestmark = pytest.mark.every_database

REQUEST = {"email": "ada@example.org", "manager": "manager@example.org", "destination": "Lyon", "amount": "800.50"}


@pytest.fixture
def started(portal):
    portal.publish((EXAMPLES / "travel.yaml").read_text())
    portal.start("travel", **REQUEST)
    return portal


def test_two_reviews_join_and_the_case_completes(started):
    started.answer("finance", "checked")
    assert tokens(started.case(), "parked") == ["manager"]
    started.answer("manager", "approve")
    case = started.case()
    assert (case["state"], case["answers"]["request"]["amount"]) == ("completed", "800.50")
    assert [event["status"] for event in events(case, "case.status")] == ["Under review", "Accepted"]
    assert "Accepted" in started.open(started.link("ada", "s")).text
    started.run("audit", "verify")


def test_silence_brings_two_reminders_and_then_a_refusal(started):
    for _ in range(11):
        started.sweep(days=1)
    assert len(started.links("manager")) == 3
    assert (started.case()["status"], tokens(started.case(), "withdrawn")) == ("Refused", ["finance"])
