"""Translates the XPath formulas of an XLSForm into Portal's expressions."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from portal.designer.importers.conversion import STEP, Answer, Conversion, Untranslatable, checked, is_number
from portal.designer.importers.xlsform_sheets import column_name
from portal.workflow import limits
from portal.workflow.expressions import quoted

_TOKEN = re.compile(r"""\s*(\$\{[^}]*\}|'[^']*'|"[^"]*"|\d+\.?\d*|\.\d+|[^\W\d][\w:-]*|[<>!]=|\S)""")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")

# How tightly each kind of expression binds.
_CHOICE, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _ATOM = range(8)
_OPERATORS = {
    "or": ("or", _OR),
    "and": ("and", _AND),
    "=": ("==", _COMPARISON),
    **{sign: (sign, _COMPARISON) for sign in ("!=", "<", "<=", ">", ">=")},
    **{sign: (sign, _SUM) for sign in "+-"},
    "*": ("*", _PRODUCT),
    "div": ("/", _PRODUCT),
    "mod": ("%", _PRODUCT),
}


@dataclass(frozen=True)
class _Term:
    text: str
    binding: int = _ATOM
    answer: Answer | None = None
    is_text: bool = False
    # Answers that the arithmetic in it uses. XPath yields nothing when one is blank, where Portal would raise.
    needs: tuple[str, ...] = ()

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    @property
    def guarded(self) -> "_Term":
        if not self.needs:
            return self
        given = " and ".join(f"{name} != null" for name in dict.fromkeys(self.needs))
        return _Term(f"{self.text} if {given} else null", _CHOICE)


@dataclass
class Formulas:
    """Where a formula stands: in which repeat, on which question (`.`), and for a filter, on which choice."""

    conversion: Conversion
    group: str | None = None
    current: Answer | None = None
    choice: Mapping[str, str] | None = None
    _tokens: list[str] = field(default_factory=list)

    def translate(self, formula: str) -> str:
        """Raises Untranslatable."""
        if len(formula) > limits.EXPRESSION_LENGTH:
            raise Untranslatable
        self._tokens = _TOKEN.findall(straightened(formula))[::-1]
        term = self._expression(_OR, 0)
        if self._tokens:
            raise Untranslatable
        return checked(term.guarded.text)

    def _next(self) -> str:
        if not self._tokens:
            raise Untranslatable
        return self._tokens.pop()

    def _accept(self, token: str) -> bool:
        return self._tokens[-1:] == [token] and bool(self._tokens.pop())

    def _expression(self, loosest: int, depth: int) -> _Term:
        left = self._operand(depth)
        while self._tokens and (found := _OPERATORS.get(self._tokens[-1].lower())) and found[1] >= loosest:
            self._next()
            left = self._bounded(self._combine(left, *found, self._expression(found[1] + 1, depth + 1)))
        return left

    def _bounded(self, term: _Term) -> _Term:
        if len(term.text) > limits.EXPRESSION_LENGTH:
            raise Untranslatable
        return term

    def _operand(self, depth: int) -> _Term:
        token = self._next()
        if depth > limits.EXPRESSION_DEPTH:
            raise Untranslatable
        if token == "(":
            inner = self._expression(_OR, depth + 1)
            if not self._accept(")"):
                raise Untranslatable
            return inner
        if token == "-":
            inner = self._operand(depth + 1)
            return _Term(f"-{inner.within(_ATOM)}", needs=_needs(inner))
        if token.startswith("${"):
            return self._reference(self.conversion.answer(token[2:-1].strip()))
        if token == "." and self.current:
            return self._reference(self.current)
        if token[0] in "'\"" and len(token) > 1:
            return _text(token[1:-1])
        if re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", token):
            return _Term(re.sub(r"^0+(?=\d)", "", token))
        if self._accept("("):
            return self._bounded(self._call(token.lower(), depth))
        if self.choice is not None and token[0].isalpha():
            # A word that is no column was meant as text.
            return _text(self.choice.get(column_name(token), token))
        raise Untranslatable

    def _reference(self, answer: Answer) -> _Term:
        return _Term(answer.seen_from(self.group), answer=answer)

    def _call(self, name: str, depth: int) -> _Term:
        if name in ("sum", "min", "max", "count") and (rows := self._over_rows(name)):
            return rows
        arguments: list[_Term] = []
        while not self._accept(")"):
            if arguments and not self._accept(","):
                raise Untranslatable
            arguments.append(self._expression(_OR, depth + 1))
        if name not in _FUNCTIONS:
            raise Untranslatable
        try:
            return _FUNCTIONS[name](*arguments)
        except TypeError:
            raise Untranslatable from None

    def _over_rows(self, function: str) -> _Term | None:
        if self._tokens[-2:-1] != [")"] or not self._tokens[-1].startswith("${"):
            return None
        answer = self.conversion.answer(self._tokens[-1][2:-1].strip())
        if function == "count" and (answer.type == "group" or answer.group):
            text = f"len({STEP}.{answer.group or answer.name})"
        elif answer.group:
            text = f"{function}(each.{answer.name} for each in {STEP}.{answer.group})"
        else:
            return None
        del self._tokens[-2:]
        return _Term(text)

    def _combine(self, left: _Term, sign: str, binding: int, right: _Term) -> _Term:
        if binding >= _SUM:
            text = f"{left.within(binding)} {sign} {right.within(binding + 1)}"
            if sign == "+" and _is_of(left, "choice", "text") and not _is_of(right, "date"):
                # These hold text, which Portal's + would join rather than add.
                text = f"0 + {text}"
            return _Term(text, binding, needs=(*_needs(left), *_needs(right)))
        if binding == _COMPARISON:
            return _compare(left.guarded, sign, right.guarded)
        return _Term(f"{left.guarded.within(binding)} {sign} {right.guarded.within(binding)}", binding)


