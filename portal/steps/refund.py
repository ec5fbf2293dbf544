"""A step that gives back what a payment step took, or a part of it, and goes on."""

from collections.abc import Iterator
from dataclasses import dataclass

from portal.engine.payments import PAID, RefundUpTo, amount_in, answers_of, evaluate_amount
from portal.engine.run import Run
from portal.engine.state import Token
from portal.engine.work import finish
from portal.i18n import Message
from portal.money import Amount
from portal.steps.base import Completion, Offer, Output, Work
from portal.workflow.expressions import Expression
from portal.workflow.keys import EXPRESSION, STEP_NAME, Key
from portal.workflow.menus import among
from portal.workflow.model import Step, Workflow
from portal.workflow.problems import Problem


@dataclass(frozen=True)
class Refund(Work):
    payment: str
    amount: Expression | None

    markers = ("refund",)
    keys = (
        Key(
            "refund",
            among(STEP_NAME, lambda at: at.titles(x for x in at.workflow.steps.values() if x.work.payment_provider)),
            "Gives back what this payment step took, if anything, and goes on.",
            Message("Payment to refund"),
            is_required=True,
            attribute="payment",
        ),
        Key(
            "amount",
            EXPRESSION,
            "How much of it, earlier refunds included. Default: all.",
            Message("Amount"),
            hint=Message("All that was paid, if this is left blank."),
        ),
    )
    completion = Completion.IMMEDIATE
    sentences = {
        "refund.ordered": Message("A refund of %(amount)s was ordered."),
        "refund.owed": Message("A refund of %(amount)s must be made by staff."),
        "refund.made": Message("A refund of %(amount)s was made."),
        "refund.dropped": Message("A refund of %(amount)s was called off."),
    }
    offer = Offer("refund", Message("Add a refund"), Message("What was paid is given back, in full or in part."))

    def enter(self, run: Run, token: Token) -> None:
        if not (paid := self._payments(run, token)):
            finish(run, token, {"amount": 0}, "step.finished")
            return
        amount = paid[max(paid)].with_units(sum(each.units for each in paid.values()))
        if self.amount:
            amount = min(amount, evaluate_amount(run, token, self.amount, amount.currency))
        run.transaction_effects.append(RefundUpTo(tuple(paid), amount))
        finish(run, token, answers_of(amount), "step.finished")

    def _payments(self, run: Run, token: Token) -> dict[int, Amount]:
        """Give by token what the payment step took, on any branch and in every round of a loop.

        If the loop holds this step too, what was paid before its last visit has been dealt with.
        """
        visits = [each for each in run.all_branches() if each.answer]
        numbers = {each.answer or 0 for each in visits if each.step == self.payment}
        # A migration may have renamed the step, which ended tokens do not follow.
        numbers.update(filter(None, [token.sees.get(self.payment) or run.latest_answers().get(self.payment)]))
        paid = {
            answer.token: amount
            for answer in run.answers(sorted(numbers))
            if answer.values.get("outcome") == PAID and (amount := amount_in(answer))
        }
        earlier = (each.number for each in visits if each.step == token.step and each.number < max(paid, default=0))
        since = max(earlier, default=0)
        return {number: amount for number, amount in paid.items() if number > since}

    def withdraw(self, run: Run, token: Token) -> None:
        """Do nothing: it never waits."""

    def outputs(self) -> dict[str, Output]:
        return {"amount": Output(Message("Amount")), "currency": Output()}

    def currency_of(self, name: str, workflow: Workflow) -> str | None:
        paid = workflow.steps.get(self.payment)
        return paid.work.currency_of(name, workflow) if paid and paid.work.payment_provider else None

    def caption(self, workflow: Workflow, language: str) -> Message:
        return Message("Gives money back")

    def problems(self, step: Step, workflow: Workflow) -> Iterator[Problem]:
        if not (paid := workflow.steps.get(self.payment)) or not paid.work.payment_provider:
            yield Problem(step.line, Message("“%(step)s” is not a payment step.", step=self.payment))
