"""Queues a webhook for each event that an endpoint has subscribed to."""

from collections.abc import Iterator

from portal.delivery.webhooks import endpoints
from portal.engine.changes import Changes
from portal.services.sites import site_by_id
from portal.store.outbox import Job
from portal.store.records import StoredCase


def subscribers_jobs(before: StoredCase, case: StoredCase, changes: Changes) -> Iterator[Job]:
    for endpoint in endpoints().values():
        if endpoint.tenant == site_by_id(case.tenant_id).slug:
            for number, event in enumerate(changes.events, before.event_count + 1):
                if endpoint.wants(event.type):
                    about = {"name": endpoint.name, "type": event.type, "event": number, "step": event.data.get("step")}
                    yield Job("send_event", case.tenant_id, about, case.id)
