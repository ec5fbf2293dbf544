"""Which tenant a request is for."""

from flask import Flask, g

from portal.services.sites import Site, site_by_slug


def install(app: Flask) -> None:
    pass


def current_site() -> Site:
    if "site" not in g:
        g.site = site_by_slug()
    site: Site = g.site
    return site
