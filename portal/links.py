"""Signed capabilities. A link is made when it is sent and is never stored."""

import base64
import hashlib
import hmac
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

_MAC_BYTES = 16
_SHAPE = re.compile(r"[A-Za-z0-9_-]{30,80}")
_IN_TEXT = re.compile(r"((?:/|%2F)[a-z](?:/|%2F))([A-Za-z0-9_-]{16,})")


class Purpose(StrEnum):
    """What a link allows. The letter is also its route: /t/LINK."""

    TASK = "t"
    STATUS = "s"
    CONFIRMATION = "c"
    DRAFT = "d"
    PASSWORD = "p"
    OPINION = "o"
    OWN_REQUESTS = "r"
    REVIEWER_LIST = "l"
    INVITATION = "i"


@dataclass(frozen=True)
class Link:
    purpose: Purpose
    subject: int  # a case's reference as a number, or the id of a draft, a staff member or a list
    expires: int  # seconds since the epoch
    token: int = 0
    recipient: int = 0
    generation: int = 0

    def has_expired(self, now: datetime) -> bool:
        return now.timestamp() >= self.expires


class Keyring:
    """The secret that signs, followed by retired ones that still verify."""

    def __init__(self, secrets: Sequence[str]) -> None:
        self._keyed = {
            hashlib.sha256(b"id:" + secret).hexdigest()[:8]: hmac.new(secret, digestmod="sha256")
            for secret in map(str.encode, secrets)
        }
        self.key_ids = list(self._keyed)

    def sign(self, use: str, content: bytes, key_id: str | None = None) -> bytes:
        """`use` keeps a signature made for one purpose from serving another. Raises KeyError for an unknown key."""
        mac = self._keyed[key_id or self.key_ids[0]].copy()
        mac.update(use.encode() + b"\0" + content)
        return mac.digest()

    def mint(self, tenant_id: int, link: Link) -> str:
        return self._spell(tenant_id, link, self.key_ids[0])

    def read(self, tenant_id: int, purpose: Purpose, text: str) -> Link | None:
        """The link, expired or not, if this portal signed exactly this text for this tenant and purpose."""
        if not _SHAPE.fullmatch(text) or len(text) % 4 == 1:
            return None
        raw = base64.urlsafe_b64decode(text + "==")
        numbers = _unpack(raw[1:-_MAC_BYTES])
        if len(numbers) != 5:
            return None
        link = Link(purpose, *numbers)
        candidates = (key_id for key_id in self.key_ids if key_id.startswith(raw[:1].hex()))
        signed = any(hmac.compare_digest(text, self._spell(tenant_id, link, key_id)) for key_id in candidates)
        return link if signed else None

    def _spell(self, tenant_id: int, link: Link, key_id: str) -> str:
        body = bytes.fromhex(key_id[:2]) + _pack(
            link.subject, link.expires, link.token, link.recipient, link.generation
        )
        mac = self.sign(f"link:{link.purpose}:{tenant_id}", body, key_id)[:_MAC_BYTES]
        return base64.urlsafe_b64encode(body + mac).decode().rstrip("=")


def redact(text: str) -> str:
    """Replace each link by a fingerprint that tells two links apart and opens nothing."""
    return _IN_TEXT.sub(lambda found: f"{found[1]}[{hashlib.sha256(found[2].encode()).hexdigest()[:8]}]", text)


def _pack(*numbers: int) -> bytes:
    """Seven bits a byte: small numbers keep the link short enough not to wrap in a mail."""
    packed = bytearray()
    for number in numbers:
        while number > 127:
            packed.append(number & 127 | 128)
            number >>= 7
        packed.append(number)
    return bytes(packed)


def _unpack(packed: bytes) -> list[int]:
    numbers, number, shift = [], 0, 0
    for byte in packed:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            numbers.append(number)
            number = shift = 0
    return numbers
