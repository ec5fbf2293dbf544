"""PDFs, drawn by Typst (the `pdf` extra) from a tree of plain strings."""

import hashlib
import importlib.util
import json
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from flask import current_app

from portal import current
from portal.delivery import typst_process
from portal.errors import Refusal, Unavailable, needs_extra
from portal.i18n import Message
from portal.markdown import PICTURE_LINE
from portal.workflow.templates import MOST_HEIGHT, Picture

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

log = logging.getLogger(__name__)

Node = str | dict[str, Any]

MOST_LINES = 6_000
CPU_SECONDS = 20
MEMORY_BYTES = 1_000_000_000
DEADLINE_SECONDS = 45
QUEUE_SECONDS = 15
# How many PDFs one process draws at a time.
_drawing = threading.BoundedSemaphore(2)
_LINE_LENGTH = 60


class TooLarge(Refusal):
    """The PDF is past its bound on length, time or memory. Trying again would not help."""

    def __init__(self) -> None:
        super().__init__(Message("This is too long to be made into a PDF."))


@dataclass(frozen=True)
class Sheet:
    """What frames the content: the issuer heads each page, and the footer stands beside the page number."""

    title: str
    language: str
    issuer: str = ""
    footer: str = ""
    logo: bytes = b""
    contact: str = ""
    colour: str = "#969696"  # of the rule under the letterhead
    pictures: Mapping[str, Picture] = field(default_factory=dict)  # by the name on their PICTURE_LINE
    qr_code: Picture | None = None


@dataclass(frozen=True)
class Section:
    heading: str
    lines: Sequence[tuple[str, str]]


def is_available() -> bool:
    return importlib.util.find_spec("typst") is not None


def from_sections(sheet: Sheet, sections: Sequence[Section]) -> bytes:
    """Draw the title, then each section as label and value lines. A section's heading may be empty."""
    blocks = [_node("heading", [sheet.title], level=1)]
    for section in _within_bounds(sections, sheet.language):
        if section.heading:
            blocks.append(_node("heading", [section.heading], level=2))
        cells = [cell for label, value in section.lines for cell in (_node("strong", [label]), value)]
        if cells:
            blocks.append(_node("lines", cells))
    return _compile(sheet, blocks)


def _within_bounds(sections: Sequence[Section], language: str) -> Iterator[Section]:
    """Anyone can send a form of a million lines, which would take gigabytes to draw."""
    room = MOST_LINES
    for section in sections:
        for place, (label, value) in enumerate(section.lines):
            room -= _count_lines(label + value)
            if room < 0:
                notice = Message("The rest is too long for this PDF. All of it can be read online.")
                yield Section(section.heading, [*section.lines[:place], ("…", notice.in_language(language))])
                return
        yield section


def _count_lines(text: str) -> int:
    return 1 + text.count("\n") + len(text) // _LINE_LENGTH


def from_markdown(sheet: Sheet, markdown: str) -> bytes:
    """Draw a whole text, or raise TooLarge. The title heads the page unless the text begins with a heading."""
    if _count_lines(markdown) > MOST_LINES:
        raise TooLarge
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    parser, blocks = MarkdownIt("js-default").disable("image"), list[Node]()
    for place, piece in enumerate(PICTURE_LINE.split(markdown)):
        if place % 2 == 0:
            blocks += map(_convert, SyntaxTreeNode(parser.parse(piece)).children)
        elif picture := sheet.pictures.get(piece):
            blocks.append(_picture("picture", picture))
    if not any(isinstance(each, dict) and each.get("level") == 1 for each in blocks[:1]):
        blocks.insert(0, _node("heading", [sheet.title], level=1))
    return _compile(sheet, [*blocks, _picture("qr_code", sheet.qr_code)] if sheet.qr_code else blocks)


def _picture(kind: str, picture: Picture) -> Node:
    if not picture.content:
        return _node("paragraph", [f"[{picture.description}]"])
    size = {"width": picture.width, "most_height": MOST_HEIGHT}
    return _node(kind, [picture.description], file=_file_name(picture), **size)


def _file_name(picture: Picture) -> str:
    return hashlib.sha256(picture.content).hexdigest()


def _convert(source: "SyntaxTreeNode") -> Node:
    match source.type:
        case "text" | "code_inline":
            return source.content
        case "fence" | "code_block":
            return _node("paragraph", [source.content])
        case "softbreak":
            return " "
        case "hardbreak":
            return "\n"
        case "table":
            rows = [row for part in source.children for row in part.children]
            return _node(
                "table", [_convert(cell) for row in rows for cell in row.children], columns=len(rows[0].children)
            )
    children = [_convert(child) for child in source.children]
    match source.type:
        case "heading":
            return _node("heading", children, level=int(source.tag[1]))
        case "ordered_list":
            return _node("ordered_list", children, start=int(source.attrs.get("start", 1)))
        case "link":
            return _node("link" if source.attrs["href"] else "inline", children, href=source.attrs["href"])
    return _node(source.type, children)


def _node(kind: str, children: Sequence[Node], **details: object) -> Node:
    return {"kind": kind, "children": children, **details}


def _compile(sheet: Sheet, blocks: Sequence[Node]) -> bytes:
    if not is_available():
        raise Unavailable(needs_extra("pdf"))
    data: dict[str, Any] = {name: value for name, value in vars(sheet).items() if isinstance(value, str)}
    data |= {"language": sheet.language.split("_")[0], "logo": list(sheet.logo), "blocks": blocks}
    assert current_app.jinja_loader
    template = current_app.jinja_loader.get_source(current_app.jinja_env, "pdf/page.typ")[0]
    fonts = [str(folder) for folder in [current.settings().data_dir / "fonts"] if folder.is_dir()]
    request = {"template": template, "data": data, "fonts": fonts, "seconds": CPU_SECONDS, "bytes": MEMORY_BYTES}
    drawn = [each for each in (*sheet.pictures.values(), sheet.qr_code) if each]
    with TemporaryDirectory(prefix="portal-pictures-") if drawn else nullcontext() as folder:
        for each in drawn:
            Path(str(folder), _file_name(each)).write_bytes(each.content)
        child = _run_typst(json.dumps({**request, "pictures": folder}).encode())
    if child.returncode < 0:  # a signal, from one of its bounds
        raise TooLarge
    if child.returncode == typst_process.NOT_ACCESSIBLE:
        log.warning("A PDF is not PDF/UA: a character has no font, a heading level is skipped or the logo is damaged")
    elif child.returncode:
        raise RuntimeError(f"Typst ended with status {child.returncode}. Check the template pdf/page.typ.")
    return child.stdout


def _run_typst(request: bytes) -> subprocess.CompletedProcess[bytes]:
    command = [sys.executable, "-P", typst_process.__file__]
    # Portal's own variables hold its secrets.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PORTAL_")}
    variables["RAYON_NUM_THREADS"] = "1"  # so that the bound on memory does not depend on the number of cores
    if _drawing.acquire(timeout=QUEUE_SECONDS):
        try:
            child = subprocess.run(command, input=request, capture_output=True, env=variables, timeout=DEADLINE_SECONDS)
            # A service that is being stopped passes these on. They say nothing of the document.
            if -child.returncode not in (signal.SIGTERM, signal.SIGINT):
                return child
        except subprocess.TimeoutExpired:
            log.warning("A PDF was not drawn within %s seconds", DEADLINE_SECONDS)
        finally:
            _drawing.release()
    raise Unavailable(Message("The server is too busy to make this PDF. Try again in a moment."))
