"""A tenant's OpenID Connect providers: their settings, the visit to one, and the record of one that fails."""

import hmac
import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

from portal import current
from portal.caching import cached_property
from portal.errors import ProviderDown, Refusal, needs_extra
from portal.i18n import Message
from portal.services.identity.sign_in import StartAgain
from portal.services.sites import Site
from portal.store import outages
from portal.store.database import atomically, end_reading
from portal.store.outages import Outage
from portal.workflow import limits

if TYPE_CHECKING:
    from portal.delivery.openid import Client, Identity

log = logging.getLogger(__name__)

ATTEMPT_SECONDS = 1800
SIGNED_OUT_PATH = "/sign-out/oidc/return"
_TOKEN_AUTH = ("", "client_secret_basic", "client_secret_post")


class Audience(StrEnum):
    STAFF = "staff"
    RESIDENTS = "residents"


# One each, so that neither provider's code can be handed to the other.
RETURN_PATHS = {Audience.STAFF: "/sign-in/oidc/return", Audience.RESIDENTS: "/sign-in/residents/return"}


@dataclass(frozen=True)
class Attempt:
    """One visit to a provider, kept meanwhile in the browser's signed cookie."""

    state: str
    until: float

    def derived(self, site: Site, use: str) -> str:
        """Derive the PKCE verifier or the nonce, which are not kept in the cookie because it can be read."""
        return current.settings().keyring.sign(f"oidc:{use}:{site.id}", self.state.encode()).hex()


@dataclass(frozen=True)
class Provider:
    """A tenant's provider. Its settings are read when needed, so a wrong one never stops those who use a password."""

    site: Site
    audience: Audience

    @property
    def prefix(self) -> str:
        """Start the names of its settings. No tenant falls back on another's provider, and so on its admins."""
        start = "OIDC_" if self.audience is Audience.STAFF else "RESIDENT_OIDC_"
        return start if self.site.is_default else f"{start}{self.site.slug.upper().replace('-', '_')}_"

    @property
    def destination(self) -> str:
        return f"sign-on:{self.site.slug}:{self.audience}"

    @property
    def issuer(self) -> str:
        return self._text("ISSUER")

    @property
    def name(self) -> str:
        return self._text("NAME")

    @property
    def groups_claim(self) -> str:
        return self._text("GROUPS_CLAIM", "groups")

    @property
    def roles(self) -> list[tuple[str, str]]:
        """List each role with a group that gives it."""
        expected = Message("pairs such as “admin=GROUP; finance=GROUP”")
        return current.settings().variables.read(self.prefix + "ROLES", "", _role_pairs, expected)

    @property
    def trusts_email(self) -> bool:
        return self._switch("TRUST_EMAIL", "off")

    @property
    def trusts_second_factor(self) -> bool:
        return self._switch("TRUST_SECOND_FACTOR", "off")

    @property
    def signs_out(self) -> bool:
        # Off for staff until the operator says so: a provider refuses a return address that it was not given.
        return self._switch("LOGOUT", "off" if self.audience is Audience.STAFF else "on")

    @cached_property
    def client(self) -> "Client":
        given, prefix = current.settings().variables, self.prefix
        if not find_spec("authlib"):
            raise Refusal(needs_extra("oidc"))
        from portal.delivery.openid import Client

        # A wrong one must refuse before the visit, and not after it.
        _ = self.roles, self.trusts_email, self.trusts_second_factor, self.signs_out
        acr = self._text("ACR_VALUES")
        more = given.read(prefix + "PARAMETERS", "", _query, Message("a query such as “prompt=login&idp_hint=NAME”"))
        return Client(
            issuer=given.url(prefix + "ISSUER", "", ("https", "http")),
            id=given.read(
                prefix + "CLIENT_ID", "", lambda text: text or None, Message("the identifier that the provider gave")
            ),
            secret=self._text("CLIENT_SECRET"),
            scopes=" ".join(dict.fromkeys(["openid", *self._text("SCOPES", "email profile").split()])),
            redirect_uri=self.site.base_url + RETURN_PATHS[self.audience],
            parameters=more | ({"acr_values": acr} if acr else {}),
            accepted_acr=self._text("ACR_ACCEPTED", acr).split(),
            uses_pkce=self._switch("PKCE", "on"),
            token_auth=given.read(
                prefix + "TOKEN_AUTH",
                "",
                lambda text: text if text in _TOKEN_AUTH else None,
                Message("client_secret_basic or client_secret_post"),
            ),
        )

    def _text(self, name: str, default: str = "") -> str:
        return current.settings().variables.text(self.prefix + name, default)

    def _switch(self, name: str, default: str) -> bool:
        return current.settings().variables.switch(self.prefix + name, default)


