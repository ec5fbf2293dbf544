"""Real PostgreSQL and MariaDB servers on loopback, and the `every_database` mark that runs a test on each.

Outside pytest:

    with PostgreSQL() as server:
        url = server.new_database()
"""

import itertools
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg
import pymysql
import pytest

from portal.store.schema import known_revisions
from tests.support.ports import free_port

START_SECONDS = 120
MEMORY_DISK = Path("/dev/shm")
REVISION = "alembic_version"


def find_program(name, *folders):
    return shutil.which(name, path=os.pathsep.join([os.environ.get("PATH", ""), *map(str, folders)]))


def column(cursor, query):
    cursor.execute(query)
    return [row[0] for row in cursor.fetchall()]


def fast_scratch_parent():
    has_room = MEMORY_DISK.is_dir() and shutil.disk_usage(MEMORY_DISK).free > 2**31
    return MEMORY_DISK if has_room else None


class DatabaseServer:
    """A scratch server. Unless it is `durable`, it gives up surviving a crash for speed; benchmarks ask for durable."""

    name: str
    package: str
    stop_signal: signal.Signals
    list_tables: str

    def __init__(self, durable=False):
        self.durable = durable
        self.port = free_port()
        self.password = secrets.token_hex(8)
        self.folder = None
        self.process = None
        self._numbers = itertools.count(1)
        self._shared = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_):
        self.close()

    def start(self):
        """Starts the server, on the same port and with the same data if it ran before."""
        if self.folder is None:
            self._create_folder()
            self.install()
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, **self._as_owner())
        self._wait_until_it_answers()

    def stop(self):
        if self.process is not None:
            self.process.send_signal(self.stop_signal)
            self.process.wait(START_SECONDS)
            self.process = None

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        self.stop()
        if self.folder is not None:
            shutil.rmtree(self.folder)
            self.folder = None

    def new_database(self):
        """The address of a new, empty database."""
        return self.url(self._create_database())

    def emptied_database(self, revision):
        """The address of a database without rows. Making the schema is slow, so one at that revision is kept."""
        if not (self._shared and self._empty(self._shared, revision)):
            self._shared = self._create_database()
        return self.url(self._shared)

    def _create_database(self):
        name = f"portal_{next(self._numbers)}"
        with self.connect() as connection:
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return name

    def _empty(self, database, revision):
        with self.connect(database) as connection:
            cursor = connection.cursor()
            self.disconnect_others(cursor)
            tables = set(column(cursor, self.list_tables))
            if REVISION not in tables or column(cursor, f"SELECT version_num FROM {REVISION}") != [revision]:
                return False
            self.delete_rows(cursor, tables - {REVISION})
        return True

    def run(self, *command):
        done = subprocess.run(command, capture_output=True, text=True, **self._as_owner())
        if done.returncode:
            raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o644)
        return path

    def _create_folder(self):
        parent = None if self.durable else fast_scratch_parent()
        self.folder = Path(tempfile.mkdtemp(prefix=f"portal-{self.name}-", dir=parent))
        owner = self._as_owner()
        if "user" in owner:
            os.chown(self.folder, owner["user"], owner["group"])

    def _as_owner(self):
        options = {"cwd": self.folder, "stdin": subprocess.DEVNULL}
        if os.geteuid() == 0:  # both servers refuse to run as root
            nobody = pwd.getpwnam("nobody")
            options.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
        return options

    def _wait_until_it_answers(self):
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.connect().close()
                return
            except (psycopg.OperationalError, pymysql.OperationalError):
                time.sleep(0.05)
        raise RuntimeError(f"{self.name} did not start:\n{(self.folder / 'log').read_text()}")


class PostgreSQL(DatabaseServer):
    name = "postgresql"
    package = "postgresql"
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave
    list_tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"

    @staticmethod
    def program(name="postgres"):
        return find_program(name, *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))

    def install(self):
        password = self.write("password", self.password)
        options = ["--username=portal", f"--pwfile={password}", "--auth=password", "--encoding=UTF8", "--locale=C"]
        self.run(self.program("initdb"), "--no-sync", *options, self.folder / "data")

    def command(self):
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories="]
        settings += ["max_connections=200", "deadlock_timeout=200ms"]
        if not self.durable:
            settings += ["fsync=off", "synchronous_commit=off", "full_page_writes=off", "autovacuum=off", "jit=off"]
        return [self.program(), "-D", self.folder / "data", *(f"--{setting}" for setting in settings)]

    def url(self, database="postgres"):
        return f"postgresql://portal:{self.password}@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres"):
        return psycopg.connect(self.url(database), autocommit=True)

    def disconnect_others(self, cursor):
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        cursor.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")

    def delete_rows(self, cursor, tables):
        cursor.execute("SET session_replication_role = replica")  # no foreign keys, so any order will do
        cursor.execute("".join(f'DELETE FROM "{table}";' for table in tables))
        cursor.execute("SELECT setval(oid::regclass, 1, false) FROM pg_class WHERE relkind = 'S'")


