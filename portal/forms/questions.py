"""A bound field as a WTForms field: it takes its inputs from a request, and gives a template what to draw."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

import wtforms

from portal.caching import cached_property
from portal.fields import limits
from portal.fields.appointment import Picker, picker_of
from portal.fields.base import Field
from portal.fields.bound import BoundField, Fieldset, FormContext
from portal.fields.file import largest_size
from portal.fields.fixes import ABSENT, value_at
from portal.fields.group import TOO_MANY, most_rows, read_row
from portal.fields.parsing import Mistake, Typed, clean_line
from portal.fields.row_places import WOULD_WAIT, notes_on
from portal.fields.rows import Offer, offer_rows, table_of
from portal.forms.attachments import Attachments, extensions
from portal.i18n import Message
from portal.workflow.reads import paths_read
from portal.workflow.text import Text

Entries: TypeAlias = Iterator[tuple[str, str]]

MOST_RADIO_BUTTONS = 10
SEARCH_LENGTH = 100


@dataclass(kw_only=True)
class PageContext(FormContext):
    """Adds the button that was pressed, and what only a page needs."""

    attachments: Attachments
    command: str = ""
    outcomes: dict[str, Text] = field(default_factory=dict)
    is_live: bool = False  # whether anything that is drawn depends on what is typed
    focus: str = ""


class Question(BoundField, wtforms.Field):
    context: PageContext
    errors: list[str]
    raw_data: list[str]
    parts: Sequence["Questions"]

    def __init__(self, spec: Field, _form: "Questions", **options: Any) -> None:
        super().__init__(spec, _form.context)
        wtforms.Field.__init__(self, "", _form=_form, **options)
        self.id = f"f-{self.name}"

    def process(self, formdata: Any, data: Any = None, extra_filters: Any = None) -> None:
        self.typed: Typed | None = formdata
        if formdata and self.kind.is_asked and not (self.is_container or self.takes_files):
            self.raw_data = formdata.getlist(self.name)

    def load(self) -> None:
        if self.typed is None:
            super().load()
        else:
            self.load_typed(self.typed)

    def load_typed(self, typed: Typed) -> None:
        if self.is_container:
            self.kind.load(self, None)
        self.kind.translate(self)

    def open(self, fields: tuple[Field, ...], prefix: str) -> "Questions":
        place = "part" if self.kind.holds_answer else self.short_name
        return form_class(Questions, fields, place)(self.context, self.typed, prefix)

    def pre_validate(self, form: wtforms.form.BaseForm) -> None:
        if self.mistake:
            raise wtforms.ValidationError(self.mistake.in_language(self.context.language))

    def entries(self) -> Entries:
        """Yield the inputs that would bring this question back as it is now."""
        yield from ((self.name, text) for text in self.raw_data if text)
        yield from (entry for part in self.parts for entry in part.entries())

    @property
    def is_asked(self) -> bool:
        return self.kind.is_asked

    @property
    def is_drawn(self) -> bool:
        """Say whether it is on the page. A form that was sent back in part has only what must be fixed, or follows."""
        if not (fixes := self.context.fixes) or not self.is_shown or self.errors:
            return self.is_shown
        if self.is_container and (self.is_locked or not self.name):
            return any(each.is_drawn for part in self.parts for each in part.questions)
        if not self.name:
            return any(fixes.is_open(path[1]) for path in paths_read(self.spec.when) if len(path) > 1)
        return not self.is_locked if self.is_asked else self.data != value_at(fixes.earlier, self.name)

    @property
    def earlier_text(self) -> str:
        """Give in words what was answered before it was sent back."""
        value = value_at(self.context.fixes.earlier, self.name) if self.context.fixes else ABSENT
        return "" if value is ABSENT or self.kind.has_rows else self.spec.format(value, self.context.language)

    @property
    def is_container(self) -> bool:
        return self.kind.is_container

    @property
    def takes_files(self) -> bool:
        return self.kind.takes_files

    @property
    def is_long(self) -> bool:
        return len(self.options) > MOST_RADIO_BUTTONS

    @property
    def requiring_outcomes(self) -> str:
        outcomes = () if isinstance(self.spec.required, bool) else self.spec.required
        return ", ".join(self.context.outcomes[each].render(self.context.language, self.scope) for each in outcomes)

    @cached_property
    def title(self) -> str:
        return self.spec.label.render(self.context.language, self.scope) if self.spec.label else ""

    @cached_property
    def hint(self) -> str:
        advice = self.kind.advice(self)
        own = self.spec.hint.render(self.context.language, self.scope) if self.spec.hint else ""
        return "\n".join(filter(None, (own, advice.in_language(self.context.language) if advice else "")))

    @cached_property
    def details(self) -> object:
        return self.kind.details(self)

    @property
    def first_input(self) -> str:
        """Give the id to which a link in the error summary leads."""
        return (self.parts and self.parts[0].first_input) or self.id

    @property
    def appearance(self) -> int:
        """Give a number that changes when the question must be looked at again."""
        return zlib.crc32(repr(self.is_drawn and (self.title, self.hint, self.details)).encode())

    @property
    def drawing(self) -> int:
        """Give a number that changes when the question must be drawn again. The page's script knows no other rule."""
        return self.appearance


