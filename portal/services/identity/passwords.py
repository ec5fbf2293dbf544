"""Which passwords are accepted, and how they are kept."""

import re
import threading
import unicodedata
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from portal.errors import WrongEntry
from portal.i18n import Message

if TYPE_CHECKING:
    from argon2 import PasswordHasher

SHORTEST, LONGEST = 12, 256
_KEYBOARDS = ("1234567890", "qwertyuiopasdfghjklzxcvbnm", "azertyuiopqsdfghjklmwxcvbn", "abcdefghijklmnopqrstuvwxyz")
_NEIGHBOURS = {pair for keys in _KEYBOARDS for run in (keys, keys[::-1]) for pair in pairwise(run)}
_FIRST_GUESSES = re.compile(
    r"p[a@]ssw[o0]rd|motdepasse|admin(istrat(or|eur))?|welcome|bienvenue|bonjour|changeme|letmein|iloveyou|jetaime"
    r"|portal|portail|soleil|secret|(19|20)\d\d|1q2w3e(4r(5t(6y)?)?)?|1qaz2wsx(3edc)?"
)
_FEWEST_SURPRISES = 6
# Each hash takes 64 MB, so a burst of sign-ins waits its turn.
_hashing = threading.BoundedSemaphore(2)


@cache
def _hasher() -> "PasswordHasher":
    from argon2 import PasswordHasher

    return PasswordHasher()


def _normal(password: str) -> bytes:
    """Encode a password in one way, since keyboards differ in how they spell "é"."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def _is_guessable(password: str, email: str) -> bool:
    """Say whether little is left once common words, the address, repeats and runs of keys are taken out."""
    rest = password.casefold().replace(email, "*").replace(email.partition("@")[0], "*")
    rest = re.sub(r"(.+?)\1+", r"\1", _FIRST_GUESSES.sub("*", rest.replace(" ", "")))
    return 1 + sum(pair not in _NEIGHBOURS for pair in pairwise(rest)) < _FEWEST_SURPRISES


def hash_new_password(password: str, email: str) -> str:
    if not len(re.sub(" +", " ", password)) >= SHORTEST or len(password) > LONGEST:
        wrong_length = Message("Choose a password of %(least)s to %(most)s characters.", least=SHORTEST, most=LONGEST)
        raise WrongEntry("password", wrong_length)
    if _is_guessable(password, email):
        raise WrongEntry("password", Message("This password is too easy to guess. Try a few unrelated words."))
    with _hashing:
        return _hasher().hash(_normal(password))


def is_right_password(stored: str | None, password: str) -> bool:
    """Check a password. It takes as long with no hash, so that timing does not tell which addresses have an account."""
    from argon2.exceptions import VerificationError

    if len(password) > LONGEST:
        return False
    with _hashing:
        if not stored:
            _hasher().hash(_normal(password))
            return False
        try:
            return _hasher().verify(stored, _normal(password))
        except VerificationError:
            return False
