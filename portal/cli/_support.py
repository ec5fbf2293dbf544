"""What the commands share."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from portal.errors import Refusal, Unavailable
from portal.i18n import SOURCE_LANGUAGE, Message, languages
from portal.settings import Settings, read_settings
from portal.workflow import limits

if TYPE_CHECKING:
    from flask import Flask

    from portal.services.sites import Site

tenant_option = click.option("--tenant", default="default", metavar="SLUG", help="The tenant, if there are several.")


def period_options(command: Callable[..., None]) -> Callable[..., None]:
    last = click.option("--to", "last", metavar="DAY", help="The period's last day, as 2027-03-31.")
    return click.option("--from", "first", metavar="DAY", help="The period's first day, as 2027-03-01.")(last(command))


def language() -> str:
    """Give PORTAL_LANGUAGE, if there is a catalogue for it."""
    wanted = os.environ.get("PORTAL_LANGUAGE", "")
    return wanted if wanted in languages() else SOURCE_LANGUAGE


def say(message: Message) -> str:
    return message.in_language(language())


def read_file(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    """Read no more than one byte past the limit, so that a huge file is refused without being read."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise Refusal(Message("%(file)s cannot be read: %(error)s.", file=path, error=error.strerror)) from None


def refuse_terminal(file_name: str) -> None:
    """Refuse to write a binary file to standard output if that is a terminal."""
    if sys.stdout.isatty():
        raise Refusal(Message("A terminal cannot show this file. Add “> %(file)s” to the command.", file=file_name))


def write_out(chunks: Iterable[bytes]) -> None:
    sys.stdout.buffer.writelines(chunks)
    sys.stdout.buffer.flush()


@contextmanager
def application(settings: Settings | None = None, *, needs_schema: bool = True) -> Iterator["Flask"]:
    """Enter the application's context, without its pages. A database that cannot be used is one clear line."""
    from sqlalchemy.exc import DatabaseError, IntegrityError

    from portal.app import create_bare_app
    from portal.logs import configure_logging
    from portal.store import schema
    from portal.store.database import db, end_reading

    settings = settings or read_settings()
    configure_logging()
    if needs_schema:
        settings.keyring  # noqa: B018  (refuses now if there is no secret)
    app = create_bare_app(settings)
    with app.app_context():
        try:
            if needs_schema:
                schema.require_current_schema()
            yield app
        except IntegrityError:
            raise
        except DatabaseError as error:
            cause = str(error.orig).partition("\n")[0]
            raise Unavailable(Message("The database cannot be used: %(error)s", error=cause)) from None
        finally:
            end_reading()
            db.engine.dispose()


@contextmanager
def site_named(slug: str) -> Iterator["Site"]:
    from portal.services.sites import site_by_slug

    with application():
        yield site_by_slug(slug)
