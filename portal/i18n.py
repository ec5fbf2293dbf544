"""Catalogues, and messages that are put into a language only when someone reads them."""

import codecs
import gettext
import io
import logging
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self

from portal.assets import TRANSLATIONS

log = logging.getLogger(__name__)

SOURCE_LANGUAGE = "en"

_folders = [TRANSLATIONS]


def add_catalogues(folder: Path) -> None:
    """Let a site add a language, or reword ours, from a folder of its own."""
    if folder.is_dir() and folder not in _folders:
        _folders.append(folder)
        languages.cache_clear()
        catalogue.cache_clear()


@cache
def languages() -> tuple[str, ...]:
    found = {file.parents[1].name for folder in _folders for file in folder.glob("*/LC_MESSAGES/*.po")}
    return (SOURCE_LANGUAGE, *sorted(found - {SOURCE_LANGUAGE}))


@cache
def catalogue(language: str) -> gettext.NullTranslations:
    from babel.support import Translations

    merged = Translations()
    for folder in _folders:
        for file in sorted(folder.glob(f"{language}/LC_MESSAGES/*.po")):
            part = Translations(io.BytesIO(compiled(file)))
            merged.merge(part)
            merged.plural = part.plural
    return merged


def compiled(source: Path) -> bytes:
    """A catalogue in binary form. Wheels ship it ready; a checkout or a site's own folder need not."""
    ready = source.with_suffix(".mo")
    if ready.exists():
        return ready.read_bytes()
    from babel.messages import mofile, pofile

    binary = io.BytesIO()
    # Babel would take a byte order mark for part of the first line, and pair the next messages wrongly.
    messages = pofile.read_po(io.BytesIO(source.read_bytes().removeprefix(codecs.BOM_UTF8)))
    for message, errors in () if source.is_relative_to(TRANSLATIONS) else messages.check():
        # A site's mistyped placeholder would break every page that has the message.
        log.warning("%s:%s: this translation is not used: %s", source, message.lineno, errors[0])
        message.flags.add("fuzzy")
    mofile.write_mo(binary, messages)
    return binary.getvalue()


class Message:
    """A translatable sentence with its values, for code that does not know who will read it."""

    def __init__(self, template: str, /, **values: object) -> None:
        self.template, self.values = template, values

    def with_values(self, /, **values: object) -> Self:
        return type(self)(self.template, **values)

    def in_language(self, language: str) -> str:
        template = self.template if language == SOURCE_LANGUAGE else catalogue(language).gettext(self.template)
        values = {
            name: value.in_language(language) if isinstance(value, Message) else value
            for name, value in self.values.items()
        }
        return template % values if values else template

    def to_json(self) -> dict[str, Any]:
        values = {
            name: value.to_json() if isinstance(value, Message) else str(value) for name, value in self.values.items()
        }
        return {"template": self.template, "values": values}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        values = {
            name: cls.from_json(value) if isinstance(value, dict) else value for name, value in stored["values"].items()
        }
        return cls(stored["template"], **values)

    def __str__(self) -> str:
        return self.in_language(SOURCE_LANGUAGE)

    def __repr__(self) -> str:
        return f"Message({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and (self.template, self.values) == (other.template, other.values)

    def __hash__(self) -> int:
        return hash(self.template)


def pick(variants: Mapping[str, str], language: str) -> str:
    """An author's text in the reader's language, or else in the first one that the author wrote."""
    return variants.get(language) or variants.get(language.split("_")[0]) or next(iter(variants.values()), "")
