"""A site makes Portal its own without forking it."""

import itertools
import re
from io import BytesIO

import pytest

from portal import i18n
from portal.assets import STATIC
from portal.errors import Refusal
from portal.services.operations.colours import DARK_SURFACE, LIGHT_SURFACE, contrast, legible_on
from tests.support.permits import apply, pdf_text, status_page

SVG = b'\xef\xbb\xbf<?xml version="1.0"?>\r\n<!-- <drawn> by hand -->\r\n<!DOCTYPE svg>\r\n<svg viewBox="0 0 1 1"/>'
LETTERED = (
    b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 50 20">'
    b'<text y="15" font-family="Libertinus Serif">Crest</text></svg>'
)


@pytest.fixture
def appearance(portal):
    admin = portal.signed_in()
    return lambda: portal.open("/admin/appearance", admin)


@pytest.fixture
def data_file(tmp_path, monkeypatch):
    """Writes a file into the data folder, as Windows would save it."""
    monkeypatch.setattr(i18n, "_folders", list(i18n._folders))

    def write(name, text, encoding="utf-8-sig"):
        (file := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding, newline="\r\n")

    yield write
    i18n.languages.cache_clear()
    i18n.catalogue.cache_clear()


@pytest.mark.every_database
def test_an_admin_sets_the_name_logo_colour_contact_and_notices(portal, appearance):
    appearance().submit(
        name="Ville <d’Ys>",
        colour=" FC0 ",
        contact="01 99 00 00 00",
        logo=(BytesIO(SVG), "logo.svg"),
        privacy_fr="# Vos droits\r\n\r\n<script>x</script>",
    )
    appearance().submit(accessibility_en="Partly compliant.")
    home = portal.open("/")
    assert "Ville <d’Ys>" in home.soup.title.text and "01 99 00 00 00" in home.text
    logo = home.fetch(home.soup.img["src"]).response
    assert (logo.data, logo.mimetype) == (SVG, "image/svg+xml") and "sandbox" in logo.headers["Content-Security-Policy"]
    assert "#ffcc00" in home.fetch(home.soup.select("link[href*=brand]")[0]["href"]).response.text
    assert home.click("Privacy notice").soup.select_one("main [lang=fr] h2").text == "Vos droits"
    assert "Partly compliant." in home.click("Accessibility statement").text
    appearance().submit(remove_logo="on", privacy_fr="")
    assert not portal.open("/").soup.img and portal.open("/logo").status == portal.open("/privacy").status == 404


@pytest.mark.parametrize("logo", [b"", b"<html><svg/>", b"\x89PNG\r\n\x1a\n" + bytes(100_000)], ids=len)
def test_mistakes_are_named_and_nothing_typed_is_lost(portal, appearance, logo):
    page = appearance().post(name=" ", colour="red;}", privacy_en="A long text", logo=(BytesIO(logo), "logo.png"))
    assert [link["href"] for link in page.soup.select(".error-summary a")] == ["#name", "#logo", "#colour"]
    assert (page.status, page.values["privacy_en"], portal.site.branding) == (422, "A long text", {})


def test_any_colour_is_legible_on_every_background_of_the_stylesheet():
    assert contrast("#000000", "#ffffff") == pytest.approx(21) and legible_on(LIGHT_SURFACE, "#1c4f8f") == "#1c4f8f"
    found = re.findall(r"--(?:page|surface|on-brand|\w+-tint): (#\w+)", (STATIC / "portal.css").read_text())
    backgrounds = [colour.replace("#fff", "#ffffff") if len(colour) == 4 else colour for colour in found]
    for channels in itertools.product(range(0, 256, 51), repeat=3):
        for background in backgrounds:
            surface = LIGHT_SURFACE if contrast(background, "#ffffff") < 2 else DARK_SURFACE
            assert contrast(legible_on(surface, "#" + bytes(channels).hex()), background) >= 4.5


def test_a_template_in_the_data_folder_replaces_or_extends_ours(data_file, portal):
    data_file("templates/layout.html", '{% extends "portal/layout.html" %}{% block footer %}Open 9–5{% endblock %}')
    data_file("templates/pdf/page.typ", '#set document(title: "x")\nOur own letterhead')
    page = apply(portal)
    assert "Open 9–5" in page.text and page.response.text.startswith("<!doctype")
    assert pdf_text(page.click("Download").response.data) == "Our own letterhead"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_third_language_is_a_catalogue(data_file, request, encoding):
    words = (
        'msgid "Request received"\nmsgstr "Antrag erhalten"\n\nmsgid "Follow your request"\nmsgstr "Antrag prüfen"\n'
    )
    data_file("translations/de/LC_MESSAGES/site.po", words, encoding)
    data_file("translations/ar/LC_MESSAGES/site.po", "", encoding)
    portal = request.getfixturevalue("portal")
    assert "Antrag prüfen" in apply(portal, "de").text
    assert portal.mail("ada")[0].mail.action[0] == "Antrag prüfen"
    page = status_page(portal).click("Deutsch")
    assert page.soup.html["lang"] == "de" and "Antrag erhalten" in page.text and "Street party" in page.text
    assert portal.open("/?lang=ar").soup.html["dir"] == "rtl"


def test_a_mistyped_placeholder_is_logged_and_breaks_no_page(data_file, request, caplog):
    data_file("translations/de/LC_MESSAGES/site.po", 'msgid "Error %(status)s"\nmsgstr "Fehler %(Status)s"\n')
    assert "Error 404" in request.getfixturevalue("portal").open("/nowhere?lang=de").text
    assert "site.po:1: this translation is not used" in caplog.text


def test_a_misnamed_language_folder_is_refused_at_start(data_file, request):
    data_file("translations/Deutsch/LC_MESSAGES/site.po", "")
    with pytest.raises(Refusal, match="translations/Deutsch"):
        request.getfixturevalue("portal")


@pytest.mark.parametrize(
    ("logo", "is_drawn"), [(LETTERED, True), (b"\x89PNG\r\n\x1a\ncut short", False)], ids=["whole", "cut"]
)
def test_the_logo_heads_a_pdf_and_a_damaged_one_does_not_stop_it(portal, appearance, logo, is_drawn):
    appearance().submit(name="Ys", logo=(BytesIO(logo), "logo"))
    receipt = apply(portal).click("Download").response.data
    assert ("Crest" in pdf_text(receipt), b"pdfuaid:part>1" in receipt) == (is_drawn, is_drawn)
    assert "Ys" in pdf_text(receipt)
