"""The client side of OpenID Connect's authorization code flow, and of signing out at the provider.

The provider's description and keys are fetched for each sign-in, so a rotated key needs no restart.
"""

import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode, urlsplit

from authlib.common.errors import AuthlibBaseError
from authlib.common.urls import add_params_to_uri
from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from portal.delivery import http
from portal.errors import ProviderDown, Refusal
from portal.i18n import Message

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 8
CLOCK_SKEW_SECONDS = 60
# Neither "none" nor the HMACs, whose key would be taken from the provider's public ones.
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_MALFORMED = (AuthlibBaseError, JoseError, ValueError, KeyError, TypeError)


@dataclass(frozen=True)
class Identity:
    claims: dict[str, Any]
    id_token: str = field(repr=False)


@dataclass(frozen=True)
class Client:
    issuer: str
    id: str
    secret: str = field(repr=False)
    scopes: str
    redirect_uri: str
    parameters: Mapping[str, str]  # more for the authorization request
    accepted_acr: list[str]  # empty for any
    uses_pkce: bool
    token_auth: str  # empty to follow the provider's description

    def probe(self) -> bool:
        """Fetch what every sign-in needs, and tell whether the provider lets people sign out."""
        provider = self._fetch_description()
        _keys_of(provider)
        return bool(provider.get("end_session_endpoint"))

    def authorization_address(self, state: str, nonce: str, verifier: str) -> str:
        asked = {**self.parameters, "response_type": "code", "client_id": self.id, "redirect_uri": self.redirect_uri}
        asked |= {"scope": self.scopes, "state": state, "nonce": nonce}
        if self.uses_pkce:
            asked |= {"code_challenge": create_s256_code_challenge(verifier), "code_challenge_method": "S256"}
        return str(add_params_to_uri(self._fetch_description()["authorization_endpoint"], asked))

    def sign_out_address(self, id_token: str, return_address: str) -> str | None:
        """Give the address that ends the session at the provider, if it has one."""
        if not (endpoint := self._fetch_description().get("end_session_endpoint")):
            return None
        asked = {"id_token_hint": id_token} if id_token else {"client_id": self.id}
        asked |= {"post_logout_redirect_uri": return_address, "state": secrets.token_hex(32)}
        with _reading("end_session_endpoint"):
            return str(add_params_to_uri(_require_https(endpoint), asked))

    def identify(self, code: str, nonce: str, verifier: str) -> Identity:
        """Verify the ID token, and complete it from UserInfo, where the code flow may put all but `sub`."""
        provider = self._fetch_description()
        keys = _keys_of(provider)
        try:
            tokens = self._redeem(provider, code, verifier)
            claims = self._verify(keys, tokens, nonce)
            more = self._user_info(provider, keys, tokens["access_token"])
            if more is not None and more["sub"] != claims["sub"]:
                raise ValueError("UserInfo is about someone else")
        except _MALFORMED as error:
            log.warning("The answer of %s was refused: %r", self.issuer, error)
            raise Refusal(Message("The sign-in service’s answer could not be verified. Please start again.")) from None
        if self.accepted_acr and claims.get("acr") not in self.accepted_acr:
            log.warning("%s gave the acr %r, and not one of %s", self.issuer, claims.get("acr"), self.accepted_acr)
            raise Refusal(Message("This site needs a stronger way of signing in than the one that you used."))
        return Identity(_merge_claims(claims, more or {}), tokens["id_token"])

    def _fetch_description(self) -> dict[str, Any]:
        with _reading("openid-configuration"):
            provider = _fetch_json(self.issuer.rstrip("/") + "/.well-known/openid-configuration")
            if provider["issuer"] != self.issuer:
                raise ProviderDown(Message("It calls itself %(name)s.", name=str(provider["issuer"])[:200]))
            optional = {"userinfo_endpoint"} & provider.keys()
            for name in ("authorization_endpoint", "token_endpoint", "jwks_uri", *optional):
                _require_https(provider[name])
            return provider

    def _redeem(self, provider: dict[str, Any], code: str, verifier: str) -> dict[str, Any]:
        offered = provider.get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
        method = self.token_auth or (
            "client_secret_basic" if "client_secret_basic" in offered else "client_secret_post"
        )
        form = {"grant_type": "authorization_code", "code": code, "redirect_uri": self.redirect_uri}
        if self.uses_pkce:
            form["code_verifier"] = verifier
        headers = {"Accept": "application/json", "Content-Type": "application/x-www-form-urlencoded"}
        credentials = ClientAuth(self.id, self.secret, method if self.secret else "none")
        address, sent, body = credentials.prepare("POST", provider["token_endpoint"], headers, urlencode(form))
        reply = _call("POST", address, sent, body.encode())
        # Any visitor can bring a wrong code, but only Portal's own settings can be a wrong client.
        if reply.status == 401 or (error := dict(reply.json()).get("error")) == "invalid_client":
            raise ProviderDown(Message("It refuses the client’s identifier or secret, which may have expired."))
        if error or not reply.is_success:
            raise ValueError(f"the token endpoint answered {reply.status}, {error}")
        return dict(reply.json())

    def _verify(self, keys: KeySet, tokens: dict[str, Any], nonce: str) -> dict[str, Any]:
        token = _decode(tokens["id_token"], keys)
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

    def _user_info(self, provider: dict[str, Any], keys: KeySet, access_token: str) -> dict[str, Any] | None:
        if "userinfo_endpoint" not in provider:
            return None
        reply = _call("GET", provider["userinfo_endpoint"], {"Authorization": f"Bearer {access_token}"})
        if not reply.is_success:
            # AD FS refuses it to any client whose ID token has claims of its own.
            log.info("%s refused UserInfo with %s, so the ID token stands alone", self.issuer, reply.status)
            return None
        if not reply.headers.get("Content-Type", "").lower().startswith("application/jwt"):
            return dict(reply.json())
        claims = _decode(reply.body.strip(), keys).claims
        jwt.JWTClaimsRegistry(leeway=CLOCK_SKEW_SECONDS, iss={"value": self.issuer}, aud={"value": self.id}).validate(
            claims
        )
        return claims


