"""Promises about the source itself, which no database can affect."""

import ast
import re
import runpy
from pathlib import Path

import pytest

from portal.store.models.cases import CaseRow, TokenRow

ROOT = Path(__file__).parents[2]
WRITING_CALLS = {"values", "ordered_values", "update", "execute", "on_conflict_do_update", "on_duplicate_key_update"}


def writes_state(node):
    if isinstance(node, ast.Constant):
        return bool(re.search(r"(?is)\bUPDATE\s+\W?(cases|tokens)\b.*\bstate\W?\s*=", str(node.value)))
    if not isinstance(node, ast.Call) or ast.unparse(node.func).rpartition(".")[2] not in WRITING_CALLS:
        return False
    keys = [key for argument in node.args for each in ast.walk(argument) for key in getattr(each, "keys", ()) if key]
    names = [keyword.arg or "" for keyword in node.keywords] + [ast.unparse(key).strip("'") for key in keys]
    is_sql = re.search(r"\b(execute|update|values)\(", ast.unparse(node)) and not ast.unparse(node).startswith("run.")
    return bool(is_sql) and any(name.rpartition(".")[2] == "state" for name in names)


def state_writes(source):
    return [node.lineno for node in ast.walk(ast.parse(source)) if writes_state(node)]


@pytest.mark.parametrize(
    "source",
    [
        "update(CaseRow).values(state='completed')",
        "_LOCK.values({CaseRow.state: 'completed'})",
        "execute(_CHANGE, {'case': 1, 'state': 'done'})",
        "query.update({'state': 'done'})",
        "text('UPDATE tokens SET step = 1, state = 2')",
    ],
)
def test_the_check_knows_each_way_to_write_a_state(source):
    assert state_writes(source)


def test_only_transition_writes_a_state():
    """No other layer than the store has SQL."""
    found = {file.name for file in ROOT.glob("portal/store/**/*.py") if state_writes(file.read_text())}
    assert found <= {"transition.py"}


def test_only_the_store_builds_a_statement_that_writes():
    outside = [file for file in ROOT.glob("portal/**/*.py") if not file.is_relative_to(ROOT / "portal/store")]
    writing = re.compile(r"^\s*(import sqlalchemy|from sqlalchemy\S* import .*\b(update|insert|text)\b)", re.MULTILINE)
    assert [file.name for file in outside if writing.search(file.read_text())] == []


@pytest.mark.parametrize("model", [CaseRow, TokenRow])
def test_a_model_refuses_a_plain_assignment_of_its_state(model):
    with pytest.raises(AttributeError, match="transition"):
        model().state = "done"


def test_every_message_exists_in_french():
    script = runpy.run_path(ROOT / "scripts/check_catalogues.py")
    french = script["french_messages"]()
    assert [message for message in script["used_messages"]([]) if not all(french.get(message, [""]))] == []


def defined_tests():
    files = (ROOT / "tests").rglob("test_*.py")
    return {name: file for file in files for name in re.findall(r"def (test_\w+)", file.read_text())}


def test_the_list_of_guards_is_in_step_with_the_source():
    for guard in runpy.run_path(ROOT / "scripts/remove_guards.py")["listed_guards"]():
        ast.parse(guard.removed_from((ROOT / guard.file).read_text()))
        file, *_, name = guard.test_id.split("::")
        assert f"def {name}(" in (ROOT / file).read_text()


def test_each_promise_in_the_docs_names_tests_that_exist():
    pages = (ROOT / "docs/guarantees.md").read_text() + (ROOT / "tests/guarantees/README.md").read_text()
    promises = re.findall(r"^\| (\d+) \|(.*)", pages, re.MULTILINE)
    assert [int(number) for number, _ in promises] == list(range(1, len(promises) + 1))
    defined = defined_tests()
    for number, row in promises + re.findall(r"^\| (\d+\u2013\d+) \|(.*)", pages, re.MULTILINE):
        named = re.findall(r"`(test_\w+)`", row)
        assert named and [name for name in named if name not in defined] == [], number
