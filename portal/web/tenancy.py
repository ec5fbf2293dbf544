"""Which tenant a request is for: the one with this host name, else the one in /org/SLUG, else the default."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, request
from flask.sessions import SecureCookieSessionInterface, SessionMixin

from portal import current
from portal.errors import NotFound
from portal.i18n import Message
from portal.services.operations.tenants import SLUG
from portal.services.sites import PATH_PREFIX, Site, all_sites, last_known_sites

_PREFIXED = re.compile(rf"({PATH_PREFIX}/({SLUG.pattern}))(/.*)?", re.DOTALL)
_SLUG_KEY = "portal.tenant"


class _CookiePerTenant(SecureCookieSessionInterface):
    """Tenants that share a host name share no cookie."""

    _signing: Any = None

    def get_signing_serializer(self, app: Flask) -> Any:
        """Make it once, since an application's keys do not change."""
        self._signing = self._signing or super().get_signing_serializer(app)
        return self._signing

    def get_cookie_name(self, app: Flask) -> str:
        slug = request.environ.get(_SLUG_KEY)
        # A browser takes a "__Host-" cookie from this very host alone, so a sibling domain cannot plant one.
        # It refuses one that is limited to a path.
        strictest = "__Host-" if self.get_cookie_path(app) == "/" else "__Secure-"
        prefix = strictest if self.get_cookie_secure(app) else ""
        return prefix + super().get_cookie_name(app) + (f"-{slug}" if slug else "")

    def should_set_cookie(self, app: Flask, session: SessionMixin) -> bool:
        """Another site's POST comes without the cookie. A new one in its place would sign its holder out."""
        is_foreign = request.method == "POST" and request.headers.get("Sec-Fetch-Site") == "cross-site"
        return super().should_set_cookie(app, session) and not is_foreign


def install(app: Flask) -> None:
    app.wsgi_app = partial(_mount_prefix, app.wsgi_app)  # type: ignore[method-assign]
    app.session_interface = _CookiePerTenant()
    app.before_request(_refuse_unknown_prefix)


def _mount_prefix(app: WSGIApplication, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Move the prefix into the script name, so that routing leaves it out and `url_for` puts it back."""
    if found := _PREFIXED.fullmatch(environ.get("PATH_INFO", "")):
        environ["SCRIPT_NAME"] = environ.get("SCRIPT_NAME", "") + found[1]
        environ["PATH_INFO"], environ[_SLUG_KEY] = found[3] or "/", found[2]
    return app(environ, start_response)


def _refuse_unknown_prefix() -> None:
    """Refuse an unknown /org/SLUG on every page. Stylesheets are still served, for the error page."""
    if _SLUG_KEY in request.environ and request.endpoint != "static":
        current_site()


def current_site() -> Site:
    kept = current.context_values()
    site: Site = kept.get("site") or kept.setdefault("site", _site_asked_for(all_sites().values()))
    return site


def last_known_site() -> Site | None:
    """Find the request's tenant without the database."""
    with suppress(NotFound):
        return _site_asked_for(last_known_sites().values())
    return None


def _site_asked_for(sites: Collection[Site]) -> Site:
    hosts, host = {site.host: site for site in sites}, request.host.lower()
    by_host = hosts.get(host) or hosts.get(host.partition(":")[0])
    if not (slug := request.environ.get(_SLUG_KEY)):
        site = by_host or next((site for site in sites if site.is_default), None)
    else:
        # A tenant that was given a host name keeps its prefix, for the links already mailed.
        site = None if by_host else next((site for site in sites if site.slug == slug and not site.is_default), None)
    if not site:
        raise NotFound(Message("There is no portal at this address."))
    return site
