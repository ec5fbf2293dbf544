"""No address that a visitor supplies leads off the site. No database can affect this."""

import re
from urllib.parse import urlencode, urljoin, urlsplit

from tests.guarantees.scenes import ONE_REVIEW, begin

ELSEWHERE = [
    "https://elsewhere.example/",
    "//elsewhere.example",
    "/\\elsewhere.example",
    "/\t/elsewhere.example",
    "https:elsewhere.example",
    "javascript:elsewhere.example",
]


def leaves_the_site(address):
    as_a_browser_reads_it = re.sub(r"[\t\r\n]", "", address).replace("\\", "/")
    return urlsplit(urljoin("http://localhost/", as_a_browser_reads_it)).netloc != "localhost"


def asking_for(address):
    return "?" + urlencode(dict.fromkeys(("next", "cancel", "back", "return", "return_to"), address))


def test_signing_in_leads_only_to_a_page_of_the_site(portal):
    admin = portal.signed_in()
    assert admin.get("/sign-in?next=/f/test").location == "/f/test"
    assert not [
        address for address in ELSEWHERE if leaves_the_site(admin.get(f"/sign-in{asking_for(address)}").location)
    ]


def test_no_page_offers_or_follows_a_return_address_that_is_elsewhere(portal):
    begin(portal, ONE_REVIEW)
    admin, plain = portal.signed_in(), [rule for rule in portal.app.url_map.iter_rules() if not rule.arguments]
    pages = [rule.rule for rule in plain if "GET" in rule.methods] + ["/f/test", urlsplit(portal.link("bo")).path]
    for page in pages:
        response = admin.get(page + asking_for(ELSEWHERE[1]), headers={"Referer": ELSEWHERE[0]})
        offered = [response.location or "", *re.findall(r'(?:href|action)="([^"]*)"', response.text)]
        assert not [address for address in offered if "elsewhere" in address and leaves_the_site(address)], page


def test_sending_a_form_leads_only_to_a_page_of_the_site(portal):
    begin(portal, ONE_REVIEW)
    page = portal.open(portal.link("bo") + asking_for(ELSEWHERE[0]))
    assert not leaves_the_site(page.submit(outcome="ok", next=ELSEWHERE[0]).response.location)