def straightened(formula: str) -> str:
    """Word processors curl the quotes of a formula. Curled ones inside straight ones are text."""
    return formula if re.search("""'[^']*'|"[^"]*\"""", formula) else formula.translate(_STRAIGHT_QUOTES)


def _text(value: str) -> _Term:
    return _Term(quoted(value), is_text=True)


def _is_of(term: _Term, *types: str) -> bool:
    return term.answer is not None and term.answer.type in types


def _needs(term: _Term) -> tuple[str, ...]:
    return (term.text,) if term.answer else term.needs


def _compare(left: _Term, sign: str, right: _Term) -> _Term:
    if sign in ("==", "!="):
        subject, other = (right, left) if left.is_text and not right.is_text else (left, right)
        if other.text == '""' and not subject.is_text:
            if _is_of(subject, "choices", "boolean", "consent", "group"):
                return _negate(subject) if sign == "==" else subject
            left, right = subject, _Term("null")
        elif _is_of(subject, "boolean", "consent") and other.text == '"OK"':
            return subject if sign == "==" else _negate(subject)
        elif _is_of(subject, "choices"):
            left, right = subject, _Term(f"[{other.text}]")
    return _Term(f"{left.within(_SUM)} {sign} {right.within(_SUM)}", _COMPARISON)


def _negate(term: _Term) -> _Term:
    return _Term(f"not {term.guarded.within(_ATOM)}", _NOT)


def _selected(answer: _Term, option: _Term) -> _Term:
    if _is_of(answer, "choices"):
        return _Term(f"{option.guarded.within(_SUM)} in {answer.text}", _COMPARISON)
    return _compare(answer.guarded, "==", option.guarded)


def _count_selected(answer: _Term) -> _Term:
    return _Term(f"len({answer.text})") if _is_of(answer, "choices") else _Term(f"1 if {answer.text} else 0", _CHOICE)


def _if(test: _Term, then: _Term, otherwise: _Term) -> _Term:
    then, otherwise = (_Term("null") if term.text == '""' else term.guarded for term in (then, otherwise))
    return _Term(f"{then.within(_OR)} if {test.guarded.within(_OR)} else {otherwise.text}", _CHOICE)


def _coalesce(first: _Term, second: _Term) -> _Term:
    return _if(_compare(first.guarded, "!=", _Term("null")), first, second)


def _concat(first: _Term, *others: _Term) -> _Term:
    parts = (first, *others)
    if not all(part.is_text or _is_of(part, "text", "textarea", "email", "phone", "choice") for part in parts):
        raise Untranslatable
    return _Term(
        " + ".join(part.text if part.is_text else f'({part.text} or "")' for part in parts), _SUM, is_text=True
    )


def _arithmetic(function: str) -> Callable[..., _Term]:
    def call(first: _Term, *others: _Term) -> _Term:
        terms = (first, *others)
        needs = tuple(name for term in terms for name in _needs(term))
        return _Term(f"{function}({', '.join(term.text for term in terms)})", needs=needs)

    return call


def _date(value: _Term) -> _Term:
    if is_number(value.text):
        raise Untranslatable
    return value


_FUNCTIONS: dict[str, Callable[..., _Term]] = {
    "true": lambda: _Term("true"),
    "false": lambda: _Term("false"),
    "today": lambda: _Term("today()"),
    "not": _negate,
    "if": _if,
    "selected": _selected,
    "count-selected": _count_selected,
    "coalesce": _coalesce,
    "concat": _concat,
    "string-length": lambda value: _Term(f"len({value.text})"),
    "contains": lambda whole, part: _Term(f"{part.within(_SUM)} in {whole.within(_SUM)}", _COMPARISON),
    "number": lambda value: _Term(f"1 * {value.within(_ATOM)}", _PRODUCT, needs=_needs(value)),
    # int() cuts toward zero.
    "int": lambda value: _Term(
        f"abs({value.text}) // 1 * (-1 if {value.within(_SUM)} < 0 else 1)", _PRODUCT, needs=_needs(value)
    ),
    "date": _date,
    **{name: _arithmetic(name) for name in ("round", "abs", "min", "max")},
}
