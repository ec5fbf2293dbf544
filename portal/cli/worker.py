import logging
import signal
import threading

import click

from portal.cli._support import application

log = logging.getLogger(__name__)


@click.command()
def command() -> None:
    """Run the sweeps, mail, actions and webhooks, with no pages. It stops cleanly on SIGTERM."""
    from portal.services.operations.installation import require_valid_settings
    from portal.store.database import end_reading
    from portal.sweeps.background import Background

    asked_to_stop = threading.Event()
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: asked_to_stop.set())
    with application() as app:
        require_valid_settings()
        end_reading()
        background = Background(app).start()
        log.info("The worker has started")
        asked_to_stop.wait()
        background.stop()
