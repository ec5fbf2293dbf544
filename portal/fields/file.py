"""One file, or several."""

import re
from decimal import Decimal
from urllib.parse import quote

from portal.fields import keys, limits
from portal.fields.base import Field, FieldType
from portal.fields.bound import BoundField
from portal.fields.parsing import WRONG_TYPE, Mistake, Source
from portal.i18n import Message
from portal.workflow.evaluation import Scope
from portal.workflow.keys import FLAG, STRING, Key, for_example, list_of
from portal.workflow.nodes import Node
from portal.workflow.values import File, Value, files_in

TOO_MANY = Message("Too many files: the limit is %(limit)s.")


def _read_size(node: Node) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]{1,3})?) ?([kmg])[bo]", node.string().lower())):
        raise node.error(Message("Write a size here, such as 500 kB or 20 MB."))
    return int(Decimal(found[1]) * 1000 ** (1 + "kmg".index(found[2])))


_SIZE, _EXTENSION = STRING.but(read=_read_size), STRING.but(read=lambda node: node.string().lower().lstrip("."))


class Files(FieldType):
    name, label, control, stores = "file", Message("File"), "files", File
    own_keys = (
        keys.REQUIRED,
        Key("multiple", FLAG, "Takes several files.", Message("Allow several files"), default=False),
        keys.bounds(Message("In files."))[1],
        Key("max_size", _SIZE, "Such as 5 MB.", Message("Largest file"), hint=for_example("5 MB"), is_rare=True),
        Key(
            "accept",
            list_of(_EXTENSION),
            "File extensions.",
            Message("Kinds of file accepted"),
            default=(),
            is_rare=True,
            hint=for_example("pdf"),
        ),
    )
    missing = Message("Choose a file.")
    takes_files = True

    def load(self, bound: BoundField, value: Value) -> None:
        files = value if isinstance(value, list) else [] if value is None else [value]
        # A scenario gives a new file by its name alone.
        if not all(isinstance(each, File | str if bound.context.source is Source.SCENARIO else File) for each in files):
            raise Mistake(WRONG_TYPE)
        is_refused = bound.context.fixes and bound.context.fixes.refused_files(bound.name)
        # A draft from before the file was sent back still lists it.
        earlier = files_in(bound.context.fixes.earlier) if bound.context.fixes and is_refused else []
        new = (each for each in files if each not in earlier)
        bound.files = [File(quote(each), each, 1) if isinstance(each, str) else each for each in new]
        if bound.is_shown and bound.context.attachments and not bound.is_locked:
            bound.context.attachments.receive(bound)

    def read(self, bound: BoundField) -> Value:
        if bound.refusal:
            raise Mistake(bound.refusal.message)
        if len(bound.files) > most_files(bound):
            bound.refuse(TOO_MANY.with_values(limit=most_files(bound)))
        if not bound.files:
            return None if bound.is_required else _kept(bound) or None
        return [*_kept(bound), *bound.files] if bound.spec.settings["multiple"] else bound.files[0]

    def advice(self, bound: BoundField) -> Message:
        size = format_size(largest_size(bound))
        advice = Message("Up to %(size)s.", size=size)
        if bound.spec.settings["multiple"]:
            advice = Message("Up to %(most)s files of %(size)s each.", most=most_files(bound), size=size)
        if accept := bound.spec.settings["accept"]:
            return Message("Format: %(kinds)s. %(size)s", kinds=", ".join(accept).upper(), size=advice)
        return advice

    def format(self, field: Field, value: File, language: str, scope: Scope | None) -> str:
        return value.name

    def samples(self, bound: BoundField, literals: list[Value]) -> list[Value]:
        return [[File("", "file", 1)] if bound.spec.settings["multiple"] else File("", "file", 1)]

    def are_samples_guessed(self, field: Field) -> bool:
        return True


def most_files(bound: BoundField) -> int:
    if not bound.spec.settings["multiple"]:
        return 1
    return max(1, (bound.limit(bound.spec.max, int) or limits.FILES_PER_FIELD) - len(_kept(bound)))


def _kept(bound: BoundField) -> list[File]:
    return bound.context.fixes.kept_files(bound.name) if bound.context.fixes else []


def largest_size(bound: BoundField) -> int:
    return bound.spec.max_size or (
        bound.context.attachments.max_size if bound.context.attachments else limits.FILE_BYTES
    )


def format_size(size: int) -> Message:
    if size < 1_000_000:
        return Message("%(size)s kB", size=max(1, round(size / 1000)))
    # Kilobytes keep a limit such as 2.5 MB exact without a decimal mark, which would need the reader's language.
    return Message("%(size)s kB", size=size // 1000) if size % 10**6 else Message("%(size)s MB", size=size // 10**6)
