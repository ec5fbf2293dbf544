import json
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from portal.logs import PrivateFormatter
from tests.guarantees.interleaving import failing

REQUEST = """
    start: ask
    steps:
      ask: {form: [{name: story}], next: [review, nowhere]}
      review: {assign: {email: bo@example.org}, outcomes: [ok], timeouts: [{after: 1h, do: remind}]}
      nowhere: {next: [{to: review, when: ask.story == ""}]}
"""


def scrape(client):
    page = client.get("/metrics", headers={"Authorization": "Bearer scraper"})
    samples = (sample for family in text_string_to_metric_families(page.text) for sample in family.samples)
    return {
        " ".join([sample.name.removeprefix("portal_"), *sample.labels.values()]): sample.value for sample in samples
    }


def test_there_are_no_metrics_until_a_token_is_set(client):
    assert client.get("/metrics").status_code == 404


@pytest.mark.every_database
@pytest.mark.parametrize("more_settings", [{"PORTAL_METRICS_TOKEN": "scraper"}])
def test_metrics_show_what_is_behind(portal, client):
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401
    portal.publish(REQUEST)
    portal.start(story="x")
    portal.clock.advance(hours=2)

    behind = scrape(client)
    assert behind["outbox_lag_seconds mail"] >= 7200 and behind["outbox_waiting mail"] == 1
    assert (behind["overdue_deadlines"], behind["open_incidents"], behind["last_sweep_timestamp_seconds"]) == (1, 1, 0)

    portal.sweep()
    after = scrape(client)
    assert (after["outbox_lag_seconds mail"], after["overdue_deadlines"]) == (0, 0)
    assert after["last_sweep_timestamp_seconds"] > 0


def test_an_error_is_logged_under_its_request_id_with_no_link_and_no_answer(portal, caplog):
    portal.publish(REQUEST)
    portal.start(story="x")
    link, private = portal.link("bo"), "my " + "diagnosis"
    task = portal.open(link)
    portal.app.testing = False
    caplog.clear()
    caplog.set_level(logging.INFO, "portal")
    caplog.handler.setFormatter(PrivateFormatter(as_json=True))

    with failing("UPDATE tokens", ValueError(private)):
        page = task.post(outcome="ok")

    lines = [json.loads(line) for line in caplog.text.splitlines()]
    assert {line["request_id"] for line in lines} == {page.response.headers["X-Request-ID"]}
    assert "ValueError" in lines[0]["error"] and (lines[-1]["route"], lines[-1]["status"]) == ("/t/<link>", 500)
    assert private not in caplog.text and link.rpartition("/")[2] not in caplog.text
