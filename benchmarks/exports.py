"""Peak memory and time of `portal export` in each format, and what a seal costs, on a scratch SQLite portal.

One case is filed through the engine, then its rows are copied. The copies export like real cases; they do not verify.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path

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
PORTAL = [sys.executable, "-m", "portal"]
MOVED = 1000


def file_one_case() -> None:
    from portal.cli._support import site_named
    from portal.engine.commands import Start
    from portal.services.actors import COMMAND_LINE
    from portal.services.commands import Origin, start_case
    from portal.services.seals import seal_what_moved
    from portal.services.workflows import publish
    from portal.workflow.loader import load_workflow

    with site_named("default") as site:
        version, _ = publish(site, load_workflow(WORKFLOW), COMMAND_LINE)
        start_case(site, version, Start(ANSWERS), Origin("first", "en"), COMMAND_LINE)
        seal_what_moved()


def copy_case(file: Path, first: int, last: int, tables: tuple[str, ...]) -> None:
    numbers = "WITH RECURSIVE copy(n) AS (SELECT ? UNION ALL SELECT n + 1 FROM copy WHERE n < ?)"
    changed = {"id": "n", "case_id": "n", "reference": "printf('%09d', n)", "nonce": "n"}
    with closing(sqlite3.connect(file)) as database, database:
        for table in tables:
            names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            columns = ", ".join(changed.get(name, f'"{name}"') for name in names)
            key = "id" if table == "cases" else "case_id"
            copying = f"INSERT INTO {table} SELECT {columns} FROM copy, {table} WHERE {key} = 1"
            database.execute(f"{numbers} {copying}", (first, last))


def measure_export(file_format: str, folder: Path) -> None:
    output, started = folder / f"claim.{file_format}", time.monotonic()
    with output.open("wb") as file:
        process = subprocess.Popen([*PORTAL, "export", "claim", "--format", file_format], stdout=file)
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The {file_format} export failed.")
    print(
        f"{file_format:6} peak {used.ru_maxrss / 1000:.0f} MB, {used.ru_utime + used.ru_stime:.0f} s of CPU,"
        f" {time.monotonic() - started:.0f} s in all, a file of {output.stat().st_size / 1e6:.0f} MB"
    )
    output.unlink()


def measure_seal(file: Path, cases: int) -> None:
    from portal.cli._support import application
    from portal.services.seals import seal_what_moved

    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE cases SET awaits_seal = 1 WHERE id % ? = 0", (max(1, cases // MOVED),))
    with application():
        for what in (f"{min(cases, MOVED)} have moved", "none has moved"):
            started = time.process_time()
            seal_what_moved()
            print(f"seal   {(time.process_time() - started) * 1000:.0f} ms of CPU among {cases} cases, when {what}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000, help="to export")
    parser.add_argument("--sealed", type=int, default=1_000_000, help="cases in the portal when a seal is timed")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, file = Path(name), Path(name, "portal.sqlite3")
        os.environ.update(PORTAL_DATA_DIR=name, PORTAL_DATABASE_URL="")
        subprocess.run([*PORTAL, "init"], check=True, stdout=subprocess.DEVNULL)
        file_one_case()
        copy_case(file, 2, asked.cases, ("cases", "tokens", "answers", "events"))
        for file_format in ("csv", "xlsx", "jsonl"):
            measure_export(file_format, folder)
        if asked.sealed > asked.cases:
            copy_case(file, asked.cases + 1, asked.sealed, ("cases",))
        measure_seal(file, max(asked.cases, asked.sealed))


if __name__ == "__main__":
    main()
