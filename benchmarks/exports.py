"""Peak memory and time of `portal export` in each format and at two sizes, and what a seal costs on SQLite."""

import subprocess
import time
from datetime import date
from decimal import Decimal

from benchmarks.support.copies import multiply, run_sql, settle
from benchmarks.support.report import heading, megabytes, milliseconds, row
from benchmarks.support.scratch import PORTAL, database_urls, scratch_portal
from portal.engine.commands import Start
from portal.services.actors import COMMAND_LINE
from portal.services.commands import Origin, start_case
from portal.services.records.seals import seal_what_moved

SIZE = 100_000  # cases exported, after a tenth as many; a seal is timed among ten times as many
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
    figures = time.monotonic() - began, round(peak), round(output.stat().st_size / 1e6)
    output.unlink()
    return figures


def measure_seal(portal, cases):
    run_sql(portal, f"UPDATE cases SET awaits_seal = 1 WHERE id % {max(1, cases // MOVED)} = 0")
    heading(f"a seal among {cases:,} cases", "ms")
    with portal.context():
        for what in (f"{min(cases, MOVED):,} have moved", "none has moved"):
            row(what, milliseconds(seal_what_moved))


def measure_exports(portal, database, size):
    version, cases = portal.publish(WORKFLOW), 1
    with portal.context():
        start_case(portal.site, version, Start(ANSWERS), Origin("first", "en"), COMMAND_LINE)
        seal_what_moved()
    heading(database, "cases", "seconds", "peak MB", "MB written")
    for wanted in (max(2, size // 10), size):
        multiply(portal, range(cases + 1, wanted + 1), model="1", tables=("cases", "tokens", "answers", "events"))
        settle(portal)
        cases = wanted
        for file_format in ("csv", "xlsx", "jsonl"):
            row(file_format, cases, *measure_export(portal, file_format))


def run(databases, size):
    for database in databases:
        with database_urls(database) as new_url, scratch_portal(new_url()) as portal:
            measure_exports(portal, database, size)
            if database == "sqlite":
                multiply(portal, range(size + 1, 10 * size + 1), model="1", tables=("cases",))
                measure_seal(portal, 10 * size)
