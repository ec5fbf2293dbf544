"""Today's code beside release 1.0.0, which is taken from the git history. They take turns, on the same libraries.

SIZE is a percentage of the usual amounts of work.
"""

import compileall
import io
import json
import shutil
import subprocess
import sys
import tarfile
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.peers import CASES_PER_ROUND, FLOOR, answering, contender
from benchmarks.support.mail import smtp_sink
from benchmarks.support.report import heading, interleaved, ratio, row
from benchmarks.support.scratch import database_urls, folder_on_disk
from tests.support.processes import ROOT

RELEASE, TODAY = "76424e1", "today"
SIZE = 100
ROUNDS, ROUNDS_OF_CASES, ROUNDS_OF_PAGES = 3, 8, 15
EXPORTED, MAILS, CROWD = 10_000, 150, 100
# The overdue tasks that `scale` has among 10,000 cases, and among 1,000,000.
FEW_OVERDUE, MANY_OVERDUE = 370, 37_000
# What takes the measures is the same for both versions.
MEASURING = ("benchmarks/contenders/__main__.py", "benchmarks/support/measures.py", "benchmarks/support/crowd.py")


@contextmanager
def released_tree():
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        sys.exit(f"This needs a clone whose history has {RELEASE}: {archive.stderr.decode().strip()}")
    with folder_on_disk() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extraction_filter = getattr(tarfile, "data_filter", None)
            files.extractall(folder)
        for name in MEASURING:
            shutil.copy(ROOT / name, Path(folder, name))
        yield Path(folder)


def show(what, figures):
    """Prints a row. `figures` has each version's figure in each round."""
    old, new = figures[RELEASE], figures[TODAY]
    row(what, median(old), median(new), ratio(new, old) if all(old) else "")


def picked(results, key, convert=lambda figure: figure):
    return {name: [convert(each[key]) for each in rounds] for name, rounds in results.items()}


class Versions:
    """A process for each version, which takes the measures of `support/measures.py`."""

    def __init__(self, stack, trees, size):
        self.trees, self.size = trees, size
        command = [sys.executable, "-m", "benchmarks.support.measures"]
        self.asks = {name: stack.enter_context(answering(command, tree)) for name, tree in trees.items()}

    def scaled(self, amount):
        return max(2, amount * self.size // 100)

    def turns(self, measure, *arguments, urls=None):
        """Gives each version's way to take a measure, on its own database if it needs one."""
        return {
            name: partial(ask, json.dumps([measure, *([urls[name]] if urls else []), *arguments]))
            for name, ask in self.asks.items()
        }

    def new_urls(self, new_url):
        return {name: new_url() for name in self.trees}


def after_warming_up(turns, rounds):
    interleaved(turns, 1)
    return interleaved(turns, rounds)


def compare_cases(versions, database, new_url):
    programs = {FLOOR: ("on_flask", ROOT)} | {name: ("on_portal", tree) for name, tree in versions.trees.items()}
    with ExitStack() as stack:
        asks = {
            name: stack.enter_context(contender(sys.executable, module, new_url(), tree))
            for name, (module, tree) in programs.items()
        }
        plays = {name: partial(ask, CASES_PER_ROUND) for name, ask in asks.items()}
        results = after_warming_up(plays, versions.scaled(ROUNDS_OF_CASES))
        times = picked(results, "case")
        multiples = {name: [own / floor for own, floor in zip(times[name], times[FLOOR], strict=True)] for name in asks}
        show(f"{database}: a case ÷ bare Flask", multiples)
        show(f"{database}: its ms of processor", picked(results, "processor"))
        show(f"{database}: its SQL statements", {name: [asks[name]("statements")] for name in versions.trees})


def compare_exports(versions, database, new_url):
    cases, urls = versions.scaled(EXPORTED), versions.new_urls(new_url)
    for file_format in ("csv", "xlsx"):
        results = after_warming_up(versions.turns("export", cases, file_format, urls=urls), ROUNDS)
        show(f"{database}: cases a second, as {file_format}", picked(results, "wall", lambda seconds: cases / seconds))


def compare_mail(versions, database, new_url):
    mails, cases = versions.scaled(MAILS), versions.scaled(CROWD)
    with smtp_sink() as smtp_url:
        results = after_warming_up(
            versions.turns("send_mails", mails, smtp_url, urls=versions.new_urls(new_url)), ROUNDS
        )
        show(f"{database}: mails a second", picked(results, "wall", lambda seconds: mails / seconds))
        show(
            f"{database}: ms of processor a mail", picked(results, "processor", lambda seconds: 1000 * seconds / mails)
        )
        results = interleaved(versions.turns("serve_crowd", cases, smtp_url, urls=versions.new_urls(new_url)), 1)
    show(f"{database}: 50 users, cases a second", picked(results, "wall", lambda seconds: cases / seconds))
    show(f"{database}: 50 users, mails still queued, of about {3 * cases}", picked(results, "queued"))
    show(f"{database}: 50 users, mails sent", picked(results, "sent"))
    show(f"{database}: 50 users, mails dropped since their task was answered", picked(results, "dropped"))
    show(f"{database}: 50 users, a worker's MB", picked(results, "memory"))


def compare_overdue(versions, database, new_url):
    sizes, turns = (FEW_OVERDUE, versions.scaled(MANY_OVERDUE)), {}
    for size in sizes:
        own = versions.turns("list_overdue", size, urls=versions.new_urls(new_url))
        turns |= {(name, size): turn for name, turn in own.items()}
    times = picked(after_warming_up(turns, ROUNDS_OF_PAGES), "wall")
    growth = {name: [ratio(times[name, sizes[1]], times[name, sizes[0]])] for name in versions.trees}
    show(f"{database}: the overdue filter, {sizes[1]:,} overdue ÷ {sizes[0]}", growth)


def compare_commands(versions):
    results = interleaved(versions.turns("check_examples"), ROUNDS)
    show("check: examples at the bound", picked(results, "at the bound"))
    show("check: seconds for the slowest example", picked(results, "slowest"))
    show("seconds for --help", picked(after_warming_up(versions.turns("show_help"), ROUNDS), "wall"))


def run(databases, size):
    with released_tree() as released:
        trees = {RELEASE: released, TODAY: ROOT}
        for tree in trees.values():
            compileall.compile_dir(tree / "portal", quiet=1)
        heading("", RELEASE, TODAY, f"{TODAY} ÷ {RELEASE}")
        for database in databases:
            # The processes end first, since they hold connections to the server.
            with database_urls(database) as new_url, ExitStack() as stack:
                versions = Versions(stack, trees, size)
                for compare in (compare_cases, compare_exports, compare_mail, compare_overdue):
                    compare(versions, database, new_url)
                if database == databases[-1]:
                    compare_commands(versions)
