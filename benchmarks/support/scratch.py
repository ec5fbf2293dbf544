"""A portal to measure: empty, fully durable, with the settings that Portal ships with."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import text

from benchmarks.support.browsers import InProcess
from portal.app import create_app, create_bare_app
from portal.links import Purpose
from portal.loader import load_workflow
from portal.references import reference_from_number
from portal.services.actors import COMMAND_LINE
from portal.services.case_links import read_link, task_link
from portal.services.identity.staff import add_staff
from portal.services.operations.installation import initialise
from portal.services.sites import site_by_slug
from portal.services.workflows import publish
from portal.settings import read_settings
from portal.store import cases
from portal.store.database import db
from portal.web.session import session_for
from tests.support.databases import MariaDB, PostgreSQL
from tests.support.ports import free_port
from tests.support.processes import ROOT, running

PORTAL = [sys.executable, "-m", "portal"]


class Scratch:
    def __init__(self, folder, database_url="", **more):
        self.folder = Path(folder)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PORTAL_")}
        variables = {"DATA_DIR": str(folder), "DATABASE_URL": database_url, "SECRET_KEY": "a secret for benchmarks"}
        self.environment |= {f"PORTAL_{name}": str(value) for name, value in (variables | more).items()}
        settings = read_settings(self.environment)
        with create_bare_app(settings).app_context():
            initialise()
            db.engine.dispose()
        self.app = create_app(settings)
        self.context = self.app.app_context
        with self.context():
            self.site, self.engine = site_by_slug(), db.engine

    def publish(self, source):
        with self.context():
            return publish(self.site, load_workflow(source), COMMAND_LINE)[0]

    def browser(self):
        return InProcess(self.app)

    def add_staff(self, name, *roles):
        with self.context():
            return add_staff(self.site, f"{name}@example.org", list(roles), None, COMMAND_LINE)

    def signed_in(self, *roles):
        client, user_id = self.app.test_client(), self.add_staff("clerk", *roles)
        with client.session_transaction() as session, self.context():
            session.update(session_for(user_id))
        return InProcess(self.app, {"portal": client.get_cookie("portal").value})

    def link_in(self, url):
        _, purpose, link = url.split("/")
        with self.context():
            return read_link(self.site, Purpose(purpose), link)

    def case(self, url):
        """The case that a link is about."""
        with self.context():
            return cases.case_by_reference(self.site.id, reference_from_number(self.link_in(url).subject))

    def count(self, rows):
        with self.engine.connect() as connection:
            return connection.scalar(text(f"SELECT count(*) FROM {rows}"))

    def open_tasks(self, url):
        """Each open task's step, and the link that its mail would hold."""
        case = self.case(url)
        with self.context():
            tasks = [token for token in cases.live_tokens(case.id) if token.is_task]
            return [(task.step, f"/t/{self.site.mint(task_link(case, task.number, 0, 1))}") for task in tasks]

    @contextmanager
    def serving(self, workers):
        """Runs `portal serve`, and gives its port and its process."""
        port = free_port()
        command = [*PORTAL, "serve", "--port", port, "--workers", workers]
        with running(command, self.folder / "log", port, cwd=ROOT, env=self.environment) as process:
            yield port, process


def workers_of(server):
    return Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()


def folder_on_disk():
    """The system's temporary folder is often memory, where a commit costs nothing."""
    return TemporaryDirectory(prefix="portal-benchmark-", dir="/var/tmp")


@contextmanager
def database_urls(name):
    """Gives a function that makes an empty database. The empty address stands for SQLite."""
    if name == "sqlite":
        yield lambda: ""
    else:
        with (MariaDB if name == "mariadb" else PostgreSQL)(durable=True) as server:
            yield server.new_database


@contextmanager
def scratch_portal(database_url="", **variables):
    with folder_on_disk() as folder:
        portal = Scratch(folder, database_url, **variables)
        try:
            yield portal
        finally:
            portal.engine.dispose()
