import shutil
import signal
import tempfile
import time
from pathlib import Path

import click

from benchmarks.chaos.trial import Trial

DATABASES = ("postgresql", "mariadb", "sqlite")
SHOWN_FLAWS = 20


@click.command(context_settings={"show_default": True})
@click.argument("databases", nargs=-1, type=click.Choice(DATABASES))
@click.option("--cases", default=3400, type=click.IntRange(1), help="At least this many on each database.")
@click.option("--faults", default=35, type=click.IntRange(0), help="On each database.")
@click.option("--users", default=16, type=click.IntRange(1), help="How many start cases at once.")
@click.option("--seconds", default=1200, type=click.IntRange(1), help="Then the load ends, whatever its count.")
@click.option("--seed", default=1)
def main(databases, cases, faults, users, seconds, seed):
    """Kill Portal's processes, database and mail server under load. Exits 1 if a promise was broken."""
    # So that the servers are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    trials = [Trial(database, cases, faults, users, seed, load_seconds=seconds) for database in databases or DATABASES]
    for trial in trials:
        folder, began = Path(tempfile.mkdtemp(prefix="portal-chaos-")), time.monotonic()
        click.echo(f"{trial.database}, seed {seed}. Its logs are in {folder}, and are kept if it fails.")
        trial.run(folder)
        for name, figure in {**trial.figures(), **trial.suffered, "seconds": round(time.monotonic() - began)}.items():
            click.echo(f"  {name.replace('_', ' '):40}{figure:8,}")
        for flaw in trial.flaws[:SHOWN_FLAWS]:
            click.echo(f"  FLAW: {flaw}")
        if not trial.flaws:
            shutil.rmtree(folder)
    raise SystemExit(any(trial.flaws for trial in trials))


if __name__ == "__main__":
    main()
