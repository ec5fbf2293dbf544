"""The words by which a case can be found."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from portal.store.database import execute, insert_unless_present, table
from portal.store.models.cases import WordRow
from portal.workflow.values import File, Value

MOST_WORDS = 500
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d"})


def words_of(text: str) -> list[str]:
    """Without accents or capitals, so that "zoe lefevre" finds "Zoé Lefèvre"."""
    folded = unicodedata.normalize("NFKD", text).casefold().translate(_LIGATURES)
    bare = folded if folded.isascii() else "".join(letter for letter in folded if not unicodedata.combining(letter))
    return [word[:40] for word in re.findall(r"[^\W_]{2,}", bare)]


def index_answers(case_id: int, answers: Iterable[Value]) -> None:
    words = list(dict.fromkeys(word for text in _texts(list(answers)) for word in words_of(text)))[:MOST_WORDS]
    if words:
        execute(insert_unless_present(table(WordRow)), [{"word": word, "case_id": case_id} for word in words])


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value, str | File):
        yield value if isinstance(value, str) else value.name
    elif isinstance(value, list):
        for entry in value:
            yield from _texts(entry)
    elif isinstance(value, dict):
        yield from _texts([entry for name, entry in value.items() if name != "outcome"])
