"""The workflow that an importer is building, with the names that it has given and what it has left out."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from portal.designer.importers.writing import write_yaml
from portal.errors import Refusal
from portal.fields.registry import FIELD_TYPES
from portal.i18n import Message, fold, strip_accents
from portal.loader import FORMAT, load_workflow
from portal.workflow import limits
from portal.workflow.expressions import parse_expression, quoted
from portal.workflow.nodes import RESERVED_NAMES
from portal.workflow.problems import InvalidWorkflow

STEP = "request"
OPTIONS = 20_000

# What a formula can do with a value. A flag is a ticked box or a stored test; `mixed` is a text or a number.
Kind: TypeAlias = Literal["text", "number", "mixed", "boolean", "flag", "date", "moment", "time", "list", "other"]
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("integer", "decimal", "rating"), "number"),
    **dict.fromkeys(("boolean", "consent"), "flag"),
    **dict.fromkeys(("group", "file", "address"), "other"),
    "date": "date",
    "time": "time",
    "choices": "list",
}
_EMPTY_WHEN_BLANK = ("boolean", "consent", "choices", "group", "file")

# A field, a rule or a step, as it will be written.
Entry: TypeAlias = dict[str, Any]
# One string, or one per language.
Words: TypeAlias = str | dict[str, str]


@dataclass(frozen=True)
class Imported:
    source: str
    left_out: list[Message]


class Untranslatable(Exception):
    """A formula or a condition has no equivalent in Portal's expressions."""


@dataclass(frozen=True)
class NamedField:
    """A field that formulas can name."""

    name: str
    type: str
    group: str | None
    kind: Kind
    values: frozenset[str] | None = None  # the texts that it can be, or None for any
    is_whole: bool = False

    def seen_from(self, group: str | None) -> str:
        if self.group not in (None, group):
            raise Untranslatable
        return f"{'row' if self.group else STEP}.{self.name}"

    def has(self, value: str, group: str | None) -> str:
        name = self.seen_from(group)
        return f"{quoted(value)} in {name}" if self.type == "choices" else f"{name} == {quoted(value)}"

    def is_blank(self, group: str | None) -> str:
        name = self.seen_from(group)
        return f"not {name}" if self.type in _EMPTY_WHEN_BLANK else f"{name} == null"

    def is_given(self, group: str | None) -> str:
        name = self.seen_from(group)
        return name if self.type in _EMPTY_WHEN_BLANK else f"{name} != null"


