"""PDFs, drawn by Typst (the `pdf` extra) from a tree of plain strings."""

import importlib.util
import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flask import current_app

from portal import current
from portal.errors import Unavailable, needs_extra
from portal.i18n import Message

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode
    from typst import Fonts

log = logging.getLogger(__name__)

Node = str | dict[str, Any]

MOST_LINES = 6_000
_LINE_LENGTH = 60
# Typst lets a word run off the page rather than break it.
_LONG_WORD = re.compile(r"\S{40}(?=\S)")


@dataclass(frozen=True)
class Sheet:
    """What frames the content: the issuer heads each page, and the footer stands beside the page number."""

    title: str
    language: str
    issuer: str = ""
    footer: str = ""
    logo: bytes = b""


@dataclass(frozen=True)
class Section:
    heading: str
    lines: Sequence[tuple[str, str]]


def is_available() -> bool:
    return importlib.util.find_spec("typst") is not None


def from_sections(sheet: Sheet, sections: Sequence[Section]) -> bytes:
    """The title, then each section as label and value lines. A section's heading may be empty."""
    blocks = [_node("heading", [sheet.title], level=1)]
    for section in _within_bounds(sections, sheet.language):
        if section.heading:
            blocks.append(_node("heading", [section.heading], level=2))
        cells = [cell for label, value in section.lines for cell in (_node("strong", [label]), _breakable(value))]
        if cells:
            blocks.append(_node("lines", cells))
    return _compile(sheet, blocks)


def _within_bounds(sections: Sequence[Section], language: str) -> Iterator[Section]:
    """Anyone can send a form of a million lines, which would take gigabytes to draw."""
    room = MOST_LINES
    for section in sections:
        for place, (label, value) in enumerate(section.lines):
            text = label + value
            room -= 1 + text.count("\n") + len(text) // _LINE_LENGTH
            if room < 0:
                notice = Message("The rest is too long for this PDF. All of it can be read online.")
                yield Section(section.heading, [*section.lines[:place], ("…", notice.in_language(language))])
                return
        yield section


def from_markdown(sheet: Sheet, markdown: str) -> bytes:
    """The title heads the page unless the text begins with a heading of its own."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    tree = SyntaxTreeNode(MarkdownIt("js-default").disable("image").parse(markdown))
    blocks = [_convert(child) for child in tree.children]
    if not tree.children or tree.children[0].tag != "h1":
        blocks.insert(0, _node("heading", [sheet.title], level=1))
    return _compile(sheet, blocks)


def _convert(source: "SyntaxTreeNode") -> Node:
    match source.type:
        case "text" | "code_inline":
            return _breakable(source.content)
        case "fence" | "code_block":
            return _node("paragraph", [_breakable(source.content)])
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


def _breakable(text: str) -> str:
    return _LONG_WORD.sub("\\g<0>\u200b", text)


def _compile(sheet: Sheet, blocks: Sequence[Node]) -> bytes:
    if not is_available():
        raise Unavailable(needs_extra("pdf"))
    import typst

    language = sheet.language.split("_")[0]
    data = {
        "title": sheet.title,
        "issuer": sheet.issuer,
        "footer": sheet.footer,
        "language": language,
        "blocks": blocks,
    }
    assert current_app.jinja_loader
    source = current_app.jinja_loader.get_source(current_app.jinja_env, "pdf/page.typ")[0].encode()
    fonts = _fonts(current.settings().data_dir / "fonts")

    def draw(logo: bytes, *standards: Any) -> bytes:
        inputs = {"data": json.dumps({**data, "logo": list(logo)})}
        document: bytes = typst.compile(source, sys_inputs=inputs, font_paths=fonts, pdf_standards=list(standards))
        return document

    try:
        return draw(sheet.logo, "ua-1")
    except typst.TypstError:
        # Its message may quote an answer, so it is not logged.
        log.warning("A PDF is not PDF/UA: a character has no font, a heading level is skipped or the logo is damaged")
    try:
        return draw(sheet.logo)
    except typst.TypstError:
        return draw(b"")


@cache
def _fonts(extra: Path) -> "Fonts":
    import typst

    return typst.Fonts(font_paths=[extra] if extra.is_dir() else [])
