"""An email address."""

import re

from portal.addresses import deliverable_address, spellings
from portal.fields.bound import BoundField
from portal.fields.line import NO_SPELLING, Code
from portal.fields.parsing import Mistake
from portal.fields.text import ShortText
from portal.i18n import Message
from portal.workflow.keys import STRING, Key, for_example, list_of

_WRAPPED_ADDRESS = re.compile(r"(?:[^<>@]*<)?(?:mailto:)?([^<>]*?)>?[.,;]?")
_DOMAIN = STRING.but(read=lambda node: node.string().lower().lstrip("@"))


class Email(Code, ShortText):
    name, label = "email", Message("Email address")
    own_keys = (
        *ShortText.own_keys,
        Key(
            "domains",
            list_of(_DOMAIN),
            "The domains that an address may have.",
            Message("Accept only addresses at"),
            is_rare=True,
            hint=for_example("example.org"),
        ),
    )
    # Not type=email: browsers rewrite what is typed there.
    attributes = NO_SPELLING | {"inputmode": "email", "autocomplete": "email"}
    is_email = True

    def parse(self, bound: BoundField, text: str) -> str:
        address, domains = read_email(text), bound.spec.settings["domains"]
        if domains and not any(each.rpartition("@")[2] in domains for each in spellings(address)):
            endings = ", ".join(f"@{domain}" for domain in domains)
            bound.refuse(Message("Enter an address that ends in %(endings)s.", endings=endings))
        return address

    def examples(self, bound: BoundField, texts: list[str]) -> list[str]:
        domains = [*(bound.spec.settings["domains"] or ["example.org"]), *(text.lstrip("@") for text in texts)]
        return [f"someone@{domain}" for domain in domains]


def read_email(typed: str) -> str:
    """Read an address that the public gives. Unlike an author's, it must be one that the internet can deliver to."""
    bare = _WRAPPED_ADDRESS.fullmatch(typed.lower())
    if not (address := deliverable_address(bare[1] if bare else typed)):
        raise Mistake(Message("Enter one email address, such as name@example.org."))
    return address
