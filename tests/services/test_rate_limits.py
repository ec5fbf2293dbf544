from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from threading import Barrier

import pytest
from sqlalchemy import select

from portal.services.rate_limits import Limit, TooManyRequests, allows, refund, spend
from portal.store.database import execute, table
from portal.store.models.counters import CounterRow

THREE = Limit("three", 3, timedelta(minutes=10))


@pytest.fixture
def more_settings():
    return {"PORTAL_RATE_LIMITS": "on"}


def tries(portal, count, subject="ada@example.org", site=None):
    with portal.context():
        return [allows(site or portal.site, THREE, subject) for _ in range(count)]


@pytest.mark.every_database
def test_a_limit_holds_for_its_period_and_then_starts_again(portal):
    assert tries(portal, 4) == [True, True, True, False]
    portal.clock.advance(minutes=6)
    with portal.context(), pytest.raises(TooManyRequests, match="Try again in 4 min"):
        spend(portal.site, THREE, " ADA@example.org")
    portal.clock.advance(minutes=4)
    assert tries(portal, 4) == [True, True, True, False]


@pytest.mark.every_database
def test_workers_that_count_at_once_do_not_overshoot(portal):
    together = Barrier(6)

    def attempt(_):
        together.wait()
        return tries(portal, 2)

    with ThreadPoolExecutor(6) as workers:
        assert sum(map(sum, workers.map(attempt, range(6)))) == 3


def test_each_address_and_each_tenant_is_counted_apart(portal):
    tries(portal, 3)
    assert tries(portal, 1, "bo@example.org") == tries(portal, 1, site=replace(portal.site, id=2)) == [True]


def test_a_refund_gives_one_use_back(portal):
    tries(portal, 5)
    with portal.context():
        refund(portal.site, THREE, "ada@example.org")
    assert tries(portal, 2) == [True, False]


@pytest.mark.parametrize("more_settings", [{"PORTAL_RATE_LIMITS": "off"}])
def test_limits_can_be_turned_off(portal):
    assert all(tries(portal, 10))


@pytest.mark.every_database
def test_counters_name_nobody_and_are_swept_once_ended(portal):
    tries(portal, 1)
    portal.clock.advance(minutes=6)
    tries(portal, 2, "bo@example.org")
    portal.sweep(minutes=6)
    with portal.context():
        [left] = execute(select(table(CounterRow))).all()
    assert left.used == 2 and "example" not in str(left)
