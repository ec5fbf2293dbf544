"""The mails that a real case's transaction sends about money and appointments, which the engine does not ask for."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from portal.analysis.appointments import booked_questions
from portal.engine.changes import Changes
from portal.engine.memory import MemoryCase
from portal.engine.payments import PAID, RefundUpTo, amount_in
from portal.services.mail import appointment_letters as appointments
from portal.services.mail.case_letters import CaseLetter
from portal.services.mail.payment_letters import PaymentReceipt, RefundReceipt
from portal.workflow.calendars import is_slot
from portal.workflow.values import RowCopy


def money_letters(case: MemoryCase, changes: Changes) -> Iterator[CaseLetter]:
    """Yield a receipt for each payment and each refund that one command records."""
    shared: dict[str, Any] = {"generation": 0, "method": "online"}
    for answer in changes.answers:
        step = case.workflow.steps.get(answer.step)
        is_paid = step and step.work.payment_provider and answer.values.get("outcome") == PAID
        if is_paid and (paid := amount_in(answer)) and paid.units:
            yield PaymentReceipt(units=paid.units, currency=paid.currency, number=1, **shared)
    for effect in changes.transaction_effects:
        if isinstance(effect, RefundUpTo) and effect.amount.units:
            yield RefundReceipt(units=effect.amount.units, currency=effect.amount.currency, number=2, **shared)


def appointment_letters(before: MemoryCase, after: MemoryCase, is_called_off: bool) -> Iterator[CaseLetter]:
    """Yield the news of each appointment that one move books, moves, cancels or reaches the reminder of."""
    old, new = _held(before), _held(after)
    for question, slot in (old | new).items():
        start, earlier = after.calendar.placed(slot["start"]), old.get(question)
        if question not in new:
            if start > after.now:
                ended = appointments.AppointmentCalledOff if is_called_off else appointments.AppointmentCancelled
                yield _about(ended, slot, start)
        elif not earlier:
            yield _about(appointments.AppointmentBooked, slot, start)
        elif earlier["key"] != slot["key"]:
            yield _about(appointments.AppointmentMoved, slot, start)
        else:
            ahead = after.workflow.place_fields[question].settings["reminder"].seconds
            if ahead and (start - after.now).total_seconds() <= ahead < (start - before.now).total_seconds():
                yield _about(appointments.AppointmentReminder, slot, start)


def _held(case: MemoryCase) -> dict[str, RowCopy]:
    held = {place.field for place in case.shared.places if is_slot(place.pool)}
    return {question: slot for question, slot in booked_questions(case).items() if question in held} if held else {}


def _about(kind: type[appointments.AppointmentLetter], slot: RowCopy, start: datetime) -> CaseLetter:
    return kind(
        generation=0,
        appointment=1,
        revision=0,
        starts_at=start,
        ends_at=start + (slot["end"] - slot["start"]),
        changed_at=start,
        desk={"en": slot["desk_name"]},
        location=slot["location"],
        reason="",
    )
