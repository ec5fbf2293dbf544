"""Text, and the identifiers that are stored as text."""

import re
import unicodedata
from contextlib import suppress
from urllib.parse import urlsplit

from portal.forms.reading import Mistake
from portal.i18n import Message

# Controls, and the marks that come along with pasted text. Joiners stay: Persian and emoji need them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufffe\uffff\ud800-\udfff]"
)
_LINE_BREAK = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_DASH = re.compile("[\u2010-\u2015\u2212\ufe63\uff0d]")
# With an encoded word or a source route, mail can go to another domain than the one after the @.
_REROUTING = re.compile(r"=\?|[%!]")
_WRAPPED_ADDRESS = re.compile(r"(?:[^<>@]*<)?(?:mailto:)?([^<>]*?)>?[.,;]?")


def clean_text(typed: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", _LINE_BREAK.sub("\n", typed))).strip()


def clean_line(typed: str) -> str:
    return re.sub("[ \t\n]+", " ", clean_text(typed))


def plain_digits(text: str) -> str:
    """Every script's digits, every space and every dash as ASCII. Not NFKC, which would read 10² as 102."""
    if text.isascii():
        return text
    text = _DASH.sub("-", " ".join(text.replace("\u200e", "").replace("\u200f", "").split()))
    return "".join(str(unicodedata.decimal(each, each)) for each in text)


def read_email(typed: str, domains: tuple[str, ...] = ()) -> str:
    from email_validator import EmailNotValidError, validate_email

    bare = _WRAPPED_ADDRESS.fullmatch(typed.lower())
    try:
        email = validate_email(bare[1].strip() if bare else typed, check_deliverability=False, allow_smtputf8=False)
    except EmailNotValidError:
        email = None
    if not email or _REROUTING.search(email.local_part):
        raise Mistake(Message("Enter one email address, such as name@example.org."))
    if domains and email.domain not in domains and email.ascii_domain not in domains:
        endings = ", ".join(f"@{domain}" for domain in domains)
        raise Mistake(Message("Enter an address that ends in %(endings)s.", endings=endings))
    return email.ascii_email or email.normalized


def read_url(typed: str) -> str:
    address = typed if re.match(r"[a-zA-Z]+:(?![0-9])", typed) else f"https://{typed}"
    with suppress(ValueError):
        parts = urlsplit(address)
        is_whole = re.fullmatch(r"([\w-]+\.)+[\w-]{2,}(:[0-9]{1,5})?", parts.netloc) and not re.search(r"\s", address)
        if parts.scheme in ("http", "https") and is_whole:
            return parts._replace(netloc=parts.netloc.lower()).geturl()
    raise Mistake(Message("Enter a web address, such as www.example.org."))


def read_phone(typed: str, country: str | None) -> str:
    """In international form. Where the site has no country, a national number is kept as it is rather than guessed."""
    import phonenumbers

    text = re.sub(r"^00", "+", plain_digits(typed))
    if re.fullmatch(r"\(?\+?[0-9 ()./-]+", text):
        digits = re.sub("[^0-9]", "", text)
        if not country and "+" not in text and 6 <= len(digits) <= 15:
            return digits
        with suppress(phonenumbers.NumberParseException):
            number = phonenumbers.parse(text, country and country[:2])
            if phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE:
                return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    raise Mistake(Message("Enter a whole phone number. If it is abroad, start with + and the country’s code."))


def read_iban(typed: str) -> str:
    from stdnum import iban

    number = re.sub(r"^IBAN:?", "", re.sub("[ .-]", "", plain_digits(typed).upper()))
    if not number.isascii() or not iban.is_valid(number):
        raise Mistake(
            Message("This is not a valid IBAN. Check it against your bank details: it starts with 2 letters.")
        )
    return number


def read_siret(typed: str) -> str:
    from stdnum.fr import siret

    number = re.sub("[ .-]", "", plain_digits(typed))
    if not number.isascii() or not siret.is_valid(number):
        raise Mistake(Message("This is not a valid SIRET number. Check each of its 14 digits."))
    return number