class Upload(Question):
    """The files that are already stored travel with the page as their keys."""

    def load_typed(self, typed: Typed) -> None:
        known, command = self.context.attachments.known, self.context.command
        listed = dict.fromkeys(typed.get(f"{self.name}.kept", "").split())
        keys = [key for key in listed if command != f"detach:{self.name}:{key}"]
        if len(keys) < len(listed) or command == f"upload:{self.name}":
            self.context.focus = self.id
        if any(key not in known for key in keys):
            self.refusal = Mistake(Message("A file that you added is no longer kept. Add it again."))
        self.kind.load(self, [known[key] for key in keys if key in known])

    def entries(self) -> Entries:
        if self.files:
            yield f"{self.name}.kept", " ".join(file.key for file in self.files)

    @property
    def max_size(self) -> int:
        return largest_size(self)

    @property
    def accept(self) -> str:
        return ",".join(f".{extension}" for extension in extensions(self.spec.settings["accept"]))


class RowChoice(Question):
    """A choice among a table's rows. The rows are read only if the question is drawn."""

    def load_typed(self, typed: Typed) -> None:
        self.searched = clean_line(typed.get(f"{self.name}.search", ""))[:SEARCH_LENGTH]
        if self.searched and typed.get(f"{self.name}.chosen") == self.text:
            self.has_new_search = typed.get(f"{self.name}.searched") != self.searched
        if re.fullmatch("[0-9]{1,10}", revision := typed.get(f"{self.name}.revision", "")):
            self.shown_revision = int(revision)
        if self.context.command == f"search:{self.name}":
            self.context.focus = self.id

    def entries(self) -> Entries:
        yield from super().entries()
        if self.searched:
            yield f"{self.name}.search", self.searched
        if self.shown_revision is not None and any(self.raw_data):
            yield f"{self.name}.revision", str(self.shown_revision)

    @property
    def revision(self) -> int:
        return self.tables.revision(table_of(self.spec))

    @cached_property
    def offer(self) -> Offer:
        return offer_rows(self)

    @cached_property
    def options(self) -> dict[str, str]:
        language, notes = self.context.language, notes_on(self, self.offer.rows)
        words = {key: self.spec.format(row, language) for key, row in self.offer.rows.items()}
        return words | {key: f"{words[key]} ({note.in_language(language)})" for key, note in notes.items()}

    @property
    def would_wait(self) -> bool:
        """Say whether the row that is chosen is full, so that sending the form would join its waiting list."""
        return bool(self.data) and WOULD_WAIT in notes_on(self, {self.data["key"]: self.data}).values()

    @property
    def drawing(self) -> int:
        drawn = self.is_drawn and (self.options, self.offer.is_search, self.offer.is_down, self.searched, self.revision)
        return zlib.crc32(repr(drawn).encode(), self.appearance)


class SlotChoice(Question):
    """A choice among a calendar's free slots, one day at a time. They are read only if the question is drawn."""

    day: date | None = None

    def load_typed(self, typed: Typed) -> None:
        self.day, shown = (_read_day(typed.get(f"{self.name}.{part}", "")) for part in ("day", "shown"))
        self.has_new_search = bool(self.day and shown and self.day != shown)
        if self.context.command == f"search:{self.name}":
            self.context.focus = self.id

    def entries(self) -> Entries:
        yield from super().entries()
        if self.day:
            yield f"{self.name}.day", self.day.isoformat()

    @cached_property
    def picker(self) -> Picker:
        return picker_of(self, self.day)

    @property
    def drawing(self) -> int:
        return zlib.crc32(repr(self.is_drawn and self.picker).encode(), self.appearance)


