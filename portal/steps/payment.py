"""A step that asks the applicant for money, and waits until it has been paid."""

from collections.abc import Iterator
from dataclasses import dataclass

from portal.engine.changes import RequestPayment
from portal.engine.payments import PAID, StopPayment, amount_in, answers_of, evaluate_amount
from portal.engine.run import Run
from portal.engine.state import IncidentKind, Phase, Token, TokenState
from portal.engine.work import await_result, finish
from portal.fields.money import CURRENCY
from portal.i18n import Message
from portal.money import Amount
from portal.steps.base import Completion, Offer, Output, Work
from portal.workflow.expressions import Expression
from portal.workflow.keys import EXPRESSION, WORD, Key, Names
from portal.workflow.model import Step, Workflow
from portal.workflow.problems import Problem
from portal.workflow.text import Text
from portal.workflow.values import Answers


def _paid_before(run: Run, token: Token) -> Amount | None:
    """Find what was paid at a visit that a send-back has undone. A loop's earlier visit is another payment."""
    if token.previous or token.step not in token.sees:
        return None
    earlier = run.answer(token.sees[token.step])
    paid = amount_in(earlier) if earlier.values.get("outcome") == PAID else None
    return paid if paid and paid.units else None


def _go_on_with(run: Run, token: Token, paid: Amount, due: Amount) -> None:
    if paid == due:
        run.queue(token, Phase.LEAVE)
        return
    differs = Message(
        "The replaced answers make the amount %(due)s %(currency)s, but %(paid)s was paid. "
        "Settle the difference, then skip this step.",
        due=str(due.value),
        paid=str(paid.value),
        currency=paid.currency,
    )
    run.halt(run.update(token, phase=Phase.LEAVE), IncidentKind.FORM, differs)


@dataclass(frozen=True)
class Payment(Work):
    provider: str
    amount: Expression
    currency: str

    markers = ("payment",)
    keys = (
        Key(
            "payment",
            WORD.but(names=Names.PAYMENT_PROVIDERS),
            "Parks until paid, through the provider of this name or at the counter.",
            Message("Payment provider"),
            hint=Message("The name that the site’s operator gave it, such as “town”."),
            is_required=True,
            attribute="provider",
        ),
        Key("amount", EXPRESSION, "Fixed when the step parks. Zero goes on.", Message("Amount"), is_required=True),
        CURRENCY.but(default="EUR"),
    )
    completion = Completion.RESULT
    can_remind = True
    sentences = {
        "payment.requested": Message("A payment of %(amount)s was asked for."),
        "payment.received": Message("A payment of %(amount)s was received."),
        "payment.unexpected": Message("A payment of %(amount)s came that was not due."),
    }
    offer = Offer(
        "payment", Message("Add a payment"), Message("The applicant pays online or at the counter."), is_common=True
    )

    def enter(self, run: Run, token: Token) -> None:
        amount = evaluate_amount(run, token, self.amount, self.currency)
        if paid := _paid_before(run, token):
            _go_on_with(run, token, paid, amount)
            return
        if not amount.units:
            finish(run, token, {"outcome": PAID, **answers_of(amount)}, "step.finished")
            return
        # The amount is an answer, so that the trail signs it and texts can quote it while the step waits.
        details = {"units": amount.units, "currency": amount.currency, "provider": self.provider}
        await_result(run, run.write(token, answers_of(amount), "payment.requested", **details), TokenState.PARKED)
        run.effects.append(RequestPayment(token.number))

    def remind(self, run: Run, token: Token) -> None:
        run.effects.append(RequestPayment(token.number, is_reminder=True))

    def with_result(self, run: Run, token: Token, result: Answers) -> Answers:
        return {**result, **run.answer(token.answer or 0).values}

    def withdraw(self, run: Run, token: Token) -> None:
        run.transaction_effects.append(StopPayment(token.number))

    def outputs(self) -> dict[str, Output]:
        return {
            "outcome": Output(Message("Payment"), options={PAID: Text.from_message(Message("Paid"))}),
            "amount": Output(Message("Amount"), self.amount),
            "currency": Output(Message("Currency")),
        }

    def currency_of(self, name: str, workflow: Workflow) -> str | None:
        return self.currency if name == "amount" else None

    def caption(self, workflow: Workflow, language: str) -> Message:
        return Message("Waits for a payment")

    def problems(self, step: Step, workflow: Workflow) -> Iterator[Problem]:
        if step.for_each:
            yield Problem(step.line, Message("A payment is made once. Give it the sum of the rows as its amount."))

    @property
    def payment_provider(self) -> str:
        return self.provider
