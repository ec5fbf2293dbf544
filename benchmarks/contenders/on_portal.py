"""Portal as it ships: its own pages, signed links, rate limits, the trail, the search index and the outbox.

The three mails of a case are queued and not sent, since no other contender sends any.
"""

import os

from sqlalchemy import event

from benchmarks.support.approval import WORKFLOW
from benchmarks.support.scratch import Scratch
from portal.store.history import histories

_portal = Scratch(os.environ["BENCHMARK_FOLDER"], os.environ["BENCHMARK_DATABASE"])
app, open_tasks, START_URL = _portal.app, _portal.open_tasks, "/f/approval"


def setup():
    _portal.publish(WORKFLOW)
    return {}


def log_sql(log):
    event.listen(_portal.engine, "before_cursor_execute", lambda connection, cursor, sql, *_: log.append(sql))


def result(url):
    case = _portal.case(url)
    with _portal.context():
        [history] = histories([case])
    given = {name: value for answer in history.answers.values() for name, value in answer.values.items()}
    return given if case.state == "completed" else None
