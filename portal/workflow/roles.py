"""The name of a role or a team as an author writes it: fixed, or with {{ expressions }} inside."""

import re
from dataclasses import dataclass, field
from decimal import Decimal

from portal.i18n import Message
from portal.workflow import limits
from portal.workflow.evaluation import Scope, evaluate
from portal.workflow.expressions import Expression
from portal.workflow.keys import SCALAR, Holds, Input, Syntax
from portal.workflow.nodes import Node
from portal.workflow.operations import ExpressionError, describe
from portal.workflow.text import ANY_LANGUAGE, read_text


@dataclass(frozen=True)
class RoleText:
    written: str
    parts: tuple[str | Expression, ...] = field(compare=False)

    @classmethod
    def fixed(cls, name: str) -> "RoleText":
        return cls(name, (name,))

    def __str__(self) -> str:
        return self.written

    @property
    def expressions(self) -> list[Expression]:
        return [part for part in self.parts if isinstance(part, Expression)]

    @property
    def pattern(self) -> str:
        """Give the name as pages show it, with “…” for each part that a case fills in."""
        return "".join(part if isinstance(part, str) else "…" for part in self.parts)

    def name_in(self, scope: Scope) -> str:
        """Work out the name, which is the same in every language. Raises ExpressionError."""
        name = "".join(part if isinstance(part, str) else self._fill_in(part, scope) for part in self.parts)
        if len(name) > limits.NAME_LENGTH or (self.expressions and not name.isprintable()):
            raise ExpressionError(Message("%(value)s cannot be the name of a role.", value=describe(name)))
        return name

    def _fill_in(self, expression: Expression, scope: Scope) -> str:
        value = evaluate(expression, scope)
        if isinstance(value, int | Decimal) and not isinstance(value, bool):
            value = format(Decimal(value).normalize(), "f")
        # What is left of the name without this part could be another role's.
        if value is None or (isinstance(value, str) and not value.strip()):
            raise ExpressionError(
                Message(
                    "“%(role)s” names no role, since “%(part)s” is empty.", role=self.written, part=expression.source
                )
            )
        if not isinstance(value, str):
            raise ExpressionError(Message("%(value)s cannot be the name of a role.", value=describe(value)))
        return value.strip()

    def could_be(self, name: str) -> bool:
        """Say whether a name has this one's fixed beginning and end."""
        if not self.expressions:
            return name == self.written
        first, last = (re.escape(part) if isinstance(part, str) else "" for part in (self.parts[0], self.parts[-1]))
        return re.fullmatch(f"{first}.+{last}", name) is not None


def _read_role(node: Node) -> RoleText:
    if "{{" not in (written := node.string().strip()):
        return RoleText.fixed(node.word())
    return RoleText(written, read_text(Node(written, node.line)).variants[ANY_LANGUAGE])


ROLE = Syntax(_read_role, SCALAR, Holds.TEMPLATE, Input.LINE)
