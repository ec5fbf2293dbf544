"""The measures of `release`, in a process that imports one version of Portal. Each line that it reads asks for one.

The old release runs this same file, so it imports only what that release's benchmarks have too.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import timedelta
from functools import cache
from pathlib import Path
from unittest.mock import patch

from benchmarks import backlog, check, exports
from benchmarks.support import permits
from benchmarks.support.copies import multiply, run_sql, settle
from benchmarks.support.crowd import Crowd
from benchmarks.support.report import megabytes
from benchmarks.support.scratch import PORTAL, scratch_portal, workers_of
from portal import current
from portal.services.records.exports import export_cases
from portal.services.workflows import published

USERS, WORKERS, WARM_UP = 50, 2, 8
_until_the_end = ExitStack()


def new_portal(url, **variables):
    return _until_the_end.enter_context(scratch_portal(url, **variables))


def timed(work):
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return {"wall": time.perf_counter() - wall, "processor": time.process_time() - processor}


@cache
def _claims(url, cases):
    portal = new_portal(url)
    version, start = portal.publish(exports.WORKFLOW), exports.Start(exports.ANSWERS)
    with portal.context():
        exports.start_case(portal.site, version, start, exports.Origin("first", "en"), exports.COMMAND_LINE)
    multiply(portal, range(2, cases + 1), model="1", tables=("cases", "tokens", "answers", "events"))
    settle(portal)
    return portal


def export(url, cases, file_format):
    portal = _claims(url, cases)
    with portal.context():
        download = export_cases(portal.site, published(portal.site, "claim"), file_format, "en", exports.COMMAND_LINE)
        return timed(lambda: sum(map(len, download.chunks)))


def _late_permits(portal, cases):
    """Fills a portal with permits whose first deadline has passed."""
    version, long_ago = portal.publish(permits.WORKFLOW), current.now() - timedelta(days=31)
    with patch.object(current, "now", lambda: long_ago):
        permits.file_permit(portal, version, 0, permits.TO_CHECK)
    run_sql(portal, "DELETE FROM outbox")
    multiply(portal, range(2, cases + 1), model="1", tables=("cases", "tokens", "answers"))
    settle(portal)
    return portal


@cache
def _mailing(url, cases, smtp_url):
    portal = _late_permits(new_portal(url, SMTP_URL=smtp_url), cases)
    with portal.context():
        backlog.fire_deadlines()
    run_sql(portal, "DELETE FROM outbox WHERE recipient IS NULL")
    # Many task mails to one address would leave as one.
    run_sql(portal, "UPDATE outbox SET recipient = id || recipient", "CREATE TABLE unsent AS SELECT * FROM outbox")
    return portal


def send_mails(url, mails, smtp_url):
    portal = _mailing(url, mails, smtp_url)
    run_sql(portal, "DELETE FROM outbox", "DELETE FROM counters", "INSERT INTO outbox SELECT * FROM unsent")
    settle(portal)
    with portal.context():
        times = timed(backlog.drain_all)
    assert portal.count("outbox WHERE result = 'done'") == mails, "some mails were left"
    return times


@cache
def _clerk(url, overdue):
    return _late_permits(new_portal(url), overdue).signed_in("admin", "clerk")


def list_overdue(url, overdue):
    clerk = _clerk(url, overdue)
    return timed(lambda: clerk.get("/admin?overdue=1"))


def serve_crowd(url, cases, smtp_url):
    with scratch_portal(url, PROXIES=1, SMTP_URL=smtp_url) as portal:
        crowd = Crowd(portal)
        with portal.serving(WORKERS) as (port, server):
            crowd.play(port, WARM_UP, WARM_UP)
            times = timed(lambda: crowd.play(port, USERS, cases))
            return times | crowd.count_mails() | {"memory": max(map(megabytes, workers_of(server)))}


def check_examples():
    load = getattr(check, "load_file", None) or (lambda path: check.load_workflow(path.read_bytes()))
    seconds, reports = [], []
    for workflow in map(load, sorted(Path("examples").glob("*.yaml"))):
        seconds.append(timed(lambda workflow=workflow: reports.append(check.check(workflow)))["wall"])
    return {"slowest": max(seconds), "at the bound": sum(not report.is_complete for report in reports)}


def show_help():
    return timed(lambda: subprocess.run([*PORTAL, "--help"], check=True, capture_output=True))


if __name__ == "__main__":
    # Only the answers go to the standard output.
    answers, sys.stdout = os.fdopen(os.dup(1), "w"), sys.stderr
    with _until_the_end:
        for line in sys.stdin:
            name, *arguments = json.loads(line)
            print(json.dumps(globals()[name](*arguments)), file=answers, flush=True)
