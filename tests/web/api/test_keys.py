import pytest

from tests.support.api import Api


def test_a_read_key_cannot_write(portal):
    api = Api(portal)
    assert api.get("/cases")["cases"] == []
    api.post("/cases", 403, workflow="test")


def test_a_revoked_key_stops_at_once(portal):
    api = Api(portal, "office", "--write")
    assert portal.run("keys", "list").stdout.startswith("office\twrite\t")
    portal.run("keys", "revoke", "office")

    api.get("/cases", 401)
    assert api.response.headers["WWW-Authenticate"] == "Bearer"
    assert "no key named" in portal.run("keys", "revoke", "office", exit=1).stderr


@pytest.mark.every_database
def test_a_name_is_taken_once(portal):
    portal.run("keys", "add", "office")
    assert "already a key" in portal.run("keys", "add", "office", exit=1).stderr


def test_an_admins_cookie_is_no_key(portal):
    assert portal.signed_in("admin").get("/api/v1/cases").status_code == 401


def test_no_key_is_at_rest(portal, tmp_path):
    key = Api(portal).key
    assert not [file for file in (tmp_path / "data").glob("portal.*") if key.encode() in file.read_bytes()]


def test_a_key_reaches_only_its_own_tenant(portal):
    portal.run("tenants", "add", "lyon", "--name", "Lyon")
    portal.publish("start: ask\nsteps: {ask: {form: [{name: opinion}]}}")
    reference = Api(portal, "home", "--write").start(opinion="yes")["reference"]
    lyon = Api(portal, "theirs", "--tenant", "lyon")

    def get(path):
        return lyon.client.get(f"/org/lyon/api/v1{path}", headers={"Authorization": f"Bearer {lyon.key}"})

    lyon.get("/cases", 401)
    assert get(f"/cases/{reference}").status_code == 404
    assert (get("/cases").json["cases"], get("/events").json["events"]) == ([], [])
