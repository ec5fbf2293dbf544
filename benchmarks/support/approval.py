"""The approval workload: a start form, two parallel reviews, a join and a confirmation, in 4 GET and 4 POST."""

START = {"title": "Laptop", "amount": 1200, "reason": "The old one broke"}
TASKS = ("review_0", "review_1", "confirm")
WORKFLOW = """
format: 1
key: approval
start: request
steps:
  request:
    form: [{name: title, max: 150}, {name: amount, type: integer}, {name: reason, max: 150}]
    next: [review_0, review_1]
  review_0:
    assign: {email: ada@example.org}
    show: [request.title]
    form: [{name: review_0, max: 150}]
    next: confirm
  review_1:
    assign: {email: bo@example.org}
    show: [request.title]
    form: [{name: review_1, max: 150}]
    next: confirm
  confirm:
    join: all
    assign: {email: cy@example.org}
    show: [request.title]
    form: [{name: confirm, max: 150}]
"""


def play(browser, start_url, open_tasks):
    """One whole case. `open_tasks` is given where the start led, and gives each open task's name and address."""
    started = browser.submit(start_url, START)
    while tasks := open_tasks(started):
        for name, url in tasks:
            browser.submit(url, {name: "ok"})
    return started
