"""The reference that people quote, such as 7K3M-9QXD: forty random bits, without letters that are easily misread."""

import secrets

ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_MISREAD = str.maketrans("OIL", "011")


def read_reference(typed: str) -> str | None:
    """Read a reference as people type it."""
    letters = "".join(filter(str.isalnum, typed)).upper().translate(_MISREAD)
    return f"{letters[:4]}-{letters[4:]}" if len(letters) == 8 and set(letters) <= set(ALPHABET) else None


def new_reference() -> str:
    return reference_from_number(secrets.randbits(40))


def reference_from_number(number: int) -> str:
    letters = "".join(ALPHABET[number >> shift & 31] for shift in range(35, -1, -5))
    return f"{letters[:4]}-{letters[4:]}"


def reference_as_number(reference: str) -> int:
    return sum(ALPHABET.index(letter) << 5 * place for place, letter in enumerate(reversed(reference.replace("-", ""))))
