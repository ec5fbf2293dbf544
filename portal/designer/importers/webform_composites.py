"""Webform's ready-made composites. An export names only what its author changed, so their parts are listed here."""

from portal.i18n import Message

_ADDRESS = {
    "address": ("textfield", Message("Address")),
    "address_2": ("textfield", Message("Address line 2")),
    "city": ("textfield", Message("Town or city")),
    "state_province": ("textfield", Message("State or province")),
    "postal_code": ("textfield", Message("Postcode")),
    "country": ("textfield", Message("Country")),
}

COMPOSITES = {
    "webform_address": _ADDRESS,
    "webform_contact": {
        "name": ("textfield", Message("Name")),
        "company": ("textfield", Message("Company")),
        "email": ("email", Message("Email address")),
        "phone": ("tel", Message("Phone number")),
        **_ADDRESS,
    },
    "webform_name": {
        "title": ("textfield", Message("Title (Ms, Mr, Dr…)")),
        "first": ("textfield", Message("First name")),
        "middle": ("textfield", Message("Middle name")),
        "last": ("textfield", Message("Last name")),
        "suffix": ("textfield", Message("Suffix")),
        "degree": ("textfield", Message("Degree")),
    },
    "webform_link": {"title": ("textfield", Message("Title of the link")), "url": ("url", Message("Web address"))},
    "webform_telephone": {
        "type": ("textfield", Message("Kind of phone")),
        "phone": ("tel", Message("Phone number")),
        "ext": ("textfield", Message("Phone extension")),
    },
}
