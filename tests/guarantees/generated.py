"""Hypothesis strategies for workflows: any step graph, structured or not, with every kind of step and join."""

import json

from hypothesis import strategies as st

TASK = {"assign": {"email": "bo@example.org"}, "outcomes": ["ok", "no"]}
LAPSE = {"after": "2d", "do": "resume", "outcome": "no"}
PANEL = {**TASK, "for_each": "['a', 'b', 'c']"}
KINDS = [
    TASK,
    {**TASK, "status": "Under review", "timeouts": [{"after": "1d", "do": "remind", "every": "1d"}, LAPSE]},
    {**TASK, "timeouts": [{"after": "1d", "do": "reassign", "to": "applicant"}]},
    {**TASK, "timeouts": [{"after": "1d", "do": "call", "action": "flaky", "attempts": 1}]},
    {**TASK, "assign": {"role": "nobody"}},
    {**TASK, "assign": {"email": "{{ request.note }}"}, "timeouts": [{"at": "request.note", "do": "remind"}]},
    PANEL,
    {**PANEL, "until": "remaining < 2", "timeouts": [LAPSE]},
    {**PANEL, "until": "1 / (remaining - 2) > 5"},
    {**TASK, "for_each": "[]"},
    {},
    {"wait": "1d"},
    {"signal": "paid"},
    {"signal": "paid", "for_each": "[1, 2]"},
    {"call": "flaky", "attempts": 2},
    {"call": "flaky", "attempts": 1, "for_each": "[1, 2]", "timeouts": [LAPSE]},
    {"workflow": "child", "timeouts": [LAPSE]},
    {"workflow": "missing"},
    {"set": {"ratio": "1 / 0"}},
    {"set": {"ratio": "1 / item"}, "for_each": "[0, 1]"},
    {"notify": {"to": "applicant", "subject": "News", "body": "News"}, "status": "Told"},
]
JOINS = [
    "all",
    "first",
    2,
    {"wait": "all", "after": "1d"},
    {"wait": "first", "late": "keep"},
    {"wait": 2, "after": "1d", "late": "keep"},
]
NAMES = [f"s{number}" for number in range(6)]


@st.composite
def steps(draw, name):
    place = NAMES.index(name)
    step = dict(draw(st.sampled_from(KINDS) | st.just(TASK)))
    later = NAMES[place + 1 :]
    flows = [{"to": to} for to in draw(st.lists(st.sampled_from(later), max_size=2, unique=True))] if later else []
    # Only a person's refusal leads back, so that no workflow spins by itself.
    if "outcomes" in step and draw(st.booleans()):
        said_no = f"any(v.outcome == 'no' for v in {name})" if "for_each" in step else f"{name}.outcome == 'no'"
        if draw(st.booleans()):
            flows = [{**flow, "else": True} for flow in flows[:1]]
        withdraw = draw(st.sampled_from([False, True, NAMES[1:3]]))
        flows.append({"to": draw(st.sampled_from(["request", *NAMES])), "when": said_no, "withdraw": withdraw})
    if place > 1 and draw(st.booleans()):
        step["join"] = draw(st.sampled_from(JOINS))
    return {**step, "next": flows} if flows else step


@st.composite
def two_versions(draw):
    """A workflow, and the same with one or two steps written anew."""
    first = draw(st.lists(st.sampled_from(NAMES[:4]), min_size=1, max_size=3, unique=True))
    request = {"form": [{"name": "email", "type": "email"}, {"name": "note", "required": False}], "next": first}
    old = {"request": request, **{name: draw(steps(name)) for name in NAMES}}
    rewritten = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=2, unique=True))
    return _source("Old", old), _source("New", old | {name: draw(steps(name)) for name in rewritten})


def _source(title, steps):
    lines = [f"  {name}: {json.dumps(step)}" for name, step in steps.items()]
    return "\n".join([f"title: {title}", "start: request", "applicant: request.email", "steps:", *lines])