def _merge_claims(token: dict[str, Any], user_info: dict[str, Any]) -> dict[str, Any]:
    """Prefer the ID token's claims. What vouches for one address is not applied to another."""
    if "email" not in token and token.get("xms_edov") not in (False, "false"):
        token.pop("xms_edov", None)
    if "email" in token and token["email"] != user_info.get("email"):
        user_info.pop("email_verified", None)
    return user_info | token


def _decode(signed: str | bytes, keys: KeySet) -> jwt.Token:
    return jwt.decode(signed, keys, registry=JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False))


def _keys_of(provider: dict[str, Any]) -> KeySet:
    with _reading("jwks_uri"):
        return KeySet.import_key_set({"keys": _fetch_json(provider["jwks_uri"])["keys"]})


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _MALFORMED as error:
        raise ProviderDown(
            Message("Its %(name)s cannot be used: %(error)s.", name=name, error=repr(error)[:200])
        ) from None


def _require_https(address: str) -> str:
    parts = urlsplit(str(address))
    if parts.scheme != "https" and not (parts.scheme == "http" and parts.hostname in _LOOPBACK):
        raise ValueError(f"{address} is not an HTTPS address")
    return address


def _fetch_json(address: str) -> dict[str, Any]:
    reply = _call("GET", _require_https(address), {"Accept": "application/json"})
    if not reply.is_success:
        raise _failure(address, f"HTTP {reply.status}")
    return dict(reply.json())


def _call(method: str, address: str, headers: Mapping[str, str], body: bytes | None = None) -> http.Reply:
    try:
        reply = http.request(method, address, headers=headers, body=body, seconds=TIMEOUT_SECONDS)
    except http.HttpError as error:
        raise _failure(address, str(error)) from None
    if reply.status >= 500 or reply.status == 429:
        raise _failure(address, f"HTTP {reply.status}")
    return reply


def _failure(address: str, error: str) -> ProviderDown:
    return ProviderDown(Message("The call to %(path)s failed: %(error)s.", path=urlsplit(address).path, error=error))
