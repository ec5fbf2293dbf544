"""Queues a webhook for each event that an endpoint has subscribed to."""

from collections.abc import Iterator, Sequence

from portal.delivery.webhooks import endpoints
from portal.engine.changes import Event
from portal.services.sites import site_by_id
from portal.store.outbox import Job
from portal.store.records import StoredCase


def subscribers_jobs(case: StoredCase, events: Sequence[Event]) -> Iterator[Job]:
    """`events` are the last ones of the case's trail."""
    for endpoint in endpoints().values():
        if endpoint.tenant == site_by_id(case.tenant_id).slug:
            for number, event in enumerate(events, case.event_count - len(events) + 1):
                if endpoint.wants(event.type):
                    about = {"name": endpoint.name, "type": event.type, "event": number, "step": event.data.get("step")}
                    yield Job("send_event", case.tenant_id, about, case.id)
