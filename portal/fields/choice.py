"""One option from a list."""

from collections.abc import Iterable, Mapping
from typing import Any

from portal.fields import keys
from portal.fields.base import Field, FieldType
from portal.fields.bound import BoundField
from portal.fields.parsing import Mistake, Source, clean_line
from portal.fields.sampling import OTHER_TEXT, options_among, texts_among
from portal.i18n import Message, languages
from portal.workflow import keys as syntaxes
from portal.workflow.evaluation import Scope
from portal.workflow.keys import Key
from portal.workflow.nodes import Keys
from portal.workflow.text import Text, format_value
from portal.workflow.values import Value, plain

_ROWS = Message("One on each row. Empty a row to remove it.")
OPTIONS = (
    Key("options", syntaxes.OPTIONS, "A list, or a map of value to text.", Message("Options"), hint=_ROWS),
    Key(
        "options_from",
        syntaxes.EXPRESSION,
        "Options taken from earlier answers.",
        Message("Or take the options from earlier answers"),
        is_rare=True,
    ),
)


class Option(FieldType):
    """What the types that are answered by choosing share."""

    control = "choice"
    missing = Message("Choose an option.")

    def chosen(self, bound: BoundField) -> list[str]:
        """List what was ticked, in the order of the options. Raises Mistake for one that is not offered."""
        sent, options = {clean_line(text) for text in bound.raw_data} - {""}, bound.options
        if len(sent) < 2 and sent <= options.keys():
            return list(sent)
        if len(chosen := [value for value in options if clean_line(value) in sent]) < len(sent):
            # A scenario may have left out the answer that the options come from.
            if bound.spec.options_from and not bound.context.source.is_checked:
                return list(dict.fromkeys(filter(None, map(clean_line, bound.raw_data))))
            raise Mistake(Message("Choose among the options that are offered."))
        return chosen

    def read(self, bound: BoundField) -> Value:
        if len(chosen := self.chosen(bound)) > 1:
            raise Mistake(Message("Choose only one option."))
        return chosen[0] if chosen else None

    def are_samples_exhaustive(self, field: Field, literals: list[Value]) -> bool:
        return not field.options_from


class Choice(Option):
    name, label = "choice", Message("One option from a list")
    own_keys: tuple[Key, ...] = (keys.REQUIRED, *OPTIONS, *keys.FIRST_VALUE)
    stores: type = str

    def check_keys(self, given: Keys) -> None:
        if "options" not in given and "options_from" not in given:
            raise given.node.error(Message("The key “%(key)s” is missing.", key="options"))

    def starting_keys(self) -> dict[str, Any]:
        return {"options": sample_options()}

    def options(self, bound: BoundField) -> dict[str, str]:
        """Map each value to its words. With `options_from`, any `options` only supply words."""
        spec, language = bound.spec, bound.context.language
        if (written := bound.context.options.get(spec)) is None:
            written = {value: text.render(language, bound.scope) for value, text in spec.options.items()}
            if not any(any(text.expressions) for text in spec.options.values()):
                bound.context.options[spec] = written
        if not (source := spec.options_from):
            return written
        found, options = bound.evaluate(source), {}
        for entry in found if isinstance(found, list) else [found]:
            if words := format_value(entry, language):
                value = _option_value(entry, language)
                options[value] = written.get(value) or bound.scope.label(source, entry, language) or words
        return options

    def is_required(self, bound: BoundField) -> bool:
        """Do not ask for a choice among nothing, when it is the author's expression that failed."""
        has_failed = bound.spec.options_from and not bound.options and bound.context.failures
        return not has_failed and super().is_required(bound)

    def spell(self, bound: BoundField, value: Value) -> list[str]:
        if bound.context.source is Source.PROGRAM:
            return super().spell(bound, value)
        return [_option_value(each, bound.context.language) for each in (value if isinstance(value, list) else [value])]

    def format(self, field: Field, value: Value, language: str, scope: Scope | None) -> str:
        text = field.options.get(value) if isinstance(value, str) else None
        return text.render(language, scope) if text else format_value(value, language)

    def search_texts(self, field: Field, value: Value) -> Iterable[str]:
        labels = (field.format(value, language) for language in languages())
        return dict.fromkeys([*super().search_texts(field, value), *labels])

    def samples(self, bound: BoundField, literals: list[Value]) -> list[Value]:
        return list(options_among(bound.spec.options or [*texts_among(literals), OTHER_TEXT], literals))


def sample_options() -> dict[str, dict[str, str]]:
    """Give what a new list holds in the designer until its own options are typed, since it cannot be empty."""
    return {f"option_{number}": Message("Option %(number)s", number=number).in_every_language() for number in (1, 2)}


def options_field(name: str, options: Mapping[str, Text]) -> Field:
    """Make a field to show an answer that has options and is not asked, such as an outcome."""
    return Field(name, Choice(), 0, None, options=dict(options))


def _option_value(entry: Value, language: str) -> str:
    return clean_line(format_value(entry, language) if isinstance(plain(entry), dict | list) else str(plain(entry)))
