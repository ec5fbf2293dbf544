"""Interprets an expression's tree, within a bound on its work. Nothing is ever passed to eval()."""

import ast
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

from portal.copying import Copyable
from portal.i18n import Message
from portal.workflow import limits
from portal.workflow.expressions import CONSTANTS, Expression
from portal.workflow.operations import (
    ARITHMETIC,
    COMPARISONS,
    FUNCTIONS,
    ExpressionError,
    calendar_part,
    describe,
    entries,
)
from portal.workflow.tables import TableSource
from portal.workflow.values import Deferred, File, Value


@dataclass
class Meter:
    """Adds up the work of all the expressions of one command, since a loop repeats what one alone may do."""

    work: int = 0


@dataclass(frozen=True)
class Scope(Copyable):
    """What an expression can see. `answers(step)` is called only for the steps that it names."""

    today: date
    answers: Callable[[str], Value] = lambda step: None
    names: Mapping[str, Value] = field(default_factory=dict)
    # (step, field or group.field, value, language) to the words that stand for a stored option, if any.
    option_label: Callable[[str, str, Value, str], str | None] = lambda step, name, value, language: None
    meter: Meter | None = None
    # The step whose form is being filled or shown, and the answers from which `item` and `row` were taken.
    step: str = ""
    origins: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Works out expressions in place of `evaluate`, for an erasure that follows answers into their copies.
    evaluator: Callable[[Expression, "Scope"], Value] | None = None
    # The site's tables, for a form that a person or a program fills in. Without them a lookup has only the samples.
    tables: TableSource | None = None

    def lookup(self, name: str) -> Value:
        return self.names[name] if name in self.names else self.answers(name)

    def with_names(self, names: Mapping[str, Value]) -> "Scope":
        return self.but(names={**self.names, **names})

    def in_form(self, step: str, answers: Value) -> "Scope":
        return self.but(step=step, names={**self.names, step: answers})

    def with_row(self, group: str, row: Value) -> "Scope":
        return self.but(names={**self.names, "row": row}, origins={**self.origins, "row": (self.step, group)})

    def with_item(self, items: Expression | None, item: Value) -> "Scope":
        origin = self.origin(items) if items else ()
        return self.but(names={**self.names, "item": item}, origins={**self.origins, "item": origin})

    def label(self, expression: Expression, value: Value, language: str) -> str | None:
        """Give the words for the option that an expression has given."""
        match self.origin(expression):
            case step, *names if names:
                return self.option_label(step, ".".join(names), value, language)
        return None

    def origin(self, expression: Expression) -> tuple[str, ...]:
        """Find the step and the names that lead to an expression's value, through `item` and `row` too."""
        origin = expression.origin
        return (*self.origins[origin[0]], *origin[1:]) if origin and origin[0] in self.origins else origin


class BlankAnswer(ExpressionError):
    """An expression failed for lack of an answer."""


def evaluate(expression: Expression, scope: Scope) -> Value:
    """Give an expression's value. Raises ExpressionError, which says what failed and with which values."""
    if scope.evaluator:
        return scope.evaluator(expression, scope)
    evaluation = _Evaluation(scope)
    try:
        return evaluation.charged(evaluation.value(expression.tree, {}))
    except ExpressionError as error:
        cause = error.message
    except ZeroDivisionError:
        cause = Message("It divides by zero.")
    except (ArithmeticError, ValueError):
        cause = Message("A number or a date is out of range.")
    except TypeError:
        cause = Message("A function or an operator was given values that it cannot use.")
    failure = BlankAnswer if evaluation.lacks_answer else ExpressionError
    raise failure(Message("“%(source)s” failed. %(cause)s", source=expression.source, cause=cause))


def holds(condition: Expression | None, scope: Scope) -> bool:
    return condition is None or bool(evaluate(condition, scope))


def value_of(expression: Expression | None, scope: Scope) -> Value:
    """Evaluate an expression that may be absent, or may fail on a half-filled form: either gives null."""
    with suppress(ExpressionError):
        return evaluate(expression, scope) if expression else None
    return None


