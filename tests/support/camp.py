"""A camp with few places, and ways to see who has them."""

import secrets
from collections import Counter

from portal.answers.step_form import read_json_form
from portal.engine.rescue import Correct
from portal.services import submissions, tasks
from portal.services.actors import COMMAND_LINE, Actor
from portal.services.commands import Origin
from portal.services.sites import site_by_slug
from portal.services.tables.changing import TableEdit, change_table
from tests.guarantees.scenes import rows

TABLES = """\
tables:
  weeks:
    columns: {size: integer}
    sample: [{key: a, label: July, size: 1}, {key: b, label: August, size: 2}]
"""
WEEK = "{name: week, type: lookup, table: weeks, places: size WAIT}"
AFTER = """\
  seated: {place: request.week, next: pay}
  pay: {signal: paid, next: enrolled}
  enrolled: {status: Enrolled}
"""


def camp(steps=AFTER, *, wait=True, in_rows=False, top=""):
    week = WEEK.replace(" WAIT", ", when_full: wait" if wait else "")
    question = f"{{name: children, type: group, fields: [{week}]}}" if in_rows else week
    return f"""\
{top}
withdrawable: true
start: request
applicant: request.email
{TABLES}
steps:
  request:
    form: [{{name: email, type: email}}, {question}]
    next: {steps.strip().partition(":")[0]}
{steps.replace("request.week", "request.children.week") if in_rows else steps}"""


def set_sizes(portal, removed=(), **sizes):
    labels = {"a": "July", "b": "August"}
    cells = {key: {"label": labels[key], "size": str(size)} for key, size in sizes.items()}
    edit = TableEdit(cells, removed, types={"label": "text", "size": "integer"})
    with portal.context():
        change_table(site_by_slug(), "weeks", edit, COMMAND_LINE, may_create=True)


def open_camp(portal, *arguments, **options):
    set_sizes(portal, a=1, b=2)
    return portal.publish(camp(*arguments, **options))


def enrol(portal, name, *weeks, key="test"):
    """Starts a case without a page, and gives its reference."""
    with portal.context():
        start = tasks.open_start(site_by_slug(), key, Actor("form"))
        chosen = (
            {"children": [{"week": each} for each in weeks]} if "children" in start.step.fields else {"week": weeks[0]}
        )
        form = read_json_form(start.step, start.scope, "en", {"email": f"{name}@example.org", **chosen})
        return submissions.submit(start, form, Origin(secrets.token_hex(), "en")).case.reference


def lists(portal):
    """Who has asked for each week, in order, with "?" after those who wait. It also checks the pools' counts."""
    names = {case.id: (case.applicant or "-").partition("@")[0] for case in rows(portal, "cases")}
    found, places = {}, sorted(rows(portal, "places"))
    for pool in rows(portal, "pools"):
        own = [(names.get(each.case_id, "-"), each.standing == "waiting") for each in places if each.pool_id == pool.id]
        counts = Counter(is_waiting for _, is_waiting in own)
        assert (pool.held, pool.waiting) == (counts[False], counts[True])
        if own:
            found[pool.name.rpartition(":")[2]] = " ".join(name + "?" * is_waiting for name, is_waiting in own)
    return found


def parked_on(portal, reference):
    [case] = [case for case in portal.cases() if case["reference"] == reference]
    return [token["step"] for token in case["tokens"] if token["state"] == "parked"]


def correct(portal, reference, week):
    case = portal.stored(reference)
    old = max(rows(portal, "answers", case_id=case.id, step="request"), key=lambda row: row.number)
    portal.perform(Correct(old.number, {"email": case.applicant, "week": {"key": week, "label": week}}), reference)
