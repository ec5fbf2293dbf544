"""An author's text: one string or one per language, with {{ expressions }} inside."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache

from portal.i18n import Message, languages, pick
from portal.money import Amount
from portal.workflow.evaluation import Scope, evaluate
from portal.workflow.expressions import Expression, parse_expression
from portal.workflow.nodes import Node
from portal.workflow.operations import ExpressionError
from portal.workflow.values import File, RowCopy, Value

ANY_LANGUAGE = ""

PLACEHOLDER = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
_LANGUAGE = re.compile(r"[a-z]{2,3}([_-][A-Za-z]{2,4})?")


@dataclass(frozen=True)
class Text:
    variants: dict[str, tuple[str | Expression, ...]]

    @classmethod
    def literal(cls, text: str) -> "Text":
        return cls({ANY_LANGUAGE: (text,)})

    @classmethod
    def from_message(cls, message: Message) -> "Text":
        return cls({language: (words,) for language, words in message.in_every_language().items()})

    @classmethod
    def from_name(cls, name: str) -> "Text":
        words = re.sub("[_-]+", " ", name)
        return cls.literal(words[:1].upper() + words[1:])

    @property
    def expressions(self) -> Iterator[Expression]:
        return (part for parts in self.variants.values() for part in parts if isinstance(part, Expression))

    def render(self, language: str, scope: Scope | None = None, escape: Callable[[str], str] = str) -> str:
        """Render for a page or a mail, which must still appear: a value that cannot be had shows as an ellipsis."""
        if len(parts := self._parts(language)) == 1 and isinstance(parts[0], str):
            return parts[0]

        def shown(expression: Expression) -> str:
            with suppress(ExpressionError):
                if scope:
                    return escape(_in_words(expression, scope, self._language_of_values(language)))
            return "…"

        return "".join(part if isinstance(part, str) else shown(part) for part in parts)

    def render_strictly(self, language: str, scope: Scope, escape: Callable[[str], str] = str) -> str:
        parts, own = self._parts(language), self._language_of_values(language)
        return "".join(part if isinstance(part, str) else escape(_in_words(part, scope, own)) for part in parts)

    def in_every_language(self, scope: Scope) -> dict[str, str]:
        """Render now, to be read later with `pick`."""
        written = [language for language in self.variants if language != ANY_LANGUAGE]
        return {language: self.render_strictly(language, scope) for language in written or languages()}

    def value(self, language: str, scope: Scope) -> Value:
        """Evaluate as an address: options give their values, and a lone expression gives its own value."""
        match parts := self._parts(language):
            case (Expression() as only,):
                return evaluate(only, scope)
        return "".join(
            part if isinstance(part, str) else format_value(evaluate(part, scope), language) for part in parts
        )

    def _parts(self, language: str) -> tuple[str | Expression, ...]:
        return self.variants[self._written(language)]

    def _written(self, language: str) -> str:
        return pick({written: written for written in self.variants}, language)

    def _language_of_values(self, language: str) -> str:
        """Give the language of the text's values: a French sentence holds a French date, whoever reads it."""
        written = self._written(language)
        return written if written in languages() else language


def read_text(node: Node) -> Text:
    if not node.is_mapping:
        return Text({ANY_LANGUAGE: _split(node)})
    variants = {}
    for language, written in node.entries():
        if not _LANGUAGE.fullmatch(language.string()):
            advice = Message(
                "“%(key)s” is not a language code such as en or fr. Text that holds a comma must be put in quotes.",
                key=language.string()[:80],
            )
            raise language.error(advice)
        variants[language.string().replace("-", "_")] = _split(written)
    if not variants:
        raise node.error(Message("A value is missing here."))
    return Text(variants)


def _split(node: Node) -> tuple[str | Expression, ...]:
    text = node.string()
    if text.rfind("{{") > text.rfind("}}"):
        raise node.error(Message("This text opens {{ and does not close it."))
    pieces = enumerate(PLACEHOLDER.split(text))
    return tuple(
        parse_expression(piece, node.line) if index % 2 else piece for index, piece in pieces if index % 2 or piece
    )


def _in_words(expression: Expression, scope: Scope, language: str) -> str:
    value = evaluate(expression, scope)
    match expression.tree:
        case ast.Call(ast.Name("money"), [_, *given]) if isinstance(value, int | Decimal):  # an erasure gives a text
            currency = evaluate(replace(expression, tree=given[0]), scope) if given else "EUR"
            return Amount.of(value, currency).in_language(reading_locale(language))
    return scope.label(expression, value, language) or format_value(value, language)


def format_value(value: Value, language: str) -> str:
    if type(value) is str:
        return value
    from babel import dates, numbers

    match value:
        case None:
            return ""
        case bool():
            return (Message("Yes") if value else Message("No")).in_language(language)
        case Decimal():
            places = max(0, -int(value.as_tuple().exponent))
            pattern = "#,##0" + ("." + "0" * min(places, 6) if places else "")
            too_long = value.adjusted() > 20
            return format(value, "f") if too_long else numbers.format_decimal(value, pattern, reading_locale(language))
        case datetime(tzinfo=None):
            at = dates.format_time(value.time(), "short", locale=reading_locale(language))
            return Message("%(day)s at %(hour)s", day=format_value(value.date(), language), hour=at).in_language(
                language
            )
        case date():
            return _format_day(date(value.year, value.month, value.day), language)
        case File():
            return value.name
        case RowCopy():
            return value.labels.get(language) or format_value(value.get("label"), language)
        case list() | dict():
            parts = value.values() if isinstance(value, dict) else value
            return ", ".join(filter(None, (format_value(part, language) for part in parts)))
    return str(value)


@lru_cache(maxsize=1024)
def _format_day(day: date, language: str) -> str:
    from babel import dates

    words = dates.format_date(day, "long", reading_locale(language))
    return re.sub(r"^1\b", "1er", words) if language.partition("_")[0] == "fr" else words


def join_entries(entries: Iterable[str]) -> str:
    """Join with commas. An entry that holds one is quoted, so that two different lists never read the same."""
    return ", ".join('"' + each.replace('"', '""') + '"' if re.search('^"|, ', each) else each for each in entries)


def reading_locale(language: str) -> str:
    """Give the locale in which values are shown. English dates are day first, as they are typed."""
    return "en_GB" if language == "en" else language
