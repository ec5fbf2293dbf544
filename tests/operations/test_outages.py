import pytest
from sqlalchemy import event

from portal.services.sites import forget_sites
from portal.store.database import db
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
