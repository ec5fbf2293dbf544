"""How long the designer takes to answer on a workflow of 50 steps and 300 fields.

    python benchmarks/designer.py

An edit is timed as the browser sees it: the POST, then the page that it leads to. Every edit gives a new text, so
nothing is answered from a cache. It runs in this process, on a scratch SQLite database.
"""

import re
import time
from collections.abc import Callable
from statistics import median
from tempfile import TemporaryDirectory

from portal.app import create_app, create_bare_app
from portal.services.actors import COMMAND_LINE
from portal.services.installation import initialise
from portal.services.sites import site_by_slug
from portal.services.staff import add_staff
from portal.services.workflows import publish
from portal.settings import read_settings
from portal.web.session import session_for
from portal.workflow.loader import load_workflow

ROUNDS = 9
REVIEWS, FIELDS_PER_REVIEW, FIELDS_AT_START = 47, 4, 112
ROOT = "/admin/design/large"

Typed = dict[str, str]


def question(number: int) -> str:
    kind = ("text", "integer", "date", "boolean")[number % 4]
    return f"      - {{name: q{number}, type: {kind}, label: {{en: Question {number}, fr: Question nº {number}}}}}\n"


def large_workflow() -> str:
    text = "format: 1\nkey: large\ntitle: {en: Large, fr: Grande}\nstart: request\nsteps:\n  request:\n    form:\n"
    text += "".join(map(question, range(FIELDS_AT_START))) + "    next: review0\n"
    for number in range(REVIEWS):
        text += f"""\
  # Review {number}
  review{number}:
    title: {{en: Review {number}, fr: Avis {number}}}
    assign: {{role: admin}}
    show: [request]
    form:
{"".join(map(question, range(FIELDS_PER_REVIEW)))}    outcomes: [approve, reject]
    timeouts: [{{after: 3d, do: remind}}]
    next:
      - {{to: refused, when: review{number}.outcome == "reject" or request.q1 > 900, withdraw: true}}
      - {{to: {f"review{number + 1}" if number + 1 < REVIEWS else "accepted"}, else: true}}
"""
    return text + "  accepted: {status: Accepted}\n  refused: {status: Refused}\n"


def titled(key: str, number: int) -> Typed:
    return {f"{key}.en": f"Text {number}", f"{key}.fr": f"Texte {number}"}


EDITS: dict[str, tuple[str, Callable[[int], Typed]]] = {
    "change a label": ("/forms/request?field=4", lambda n: titled("label", n) | {"type": "text", "required": "on"}),
    "add a question": ("/forms/request", lambda n: titled("new.label", n) | {"_do": "add", "new.type": "text"}),
    "move a question": ("/forms/request", lambda n: {"_do": f"down:{10 + n}"}),
    "rename a field used 47 times": ("/forms/request?field=1", lambda n: {"_do": "rename", "name": f"amount{n}"}),
    "change the last step": (
        "/steps/review46",
        lambda n: titled("title", n) | {"outcomes.0": "reject", "outcomes.0.en": "No"},
    ),
    "change a route": ("/steps/review46?route=0", lambda n: {"to": "refused", "when": f"request.q5 > {n}"}),
    "add an approval": ("/steps/review20?add=approval", lambda n: titled("title", n) | {"assign": "applicant"}),
    "save the source": ("/source", lambda n: {"source": f"{large_workflow()}# {n}\n"}),
}


def main() -> None:
    with TemporaryDirectory() as folder:
        settings = read_settings({"PORTAL_DATA_DIR": folder, "PORTAL_SECRET_KEY": "a secret for this benchmark"})
        with create_bare_app(settings).app_context():
            initialise()
        app = create_app(settings)
        app.config["WTF_CSRF_METHODS"] = ()
        client, workflow = app.test_client(), load_workflow(large_workflow())
        with client.session_transaction() as session, app.app_context():
            publish(site_by_slug(), workflow, COMMAND_LINE)
            session.update(session_for(add_staff(site_by_slug(), "clerk@example.org", ["admin"], None, COMMAND_LINE)))
        fields = sum(len(step.fields) for step in workflow.steps.values())
        print(f"{len(workflow.steps)} steps, {fields} fields; milliseconds over {ROUNDS} rounds")
        print(f"{'edit':30}{'median':>8}{'worst':>8}{'CPU':>8}")
        for name, (path, typed) in EDITS.items():
            page, elapsed, worked = client.get(ROOT + path), [], []
            for number in range(ROUNDS):
                [base] = set(re.findall(r'name="_base" value="(\w+)"', page.text))
                began, began_working = time.perf_counter(), time.process_time()
                page = client.post(ROOT + path, data={"_base": base, **typed(number)}, follow_redirects=True)
                elapsed.append(1000 * (time.perf_counter() - began))
                worked.append(1000 * (time.process_time() - began_working))
                assert page.status_code == 200 and base not in page.text, f"{name}: {page.status}"
            print(f"{name:30}{median(elapsed):8.0f}{max(elapsed):8.0f}{median(worked):8.0f}")


if __name__ == "__main__":
    main()
