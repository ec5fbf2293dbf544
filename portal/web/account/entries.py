"""Reads what the plain forms of the account pages send, and draws them again when it is refused."""

import re
from datetime import date
from typing import Any

from flask import render_template, request

from portal.errors import Refusal
from portal.services.preferences import Absence
from portal.web.errors import status_of


def refused(template: str, refusal: Refusal, /, **context: Any) -> tuple[str, int]:
    return render_template(template, refusal=refusal, **context), status_of(refusal)


def number_or_none(typed: str | None) -> int | None:
    return int(typed) if typed and re.fullmatch("[0-9]{1,9}", typed) else None


def _day_or_none(typed: str | None) -> date | None:
    try:
        return date.fromisoformat((typed or "").strip())
    except ValueError:
        return None


def read_absence() -> Absence | None:
    """None when the button that ends it was pressed."""
    typed = request.form
    first, last = _day_or_none(typed.get("away_from")), _day_or_none(typed.get("away_until"))
    return None if "end" in typed else Absence(number_or_none(typed.get("stand_in")), first, last)
