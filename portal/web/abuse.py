"""What public forms do about robots: count each client, and leave a field that no person fills in."""

from ipaddress import IPv6Address, IPv6Network, ip_address

from flask import request

from portal.services import rate_limits
from portal.web.tenancy import current_site

HONEYPOT = "_remarks"


def client() -> str:
    """Name the client by its address. X-Forwarded-For counts only as far as PORTAL_PROXIES says."""
    given = request.remote_addr or ""
    # Some proxies add the client's port, which changes with each connection.
    host = (
        given[1:].partition("]")[0]
        if given.startswith("[")
        else given.split(":")[0]
        if given.count(":") == 1
        else given
    )
    try:
        address = ip_address(host)
    except ValueError:
        return given
    if isinstance(address, IPv6Address):
        # One subscriber holds a whole /64.
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)


def limit_client(limit: rate_limits.Limit, amount: int = 1) -> None:
    """Count this request against its client's limit. Raises TooManyRequests."""
    rate_limits.spend(current_site(), limit, client(), amount)


def is_robot() -> bool:
    """Say whether the field of public/macros.html's `honeypot()` was filled in."""
    return bool(request.form.get(HONEYPOT))
