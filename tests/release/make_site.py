"""Keeps a site made by this version, for later ones to open. Run it once for each release that changes what is stored:

pytest tests/release/make_site.py
"""

import io
import json
import tomllib
import zipfile
from datetime import UTC, datetime
from pathlib import Path

from tests.conftest import dispose
from tests.support.people import member
from tests.support.processes import ROOT

MADE_AT = datetime(2026, 12, 1, 9, tzinfo=UTC)
GRANT = """
    title: {en: Grant, fr: Subvention}
    start: ask
    applicant: ask.email
    steps:
      ask:
        drafts: true
        form:
          - {name: email, type: email}
          - {name: amount, type: money}
          - {name: day, type: date}
          - {name: plan, type: file}
        next: [vote, check, audit]
      vote:
        status: {en: Under review, fr: En cours d’examen}
        for_each: '["bo@example.org", "cy@example.org"]'
        assign: {email: "{{ item }}"}
        show: [ask]
        outcomes: [ok]
        next: gathered
      check:
        assign: {role: clerk}
        outcomes: [ok]
        timeouts: [{after: 3d, do: resume, outcome: ok}]
        next: gathered
      audit: {workflow: audit, with: {amount: ask.amount}, next: gathered}
      gathered: {join: all, next: letter}
      letter: {document: {title: Decision, body: "Granted: {{ ask.amount }}"}, next: granted}
      granted: {status: {en: Granted, fr: Accordée}}
"""
AUDIT = """
    start: open
    steps:
      open: {form: [{name: amount, type: money}], next: report}
      report: {assign: {email: di@example.org}, outcomes: [ok]}
"""


def test_keep_a_site(portal, tmp_path):
    def typed(name):
        plan = io.BytesIO(b"%PDF-1.4 the plan"), "plan d’été.pdf"
        return {"email": f"{name}@example.org", "amount": "1234.50", "day": "2027-03-01", "plan": plan}

    portal.clock.set(MADE_AT)
    portal.publish(AUDIT, "audit")
    portal.publish(GRANT, "grant")
    member(portal, "admin", "admin", "clerk")
    key = portal.run("keys", "add", "office").stdout.strip()
    for name in ("erased", "done"):
        portal.start("grant", **typed(name))
        for reviewer in ("bo", "cy", "di"):
            portal.answer(reviewer)
        portal.sweep(days=4)
    portal.run("privacy", "erase", "erased@example.org", "--yes")
    portal.start("grant", **typed("ada"))
    portal.answer("bo")
    portal.open("/f/grant").press("Save and finish later", **typed("later")).press("Save and email")
    links = {name: portal.link(name, kind) for name, kind in {"cy": "t", "di": "t", "ada": "s", "later": "d"}.items()}
    seals = portal.run("audit", "seal").stdout

    folder = Path(__file__).parent / tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    folder.mkdir(exist_ok=True)
    facts = {"now": portal.clock.now().isoformat(), "key": key, "links": links, "seals": seals, "cases": portal.cases()}
    (folder / "site.json").write_text(json.dumps(facts, ensure_ascii=False) + "\n")
    portal.run("backup", folder / "backup.zip")
    dispose(portal.app)
    with zipfile.ZipFile(folder / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted((tmp_path / "data").rglob("*")):
            archive.write(file, file.relative_to(tmp_path / "data"))
    assert [case["state"] for case in facts["cases"]].count("running") == 2
