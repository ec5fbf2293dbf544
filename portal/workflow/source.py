"""From a file's bytes to a tree of nodes that remember their line and their spelling."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import yaml

from portal.decoding import decode_text
from portal.i18n import Message
from portal.workflow import limits
from portal.workflow.nodes import Node
from portal.workflow.problems import InvalidWorkflow, invalid

# Only the parser's events are used, so YAML 1.1's guesses (`no` is false, `01234` is 668) never apply.
_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# What the eye misses on a line that the parser refuses.
_HIDDEN_CAUSES = {
    "^ *[\t\u00a0\u202f]": Message("This line is indented with a tab or a no-break space. Use plain spaces."),
    r"^ *(- *)?(\w+:|-)[\u00a0\u202f]": Message("This line has a no-break space where a plain space is needed."),
    "^```": Message("Remove the lines of backquotes around the workflow."),
}


def decode(content: bytes | str) -> str:
    """Give the text of a file however it was saved, with plain line ends and composed accents."""
    if len(content) > limits.FILE_BYTES:
        raise invalid(1, Message("The file is larger than the limit of %(limit)s bytes.", limit=limits.FILE_BYTES))
    try:
        text = content if isinstance(content, str) else decode_text(content)
    except UnicodeError:
        raise invalid(1, Message("The file’s encoding is not recognised. Save it as UTF-8.")) from None
    text = re.sub("\r\n?", "\n", text.removeprefix("\ufeff")).rstrip("\x1a")
    if found := _UNPRINTABLE.search(text):
        raise _unprintable(text.count("\n", 0, found.start()) + 1, found[0])
    return unicodedata.normalize("NFC", text)


def _unprintable(line: int, character: str) -> InvalidWorkflow:
    code = f"{ord(character):04X}"
    return invalid(line, Message("The control character U+%(code)s is not allowed.", code=code))


def parse(text: str) -> Node:
    try:
        return _Composer(yaml.parse(text, _PARSER)).document()
    except yaml.YAMLError as error:
        raise _syntax_error(text, error) from None


def _syntax_error(text: str, error: yaml.YAMLError) -> InvalidWorkflow:
    lines = text.rstrip("\n").split("\n")
    mark = getattr(error, "problem_mark", None)
    line = min(mark.line + 1, len(lines)) if mark else 1
    for number in range(line, max(line - 2, 0), -1):
        for pattern, cause in _HIDDEN_CAUSES.items():
            if re.match(pattern, lines[number - 1]):
                return invalid(number, cause)
    detail = getattr(error, "problem", None) or str(error)
    if "nesting depth" in detail:  # libyaml reads ahead, and can meet its own limit first
        return _too_deep(line)
    if (opened := getattr(error, "context_mark", None)) and "block" not in getattr(error, "context", ""):
        line = min(opened.line + 1, line)
    advice = Message(
        "This is not valid YAML (%(detail)s). Check the indentation and brackets, and put text that holds "
        "a colon, a comma or braces in quotes.",
        detail=detail,
    )
    return invalid(line, advice)


def _too_deep(line: int) -> InvalidWorkflow:
    return invalid(line, Message("The file is nested more than %(limit)s levels deep.", limit=limits.NESTING))


class _Composer:
    """Counts as it reads, so that a file past a limit is refused before it is expanded."""

    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, tuple[Node, int, int, int]] = {}
        self.nodes = self.aliases = self.characters = self.deepest = 0

    def document(self) -> Node:
        next(self.events)
        if isinstance(next(self.events), yaml.StreamEndEvent):
            raise invalid(1, Message("The file is empty."))
        root = self.node(next(self.events), 0)
        next(self.events)
        if not isinstance(event := next(self.events), yaml.StreamEndEvent):
            raise invalid(event.start_mark.line + 1, Message("A file holds one workflow: remove this second document."))
        return root

    def node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self.alias(str(event.anchor), line, depth)
        nodes, characters, deepest = self.nodes, self.characters, self.deepest
        self.deepest = depth
        self.count(line, 1, len(getattr(event, "value", "")), depth)
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise invalid(line, Message("YAML tags such as %(tag)s are not allowed.", tag=event.tag))
        if isinstance(event, yaml.ScalarEvent):
            if found := _UNPRINTABLE.search(event.value):
                raise _unprintable(line, found[0])
            node = Node(event.value, line, is_plain=not event.style and event.tag is None)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node(list(self.children(depth)), line)
        else:
            node = self.mapping(line, depth)
        if event.anchor:
            self.anchors[event.anchor] = node, self.nodes - nodes, self.characters - characters, self.deepest - depth
        self.deepest = max(deepest, self.deepest)
        return node

    def children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield self.node(event, depth + 1)

    def mapping(self, line: int, depth: int) -> Node:
        entries: dict[str, Node] = {}
        lines: dict[str, int] = {}
        children = self.children(depth)
        for key in children:
            if not isinstance(key.value, str):
                raise invalid(key.line, Message("Text that starts with a brace or a bracket must be put in quotes."))
            if key.value in entries:
                repeated = Message("“%(key)s” is already given on line %(line)s.", key=key.value, line=lines[key.value])
                raise invalid(key.line, repeated)
            entries[key.value], lines[key.value] = next(children), key.line
        return Node(entries, line, key_lines=lines)

    def alias(self, name: str, line: int, depth: int) -> Node:
        if name not in self.anchors:
            raise invalid(line, Message("The alias *%(name)s has no anchor before it.", name=name))
        self.aliases += 1
        if self.aliases > limits.ALIASES:
            raise invalid(line, Message("The file has more than %(limit)s aliases.", limit=limits.ALIASES))
        node, nodes, characters, height = self.anchors[name]
        self.count(line, nodes, characters, depth + height)
        return node

    def count(self, line: int, nodes: int, characters: int, depth: int) -> None:
        self.nodes += nodes
        self.characters += characters
        self.deepest = max(self.deepest, depth)
        if depth > limits.NESTING:
            raise _too_deep(line)
        if self.nodes > limits.NODES or self.characters > 2 * limits.FILE_BYTES:
            raise invalid(line, Message("The file is too large once its aliases are expanded."))
