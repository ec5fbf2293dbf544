"""What a submission costs in a wide case and late in a loop, against a narrow case and a first round."""

from statistics import median

from benchmarks.support.report import heading, interleaved, ratio, row
from benchmarks.support.scratch import database_urls, scratch_portal

SIZE = 100  # submissions timed for each figure
NARROW, WIDE, ROUNDS = 10, 1000, 200
PANEL = """
format: 1
key: panel{width}
start: request
steps:
  request: {{form: [{{name: title}}, {{name: panel, type: choices, options: {members}}}], next: review}}
  review:
    for_each: request.panel
    assign: {{email: "member{{{{ item }}}}@example.org"}}
    show: [request.title]
    form: [{{name: opinion}}]
"""
LOOP = """
format: 1
key: loop
start: request
steps:
  request: {form: [{name: title}], next: amend}
  amend: {form: [{name: text}], show: [review], next: review}
  review:
    assign: {email: ada@example.org}
    show: [amend]
    form: [{name: text}]
    next: [{to: amend, when: review.text != "agreed"}, {to: agreed, else: true}]
  agreed: {}
"""


def submission(portal, url, typed):
    """The milliseconds of a task's GET and POST."""
    browser = portal.browser()
    browser.submit(url, typed)
    return sum(browser.timings)


def start(portal, key, **more):
    return portal.browser().submit(f"/f/{key}", {"title": "A request", **more})


def reviews(portal, width):
    """All but each case's last, which gathers the others and moves on."""
    portal.publish(PANEL.format(width=width, members=list(range(width))))
    while True:
        for _, url in portal.open_tasks(start(portal, f"panel{width}", panel=range(width)))[:-1]:
            yield submission(portal, url, {"opinion": "Good"})


def one_round(portal, started):
    spent = 0
    for _ in ("amend", "review"):
        [(_, url)] = portal.open_tasks(started)
        spent += submission(portal, url, {"text": "Once more"})
    return spent / 2


def compare(database, what, small, large, samples):
    results = interleaved({"small": small, "large": large}, samples)
    row(database, what, median(results["small"]), median(results["large"]), ratio(results["large"], results["small"]))


def measure(database, portal, samples):
    narrow, wide = reviews(portal, NARROW), reviews(portal, WIDE)
    compare(database, f"a review among {NARROW}, then {WIDE:,}", narrow.__next__, wide.__next__, samples)
    portal.publish(LOOP)
    old = start(portal, "loop")
    for _ in range(ROUNDS):
        one_round(portal, old)
    first, late = lambda: one_round(portal, start(portal, "loop")), lambda: one_round(portal, old)
    compare(database, f"a loop's first round, then past its {ROUNDS}th", first, late, samples // 2)


def run(databases, samples):
    heading("database", "GET and POST of", "ms, small", "ms, large", "ratio")
    for database in databases:
        with database_urls(database) as new_url, scratch_portal(new_url()) as portal:
            measure(database, portal, samples)
