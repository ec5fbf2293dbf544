"""What the designer calls the keys and words of the file."""

from collections.abc import Iterable, Iterator

from portal.fields.registry import field_types
from portal.i18n import Message
from portal.loader.settings import WORKFLOW_KEYS
from portal.loader.steps import every_step_key
from portal.workflow.keys import Key

UNITS = {
    "d": Message("days"),
    "business days": Message("business days"),
    "w": Message("weeks"),
    "months": Message("months"),
    "years": Message("years"),
    "h": Message("hours"),
    "m": Message("minutes"),
    "s": Message("seconds"),
}


def key_labels() -> dict[str, Message]:
    """Give each key's label, by its name and by its dotted path. Where a name has several, the outermost wins."""
    declared = [*WORKFLOW_KEYS, *every_step_key(), *(key for kind in field_types().values() for key in kind.keys)]
    found = sorted(_labels(declared), key=lambda each: len(each[0]), reverse=True)
    return {name: label for path, label in found for name in (path[-1], ".".join(path))}


def _labels(keys: Iterable[Key], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Message]]:
    for key in keys:
        if key.label:
            yield (*path, key.name), key.label
        if isinstance(key.syntax.keys, tuple):
            yield from _labels(key.syntax.keys, (*path, key.name))