def _role_pairs(text: str) -> list[tuple[str, str]] | None:
    """Read ROLE=GROUP pairs. A group may be an LDAP name, with commas and equals signs of its own."""
    entries = [entry.partition("=") for entry in text.replace("\n", ";").split(";") if entry.strip()]
    pairs = [(role.strip(), group.strip()) for role, _, group in entries]
    return pairs if all(0 < len(role) <= limits.NAME_LENGTH and group for role, group in pairs) else None


def _query(text: str) -> dict[str, str]:
    return dict(parse_qsl(text, strict_parsing=True))


def providers_of(site: Site) -> dict[Audience, Provider]:
    return {audience: provider for audience in Audience if (provider := Provider(site, audience)).issuer}


def begin(provider: Provider) -> tuple[Attempt, str]:
    """Give what to remember, and where to send the browser."""
    site, attempt = provider.site, Attempt(secrets.token_hex(32), current.now().timestamp() + ATTEMPT_SECONDS)
    with _calling(provider):
        return attempt, provider.client.authorization_address(
            attempt.state, attempt.derived(site, "nonce"), attempt.derived(site, "verifier")
        )


def identify(provider: Provider, attempt: Attempt | None, answer: Mapping[str, str]) -> "Identity":
    """Check the answer that the browser brought back, and ask the provider whom it is about."""
    site, state = provider.site, answer.get("state", "").encode(errors="replace")
    if not answer.get("code"):
        log.info("%s did not sign someone in: %r", provider.issuer, answer.get("error", "")[:100])
        raise Refusal(Message("The sign-in service did not sign you in."))
    if not attempt or not hmac.compare_digest(attempt.state.encode(), state):
        raise StartAgain
    if current.now().timestamp() >= attempt.until or answer.get("iss") not in (None, provider.issuer):
        raise StartAgain
    with _calling(provider):
        found = provider.client.identify(
            answer["code"], attempt.derived(site, "nonce"), attempt.derived(site, "verifier")
        )
    # Only a whole sign-in shows that all is well again, the client's secret included.
    if outage := outages.outage_of(provider.destination):
        atomically(lambda: outages.end(outage))
    return found


def sign_out_address(provider: Provider, id_token: str) -> str | None:
    """Give the address that ends the provider's own session, if it is to be ended."""
    if not provider.signs_out:
        return None
    with _calling(provider):
        return provider.client.sign_out_address(id_token, provider.site.base_url + SIGNED_OUT_PATH)


@contextmanager
def _calling(provider: Provider) -> Iterator[None]:
    """Hold no transaction during a call, and record its failure for the banner and the metrics."""
    end_reading()
    try:
        yield
    except ProviderDown as down:
        log.warning("The OpenID Connect provider %s is failing. %s", provider.issuer, down.cause)
        now, earlier = current.now(), outages.outage_of(provider.destination)
        failures, since = (earlier.failures + 1, earlier.began_at) if earlier else (1, now)
        outage = Outage(provider.destination, failures, down.cause, since, now, None)
        atomically(lambda: outages.record(outage))
        raise
