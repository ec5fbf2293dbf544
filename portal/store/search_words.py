"""Splits texts into words. A case is found when each word of a search is the start of one of its words."""

import unicodedata
from collections.abc import Iterator

import regex

from portal.i18n import fold

LONGEST = 40
# These scripts put no space between words, or between a family and a given name, so any few characters are a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc"
_FEW = 3
_WORD = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]++"
_RUNS = regex.compile(rf"[[{_UNSPACED}]&&[\p{{L}}\p{{M}}\p{{N}}]]+", regex.V1)
_COMPOUNDS = regex.compile(rf"{_WORD}(?:['-]{_WORD})*", regex.V1)
# Such as a phone number or a date, which people group in many ways.
_GROUPED_DIGITS = regex.compile(r"(?<![^\W_])[0-9]++(?:[ .()/-]{1,2}+[0-9]++){2,}(?![^\W_])")
# What one person writes in two words and another in one: "Da Silva", "12 bis", "01 000".
_PARTICLE = regex.compile(r"\b(?i:al|ben|d[aeiu]|del|dos|el|l[ae]|ma?c|v[ao]n) (?=\p{Lu})\p{L}++")
_NUMBER_IN_TWO = regex.compile(r"\b[0-9]++ (?:[0-9]++|[a-z]|bis|ter)\b")
_NUMBER_SUFFIX = regex.compile(r"\b[0-9]++([a-z]|bis|ter)\b")
_SAME = {"st": "saint", "saint": "st", "ste": "sainte", "sainte": "ste"}
_OTHER_DIGIT = regex.compile(r"[^\D0-9]")


def words_of(search: str) -> list[str]:
    """Split a search into words without accents or capitals, so that "zoe ndiaye" finds "Zoé N’Diaye"."""
    text = _GROUPED_DIGITS.sub(lambda found: "".join(regex.findall("[0-9]+", found[0])), _prepare(search))
    words = [_without_prefix(word) for found in _COMPOUNDS.findall(text) for word in found.replace("'", "").split("-")]
    words += [run[start : start + _FEW] for run in _RUNS.findall(text) for start in range(0, len(run), _FEW)]
    return list(dict.fromkeys(word[:LONGEST] for word in words))


def words_to_index(text: str) -> Iterator[str]:
    """Yield each word of a text in every spelling that a search may have."""
    names = [_prepare(name).replace(" ", "") for name in _PARTICLE.findall(text)] if " " in text else []
    text = _prepare(text)
    for word in (*_spellings(text), *names):
        yield from (word[:LONGEST], _without_prefix(word)[:LONGEST])
        if word in _SAME:
            yield _SAME[word]
    for run in () if text.isascii() else _RUNS.findall(text):
        yield from (run[start : start + _FEW] for start in range(len(run)))


def _spellings(text: str) -> Iterator[str]:
    for compound in _COMPOUNDS.findall(text):
        if compound.isalnum():
            yield compound
            continue
        joined = compound.replace("'", "")
        yield from (*compound.replace("'", "-").split("-"), *joined.split("-"), joined.replace("-", ""))
        if "'" in compound:
            yield compound.partition("'")[2].replace("'", "").replace("-", "")  # "d'Anne-Marie" without its article
    if any(map(str.isdigit, text)):
        yield from _number_spellings(text)


def _number_spellings(text: str) -> Iterator[str]:
    yield from (number.replace(" ", "") for number in _NUMBER_IN_TWO.findall(text))
    yield from _NUMBER_SUFFIX.findall(text)
    for found in _GROUPED_DIGITS.findall(text):
        groups = regex.findall("[0-9]+", found)
        yield from ("".join(groups[start : start + LONGEST]) for start in range(len(groups) - 2))


def _prepare(text: str) -> str:
    folded = fold(text).replace("(0)", " ").replace("\u2010", "-")
    return str(_OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], 0)), folded))


def _without_prefix(word: str) -> str:
    """Drop what a caller may or may not say: the zeros before a phone number, and the Arabic article."""
    if word.isdigit():
        return word.lstrip("0") or word if len(word) > 8 else word
    return word.removeprefix("\u0627\u0644") if len(word) > 4 else word