class Conversion:
    def __init__(self, file_stem: str) -> None:
        self.file_stem = file_stem
        self.settings: Entry = {}
        self.form: list[Entry] = []
        self.step: Entry = {}
        self.answers: dict[str, NamedField] = {}
        self.paths: dict[tuple[str, ...], NamedField] = {}
        self.left_out: list[Message] = []
        self._taken: set[str] = set()
        self._options = 0
        self._later_steps: dict[str, Entry] = {}
        self._flows: list[str | Entry] = []

    def leave_out(self, message: Message) -> None:
        self.left_out.append(message)

    def leave_out_properties(self, name: str, properties: Iterable[str]) -> None:
        if listed := ", ".join(dict.fromkeys(properties)):
            self.leave_out(Message("“%(name)s”: not carried over: %(properties)s.", name=name, properties=listed))

    def leave_out_field(self, name: str, kind: str) -> None:
        self.leave_out(Message("“%(name)s” was left out: Portal has no field like “%(type)s”.", name=name, type=kind))

    def note_substitute(self, name: str, kind: str, substitute: str) -> None:
        self.leave_out(Message("“%(name)s”: the type “%(old)s” became “%(new)s”.", name=name, old=kind, new=substitute))

    def note_missing_list(self, name: str, options: str) -> None:
        missing = Message(
            "“%(name)s” lost its options: the list “%(list)s” is not in the file.", name=name, list=options
        )
        self.leave_out(missing)

    def count_options(self, count: int) -> None:
        """Count options against the limit: a list is written out for each field, so a small file can ask for many."""
        self._options += count
        if self._options > OPTIONS:
            raise Refusal(Message("The form’s questions have more than %(limit)s options in all.", limit=OPTIONS))

    def add_answer(self, original: str, kind: str, group: str | None, options: Iterable[str] = ()) -> Entry:
        """Begin a field under a name that Portal accepts, and let later formulas find it by its original one."""
        if len(self._taken) >= 10 * limits.FIELDS_PER_STEP:
            raise Refusal(Message("A form has at most %(limit)s fields.", limit=limits.FIELDS_PER_STEP))
        stem = re.sub("[^A-Za-z0-9]+", "_", strip_accents(original)).strip("_")[: limits.NAME_LENGTH - 12].rstrip("_")
        if not stem[:1].isalpha() or stem in RESERVED_NAMES:
            stem = f"field_{stem}".rstrip("_")
        name, number = stem, 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        if name != original:
            self.leave_out(Message("“%(name)s” was renamed “%(new)s”.", name=original, new=name))
        values = frozenset(options) or None
        self.answers[original] = NamedField(name, kind, group, _KINDS.get(kind, "text"), values, kind == "integer")
        return {"name": name, "type": kind}

    def add_other(self, original: str, group: str | None) -> Entry:
        """Add the text that goes with the option "other" of a choice."""
        when = self.answer(original).has("other", group)
        label = Message("Please specify").in_every_language()
        return self.add_answer(f"{original}_other", "text", group) | {"label": label, "when": when}

    def answer(self, original: str) -> NamedField:
        if original not in self.answers:
            raise Untranslatable
        return self.answers[original]

    def add_rule(self, answer: NamedField, check: str, message: Words) -> None:
        if answer.group:
            check = f"all({check} for row in {STEP}.{answer.group})"
        rule = {"check": checked(check), "message": message, "field": answer.group or answer.name}
        self.step.setdefault("rules", []).append(rule)

    def require_when(self, answer: NamedField, condition: str, message: Words = "") -> None:
        """Require a question on a condition. A hidden one is never required, so what shows it counts too."""
        check = f"not ({all_of([condition, *_conditions_above(self.form, answer.name)])})"
        wording = message or Message("This answer is required.").in_every_language()
        self.add_rule(answer, f"{answer.is_given(answer.group)} or {check}", wording)

    def add_mail(self, notify: Entry, condition: str | None) -> None:
        name = f"mail_{len(self._later_steps) + 1}"
        self._later_steps[name] = {"notify": notify}
        self._flows.append({"to": name, "when": condition} if condition else name)

    def finish(self) -> Imported:
        if not self.answers:
            raise Refusal(Message("This form has no question that Portal can ask."))
        wanted = fold(self.settings.pop("key", None) or self.file_stem)
        key = re.sub("[^a-z0-9_]+", "-", wanted).strip("-_")[: limits.NAME_LENGTH] or "form"
        steps = {STEP: {"form": _paged(self.form), **self.step}, **self._later_steps}
        if self._flows:
            # A step that can take no flow would open an incident.
            is_certain = any(isinstance(flow, str) for flow in self._flows)
            steps[STEP]["next"] = self._flows if is_certain else [*self._flows, {"to": "done", "else": True}]
            steps |= {} if is_certain else {"done": {}}
        source = write_yaml({"format": FORMAT, "key": key, **self.settings, "start": STEP, "steps": steps})
        try:
            load_workflow(source)
        except InvalidWorkflow as error:
            cause = error.problems[0].message
            raise Refusal(Message("This form cannot become a workflow. %(cause)s", cause=cause)) from None
        return Imported(source, list(dict.fromkeys(self.left_out)))


def _paged(form: list[Entry]) -> list[Entry]:
    """If there are pages, give whatever stands between them a page of its own."""
    if not any(field["type"] == "page" for field in form):
        return form
    pages: list[Entry] = []
    loose: list[Entry] = []
    for field in form:
        if field["type"] == "page":
            pages.append(field)
            loose = []
        else:
            if not loose:
                pages.append({"type": "page", "fields": loose})
            loose.append(field)
    return pages


def _conditions_above(fields: list[Entry], name: str) -> list[str]:
    """List the conditions of the field called `name` and of all that it is in."""
    for field in fields:
        if _holds(field, name):
            return [*([field["when"]] if "when" in field else []), *_conditions_above(field.get("fields", []), name)]
    return []


def _holds(field: Entry, name: str) -> bool:
    return field.get("name") == name or any(_holds(inner, name) for inner in field.get("fields", []))


def all_of(conditions: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(conditions))
    loose = re.compile(" (or|if) ")
    return " and ".join(f"({each})" if len(distinct) > 1 and loose.search(each) else each for each in distinct)


def takes(field: Entry, key: str) -> bool:
    return any(key == each.name for each in FIELD_TYPES[field["type"]].keys)


def checked(expression: str) -> str:
    try:
        parse_expression(expression)
    except InvalidWorkflow:
        raise Untranslatable from None
    return expression


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,12})?", text))


def is_pattern(text: str) -> bool:
    try:
        re.compile(text)
    except (re.error, RecursionError, OverflowError):
        return False
    return bool(text.strip())


def literal(text: str) -> str:
    """Keep text as text: in a workflow, double braces would open an expression."""
    return re.sub(r"\{{2,}", lambda braces: f'{{{{ "{braces[0][:2]}" }}}}', text)


def templated(text: str, placeholder: re.Pattern[str], expression_for: Callable[[str], str | None]) -> str:
    """Turn the other product's placeholders into expressions. Those that `expression_for` declines stay as text."""
    written, plain = "", ""
    for index, piece in enumerate(placeholder.split(text)):
        if index % 2 and (expression := expression_for(piece)):
            written += literal(plain) + (" " if plain.endswith("{") else "") + f"{{{{ {expression} }}}}"
            plain = ""
        else:
            plain += piece
    return written + literal(plain)
