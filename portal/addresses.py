"""The one definition of an email address, for forms, workflows, accounts, search and erasure."""

import re
from contextlib import suppress

_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_ADDRESS = re.compile(rf"{_ATOM}(\.{_ATOM})*@[^\W_][\w-]*(\.[\w-]+)*")
# With a source route, mail can go to another domain than the one after the @.
_REROUTING = re.compile(r"[%!]")
# In a sentence, a quote or a slash before an address is more likely punctuation than a part of it.
_IN_TEXT = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){0,20}[\w-]{0,62}\w")


def usable_address(value: object) -> str | None:
    """Return an address as it is stored and compared: in lower case, with its domain in ASCII. None if it is none."""
    if not isinstance(value, str) or len(text := value.strip().lower()) > 254:
        return None
    name, _, domain = text.rpartition("@")
    if not domain.isascii():
        import idna

        try:
            text = f"{name}@{idna.encode(domain, uts46=True).decode()}"
        except UnicodeError:
            return None
    # "=?" opens an encoded word, which becomes another address in a header, or a line break.
    return text if len(text) <= 254 and _ADDRESS.fullmatch(text) and "=?" not in text else None


def deliverable_address(value: object) -> str | None:
    """Return a usable address only if the internet can deliver to it, which rules out `ada@example`."""
    from email_validator import EmailNotValidError, validate_email

    if not (address := usable_address(value)) or _REROUTING.search(address):
        return None
    try:
        validate_email(address, check_deliverability=False, allow_smtputf8=False)
    except EmailNotValidError:
        return None
    return address


def spellings(address: str) -> list[str]:
    """List the ways to write an address: as it is stored, then with the accents of its domain if it has any."""
    stored = usable_address(address) or address
    name, _, domain = stored.rpartition("@")
    if "xn--" in domain:
        import idna

        with suppress(UnicodeError):
            return [stored, f"{name}@{idna.decode(domain)}"]
    return [stored]


def find_addresses(text: str) -> list[str]:
    """Find the addresses that a text mentions, as it spells them but in lower case."""
    return [found.lower() for found in _IN_TEXT.findall(text)] if "@" in text else []
