import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from shutil import rmtree
from tempfile import mkdtemp

import click

from portal.cli._support import application, say
from portal.i18n import Message
from portal.settings import Settings, read_settings

HOST = "127.0.0.1"


@click.command()
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
def command(port: int) -> None:
    """Serve a scratch portal with the examples and some cases, to this machine only. It is deleted when it stops."""
    from portal.cli._server import require_free_port, serve
    from portal.demo import create_demo_app, seed
    from portal.web.admin.demo import ADMIN, PASSWORD

    require_free_port(HOST, port)
    with _scratch_folder() as folder:
        settings = demo_settings(folder, f"http://{HOST}:{port}")
        settings.create_data_dir()
        with application(settings, needs_schema=False):
            for note in seed():
                click.echo(say(note))
        directions = Message(
            "Portal’s demo is ready. Stop it with Ctrl+C.\n\n"
            "See all that it does     %(url)s/demo\n\n"
            "  1. Fill in a request   %(url)s/f/travel\n"
            "  2. Answer its mails    %(url)s/admin/mailbox\n"
            "  3. Follow the case     %(url)s/admin\n\n"
            "Sign in as %(email)s with the password %(password)s\n",
            url=settings.base_url,
            email=ADMIN,
            password=PASSWORD,
        )
        logging.disable(logging.INFO)  # so that the directions stay on the screen
        serve(settings, HOST, port, workers=1, greeting=say(directions), make_app=create_demo_app)


def demo_settings(folder: str, base_url: str) -> Settings:
    """Make the demo's settings. Only the language is inherited, so that it reaches no real database or relay."""
    variables = {"DATA_DIR": folder, "BASE_URL": base_url, "TIME_ZONE": "Europe/Paris", "RATE_LIMITS": "off"}
    variables |= {"COUNTRY": "FR", "LANGUAGE": os.environ.get("PORTAL_LANGUAGE", "")}
    return replace(read_settings({f"PORTAL_{name}": value for name, value in variables.items()}), is_demo=True)


@contextmanager
def _scratch_folder() -> Iterator[str]:
    folder, owner = mkdtemp(prefix="portal-demo-"), os.getpid()
    try:
        yield folder
    finally:
        # A worker that exits unwinds through here too.
        if os.getpid() == owner:
            rmtree(folder, ignore_errors=True)
