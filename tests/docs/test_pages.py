"""The manual's links lead somewhere, its index is whole, and its labels are those of the pages."""

import re

from babel.messages.pofile import read_po

from tests.support.processes import ROOT

MANUAL = sorted(ROOT.glob("docs/**/*.md"))
# In these pages, bold type is kept for what the screen says.
LABELLED = ["inbox.md", "cases.md", "messages.md", "keeping-tables.md", "data.md", "designer.md"]


def prose(page):
    return re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)


def links(page):
    """Gives each local link as its file and its anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


def test_no_link_is_broken():
    broken = [
        (page.name, file.name, anchor)
        for page in [*MANUAL, *ROOT.glob("*.md"), ROOT / "tests/guarantees/README.md"]
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_index_leads_to_every_page():
    index = ROOT / "docs" / "README.md"
    assert set(MANUAL) - {file for file, _ in links(index)} == {index}


def test_a_label_in_bold_is_one_that_the_pages_have():
    with (ROOT / "translations/fr/LC_MESSAGES/messages.po").open("rb") as file:
        messages = [message for message in read_po(file) if not message.pluralizable]
    english = {" ".join(message.id.split()) for message in messages}
    french = {" ".join(message.string.split()) for message in messages}
    pages = {ROOT / "docs" / name: english for name in LABELLED} | dict.fromkeys(ROOT.glob("docs/fr/*.md"), french)
    unknown = [
        (page.name, label)
        for page, known in pages.items()
        for bold in re.findall(r"\*\*(.*?)\*\*", prose(page), re.DOTALL)
        for label in " ".join(bold.split()).split(" → ")
        if label not in known
    ]
    assert unknown == []
