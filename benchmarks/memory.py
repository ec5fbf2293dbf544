"""The resident memory of one worker of `portal serve` as it takes 50,000 approval cases, with its sweeps and outbox."""

from benchmarks.support.crowd import Crowd
from benchmarks.support.report import heading, megabytes, row
from benchmarks.support.scratch import database_urls, scratch_portal, workers_of

SIZE = 50_000
USERS, READINGS = 4, 10


def run(databases, cases):
    for database in databases:
        heading(f"cases on {database}", "resident MB")
        with database_urls(database) as new_url, scratch_portal(new_url(), PROXIES=1) as portal:
            crowd = Crowd(portal)
            with portal.serving(workers=1) as (port, server):
                for reading in range(1, READINGS + 1):
                    crowd.play(port, USERS, cases // READINGS)
                    row(f"{reading * (cases // READINGS):,}", megabytes(*workers_of(server)))
