"""Reads the plain inputs of staff pages. A number or a day that cannot be read counts as not given."""

import re
from datetime import date

from flask import request

from portal.services.entries import read_day


def typed(name: str) -> str:
    return request.form.get(name, "").replace("\r\n", "\n").strip()


def number(name: str) -> int | None:
    return as_number(request.values.get(name, ""))


def as_number(text: str) -> int | None:
    """Read a whole number that every database can hold."""
    return int(text) if re.fullmatch("[0-9]{1,15}", text) else None


def cursor() -> int | None:
    """Read the id before which a list, newest first, goes on."""
    return number("before")


def day(name: str) -> date | None:
    return read_day(request.values.get(name, ""))
