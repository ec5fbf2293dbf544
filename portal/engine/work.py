"""What the kinds of step share to begin and to end a token's work."""

from portal.engine import timers
from portal.engine.run import Run
from portal.engine.state import Phase, Token, TokenState
from portal.workflow.evaluation import evaluate
from portal.workflow.expressions import Expression
from portal.workflow.values import Answers


def evaluate_all(run: Run, token: Token, expressions: dict[str, Expression]) -> Answers:
    scope = run.scope(token)
    return {name: evaluate(expression, scope) for name, expression in expressions.items()}


def await_result(run: Run, token: Token, state: TokenState = TokenState.ACTIVE) -> None:
    """Park a token in a new generation, so that the result of an earlier try is refused."""
    timers.park(run, run.update(token, generation=token.generation + 1), state)


def finish(run: Run, token: Token, answers: Answers, event: str, **data: object) -> None:
    run.close_incidents(token)
    run.queue(run.write(token, answers, event, **data), Phase.LEAVE)
