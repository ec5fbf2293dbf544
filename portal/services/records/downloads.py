"""A file that is made while it is sent."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Download:
    name: str
    media_type: str
    chunks: Iterable[bytes]
