import pytest
from flask import request_finished
from sqlalchemy import event

from portal.app import create_app
from portal.services.sites import forget_sites
from portal.store.database import db
from tests.conftest import dispose
from tests.support.api import Api

REQUEST = """
    start: ask
    steps:
      ask: {form: [{name: story, type: textarea}], next: review}
      review: {assign: {email: bo@example.org}, form: [{name: story, type: textarea}]}
"""


@pytest.mark.parametrize("database_name", ["postgresql", "mariadb"])
def test_a_database_that_goes_away_loses_nothing_typed_and_needs_no_restart(
    portal, client, database_name, database_servers
):
    portal.publish(REQUEST)
    portal.start(story="First")
    api, pages = Api(portal), [portal.open("/f/test"), portal.task("bo")]
    server = database_servers(database_name)

    server.stop()
    try:
        with portal.context():
            forget_sites()
        kept = [page.post(story="A long story") for page in pages]
        assert [(page.status, page.values["story"]) for page in kept] == [(503, "A long story")] * 2
        assert [client.get(path).status_code for path in ("/healthz", "/readyz", "/")] == [200, 503, 503]
        api.get("/cases", 503)
    finally:
        server.start()

    for page in kept:
        page.submit()
    assert [case["state"] for case in portal.cases()] == ["completed", "running"]
    assert client.get("/readyz").status_code == 200


def test_a_full_database_disk_saves_no_part_of_a_case(portal):
    portal.publish(REQUEST)
    form = portal.open("/f/test")

    def leave_no_room(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    with portal.context():
        engine = db.engine
    event.listen(engine, "checkout", leave_no_room)
    kept = form.post(story="word " * 1900)
    event.remove(engine, "checkout", leave_no_room)
    engine.dispose()

    assert kept.status == 503 and not portal.cases()
    kept.submit()
    assert portal.case()["answers"]["ask"]["story"].count("word") == 1900


@pytest.mark.parametrize("database_name", ["postgresql", "mariadb"])
def test_a_connection_lost_after_its_last_read_spoils_no_page(portal, app, database_name, database_servers):
    portal.publish(REQUEST)
    portal.start(story="First")
    server = database_servers(database_name)

    def disconnect(*_, **details):
        with server.connect(db.engine.url.database) as connection:
            server.disconnect_others(connection.cursor())

    with request_finished.connected_to(disconnect, app):
        portal.task("bo").submit(story="Second")
    assert portal.case()["state"] == "completed"


@pytest.mark.parametrize("database_name", ["postgresql", "mariadb"])
def test_a_connection_lost_at_rest_is_replaced_unnoticed(portal, database_name, database_servers):
    portal.publish(REQUEST)
    form, server = portal.open("/f/test"), database_servers(database_name)
    with portal.context(), server.connect(db.engine.url.database) as connection:
        server.disconnect_others(connection.cursor())

    form.submit(story="First")
    assert portal.case()["answers"]["ask"]["story"] == "First"


@pytest.mark.parametrize("database_name", ["postgresql"])
def test_a_process_that_starts_while_the_database_is_away_serves_once_it_is_back(app, database_servers):
    """Gunicorn stops altogether if a worker that it replaces fails to start."""
    server = database_servers("postgresql")
    server.stop()
    try:
        replacement = create_app()
        assert [replacement.test_client().get(path).status_code for path in ("/readyz", "/")] == [503, 503]
    finally:
        server.start()
    assert [replacement.test_client().get(path).status_code for path in ("/readyz", "/")] == [200, 200]
    dispose(replacement)
