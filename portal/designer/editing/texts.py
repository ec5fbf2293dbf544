"""An author's texts as the file holds them: one string, or one for each language."""

import re
from collections.abc import Iterator

from portal.designer.editing.outline import Data, Path
from portal.i18n import Message, languages

_TEXT = re.compile(
    r"title|description|steps/[^/]+/(title|description|status|confirmation|(mail|notify)/(subject|body)|outcomes/[^/]+"
    r"|rules/message|document/(title|body/text)|form(/fields)*/(label|hint|message|text|row_label|options/[^/]+))"
)


def everywhere(message: Message) -> dict[str, str]:
    return {language: message.in_language(language) for language in languages()}


def missing_languages(text: Data) -> list[str]:
    """One string for everyone is translated into no language, unless it holds no word."""
    if isinstance(text, dict):
        return [language for language in languages() if not text.get(language)]
    return list(languages()) if text and re.search(r"[^\W\d]", re.sub(r"\{\{.*?\}\}", "", text)) else []


def is_untranslated(field: dict[str, Data]) -> bool:
    """Whether one of a field's own texts lacks a language. The fields inside it speak for themselves."""
    own = {key: value for key, value in field.items() if key != "fields"}
    return any(missing_languages(text) for _, text in every_text(own, place="steps/any/form"))


def every_text(data: Data, path: Path = (), place: str = "") -> Iterator[tuple[Path, Data]]:
    is_paragraph = place.endswith("/document/body") and not isinstance(data, list) and "text" not in _keys(data)
    if data and (is_paragraph or _TEXT.fullmatch(place)):
        yield path, data
    elif isinstance(data, list):
        for index, entry in enumerate(data):
            yield from every_text(entry, (*path, index), place)
    elif isinstance(data, dict) and place != "scenarios":
        for key, value in data.items():
            yield from every_text(value, (*path, key), f"{place}/{key}".lstrip("/"))


def _keys(data: Data) -> list[str]:
    return list(data) if isinstance(data, dict) else []
