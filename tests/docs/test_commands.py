"""The commands that the manual shows are run, and the references leave nothing out."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import openpyxl
import pytest

from tests.release.surface import commands, settings
from tests.support.processes import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
GUIDES = {"docs/tutorial.md": "room.yaml", "docs/fr/demarrage.md": "salle.yaml"}
# The install is run by .ci/smoke, and the server by tests/operations.
ELSEWHERE = ("python3 -m venv", ". venv", "pip install", "portal serve", "make ", "PORTAL_LANGUAGE=fr make")


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL)


def edited(text, block):
    """A guide gives a whole file, then a line to change in it or something to add."""
    if not text or block.count("\n") > 1:
        return text + block
    changed, count = re.subn(re.escape(block.partition(",")[0]) + ".*\n", block, text)
    assert count == 1
    return changed


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_works_word_for_word(guide, tmp_path):
    file, printed = tmp_path / GUIDES[guide], ""
    file.touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PORTAL_")}
    for kind, block in blocks(ROOT / guide):
        if kind == "yaml":
            file.write_text(edited(file.read_text(), block))
            continue
        lines = [line for line in block.splitlines() if not line.startswith(ELSEWHERE)]
        script = "\n".join([f'portal() {{ PYTHONPATH="{ROOT}" "{sys.executable}" -m portal "$@"; }}', *lines])
        done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        printed += done.stdout + done.stderr
    assert f"/f/{file.stem}" in printed
    assert ("alone would fire the join" in printed) == (file.stem == "room")


def shown_commands(page):
    lines = (line.removeprefix("$ ") for kind, block in blocks(page) if kind != "yaml" for line in block.splitlines())
    return [line for line in lines if line.startswith("portal ") and not line.startswith(ELSEWHERE)]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if shown_commands(page) and str(page.relative_to(ROOT)) not in GUIDES],
    ids=lambda page: page.name,
)
def test_the_commands_of_a_page_run(page, portal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    portal.run("publish", shutil.copy(ROOT / "examples" / "travel.yaml", tmp_path))
    for kind, block in blocks(page):
        if kind == "csv":
            (tmp_path / "weeks.csv").write_text(block)
        elif kind == "yaml" and page.stem == "teams":
            portal.publish(block)
    survey = openpyxl.Workbook()
    survey.active.title = "survey"
    for row in (["type", "name", "label"], ["text", "street", "Street"]):
        survey.active.append(row)
    survey.save("survey.xlsx")

    for line in shown_commands(page):
        command, _, saved = line.partition("#")[0].partition(">")
        if command.startswith("portal restore"):
            monkeypatch.setenv("PORTAL_DATA_DIR", str(tmp_path / "restored"))
        result = portal.run(*shlex.split(command)[1:], stdin="a passphrase for the manual")
        if saved:
            (tmp_path / saved.strip()).write_bytes(result.stdout_bytes)


def test_every_command_flag_and_setting_is_in_its_reference():
    reference = (ROOT / "docs" / "commands.md").read_text()
    assert [word for name, flags in commands().items() for word in (name, *flags) if word not in reference] == []
    reference = (ROOT / "docs" / "settings.md").read_text()
    assert [name for name in settings() if f"`{name}`" not in reference] == []
