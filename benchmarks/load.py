"""`portal serve` with two workers, under 50 users who never pause. The users and the database share its machine."""

import time
from statistics import quantiles

from benchmarks.support.crowd import Crowd
from benchmarks.support.mail import smtp_sink
from benchmarks.support.report import heading, row
from benchmarks.support.scratch import database_urls, scratch_portal

SIZE = 1000  # cases
USERS, WORKERS, WARM_UP = 50, 2, 50


def measure(portal, cases):
    crowd = Crowd(portal)
    with portal.serving(WORKERS) as (port, _):
        crowd.play(port, USERS, WARM_UP)
        began = time.perf_counter()
        timings = crowd.play(port, USERS, cases)
        seconds, mails = time.perf_counter() - began, crowd.count_mails()
    assert portal.count("cases WHERE state = 'completed'") == 1 + WARM_UP + cases
    assert '"level": "error"' not in (log := (portal.folder / "log").read_text()), log
    centiles = quantiles(timings, n=100)
    return *map(round, (cases / seconds, len(timings) / seconds, centiles[49], centiles[98])), *mails.values()


def run(databases, cases):
    heading("database", "cases a second", "requests a second", "p50 ms", "p99 ms", "mails queued", "sent", "dropped")
    for database in databases:
        with (
            smtp_sink() as smtp_url,
            database_urls(database) as new_url,
            scratch_portal(new_url(), PROXIES=1, SMTP_URL=smtp_url) as portal,
        ):
            row(database, *measure(portal, cases))
