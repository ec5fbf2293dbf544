"""What makes a tenant's pages and mails its own: name, logo, colour, contact and legal notices."""

import hashlib
import re
from dataclasses import asdict, dataclass, field, replace

from portal.errors import NotFound
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.colours import DARK_SURFACE, LIGHT_SURFACE, legible_on
from portal.services.sites import Site, forget_sites, record_site_event
from portal.store import branding as store
from portal.store.database import atomically

DEFAULT_COLOUR = "#1c4f8f"
LOGO_BYTES = 100_000
_IMAGE_TYPES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
    "image/svg+xml": re.compile(rb"(\xef\xbb\xbf)?\s*(<!--.*?-->\s*|<[?!][^<]*)*+<svg[\s>]", re.DOTALL),
}


@dataclass(frozen=True)
class Branding:
    colour: str = ""
    contact: str = ""
    # Markdown, by language.
    privacy: dict[str, str] = field(default_factory=dict)
    accessibility: dict[str, str] = field(default_factory=dict)
    logo: str = ""  # its digest, which gives a new logo a new address

    @property
    def on_light(self) -> str:
        return legible_on(LIGHT_SURFACE, self.colour or DEFAULT_COLOUR)

    @property
    def on_dark(self) -> str:
        return legible_on(DARK_SURFACE, self.colour or DEFAULT_COLOUR)


def branding_of(site: Site) -> Branding:
    return Branding(**site.branding)


def image_type(content: bytes) -> str | None:
    return next((media_type for media_type, start in _IMAGE_TYPES.items() if start.match(content)), None)


def logo_of(site: Site) -> bytes:
    if not (logo := store.logo_of(site.id)):
        raise NotFound(Message("This site has no logo."))
    return logo


def save_branding(site: Site, name: str, branding: Branding, logo: bytes | None, actor: Actor) -> None:
    """A logo of None keeps the present one, and an empty one removes it."""

    def work() -> None:
        digest = store.rename(site.id, name).get("logo", "")
        if logo is not None:
            store.set_logo(site.id, logo)
            digest = hashlib.sha256(logo).hexdigest()[:12] if logo else ""
        store.set_branding(site.id, asdict(replace(branding, logo=digest)))
        record_site_event(site, "branding.changed", actor)

    atomically(work)
    forget_sites()
