"""Peak memory and time of `portal export` in each format, and what a seal costs, on SQLite."""

import subprocess
import time
from datetime import date
from decimal import Decimal

from benchmarks.support.copies import multiply, run_sql
from benchmarks.support.report import heading, megabytes, milliseconds, row
from benchmarks.support.scratch import PORTAL, scratch_portal
from portal.engine.commands import Start
from portal.services.actors import COMMAND_LINE
from portal.services.commands import Origin, start_case
from portal.services.records.seals import seal_what_moved

SIZE = 100_000  # cases exported; a seal is timed among ten times as many
MOVED = 1000
WORKFLOW = """
format: 1
key: claim
start: ask
applicant: ask.email
steps:
  ask:
    form:
      - {name: email, type: email}
      - {name: purpose, type: textarea}
      - {name: day, type: date}
      - {name: way, type: choice, options: [rail, road]}
      - {name: costs, type: group, fields: [{name: what}, {name: price, type: decimal}]}
    next: review
  review: {assign: {email: bo@example.org}, outcomes: [approve, refuse]}
"""
ANSWERS = {
    "email": "ada@example.org",
    "purpose": "A conference on the upkeep of municipal archives. " * 4,
    "day": date(2027, 3, 1),
    "way": "rail",
    "costs": [{"what": what, "price": Decimal("42.50")} for what in ("Train", "Hotel", "Taxi")],
}


def measure_export(portal, file_format):
    output, began, peak = portal.folder / f"claim.{file_format}", time.monotonic(), 0
    command = [*PORTAL, "export", "claim", "--format", file_format]
    with output.open("wb") as file, subprocess.Popen(command, stdout=file, env=portal.environment) as process:
        # Watched while it runs: the peak that the system reports afterwards counts this process's memory too.
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid, "VmHWM"))
            time.sleep(0.02)
    assert not process.returncode, f"the {file_format} export failed"
    row(file_format, *map(round, (time.monotonic() - began, peak, output.stat().st_size / 1e6)))
    output.unlink()


def measure_seal(portal, cases):
    run_sql(portal, f"UPDATE cases SET awaits_seal = 1 WHERE id % {max(1, cases // MOVED)} = 0")
    heading(f"a seal among {cases:,} cases", "ms")
    with portal.context():
        for what in (f"{min(cases, MOVED):,} have moved", "none has moved"):
            row(what, milliseconds(seal_what_moved))


def run(databases, size):
    with scratch_portal() as portal:
        version = portal.publish(WORKFLOW)
        with portal.context():
            start_case(portal.site, version, Start(ANSWERS), Origin("first", "en"), COMMAND_LINE)
            seal_what_moved()
        multiply(portal, range(2, size + 1), model="1", tables=("cases", "tokens", "answers", "events"))
        heading(f"{size:,} cases as", "seconds", "peak MB", "MB written")
        for file_format in ("csv", "xlsx", "jsonl"):
            measure_export(portal, file_format)
        multiply(portal, range(size + 1, 10 * size + 1), model="1", tables=("cases",))
        measure_seal(portal, 10 * size)
