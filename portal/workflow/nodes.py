"""A place in the file, read as whatever the format expects there."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from portal.durations import Duration
from portal.i18n import Message
from portal.workflow import limits
from portal.workflow.problems import InvalidWorkflow, Problem, invalid, suggesting

T = TypeVar("T")

RESERVED_NAMES = ("item", "outcome", "true", "false", "null", "csrf_token")
_NAME = re.compile(r"[^\W\d_]\w*")


@dataclass(frozen=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    line: int
    is_plain: bool = False
    key_lines: dict[str, int] = field(default_factory=dict)

    def error(self, message: Message) -> InvalidWorkflow:
        return invalid(self.line, message)

    @property
    def is_null(self) -> bool:
        return self.is_plain and self.value in ("", "~", "null")

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.value, dict)

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, list)

    def string(self) -> str:
        """Read the text as it was spelt: `01` and `1.10` are not numbers unless a number is expected."""
        if not isinstance(self.value, str):
            raise self.error(Message("Text is expected here. If it starts with a brace or a bracket, quote it."))
        if not self.value.strip():
            raise self.error(Message("A value is missing here."))
        return self.value

    def name(self) -> str:
        name = self.string()
        if not _NAME.fullmatch(name) or not name.isidentifier() or "__" in name or len(name) > limits.NAME_LENGTH:
            advice = Message(
                "“%(name)s” cannot be a name. Start with a letter, then use letters, digits and single underscores, "
                "%(limit)s at most.",
                name=name[:80],
                limit=limits.NAME_LENGTH,
            )
            raise self.error(advice)
        if name in RESERVED_NAMES:
            raise self.error(Message("“%(name)s” is reserved. Choose another name.", name=name))
        return name

    def word(self) -> str:
        """Read a short identifier that no expression has to name: a role, a signal, an action."""
        if len(word := self.string().strip()) > limits.NAME_LENGTH:
            raise self.error(Message("This name is longer than %(limit)s characters.", limit=limits.NAME_LENGTH))
        return word

    def boolean(self) -> bool:
        if not isinstance(self.value, str) or self.value.lower() not in ("true", "false"):
            raise self.error(Message("Write true or false here."))
        return self.value.lower() == "true"

    def integer(self, least: int = 0, most: int = 1_000_000) -> int:
        text = self.value if isinstance(self.value, str) else ""
        if not re.fullmatch("[0-9]{1,12}", text) or not least <= int(text) <= most:
            raise self.error(Message("Write a whole number from %(least)s to %(most)s here.", least=least, most=most))
        return int(text)

    def duration(self) -> Duration:
        if not (duration := Duration.parse(self.string())):
            raise self.error(
                Message("Write a duration here, such as 30s, 15m, 4h, 3d, 2w, 5 business days, 2 months or 1 year.")
            )
        return duration

    def one_of(self, allowed: Collection[str]) -> str:
        if (word := self.string()) not in allowed:
            wrong = Message("“%(word)s” is not one of: %(allowed)s.", word=word[:80], allowed=", ".join(allowed))
            raise self.error(suggesting(wrong, word, allowed))
        return word

    def plain(self) -> Any:
        """Read as lists, dicts, texts and None, for the places where the format does not say what to expect."""
        if isinstance(self.value, dict):
            return {key: entry.plain() for key, entry in self.value.items()}
        if isinstance(self.value, list):
            return [entry.plain() for entry in self.value]
        return None if self.is_null else self.value

    def listed(self) -> "list[Node]":
        """Give a list's entries. One entry may be written without brackets."""
        return self.value if isinstance(self.value, list) else [] if self.is_null else [self]

    def entries(self) -> "Iterator[tuple[Node, Node]]":
        for key, value in self._mapping().items():
            yield Node(key, self.key_lines[key]), value

    def keys(self, allowed: Collection[str]) -> "Keys":
        problems = []
        for key, value in self.entries():
            if (word := str(key.value)) not in allowed:
                unknown = suggesting(Message("The key “%(key)s” is not known here.", key=word[:80]), word, allowed)
                if re.search(":[\u00a0\u202f]", word):
                    unknown = Message("This line has a no-break space where a plain space is needed.")
                elif value.is_null and value.line == key.line and (" " in word or "name" in self.key_lines):
                    unknown = Message("%(problem)s Text that holds a comma must be put in quotes.", problem=unknown)
                problems.append(Problem(key.line, unknown))
        if problems:
            raise InvalidWorkflow(problems)
        return Keys(self._mapping(), self)

    def _mapping(self) -> "dict[str, Node]":
        if self.is_null:
            return {}
        if not isinstance(self.value, dict):
            raise self.error(Message("Keys and values are expected here, as in “key: value”."))
        return self.value


@dataclass(frozen=True)
class Keys:
    """A mapping whose keys are all known."""

    given: dict[str, Node]
    node: Node

    def __contains__(self, key: str) -> bool:
        return key in self.given

    def __getitem__(self, key: str) -> Node:
        if key not in self.given:
            raise self.node.error(Message("The key “%(key)s” is missing.", key=key))
        return self.given[key]

    def optional(self, key: str, read: Callable[[Node], T]) -> T | None:
        return read(self.given[key]) if key in self.given else None

    def flag(self, key: str, default: bool = False) -> bool:
        return self.given[key].boolean() if key in self.given else default

    def each(self, key: str, read: Callable[[Node], T]) -> tuple[T, ...]:
        return tuple(map(read, self.given[key].listed())) if key in self.given else ()

    def refuse(self, keys: Collection[str], reason: Callable[[str], Message]) -> None:
        for key in self.given:
            if key in keys:
                raise invalid(self.node.key_lines[key], reason(key))

    def refuse_without(self, other: str, *keys: str) -> None:
        """Refuse these keys unless the other one is given."""
        if other not in self.given:
            self.refuse(keys, lambda key: needs(key, other))


def needs(key: str, other: str) -> Message:
    return Message("“%(key)s” only makes sense with “%(other)s”.", key=key, other=other)
