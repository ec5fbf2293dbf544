"""Asks a webhook for a table's rows, with a deadline, a cache and rate limits."""

import json
import logging
import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, cast

from portal import current
from portal.delivery import webhooks
from portal.delivery.failures import DeliveryError, FailureScope
from portal.fields.parsing import clean_line, clean_text
from portal.i18n import Message
from portal.services.rate_limits import Limit, allows
from portal.services.sites import Site
from portal.store.database import current_transaction, end_reading
from portal.workflow.tables import (
    KEY_LENGTH,
    DeclaredTable,
    ServiceDown,
    StoredRow,
    column_name,
    is_label,
    read_cell,
    spell_cell,
)
from portal.workflow.values import adopt

log = logging.getLogger(__name__)

DEADLINE_SECONDS = 3
CALLS_PER_REQUEST = 10
MOST_ROWS = 50
KEPT_FOR = timedelta(hours=1)
KEPT_REPLIES = 5_000
# After a failure nobody is kept waiting again for this long.
LEFT_ALONE_FOR = timedelta(seconds=30)
PER_CLIENT = Limit("lookups", 120, timedelta(minutes=1))
PER_ENDPOINT = Limit("lookups of an endpoint", 600, timedelta(minutes=1))

_DOWN = Message("The search is not available at the moment.")
_lock = threading.Lock()
# By what was asked: until when the rows are kept, and the rows.
_Replies = OrderedDict[object, tuple[datetime, list[StoredRow]]]


class RemoteRows:
    """Serves one request. What it has answered, it answers again, whatever the service does meanwhile."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.client: Callable[[], str] | None = None  # says who is asking, if it is a visitor
        self._answered: dict[tuple[str, str, str], list[StoredRow] | None] = {}
        self._calls = 0

    def find(self, table: DeclaredTable, key: str) -> StoredRow | None:
        return next((row for row in self._rows(table, "key", key) if row.key == key), None)

    def search(self, table: DeclaredTable, text: str) -> list[StoredRow]:
        return self._rows(table, "search", text)

    def _rows(self, table: DeclaredTable, way: str, text: str) -> list[StoredRow]:
        if (asked := (table.name, way, text)) not in self._answered:
            kept = _recall(self._place(table, way, text))
            self._answered[asked] = self._ask(table, way, text) if kept is None else kept
        if (rows := self._answered[asked]) is None:
            raise ServiceDown(_DOWN)
        return rows

    def _place(self, table: DeclaredTable, way: str, text: str) -> tuple[object, ...]:
        return self.site.id, table.webhook, table.name, tuple(table.columns.items()), way, text

    def _ask(self, table: DeclaredTable, way: str, text: str) -> list[StoredRow] | None:
        name, failing = table.webhook or "", (self.site.id, table.webhook)
        self._calls += 1
        if current_transaction() or self._calls > CALLS_PER_REQUEST or _recall(failing) is not None:
            return None
        if (self.client and not allows(self.site, PER_CLIENT, self.client())) or not allows(
            self.site, PER_ENDPOINT, name
        ):
            return None
        end_reading()
        message = {"type": "lookup", "table": table.name, way: text}
        try:
            endpoint, call = webhooks.endpoint_for(self.site.slug, name), f"lookup_{secrets.token_hex(12)}"
            reply = webhooks.post(endpoint, call, message, wants_reply=True, seconds=DEADLINE_SECONDS)
            rows = _read_reply(reply, table)
        except DeliveryError as error:
            log.warning("A lookup failed: %s", error)
            # One search that the service refuses must not turn it off for everyone.
            if error.blame is not FailureScope.JOB:
                _remember(failing, [], LEFT_ALONE_FOR)
            return None
        except (ValueError, RecursionError, ArithmeticError) as error:
            log.warning("The endpoint %s gave a lookup a reply that cannot be used (%s)", name, type(error).__name__)
            return None
        _remember(self._place(table, way, text), rows, KEPT_FOR)
        for row in rows:
            _remember(self._place(table, "key", row.key), [row], KEPT_FOR)
        return rows


def _read_reply(body: bytes, table: DeclaredTable) -> list[StoredRow]:
    """Raises ValueError."""
    reply = adopt(json.loads(body, parse_float=Decimal))
    if not isinstance(reply, dict) or not isinstance(reply.get("rows"), list):
        raise ValueError("no rows")
    return [_read_row(each, table) for each in reply["rows"][:MOST_ROWS]]


def _read_row(given: Any, table: DeclaredTable) -> StoredRow:
    if not isinstance(given, dict) or not 0 < len(key := clean_line(spell_cell(given.get("key")))) <= KEY_LENGTH:
        raise ValueError("no key")
    cells = {name: clean_line(spell_cell(value))[:200] for name, value in given.items() if is_label(name)}
    for name, column_type in table.columns.items():
        if isinstance(given.get(name), dict | list):
            raise ValueError("a cell has parts")
        cells[column_name(name)] = text = clean_text(spell_cell(given.get(name)))[:2_000]
        read_cell(text or None, column_type)
    return StoredRow(key, {name: text for name, text in cells.items() if text})


def _replies() -> _Replies:
    return cast(_Replies, current.shared("lookups").setdefault("replies", OrderedDict()))


def _recall(place: object) -> list[StoredRow] | None:
    kept = _replies().get(place)
    return kept[1] if kept and current.now() < kept[0] else None


def _remember(place: object, rows: list[StoredRow], period: timedelta) -> None:
    with _lock:
        replies = _replies()
        replies[place] = current.now() + period, rows
        replies.move_to_end(place)
        if len(replies) > KEPT_REPLIES:
            replies.popitem(last=False)
