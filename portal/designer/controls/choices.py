"""Controls for lists of options and of ticked words."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from portal.designer.controls.plain import Choices, Control, Flag, Inputs
from portal.designer.controls.texts import TextInputs
from portal.designer.editing.naming import free_name
from portal.designer.editing.outline import Data, Ordered, as_list
from portal.designer.glossary import labelled_options
from portal.fields.choice import sample_options
from portal.i18n import languages
from portal.workflow.outcomes import outcome_label

# A longer list is easier to paste into the source than to type into boxes.
MOST_OPTIONS = 60
SPARE_ROWS = 10


@dataclass(frozen=True)
class Options(Control):
    """Rows of labels. The stored value is made from the first label and then stays, so conditions keep working."""

    macro = "choices.options"
    are_outcomes: bool = False

    def show(self, data: Data) -> Inputs | None:
        options = {} if data == sample_options() else dict(labelled_options(data))
        inputs = dict[str, str]()
        for row, (value, text) in enumerate(options.items()):
            inputs[f"{self.key}.{row}"] = value
            inputs |= TextInputs(f"{self.key}.{row}").show(text or self._unlabelled(value))
        return inputs if len(options) <= MOST_OPTIONS else None

    def read(self, typed: Inputs, old: Data) -> Data:
        before, options = dict(labelled_options(old)), Ordered()
        # Above each row is a folded one, for an option that goes between two others.
        names = (f"{self.key}.{number}{above}" for number in range(MOST_OPTIONS + SPARE_ROWS) for above in ("+", ""))
        rows = [TextInputs(name) for name in names]
        taken = {typed.get(row.key, "") for row in rows}
        for row in self._arranged([row for row in rows if row.read(typed, None)], typed):
            value = typed.get(row.key, "")
            written = before.get(value)
            if text := row.read(typed, written):
                is_same = value in before and text == row.read(row.show(written or self._unlabelled(value)), written)
                options[value or free_name(text, {*taken, *options}, "option")] = written if is_same else text
        return (options if any(options.values()) else list(options)) or None

    def _arranged(self, rows: list[TextInputs], typed: Inputs) -> list[TextInputs]:
        """Move or remove the row whose button was pressed."""
        verb, _, name = typed.get("_option", "").partition(":")
        if (place := next((place for place, row in enumerate(rows) if row.key == name), None)) is not None:
            row = rows.pop(place)
            if verb != "remove":
                rows.insert(max(place + (-1 if verb == "up" else 1), 0), row)
        return rows

    def row_count(self, inputs: Inputs) -> int:
        """Count the rows in use and the spare ones, which the stylesheet reveals one by one."""
        rows = range(MOST_OPTIONS + SPARE_ROWS)
        used = [row for row in rows if any(inputs.get(f"{self.key}.{row}.{language}") for language in languages())]
        return min(max(used, default=-1) + 1 + SPARE_ROWS, len(rows))

    def _unlabelled(self, value: str) -> Data:
        return {each: outcome_label(value).render(each) for each in languages()} if self.are_outcomes else value


@dataclass(frozen=True)
class Checkboxes(Control):
    """A list of words. Each may have finer ones under it, as a step has its fields."""

    macro = "choices.ticks"
    choices: Choices
    finer: Mapping[str, Choices] = field(default_factory=dict)

    def show(self, data: Data) -> Inputs | None:
        return {f"{self.key}.{word}": "on" for word in as_list(data)}

    def has_finer_ticked(self, choice: str, inputs: Inputs) -> bool:
        return any(inputs.get(f"{self.key}.{word}") for word in self.finer[choice])

    def read(self, typed: Inputs, old: Data) -> Data:
        offered = [word for choice in self.choices for word in (choice, *self.finer.get(choice, ()))]
        words = dict.fromkeys([*as_list(old), *offered])
        return [word for word in words if word not in offered or typed.get(f"{self.key}.{word}")] or None


@dataclass(frozen=True)
class Required(Checkboxes):
    """Always, never, or only with some outcomes."""

    macro = "choices.required"

    def show(self, data: Data) -> Inputs | None:
        return super().show(data) if isinstance(data, list) else Flag(self.key, True).show(data)

    def read(self, typed: Inputs, old: Data) -> Data:
        return None if typed.get(self.key) else super().read(typed, None) or "false"
