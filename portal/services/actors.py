"""Who does something, for the trail."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Actor:
    via: str  # "form", "link", "staff", "api", "command" or "portal"
    name: str | None = None  # an address, or an API key's label
    on_behalf_of: str | None = None
    reason: str | None = None
    sender: str | None = None  # which link or account, in a form that names nobody
    is_reason_shared: bool = False  # with the applicant of a case that is stopped, and with whoever loses a task
    batch: int | None = None  # of which this is one task

    @property
    def personal(self) -> dict[str, Any]:
        details: dict[str, Any] = {"actor": self.name, "on_behalf_of": self.on_behalf_of, "reason": self.reason}
        details["is_reason_shared"] = self.is_reason_shared and bool(self.reason)
        return {name: value for name, value in details.items() if value}


PORTAL = Actor("portal")
COMMAND_LINE = Actor("command")


def link_actor(holder: str | None, signed_in: str | None, sender: str | None = None) -> Actor:
    """Name whoever uses a link: its holder, or someone else who is signed in, on the holder's behalf."""
    stands_in = signed_in not in (None, holder)
    return Actor("link", signed_in or holder, holder if stands_in else None, sender=sender)
