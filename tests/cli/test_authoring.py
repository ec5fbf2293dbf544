"""`portal check`, `test` and `schema`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from portal.cli import main

TRAVEL = (Path(__file__).parents[2] / "examples" / "travel.yaml").read_text()


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, text=TRAVEL, language="en"):
        Path("w.yaml").write_text(text)
        result = CliRunner().invoke(main, arguments, env={"PORTAL_LANGUAGE": language}, catch_exceptions=False)
        assert [path.name for path in tmp_path.iterdir()] == ["w.yaml"]
        return result

    return run


def line_of(words):
    return TRAVEL[: TRAVEL.index(words)].count("\n") + 1


def test_a_sound_file_passes_and_the_states_explored_are_counted(run):
    result = run("check", "--strict", "w.yaml")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.startswith("w.yaml: warnings: 0; states explored: ")


@pytest.mark.parametrize("command", ["check", "test"])
def test_an_error_names_its_line(run, command):
    result = run(command, "w.yaml", text=TRAVEL.replace("to: accepted", "to: acepted", 1))
    assert result.exit_code == 1
    assert result.stderr == f"w.yaml:{line_of('to: accepted')}: There is no step “acepted”. Did you mean “accepted”?\n"


def test_a_warning_fails_only_a_strict_check(run):
    careless = TRAVEL.replace("else: true, withdraw: true", "else: true")
    result = run("check", "w.yaml", text=careless, language="fr")
    assert result.exit_code == 0
    assert f"w.yaml:{line_of('{to: refused')}: avertissement" in result.stderr
    assert run("check", "--strict", "w.yaml", text=careless).exit_code == 1


@pytest.mark.parametrize("command", ["check", "test"])
def test_a_condition_that_would_fail_for_everyone_is_an_error(run, command):
    result = run(command, "w.yaml", text=TRAVEL.replace("request.amount > 500", "request.amount.euros > 500"))
    assert result.exit_code == 1
    assert result.stderr.startswith(f"w.yaml:{line_of('request.amount > 500')}: This can never be worked out.")


def test_scenarios_pass_or_name_the_expectation_that_failed(run):
    assert run("test", "w.yaml").exit_code == 0
    result = run("test", "w.yaml", text=TRAVEL.replace("{parked: [request]}", "{parked: [finance]}"))
    assert result.exit_code == 1
    assert result.stderr.startswith(f"w.yaml:{line_of('{parked: [request]}')}: scenario “")
    assert result.stderr.endswith("parked should be [finance], but is [request].\n")


def test_a_file_without_scenarios_does_not_pass_for_tested(run):
    assert run("test", "w.yaml", text=TRAVEL.partition("scenarios:")[0]).exit_code == 1


def test_the_schema_is_json(run):
    assert json.loads(run("schema").stdout)["required"] == ["format", "key", "start", "steps"]
