"""Small workflows, and ways to look at a case or damage it behind Portal's back."""

import re
import secrets
from functools import partial
from textwrap import dedent, indent

from sqlalchemy import select, update

from portal import plugins
from portal.answers.step_form import read_json_form
from portal.services import submissions, tasks
from portal.services.actors import Actor
from portal.services.commands import Origin
from portal.services.sites import site_by_slug
from portal.store import cases, outbox, schema
from portal.store.database import atomically, execute

REQUEST = """\
start: request
applicant: request.email
steps:
  request:
    form: [{name: email, type: email}, {name: note, required: false}]
"""
# `ask: bo` in a step stands for a task of bo's.
TASK = r"assign: {email: \1@example.org}, outcomes: [ok, no], form: [{name: note, required: false}]"

ONE_REVIEW = """
    review: {ask: bo, status: Under review, next: accepted}
    accepted: {status: Accepted}
"""
TWO_REVIEWS = """
    left: {ask: bo, next: both}
    right: {ask: cy, next: both}
    both: {join: all, next: sign}
    sign: {ask: di}
"""


def workflow(steps, first=None):
    """A request form that leads to `first`, or else to the first of the steps."""
    steps = re.sub(r"ask: (\w+)", TASK, dedent(steps).strip("\n"))
    return f"{REQUEST}    next: {first or steps.partition(':')[0]}\n{indent(steps, '  ')}\n"


def begin(portal, steps, first=None):
    """Publishes the workflow and has ada start a case. Gives its reference."""
    portal.publish(workflow(steps, first))
    return another_case(portal)


def another_case(portal):
    with portal.context():
        start = tasks.open_start(site_by_slug(), "test", Actor("form"))
        form = read_json_form(start.step, start.scope, "en", {"email": "ada@example.org"})
        return submissions.submit(start, form, Origin(secrets.token_hex(), "en")).case.reference


def sending(page, outcome="ok", **typed):
    """The page's POST, to be sent later, on any thread."""
    return partial(page.post, outcome=outcome, **typed)


def in_context(portal, function, *arguments):
    def call():
        with portal.context():
            return function(*arguments)

    return call


def live_token(portal, step, reference=None):
    case_id = portal.stored(reference).id
    with portal.context():
        [token] = [token for token in cases.live_tokens(case_id) if token.step == step]
    return token


def jobs(portal, kind=None):
    """Oldest first."""
    with portal.context():
        return [job for job in reversed(outbox.jobs_where()) if kind in (None, job.kind)]


def hear(*event_types):
    """The list to which a listener adds each such event."""
    heard = []
    for event_type in event_types:
        plugins.listener(event_type)(heard.append)
    return heard


def stored_table(name):
    return schema.metadata().tables[name]


def rows(portal, name, **where):
    with portal.context():
        return execute(select(stored_table(name)).filter_by(**where)).all()


def run_sql(portal, statement):
    with portal.context():
        assert atomically(lambda: execute(statement).rowcount)


def overwrite(portal, name, where, **values):
    run_sql(portal, update(stored_table(name)).filter_by(**where).values(**values))
