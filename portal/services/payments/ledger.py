"""Writes down money that moves, with its event in the trail and its mail. The caller holds the case's lock."""

import secrets
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from portal import current
from portal.engine.changes import Event
from portal.engine.commands import Command, Finish
from portal.engine.payments import PAID, RefundUpTo, StopPayment
from portal.engine.run import Run
from portal.services import outbox
from portal.services.actors import PORTAL, Actor
from portal.services.commands import perform
from portal.services.mail.payment_letters import PaymentReceipt, RefundOwed, RefundReceipt
from portal.services.payments.bills import Account, Bill
from portal.services.transaction_effects import Performed, apply_effect
from portal.services.workflows import outline_of
from portal.store import payments
from portal.store.outbox import Job
from portal.store.payments import Method, Progress, Transfer
from portal.store.records import StoredCase

# A job that asks the provider sets the next check. Should that job be lost, the sweep queues another after so long.
CHECK_AGAIN = timedelta(days=1)


@dataclass(frozen=True)
class Book(Command):
    """Add the movements of money to the trail, of an ended case too, and finish the token that they pay."""

    events: tuple[Event, ...]
    pays: int | None = None
    needs_running_case = False

    def apply(self, run: Run) -> None:
        run.events.extend(self.events)
        if self.pays:
            Finish(self.pays, {"outcome": PAID}).apply(run)


def new_payment(case: StoredCase, bill: Bill, method: Method) -> Transfer:
    return payments.add(
        Transfer(
            tenant_id=case.tenant_id,
            case_id=case.id,
            reference=case.reference,
            workflow=outline_of(case).key,
            token=bill.token.number,
            key=secrets.token_hex(16),
            status=Progress.OPEN,
            units=bill.amount.units,
            currency=bill.amount.currency,
            method=method,
            provider=bill.provider if method is Method.ONLINE else None,
            created_at=current.now(),
        )
    )


def receive(account: Account, payment: Transfer, actor: Actor = PORTAL) -> None:
    """Enter a payment in the journal. It moves the case on if it is just what is due, and is refunded otherwise."""
    case, bill = account.case, account.bill(payment.token)
    is_due = bill is not None and bill.amount == payment.amount
    payment = _settle(payment, units=payment.units, currency=payment.currency, is_unexpected=not is_due)
    _mail_applicant(case, PaymentReceipt, payment)
    if is_due:
        stop_tries(Account(case), payment.token)
        perform(case.id, Book((_event("payment.received", payment),), payment.token), actor)
    else:
        ordered = order_refund(case, payment, payment.units)
        perform(case.id, Book((_event("payment.unexpected", payment), ordered)), actor)


def order_refund(case: StoredCase, payment: Transfer, units: int, method: Method | None = None) -> Event:
    """Refund through the payment's provider, or leave it to staff; with `method`, staff have made it already."""
    refund = replace(payment, refund_of=payment.id, units=-units, key=secrets.token_hex(16), status=Progress.OPEN)
    refund = payments.add(replace(refund, created_at=current.now(), settled_at=None))
    if method:
        return complete_refund(case, refund, method)
    if not payment.provider:
        return leave_to_staff(case, refund)
    check_soon(refund, case)
    return _event("refund.ordered", refund)


def complete_refund(case: StoredCase, refund: Transfer, method: Method) -> Event:
    elsewhere = {} if method is Method.ONLINE else {"provider": None, "identifier": None}
    refund = _settle(refund, method=method, **elsewhere)
    _mail_applicant(case, RefundReceipt, refund)
    return _event("refund.made", refund)


def leave_to_staff(case: StoredCase, refund: Transfer) -> Event:
    payments.change(refund, status=Progress.OWED, check_at=None)
    job = Job("announce_refund", case.tenant_id, RefundOwed(refund=refund.id).payload, case.id)
    outbox.queue([job], case.workflow_id)
    return _event("refund.owed", refund)


def drop_refund(refund: Transfer) -> Event:
    return _event("refund.dropped", payments.change(refund, status=Progress.VOID))


def stop_tries(account: Account, token: int) -> None:
    if begun := account.open_try(token):
        check_soon(begun, account.case)


def check_soon(transfer: Transfer, case: StoredCase) -> None:
    payments.change(transfer, check_at=current.now() + CHECK_AGAIN)
    outbox.queue([checking_job(transfer)], case.workflow_id)


def checking_job(transfer: Transfer) -> Job:
    return Job("check_payment", transfer.tenant_id, {"id": transfer.id, "name": transfer.provider}, transfer.case_id)


def _settle(transfer: Transfer, **changes: Any) -> Transfer:
    return payments.change(
        transfer, status=Progress.SETTLED, settled_at=current.now(), check_at=None, url=None, **changes
    )


def _event(kind: str, transfer: Transfer) -> Event:
    amount = {"units": transfer.amount.units, "currency": transfer.currency}
    return Event(kind, {"payment": transfer.id, "method": str(transfer.method), **amount})


def _mail_applicant(case: StoredCase, kind: type[PaymentReceipt | RefundReceipt], transfer: Transfer) -> None:
    if case.applicant:
        letter = kind(
            generation=case.status_generation,
            number=transfer.id,
            units=transfer.amount.units,
            currency=transfer.currency,
            method=str(transfer.method),
            is_unexpected=transfer.is_unexpected,
        )
        outbox.queue(
            [letter.job(case.tenant_id, case.applicant, case.language, case.id, transfer.token)], case.workflow_id
        )


@apply_effect.register
def _stop_payment(effect: StopPayment, performed: Performed) -> None:
    stop_tries(Account(performed.case), effect.token)


@apply_effect.register
def _refund_up_to(effect: RefundUpTo, performed: Performed) -> Command | None:
    """Order what is still to be given back, from the latest payment first."""
    account, events = Account(performed.case), []
    paid = [
        (each, account.refundable(each).units)
        for each in account.statement
        if each.token in effect.tokens and not each.refund_of and not each.is_unexpected
    ]
    owed = effect.amount.units - sum(payment.units - left for payment, left in paid)
    for payment, left in reversed(paid):
        if (units := min(owed, left)) > 0:
            events.append(order_refund(performed.case, payment, units))
            owed -= units
    return Book(tuple(events)) if events else None
