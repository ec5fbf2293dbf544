"""The amounts that steps ask for and give back, and what they ask of the journal."""

from dataclasses import dataclass
from decimal import Decimal

from portal.engine.changes import TransactionEffect
from portal.engine.run import Run
from portal.engine.state import Answer, Token
from portal.i18n import Message
from portal.money import Amount
from portal.workflow.evaluation import evaluate
from portal.workflow.expressions import Expression
from portal.workflow.operations import ExpressionError, describe
from portal.workflow.values import Answers

PAID = "paid"
LARGEST_AMOUNT = 999_999_999


@dataclass(frozen=True)
class StopPayment(TransactionEffect):
    """Close the provider's page for a token that no longer waits."""

    token: int


@dataclass(frozen=True)
class RefundUpTo(TransactionEffect):
    """Bring what has been given back of these tokens' payments, together, up to an amount."""

    tokens: tuple[int, ...]
    amount: Amount


def evaluate_amount(run: Run, token: Token, expression: Expression, currency: str) -> Amount:
    value = evaluate(expression, run.scope(token))
    if isinstance(value, bool) or not isinstance(value, int | Decimal) or not 0 <= value <= LARGEST_AMOUNT:
        unfit = Message("“%(source)s” gives %(value)s, not an amount of money.")
        raise ExpressionError(unfit.with_values(source=expression.source, value=describe(value)))
    return Amount.of(value, currency)


def amount_in(answer: Answer) -> Amount | None:
    """Read what a payment step asked for, unless it was skipped or has lapsed."""
    match answer.values:
        case {"amount": int() | Decimal() as value, "currency": str(currency)}:
            return Amount.of(value, currency)
    return None


def answers_of(amount: Amount) -> Answers:
    return {"amount": amount.value, "currency": amount.currency}