class _Evaluation:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.work, self.meter = scope, 0, scope.meter or Meter()
        self.has_read_blank = self.lacks_answer = False

    def apply(self, operation: Callable[..., Value], *operands: Value) -> Value:
        try:
            return operation(*operands)
        except (ExpressionError, TypeError, ArithmeticError) as error:
            # A sum or a count of blanks is 0, which then divides nothing.
            self.lacks_answer = None in operands or (self.has_read_blank and isinstance(error, ArithmeticError))
            raise

    def spend(self, amount: int) -> None:
        self.work += amount
        self.meter.work += amount
        if self.work > limits.EXPRESSION_WORK or self.meter.work > limits.COMMAND_WORK:
            raise ExpressionError(Message("It takes too much work."))

    def charged(self, value: Value, depth: int = 0) -> Value:
        """Charge for a value's whole size: a short list can hold one long list many times over."""
        if isinstance(value, str):
            self.spend(len(value) // 4)
        elif isinstance(value, list | dict):
            self.spend(len(value) if depth < 2 * limits.NESTING else limits.EXPRESSION_WORK + 1)
            for entry in value.values() if isinstance(value, dict) else value:
                self.charged(entry, depth + 1)
        return value

    def value(self, node: ast.expr, bound: dict[str, Value]) -> Value:
        self.spend(1)
        match node:
            case ast.Constant():
                return node.value
            case ast.Name(id=name):
                if name in bound:
                    return bound[name]
                return CONSTANTS[name] if name in CONSTANTS else self.scope.lookup(name)
            case ast.Attribute():
                part = _part(self.value(node.value, bound), node.attr)
                self.has_read_blank |= part is None
                return part
            case ast.Subscript():
                return self.apply(_part, self.value(node.value, bound), self.value(node.slice, bound))
            case ast.List() | ast.Tuple():
                return [self.value(entry, bound) for entry in node.elts]
            case ast.IfExp():
                return self.value(node.body if self.value(node.test, bound) else node.orelse, bound)
            case ast.BoolOp():
                for operand in node.values:
                    if bool(result := self.value(operand, bound)) == isinstance(node.op, ast.Or):
                        break
                return result
            case ast.UnaryOp(op=ast.Not()):
                return not self.value(node.operand, bound)
            case ast.UnaryOp():
                sign = -1 if isinstance(node.op, ast.USub) else 1
                return self.apply(ARITHMETIC[ast.Mult], self.value(node.operand, bound), sign)
            case ast.BinOp():
                left, right = self.value(node.left, bound), self.value(node.right, bound)
                return self.charged(self.apply(ARITHMETIC[type(node.op)], left, right))
            case ast.Compare():
                return self.compare(node, bound)
            case ast.Call(func=ast.Name(id=name)):
                arguments = [self.charged(self.value(argument, bound)) for argument in node.args]
                return self.apply(FUNCTIONS[name], *([self.scope.today] if name == "today" else []), *arguments)
            case ast.ListComp() | ast.GeneratorExp():
                return [self.value(node.elt, names) for names in self.bindings(node.generators, bound)]
        raise AssertionError(f"parse_expression admitted {node}")

    def compare(self, node: ast.Compare, bound: dict[str, Value]) -> bool:
        left = self.value(node.left, bound)
        for comparison, operand in zip(node.ops, node.comparators, strict=True):
            right = self.charged(self.value(operand, bound))
            if not COMPARISONS[type(comparison)](left, right):
                return False
            left = right
        return True

    def bindings(self, loops: list[ast.comprehension], bound: dict[str, Value]) -> Iterator[dict[str, Value]]:
        if not loops:
            yield bound
            return
        loop = loops[0]
        assert isinstance(loop.target, ast.Name)
        for entry in entries(self.value(loop.iter, bound)):
            self.spend(1)
            names = {**bound, loop.target.id: entry}
            if all(self.value(condition, names) for condition in loop.ifs):
                yield from self.bindings(loops[1:], names)


def _part(whole: Value, key: Value) -> Value:
    if whole is None:
        return None
    if isinstance(whole, dict) and isinstance(key, str):
        part = whole.get(key)
        return part.value() if isinstance(part, Deferred) else part
    if isinstance(whole, list) and isinstance(key, int):
        return whole[key] if -len(whole) <= key < len(whole) else None
    if isinstance(whole, File) and key in ("name", "size"):
        return getattr(whole, key)
    if (part := calendar_part(whole, key)) is not None:
        return part
    raise ExpressionError(Message("%(value)s has no part %(key)s.", value=describe(whole), key=describe(key)))
