"""A tenant as the rest of Portal sees it: its own choices over the installation's settings."""

import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import Row

from portal import current
from portal.durations import Calendar
from portal.errors import NotFound
from portal.i18n import Message
from portal.links import Link
from portal.services.actors import Actor
from portal.store import site_log
from portal.store import sites as store
from portal.store.caching import Cache

# How long another node may go on showing a tenant's old name or colours.
CACHE_SECONDS = 5
PATH_PREFIX = "/org"


@dataclass(frozen=True)
class Site:
    id: int
    slug: str
    name: str
    host: str | None
    language: str
    calendar: Calendar
    branding: dict[str, Any]
    base_url: str
    requires_second_factor: bool = False

    @property
    def is_default(self) -> bool:
        return self.slug == store.DEFAULT_SLUG

    def mint(self, link: Link) -> str:
        return current.settings().keyring.mint(self.id, link)

    def link_url(self, link: Link) -> str:
        return f"{self.base_url}/{link.purpose}/{self.mint(link)}"


@dataclass
class _Tenants:
    sites: dict[int, Site]
    fresh_until: float


_tenants = Cache[None, _Tenants]("sites")


def all_sites() -> dict[int, Site]:
    def read() -> _Tenants:
        return _Tenants({row.id: _site_from(row) for row in store.all_tenants()}, time.monotonic() + CACHE_SECONDS)

    return _tenants.get(None, read, lambda known: time.monotonic() < known.fresh_until).sites


def last_known_sites() -> dict[int, Site]:
    """Give the sites as they were last read, for pages that must appear while the database is away."""
    known = _tenants.last_committed(None)
    return known.sites if known else {}


def forget_sites() -> None:
    if known := _tenants.last_committed(None):
        known.fresh_until = 0


def site_by_id(tenant_id: int) -> Site:
    if site := all_sites().get(tenant_id):
        return site
    forget_sites()
    return all_sites()[tenant_id]


def site_by_slug(slug: str = store.DEFAULT_SLUG) -> Site:
    for site in all_sites().values():
        if site.slug == slug:
            return site
    raise NotFound(Message("There is no tenant “%(slug)s”.", slug=slug))


def _site_from(row: Row[Any]) -> Site:
    settings = current.settings()
    if row.host:
        base_url = urlsplit(settings.base_url)._replace(netloc=row.host).geturl()
    else:
        base_url = settings.base_url + ("" if row.slug == store.DEFAULT_SLUG else f"{PATH_PREFIX}/{row.slug}")
    calendar = Calendar(row.time_zone or settings.time_zone, row.country or settings.country)
    return Site(
        row.id,
        row.slug,
        row.name,
        row.host,
        row.language or settings.language,
        calendar,
        row.branding,
        base_url,
        row.requires_second_factor,
    )


def record_site_event(site: Site, event_type: str, actor: Actor, **data: Any) -> None:
    """Add an event to the site's log, within the caller's transaction."""
    keyring = current.settings().keyring
    site_log.add_event(keyring, site.id, current.now(), event_type, actor.name, {"via": actor.via, **data})
