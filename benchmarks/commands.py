"""How long a command that only reads takes from start to end, in English and in French, on SQLite."""

import subprocess
import sys
from functools import partial
from statistics import median

from benchmarks.support import permits
from benchmarks.support.report import heading, interleaved, milliseconds, row
from benchmarks.support.scratch import PORTAL, scratch_portal
from tests.support.processes import ROOT

SIZE = 5  # rounds


def run(databases, rounds):
    with scratch_portal() as portal:
        case = permits.file_permit(portal, portal.publish(permits.WORKFLOW), 0, permits.GRANTED)

        def command(line, language):
            environment = portal.environment | {"PORTAL_LANGUAGE": language}
            subprocess.run([*PORTAL, *line.split()], env=environment, cwd=ROOT, check=True, capture_output=True)

        floor = partial(subprocess.run, [sys.executable, "-c", "import flask_sqlalchemy"], check=True)
        heading("portal", "ms in English", "ms in French", "ms to import Flask-SQLAlchemy alone")
        files = ("check examples/travel.yaml", "test examples/travel.yaml")
        stored = ("cases list", f"cases show {case.reference}", "users list", "export permit", "audit verify")
        for line in ("--help", *files, *stored):
            turns = {language: partial(milliseconds, command, line, language) for language in ("en", "fr")}
            timings = interleaved(turns | {"floor": partial(milliseconds, floor)}, rounds).values()
            row(line.replace(case.reference, "REFERENCE"), *(round(median(each)) for each in timings))
