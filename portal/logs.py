"""Log lines with no link and no answer in them: JSON for a collector, plain words for a terminal."""

import json
import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from portal.links import redact

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

# Errors about the machine. Any other error's words may quote an answer, so only its type and place are logged.
_SAFE_TO_QUOTE = {"OSError", "OperationalError", "ImportError", "Unavailable"}


class PrivateFormatter(logging.Formatter):
    """Writes a record without links or answers. Further fields are given as `extra={"facts": {...}}`."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        error = _described(record.exc_info[1]) if record.exc_info and record.exc_info[1] else None
        if not self.as_json:
            return redact(f"{at} {record.levelname} {record.getMessage()}" + (f"\n{error}" if error else ""))
        line: dict[str, Any] = {"at": at, "level": record.levelname.lower(), "logger": record.name}
        line |= {"message": record.getMessage(), "request_id": request_id.get(), "error": error}
        line |= getattr(record, "facts", {})
        return redact(json.dumps({name: value for name, value in line.items() if value is not None}))


def summary_of(error: BaseException) -> str:
    may_quote = any(kind.__name__ in _SAFE_TO_QUOTE for kind in type(error).__mro__)
    return type(error).__name__ + (": " + str(error).partition("\n")[0] if may_quote else "")


def _described(error: BaseException) -> str:
    return "".join(traceback.format_tb(error.__traceback__)) + summary_of(error)


def configure_logging(level: int = logging.INFO) -> None:
    logging.basicConfig(level=logging.WARNING)
    logging.getLogger("portal").setLevel(level)
    for name in ("", "gunicorn.error", "gunicorn.access"):
        for handler in logging.getLogger(name).handlers:
            handler.setFormatter(PrivateFormatter(as_json=not sys.stderr.isatty()))
