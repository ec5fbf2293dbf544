"""The client side of OpenID Connect's authorization code flow, with PKCE.

The provider's description and keys are fetched for each sign-in, so a rotated key needs no restart.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from portal.errors import Refusal, Unavailable
from portal.i18n import Message

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 8
CLOCK_SKEW_SECONDS = 60
# Neither "none" nor the HMACs, whose key would be taken from the provider's public ones.
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


@contextmanager
def _explaining_failures() -> Iterator[None]:
    try:
        yield
    except requests.RequestException as error:
        log.warning("The OpenID Connect provider cannot be reached: %s", error)
        raise Unavailable(Message("The sign-in service is not answering. Try again in a moment.")) from None
    except (AuthlibBaseError, JoseError, ValueError, KeyError, TypeError) as error:
        log.warning("The OpenID Connect provider's answer was refused: %r", error)
        raise Refusal(Message("The sign-in service’s answer could not be verified. Please start again.")) from None


def _private(address: str) -> str:
    parts = urlsplit(address)
    if parts.scheme != "https" and not (parts.scheme == "http" and parts.hostname in _LOOPBACK):
        raise ValueError(f"{address} is not an HTTPS address")
    return address


def _fetch(address: str, access_token: str | None = None) -> dict[str, Any]:
    headers = {"Authorization": f"Bearer {access_token}"} if access_token else {}
    response = requests.get(_private(address), headers=headers, timeout=TIMEOUT_SECONDS, allow_redirects=False)
    response.raise_for_status()
    return dict(response.json())


@dataclass(frozen=True)
class Client:
    issuer: str
    id: str
    secret: str = field(repr=False)
    scopes: str
    redirect_uri: str

    def authorization_address(self, state: str, nonce: str, verifier: str) -> str:
        with _explaining_failures():
            provider = self._provider()
            with self._session(provider) as session:
                endpoint = _private(provider["authorization_endpoint"])
                return str(session.create_authorization_url(endpoint, state, verifier, nonce=nonce)[0])

    def claims(self, code: str, nonce: str, verifier: str) -> dict[str, Any]:
        """Those of the verified ID token, completed by UserInfo, where the code flow may put all but `sub`."""
        with _explaining_failures():
            provider = self._provider()
            with self._session(provider) as session:
                endpoint = _private(provider["token_endpoint"])
                tokens = session.fetch_token(
                    endpoint, grant_type="authorization_code", code=code, code_verifier=verifier
                )
            claims = self._verified(provider, tokens, nonce)
            if "userinfo_endpoint" not in provider:
                return claims
            more = _fetch(provider["userinfo_endpoint"], tokens["access_token"])
            if more["sub"] != claims["sub"]:
                raise ValueError("UserInfo is about someone else")
            if "email" in claims and claims["email"] != more.get("email"):
                more.pop("email_verified", None)  # it vouches for another address
            return more | claims

    def _provider(self) -> dict[str, Any]:
        provider = _fetch(self.issuer.rstrip("/") + "/.well-known/openid-configuration")
        if provider["issuer"] != self.issuer:
            raise ValueError(f"the provider calls itself {provider['issuer']}, not {self.issuer}")
        return provider

    def _session(self, provider: dict[str, Any]) -> OAuth2Session:
        offered = provider.get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
        method = "client_secret_basic" if "client_secret_basic" in offered else "client_secret_post"
        return OAuth2Session(
            self.id,
            self.secret or None,
            token_endpoint_auth_method=method if self.secret else "none",
            scope=self.scopes,
            redirect_uri=self.redirect_uri,
            code_challenge_method="S256",
            default_timeout=TIMEOUT_SECONDS,
        )

    def _verified(self, provider: dict[str, Any], tokens: dict[str, Any], nonce: str) -> dict[str, Any]:
        keys = KeySet.import_key_set({"keys": _fetch(provider["jwks_uri"])["keys"]})
        registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
        token = jwt.decode(tokens["id_token"], keys, registry=registry)
        claims = CodeIDToken(
            token.claims,
            token.header,
            {"iss": {"essential": True, "value": self.issuer}, "aud": {"essential": True, "value": self.id}},
            {"nonce": nonce, "client_id": self.id, "access_token": tokens["access_token"]},
        )
        claims.validate(leeway=CLOCK_SKEW_SECONDS)
        if not claims["sub"]:
            raise ValueError("the ID token names nobody")
        return dict(claims)
