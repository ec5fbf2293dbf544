"""Times the staff pages against a form's GET, on a scratch PostgreSQL, with few cases and then with many.

Run it from the repository's root, as `python -m benchmarks.staff_pages`. The demo's cases are copied in SQL, with
their tokens and incidents, and spread over three years. One in ten is running, and those are the newest. To spare
time, a copy has only the words that are searched for and one of its own, and only the newest have answers and a trail.
The copies do not verify.
"""

import argparse
import logging
import tempfile
import time
from statistics import median

from flask import Flask
from sqlalchemy import text

from portal.app import create_app
from portal.cli._support import application
from portal.demo import furnish
from portal.settings import read_settings
from portal.store.database import Model, db
from portal.sweeps.tallies import tally_all_days
from portal.web.admin.demo import ADMIN, PASSWORD
from tests.support.databases import PostgreSQL
from tests.support.pages import Page

FIRST_COPY = 1000
ROUNDS = 15
WITH_TRAILS = 20_000
PAGES = (
    "/f/travel",
    "/admin",
    "/admin?workflow=travel&state=cancelled&column=request.destination",
    "/admin?q=holder1017",
    "/admin?q=zoe+lefevre",
    "/admin?q=lefe",
    "/admin?q=montreal+toulouse",
    "/admin?overdue=1",
    "/admin?incident=1",
    "/admin?workflow=grant&step=shortfall",
    "/admin?workflow=travel&status=refused",
    "/admin?since=2000-01-01&until={last_year}",
    "/admin/cases/{reference}",
    "/admin/incidents",
    "/admin/dashboard?workflow=travel",
    "/admin/dashboard?workflow=mission&days=364",
)


def run(statement: str) -> None:
    db.session.execute(text(statement))


def copy_cases(count: int) -> None:
    run("SET LOCAL session_replication_role = replica")  # spares the checks of foreign keys
    run(f"""
        CREATE TEMPORARY TABLE copy AS
        WITH models AS (
            SELECT array_agg(id) FILTER (WHERE state = 'running') AS running,
                   array_agg(id) FILTER (WHERE state <> 'running') AS ended FROM cases
        )
        SELECT n + {FIRST_COPY} AS n, localtimestamp - interval '3 years' * (1 - n / {count}.0) AS started,
               CASE WHEN n > {count} * 0.9 THEN running[1 + n % cardinality(running)]
                    ELSE ended[1 + n % cardinality(ended)] END AS model
        FROM models, generate_series(1, {count}) AS n
    """)
    own = {"id": "n", "reference": "lpad(n::text, 9, '0')", "nonce": "n::text", "created_at": "started"}
    copy_rows("cases", "id", {**own, "ended_at": "started + (ended_at - created_at)"})
    newest = f"n > {FIRST_COPY + count - WITH_TRAILS}"
    searched = "word IN ('zoe', 'lefevre', 'montreal', 'toulouse', 'example')"
    parts = {"tokens": "true", "incidents": "true", "answers": newest, "events": newest, "words": searched}
    for part, which in parts.items():
        copy_rows(part, "case_id", {"case_id": "n"}, which)
    run("INSERT INTO words (word, case_id) SELECT 'holder' || n, n FROM copy")
    run("DELETE FROM tallies")
    db.session.commit()
    with db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text("VACUUM ANALYZE"))


def copy_rows(table: str, key: str, changed: dict[str, str], which: str = "true") -> None:
    names = [column.name for column in Model.metadata.tables[table].columns]
    listed = ", ".join(f'"{name}"' for name in names)
    values = ", ".join(changed.get(name, f'"{name}"') for name in names)
    copies = f"SELECT {values} FROM copy JOIN {table} ON {key} = model WHERE {which} ORDER BY copy.n"
    run(f"INSERT INTO {table} ({listed}) {copies}")


def milliseconds(app: Flask) -> list[float]:
    with app.app_context():
        tally_all_days()
        reference = db.session.scalar(text("SELECT reference FROM cases WHERE id = 1"))
        last_year = db.session.scalar(text("SELECT current_date - 365"))
    client = app.test_client()
    Page.open(client, "/sign-in").submit(email=ADMIN, password=PASSWORD)

    def timed(address: str) -> float:
        start = time.perf_counter()
        assert client.get(address).status_code == 200, address
        return 1000 * (time.perf_counter() - start)

    addresses = [page.format(reference=reference, last_year=last_year) for page in PAGES]
    return [median(timed(address) for _ in range(ROUNDS)) for address in addresses]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000_000)
    count = parser.parse_args().cases
    logging.disable(logging.INFO)
    with PostgreSQL(durable=True) as server, tempfile.TemporaryDirectory() as folder:
        settings = read_settings({"PORTAL_DATA_DIR": folder, "PORTAL_DATABASE_URL": server.new_database()})
        settings.create_data_dir()
        with application(settings, needs_schema=False):
            furnish()
        app = create_app(settings)
        few = milliseconds(app)
        with app.app_context():
            copy_cases(count)
        many = milliseconds(app)
    print(f"| page | the demo's cases | {count:,} cases | times the form |\n|---|--:|--:|--:|")
    for page, before, after in zip(PAGES, few, many, strict=True):
        print(f"| `{page}` | {before:.1f} ms | {after:.1f} ms | {after / many[0]:.0f} |")


if __name__ == "__main__":
    main()