def _read_day(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


class Rows(Question):
    """One row too many is drawn at most. What was typed in others travels with the page until there is room."""

    overflow: Sequence[tuple[str, str]] = ()

    def load_typed(self, typed: Typed) -> None:
        inputs: dict[int, list[tuple[str, str]]] = {}
        for name, text in typed.items(multi=True):
            if name == f"{self.name}.rows":
                for number in re.findall(r"\b[0-9]{1,6}\b", text):
                    inputs.setdefault(int(number), [])
            elif found := name.startswith(self.name) and re.match(r"\.([0-9]{1,6})\.", name[len(self.name) :]):
                inputs.setdefault(int(found[1]), []).extend([(name, text)] if text.strip() else [])
        removed = self.context.command.removeprefix(f"remove:{self.name}.")
        if re.fullmatch("[0-9]{1,6}", removed) and inputs.pop(int(removed), None) is not None:
            self.context.focus = self.id
        # A maximum that another answer gives may dip while that one is retyped.
        is_moving = self.spec.max and self.scope.step in self.spec.max.names
        room = (limits.ROWS if is_moving else most_rows(self)) + 1
        numbers = sorted(inputs, key=lambda number: (not inputs[number], number))
        self.parts = [self._row(number, typed) for number in sorted(numbers[:room])]
        self.overflow = [entry for number in numbers[room:] for entry in inputs[number]]
        if self.overflow:
            raise Mistake(TOO_MANY.with_values(limit=most_rows(self)))
        if self.context.command == f"add:{self.name}" and self.has_room:
            self.parts = [*self.parts, self._row(max(inputs, default=-1) + 1, None)]
            self.context.focus = self.parts[-1].first_input

    def _row(self, number: int, typed: "Typed | None") -> "Questions":
        row = form_class(Questions, self.spec.fields)(self.context, typed, f"{self.name}.{number}.")
        return read_row(self, row, number, {})

    def entries(self) -> Entries:
        yield f"{self.name}.rows", str(self.details)
        yield from super().entries()
        yield from self.overflow

    def row_title(self, row: "Questions") -> str:
        label = self.spec.settings["row_label"]
        return f"{label.render(self.context.language, row.scope) if label else self.title} {self.parts.index(row) + 1}"

    @property
    def has_room(self) -> bool:
        return len(self.parts) < most_rows(self)

    @property
    def first_input(self) -> str:
        return self.id


class Questions(wtforms.Form, Fieldset[Question]):
    """The questions of a step, a page, a section, a row or a structured answer."""

    def __init__(self, context: PageContext, typed: "Typed | None", prefix: str = "") -> None:
        self.context = context
        super().__init__(typed, prefix=prefix)
        Fieldset.__init__(self, [each for each in self if isinstance(each, Question)], prefix)

    def entries(self) -> Entries:
        return (entry for question in self.questions for entry in question.entries())

    @property
    def first_input(self) -> str:
        return next((each.first_input for each in self.walk() if each.is_asked), "")


_Form = TypeVar("_Form", bound=Questions)


@lru_cache(maxsize=4096)
def _form_class(base: type[Questions], fields: tuple[Field, ...], place: str) -> Any:
    # Attributes are numbered, so that an author may call a field `data`, `errors` or `meta`.
    attributes = {}
    for index, spec in enumerate(fields):
        widget: Any = Rows if spec.kind.has_rows else Upload if spec.kind.takes_files else Question
        widget = RowChoice if spec.kind.reads_table else SlotChoice if spec.kind.reads_calendar else widget
        attributes[f"question_{index}"] = widget(spec, name=spec.name if spec.kind.holds_answer else f"{place}-{index}")
    return type(base.__name__, (base,), attributes)


def form_class(base: type[_Form], fields: tuple[Field, ...], place: str = "part") -> type[_Form]:
    """Build the WTForms class once: fields compare by identity, and a published version never changes."""
    made: type[_Form] = _form_class(base, fields, place)
    return made
