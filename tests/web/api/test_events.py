import pytest

from portal.engine.rescue import Cancel
from tests.guarantees.interleaving import COMMIT, collide, overtake
from tests.support.api import Api

pytestmark = pytest.mark.every_database


@pytest.fixture
def api(portal):
    portal.publish("start: ask\nsteps:\n  ask: {form: [{name: opinion}], next: end}\n  end: {signal: go}")
    return Api(portal, "office", "--write")


def follow(api, cursor="0", limit=100):
    seen = []
    while (page := api.get(f"/events?after={cursor}&limit={limit}"))["events"]:
        seen += [(event["reference"], event["number"]) for event in page["events"]]
        cursor = page["next"]
    assert page["next"] == cursor
    return seen, cursor


def recorded(portal):
    return [(case["reference"], event["number"]) for case in portal.cases() for event in case["events"]]


def test_each_event_is_given_once_and_a_cases_in_order(portal, api):
    first, _ = api.start(opinion="a"), api.start(opinion="b")
    early, cursor = follow(api, limit=1)
    api.post(f"/cases/{first['reference']}/cancel")
    late, _ = follow(api, cursor)

    assert late and sorted(early + late) == sorted(recorded(portal))
    assert follow(api)[0] == early + late


def test_an_event_that_commits_late_is_not_left_behind_the_cursor(portal, api, database_name):
    slow, quick = api.start(opinion="a"), api.start(opinion="b")
    before, cursor = follow(api)

    def meanwhile():
        portal.perform(Cancel(), quick["reference"])
        return follow(api, cursor)

    # SQLite has one writer, so there the slow one can only be held before its first write.
    held_at = "UPDATE" if database_name == "sqlite" else COMMIT
    _, (during, cursor) = overtake(lambda: portal.perform(Cancel(), slow["reference"]), meanwhile, held_at)
    after, _ = follow(api, cursor)

    assert {reference for reference, _ in after} == {slow["reference"]}
    assert sorted(before + during + after) == sorted(recorded(portal))


def test_an_event_written_while_the_feed_is_extended_comes_next(portal, api, database_name):
    api.start(opinion="a")
    held_at = "UPDATE" if database_name == "sqlite" else "UPDATE cases SET unfed_from"
    (seen, _), _ = overtake(lambda: follow(api), lambda: portal.perform(Cancel()), held_at)
    assert seen == recorded(portal)


def test_two_readers_at_once_see_one_feed(portal, api):
    api.start(opinion="a")
    follow(api)
    api.start(opinion="b")
    other = Api(portal, "other")

    (one, _), (two, _) = collide(lambda: follow(api), lambda: follow(other))
    assert one == two == follow(api)[0] == recorded(portal)