class MariaDB(DatabaseServer):
    """Left at REPEATABLE READ and latin1, the defaults that Portal must not trip over."""

    name = "mariadb"
    package = "mariadb-server"
    stop_signal = signal.SIGTERM
    list_tables = "SHOW TABLES"

    @staticmethod
    def program(name="mariadbd"):
        return find_program(name, "/usr/sbin")

    def storage_options(self):
        options = ["--no-defaults", f"--datadir={self.folder / 'data'}", "--skip-name-resolve"]
        if not self.durable:
            options += ["--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0", "--innodb-log-file-size=16M"]
        return options

    def install(self):
        self.run(self.program("mariadb-install-db"), *self.storage_options(), "--skip-test-db")
        account, plain = "'portal'@'127.0.0.1'", "'plain'@'127.0.0.1'"
        self.write(
            "account.sql",
            f"CREATE USER IF NOT EXISTS {account} IDENTIFIED BY '{self.password}';\nGRANT ALL ON *.* TO {account};\n"
            # An account with no right over the server itself, as a site would have. `read_only` binds only such a one.
            f"CREATE USER IF NOT EXISTS {plain} IDENTIFIED BY '{self.password}';\n"
            f"GRANT ALL ON `portal%`.* TO {plain};\n",
        )

    def command(self):
        return [
            self.program(),
            *self.storage_options(),
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            f"--socket={self.folder / 'socket'}",
            f"--init-file={self.folder / 'account.sql'}",
            "--transaction-isolation=REPEATABLE-READ",
            "--character-set-server=latin1",
            "--max-connections=200",
        ]

    def url(self, database=""):
        return f"mysql://portal:{self.password}@127.0.0.1:{self.port}/{database}?isolation=server"

    def connect(self, database=None):
        return pymysql.connect(
            host="127.0.0.1", port=self.port, user="portal", password=self.password, database=database, autocommit=True
        )

    def disconnect_others(self, cursor):
        others = "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()"
        for other in column(cursor, others):
            with suppress(pymysql.MySQLError):  # it has left by itself
                cursor.execute(f"KILL {other}")

    def delete_rows(self, cursor, tables):
        cursor.execute("SET foreign_key_checks = 0")
        for table in tables:
            cursor.execute(f"DELETE FROM `{table}`")
        numbered = "table_schema = DATABASE() AND auto_increment > 1"
        for table in column(cursor, f"SELECT table_name FROM information_schema.tables WHERE {numbered}"):
            cursor.execute(f"ALTER TABLE `{table}` AUTO_INCREMENT = 1")


class PgBouncer(PostgreSQL):
    """In transaction mode, in front of a running server. Each transaction goes to the next server process."""

    name = "pgbouncer"
    stop_signal = signal.SIGTERM

    def __init__(self, server):
        super().__init__()
        self.server, self.password = server, server.password

    def install(self):
        users = self.write("users", f'"portal" "{self.password}"\n')
        settings = ["listen_addr = 127.0.0.1", f"listen_port = {self.port}", "unix_socket_dir ="]
        settings += ["auth_type = plain", f"auth_file = {users}", "pool_mode = transaction", "server_round_robin = 1"]
        databases = f"* = host=127.0.0.1 port={self.server.port}"
        self.write("pgbouncer.ini", "\n".join(["[databases]", databases, "[pgbouncer]", *settings, ""]))

    def command(self):
        return [find_program("pgbouncer", "/usr/sbin"), self.folder / "pgbouncer.ini"]


SERVERS = {server.name: server for server in (PostgreSQL, MariaDB)}


def pytest_configure(config):
    config.addinivalue_line("markers", "every_database(but=None): run on SQLite, PostgreSQL and MariaDB")


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("every_database"):
        names = [name for name in ("sqlite", *SERVERS) if name != marker.kwargs.get("but")]
        metafunc.parametrize("database_name", names)


@pytest.fixture(scope="session")
def database_servers():
    """Gives the server of a name, started when it is first asked for."""
    running = {}
    with ExitStack() as stack:

        def server(name):
            if not SERVERS[name].program():
                pytest.skip(f"{name} is not installed (Debian package: {SERVERS[name].package})")
            if name not in running:
                running[name] = stack.enter_context(SERVERS[name]())
            return running[name]

        yield server


@pytest.fixture
def database_name():
    return "sqlite"


@pytest.fixture
def database_url(database_name, database_servers):
    """PORTAL_DATABASE_URL, with no rows and perhaps the schema. The empty one means SQLite in the data folder."""
    return "" if database_name == "sqlite" else database_servers(database_name).emptied_database(known_revisions()[-1])


@pytest.fixture
def bare_database_url(database_name, database_servers):
    """The same with no schema, for a test that makes or changes one."""
    return "" if database_name == "sqlite" else database_servers(database_name).new_database()
