import socket

import pytest

from portal.errors import Refusal
from portal.services.operations import installation
from portal.settings import read_settings
from tests.support.ports import free_port


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BASE_URL", "forms.example.org"),
        ("BASE_URL", "https://example.org:port"),
        ("DATABASE_URL", "oracle://portal:hush@db/portal"),
        ("SMTP_URL", "smtp://"),
        ("MAIL_FROM", "Town hall"),
        ("SWEEP_SECONDS", "-1"),
        ("LINK_LIFETIME", "30"),
        ("RATE_LIMITS", "maybe"),
        ("LANGUAGE", "tlh"),
        ("TIME_ZONE", "Paris"),
        ("COUNTRY", "Gaul"),
        ("SMTP_URL_FILE", "missing"),
    ],
)
def test_a_wrong_setting_is_named_and_its_value_is_not_repeated(name, value):
    with pytest.raises(Refusal, match=f"^PORTAL_{name} must be") as refusal:
        read_settings({f"PORTAL_{name}": value})
    assert "hush" not in str(refusal.value)


def test_the_secret_is_made_once_and_kept_private(tmp_path):
    def secret():
        settings = read_settings({"PORTAL_DATA_DIR": str(tmp_path)})
        settings.create_data_dir()
        return settings.secret_keys

    assert secret() == secret()
    assert (tmp_path / "secret").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
def test_an_unreachable_database_is_one_line(portal, monkeypatch, scheme):
    monkeypatch.setenv("PORTAL_DATABASE_URL", f"{scheme}://portal:hush@127.0.0.1:{free_port()}/portal")
    [line] = portal.run("init", exit=1).stderr.splitlines()
    assert line.startswith("The database cannot be used") and "hush" not in line


def test_a_port_in_use_is_one_line(portal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        [line] = portal.run("serve", "--port", taken.getsockname()[1], exit=1).stderr.splitlines()
    assert "already in use" in line


def refusal_to_serve(portal, monkeypatch):
    monkeypatch.setattr("portal.cli._server._Server.run", lambda server: pytest.fail("the server was started"))
    [line] = portal.run("serve", "--port", free_port(), exit=1).stderr.splitlines()
    return line


def test_a_wrong_session_limit_is_one_line_before_any_worker_starts(portal, monkeypatch):
    monkeypatch.setenv("PORTAL_SESSION_IDLE", "30")
    assert refusal_to_serve(portal, monkeypatch).startswith("PORTAL_SESSION_IDLE must be")


def test_a_misnamed_language_is_one_line_before_any_worker_starts(portal, monkeypatch):
    monkeypatch.setattr(installation, "languages", lambda: ("en", "deutsch"))
    assert "translations/deutsch" in refusal_to_serve(portal, monkeypatch)
