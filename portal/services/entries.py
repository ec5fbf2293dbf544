"""Checks what people type outside a workflow's forms. A refusal names the field that can fix it."""

from contextlib import suppress
from datetime import date

from portal.addresses import deliverable_address, usable_address
from portal.errors import WrongEntry
from portal.i18n import Message
from portal.workflow.values import printable

LONGEST_NAME = 200


def clean_address(typed: str, field: str = "email") -> str:
    if not typed.strip():
        raise WrongEntry(field, Message("Enter an email address."))
    if not (address := usable_address(typed)):
        raise WrongEntry(field, Message("%(value)s is not an email address.", value=typed[:80]))
    return address


def clean_outside_address(typed: str, field: str) -> str:
    """Read the address of someone outside the organisation, which must have a whole domain."""
    if not deliverable_address(address := clean_address(typed, field)):
        raise WrongEntry(field, Message("%(value)s is not an email address.", value=typed[:80]))
    return address


def clean_name(typed: str) -> str:
    name = " ".join(printable(typed).split())
    if len(name) > LONGEST_NAME:
        raise WrongEntry("name", Message("A name can have %(most)s characters at most.", most=LONGEST_NAME))
    return name


def read_day(typed: str) -> date | None:
    """Read what a date input sends. A day that cannot be read counts as not given."""
    with suppress(ValueError):
        if 1900 < (found := date.fromisoformat(typed.strip())).year < 9000:
            return found
    return None
