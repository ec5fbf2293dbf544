"""Reads an expression into a syntax tree made only of the constructs that the format allows."""

import ast
import json
import keyword
import re
import warnings
from dataclasses import dataclass, field
from decimal import Decimal

from portal.i18n import Message
from portal.workflow import limits
from portal.workflow.nodes import Node
from portal.workflow.operations import ARITHMETIC, COMPARISONS, FUNCTIONS
from portal.workflow.problems import invalid, suggesting

CONSTANTS = {"true": True, "false": False, "null": None}

_ALLOWED = (
    *(ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.List, ast.Tuple, ast.Call, ast.IfExp),
    *(ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub, ast.UAdd, ast.BinOp, ast.Compare),
    *(ast.ListComp, ast.GeneratorExp, ast.comprehension, ast.Load, ast.Store, *ARITHMETIC, *COMPARISONS),
)
# Authors may call a field `from` or `return`: such words get a suffix while Python's parser reads the text.
_OPERATOR_WORDS = {"and", "or", "not", "in", "is", "if", "else", "for"}
_KEYWORD_SUFFIX = "__word"
_STRING_OR_WORD = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(\.?)([^\W\d]\w*)""")


@dataclass(frozen=True)
class Expression:
    source: str
    line: int = field(compare=False)
    tree: ast.expr = field(compare=False, repr=False)

    @property
    def path(self) -> tuple[str, str] | None:
        """`step.field` as a pair, if the expression is just that."""
        match self.tree:
            case ast.Attribute(value=ast.Name(id=step), attr=name):
                return step, name
        return None

    @property
    def origin(self) -> tuple[str, ...]:
        """List the names that lead to a plain part of an answer: `a.rows[0].b` gives a, rows and b."""
        names, node = [], self.tree
        while isinstance(node, ast.Attribute | ast.Subscript):
            if isinstance(node, ast.Attribute):
                names.append(node.attr)
            node = node.value
        return (node.id, *reversed(names)) if isinstance(node, ast.Name) else ()

    @property
    def names(self) -> set[str]:
        return {node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)}


def children_of(node: ast.AST) -> list[ast.AST]:
    """List the nodes right under this one, without the name of a function that it calls."""
    return list(node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node))


def quoted(text: str) -> str:
    """Spell a text as an expression does."""
    return json.dumps(text, ensure_ascii=False)


def read_expression(node: Node) -> Expression:
    """Read an expression in the file. A YAML list stands for a list of its entries' texts."""
    if node.is_list:
        return parse_expression(repr([entry.string() for entry in node.listed()]), node.line)
    return parse_expression(node.string(), node.line)


def parse_expression(source: str, line: int = 1) -> Expression:
    source = source.strip()
    if len(source) > limits.EXPRESSION_LENGTH:
        too_long = Message("The expression is longer than %(limit)s characters.", limit=limits.EXPRESSION_LENGTH)
        raise invalid(line, too_long)
    if source.startswith("{{"):
        raise invalid(line, Message("An expression is expected here: write it without braces."))
    escaped = f"({_STRING_OR_WORD.sub(_escape_keyword, source)}\n)"
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(escaped, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        if days := re.search(r"[-+] *(\d+) *(d|days?)\b", source):
            advice = Message("To add or take away days, write the number alone: %(days)s.", days=days[1][:20])
            raise invalid(line, advice) from None
        advice = Message(
            "The expression “%(source)s” cannot be read. Compare with ==, and put text in straight quotes.",
            source=source[:200],
        )
        raise invalid(line, advice) from None
    _validate(tree, escaped, line, 0)
    return Expression(source, line, tree)


def _escape_keyword(found: re.Match[str]) -> str:
    dot, word = found[1], found[2]
    is_name = word and keyword.iskeyword(word) and (dot or word not in _OPERATOR_WORDS)
    return found[0] + _KEYWORD_SUFFIX if is_name else found[0]


def _validate(node: ast.AST, source: str, line: int, depth: int) -> None:
    if depth > limits.EXPRESSION_DEPTH:
        raise invalid(line, Message("The expression is nested too deeply."))
    refused = not isinstance(node, _ALLOWED)
    match node:
        case ast.Name():
            node.id = node.id.removesuffix(_KEYWORD_SUFFIX)
        case ast.Attribute():
            node.attr = node.attr.removesuffix(_KEYWORD_SUFFIX)
        case ast.Constant(value=float() | int()):
            written = ast.get_source_segment(source, node) or ""
            refused = not re.fullmatch(r"[0-9]*\.?[0-9]*", written) or len(written) > limits.NUMBER_DIGITS
            if not refused and "." in written:
                node.value = Decimal(written)  # type: ignore[assignment]
        case ast.Constant():
            refused = not isinstance(node.value, str) or bool(re.search("[\x00\ud800-\udfff]", node.value))
        case ast.comprehension():
            refused = not isinstance(node.target, ast.Name) or bool(node.is_async)
        case ast.Call(func=ast.Name(id=name)) if name not in FUNCTIONS:
            raise invalid(line, suggesting(Message("There is no function “%(name)s”.", name=name), name, FUNCTIONS))
        case ast.Call():
            refused = not isinstance(node.func, ast.Name)
    if refused:
        construct = (ast.get_source_segment(source, node) or source.strip("(\n)")).replace(_KEYWORD_SUFFIX, "")
        raise invalid(line, Message("“%(construct)s” is not allowed in an expression.", construct=construct[:80]))
    for child in ast.iter_child_nodes(node):
        _validate(child, source, line, depth + 1)
