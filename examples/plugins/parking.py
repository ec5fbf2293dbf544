"""A field type and an action for parking.yaml. With this folder on PYTHONPATH, set PORTAL_PLUGINS=parking."""

import re
from decimal import Decimal

import portal

ADVICE = {"en": "Enter a plate such as AB-123-CD.", "fr": "Saisissez une plaque telle que AB-123-CD."}


@portal.field_type("plate")
def read_plate(typed: str, language: str) -> str:
    parts = re.fullmatch(r"([A-Z]{2})[ -]?([0-9]{3})[ -]?([A-Z]{2})", typed.upper())
    if not parts:
        raise ValueError(ADVICE.get(language, ADVICE["en"]))
    return "-".join(parts.groups())


@portal.action("parking_fee")
def parking_fee(context):
    # An action can run twice. One that changes another system passes it context.idempotency_key.
    request = context.answers["request"]
    return {"amount": request["months"] * Decimal("4.50" if request["electric"] else "9.00")}
