"""The values that answers hold, and their two JSON forms: exact for storage, plain for other programs."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Any, TypeAlias

from portal.workflow import limits

# None, bool, int, Decimal, str, date, datetime, File, or lists and dicts of these.
Value: TypeAlias = Any
Answers: TypeAlias = dict[str, Value]

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class File:
    """An upload. `key` names it in storage; `name` is what its sender called it."""

    key: str
    name: str
    size: int
    sha256: str = field(default="", compare=False)  # of its content. The uploads of release 1.0.0 have none.


class RowCopy(dict[str, Value]):
    """A table's row as it was when a case used it. In words it is its label, and never its other columns."""

    def __init__(self, values: Mapping[str, Value], table: str, labels: Mapping[str, str] | None = None) -> None:
        super().__init__(values)
        self.table, self.labels = table, dict(labels or {})  # by language, where that is not its `label`

    def but(self, changes: Mapping[str, Value]) -> "RowCopy":
        return RowCopy({**self, **changes}, self.table, self.labels)


class Deferred:
    """An answer that is settled only when an expression reads it. `portal check` explores with these."""

    def value(self) -> Value:
        raise NotImplementedError


_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def dumps(value: Value) -> str:
    """Write JSON that keeps each value's type, so that reading it back needs no definition."""
    return _ENCODER.encode(_tagged(value))


def loads(text: str) -> Value:
    return (_TAGGED_JSON if '"$' in text else _PLAIN_JSON).raw_decode(text)[0]


def _tagged(value: Value) -> Any:
    match value:
        case Decimal():
            return {"$decimal": format(value, "f")}
        case datetime():
            return {"$moment": value.isoformat()}
        case date():
            return {"$date": value.isoformat()}
        case File():
            return {"$file": plain(value)}
        case RowCopy():
            return {"$row": _tagged(dict(value)), "table": value.table, "labels": value.labels}
        case list():
            return [_tagged(entry) for entry in value]
        case dict():
            return {f"${key}" if key.startswith("$") else key: _tagged(entry) for key, entry in value.items()}
    return value


_READERS: dict[str, Callable[[Any], Value]] = {
    "$decimal": Decimal,
    "$moment": datetime.fromisoformat,
    "$date": date.fromisoformat,
    "$file": lambda parts: File(**parts),
}


def _untagged(stored: dict[str, Any]) -> Value:
    """Read one JSON object, whose entries have been read."""
    for key in stored:
        if "$" not in key:
            continue
        if key in _READERS:
            return _READERS[key](stored[key])
        if key == "$row":
            return RowCopy(stored[key], stored["table"], stored["labels"])
        return {key.removeprefix("$"): entry for key, entry in stored.items()}
    return stored


_PLAIN_JSON, _TAGGED_JSON = json.JSONDecoder(), json.JSONDecoder(object_hook=_untagged)


def plain(value: Value) -> Any:
    """Convert a value for exports and the API: decimals as strings, dates in ISO form."""
    match value:
        case Decimal():
            return format(value, "f")
        case date():
            return value.isoformat()
        case File():
            return {name: part for name, part in asdict(value).items() if part or name != "sha256"}
        case list():
            return [plain(entry) for entry in value]
        case dict():
            return {key: plain(entry) for key, entry in value.items()}
    return value


def adopt(value: object, depth: int = 0) -> Value:
    """Turn what outside code returned into a value, or raise ValueError."""
    if depth > limits.NESTING:
        raise ValueError(f"nested more than {limits.NESTING} levels deep")
    match value:
        case None | bool() | date():
            return value
        case int() | float() | Decimal():
            number = Decimal(repr(value)) if isinstance(value, float) else Decimal(value)
            if not number.is_finite() or abs(number.adjusted()) >= limits.NUMBER_DIGITS:
                raise ValueError("a number is out of range")
            return value if isinstance(value, int) else number
        case str():
            return storable(value)
        case list() | tuple():
            return [adopt(entry, depth + 1) for entry in value]
        case Mapping():
            return {storable(str(key)): adopt(entry, depth + 1) for key, entry in value.items()}
    raise ValueError(f"{type(value).__name__} cannot be an answer")


def storable(text: str) -> str:
    """Remove the characters that a database refuses."""
    return _UNSTORABLE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Put a space in place of each control character, line breaks included."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def values_at(value: Value, path: Sequence[str]) -> Iterator[Value]:
    """Yield what is found by following these names, in every row on the way."""
    if not path:
        yield value
    elif isinstance(value, list):
        yield from (each for row in value for each in values_at(row, path))
    elif isinstance(value, dict):
        yield from values_at(value.get(path[0]), path[1:])


def files_in(value: Value) -> list[File]:
    if isinstance(value, File):
        return [value]
    entries = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [file for entry in entries for file in files_in(entry)]
