"""The three shipped procedures, each walked in Chromium on a phone, with JavaScript and without."""

from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from portal.assets import EXAMPLES
from tests.support.browser import assert_accessible
from tests.support.permits import PLAN, pdf_text

PHONE = 360


class Phone:
    """The applicant's and the reviewers' side of a walk. Staff answer from their own pages, through the test client."""

    def __init__(self, portal, page, has_javascript):
        self.portal, self.page, self.has_javascript = portal, page, has_javascript

    def begin(self, key, title):
        self.portal.publish((EXAMPLES / f"{key}.yaml").read_text())
        self.page.goto(self.portal.site.base_url)
        self.page.get_by_role("link", name=title).click()

    def open_task(self, name):
        self.page.goto(self.portal.link(name))

    def fill(self, typed, row=0):
        for label, text in typed.items():
            self.page.get_by_label(label).nth(row).fill(text)

    def tick(self, *labels, row=0):
        for label in labels:
            self.page.get_by_label(label).nth(row).check()

    def attach(self, label, name, row=0):
        file = {"name": name, "mimeType": "application/pdf", "buffer": PLAN}
        self.page.get_by_label(label).nth(row).set_input_files(file)

    def press(self, label):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=label).click()

    def let_questions_follow(self):
        if not self.has_javascript:
            with self.page.expect_navigation():
                self.page.locator("noscript button").click()

    def reads(self, words):
        expect(self.page.locator("main")).to_contain_text(words)
        assert self.page.evaluate("document.documentElement.scrollWidth") <= PHONE

    def is_accessible(self):
        if self.has_javascript:
            assert_accessible(self.page)

    def download(self, name):
        self.page.goto(self.portal.links("ada", "s")[0])
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=name).click()
        return pdf_text(Path(download.value.path()).read_bytes())

    def day(self, ahead):
        return f"{self.portal.clock.now() + timedelta(days=ahead):%d/%m/%Y}"


@pytest.fixture(params=[True, False], ids=["with JavaScript", "without"])
def phone(request, portal, served, new_page):
    return Phone(portal, new_page(PHONE, "fr", javascript=request.param), request.param)


def staff(portal, role):
    """Gives a function that opens the task last mailed to a member of this role."""
    browser = portal.signed_in(role)
    return lambda: portal.open(urlsplit(portal.mail(role)[-1].link).path, browser)


def test_a_travel_order_and_its_claim(portal, phone):
    finance = staff(portal, "finance")
    phone.begin("mission", "Ordre de mission")
    phone.fill({"Prénom": "Ada Lefèvre", "Votre courriel": "ada@example.org", "direction": "head@example.org"})
    phone.fill({"IBAN": "fr14 2004 1010 0505 0001 3m02 606"})
    phone.press("Continuer")
    phone.fill({"Objet": "Colloque", "Villes": "Lyon", "Date de départ": phone.day(5), "Date de retour": phone.day(8)})
    phone.tick("En France", "Véhicule personnel")
    phone.let_questions_follow()
    phone.fill({"Immatriculation": "AB-123-CD"})
    phone.press("Continuer")
    phone.tick("Dotation")
    phone.fill({"Coût": "1 200,50"})
    phone.press("Continuer")
    phone.reads("1 200,50 €")
    phone.is_accessible()
    phone.press("Envoyer")
    phone.reads("Ne réservez rien")

    finance().submit(outcome="set", amount="900")
    portal.answer("fleet", "allow")
    phone.open_task("head")
    assert "FR14" not in phone.page.content()
    phone.press("Signer")
    assert "AB-123-CD" in phone.download("Ordre de mission")

    portal.sweep(days=10)
    phone.open_task("ada")
    phone.press("Ajouter")
    for row, (kind, amount) in enumerate([("Transport", "80,10"), ("Repas", "19,90")]):
        phone.fill({"Date": phone.day(-3), "Montant": amount}, row)
        phone.tick(kind, row=row)
        phone.attach("Justificatif", "scan.pdf", row)
    phone.let_questions_follow()
    phone.reads("100,00 €")
    phone.is_accessible()
    phone.press("Envoyer")
    finance().submit(outcome="accept")
    assert "100,00\xa0€" in portal.mail("ada")[-1].mail.paragraphs[0]
    assert portal.case()["status"] == "Claim accepted"


def test_a_grant_call(portal, phone):
    office = staff(portal, "grants")
    portal.clock.set(portal.clock.now().replace(year=2027, month=3, day=1))
    phone.begin("grant", "Appel à projets")
    phone.fill({"Prénom": "Ada", "courriel": "ada@example.org", "Titre": "Abeilles", "Résumé": "En ville."})
    phone.attach("Dossier scientifique", "projet.pdf")
    phone.press("Continuer")
    phone.fill({"Objet": "Ruches", "Montant": "31 000"})
    phone.press("Continuer")
    phone.reads("Le total ne peut pas dépasser")
    phone.fill({"Montant": "12 000"})
    phone.press("Continuer")
    phone.press("Envoyer")

    office().submit(outcome="eligible")
    reviewers = {"reviewers.0.email": "bo@example.org", "reviewers.1.email": "cy@example.org"}
    office().submit(due=phone.day(14), **reviewers)
    portal.answer("cy", "accept")
    phone.open_task("bo")
    assert "projet.pdf" not in phone.page.content()
    phone.press("J’accepte")
    portal.answer("cy", "send", for_panel="Hors de mon champ.", for_applicant="Bien écrit.")
    phone.open_task("bo")
    phone.reads("projet.pdf")
    phone.tick("4")
    phone.fill({"pour le jury": "Solide.", "pour le demandeur": "Précisez le calendrier."})
    phone.is_accessible()
    phone.press("Envoyer mon évaluation")
    assert "4,0 sur 5" in office().text
    office().submit(outcome="fund", amount="10000")

    letter = phone.download("Décision sur votre projet")
    assert "10 000,00 €" in letter and "Précisez le calendrier." in letter
    assert not [secret for secret in ("bo@", "cy@", "Solide") if secret in letter + phone.page.content()]
    phone.reads("Projet financé")


def test_an_event_permit(portal, phone):
    clerk, mayor = staff(portal, "clerk"), staff(portal, "mayor")
    phone.begin("event-permit", "Autorisation de manifestation")
    phone.fill({"Personne": "Comité des fêtes", "courriel": "ada@example.org", "Téléphone": "+33 1 99 00 12 34"})
    phone.press("Continuer")
    phone.fill({"Nom de": "Fête du pain", "Rues": "Place du Marché", "Affluence": "800"})
    phone.fill({"Premier jour": phone.day(45), "Dernier jour": phone.day(46)})
    phone.let_questions_follow()
    phone.attach("Dossier de sécurité", "sécurité.pdf")
    phone.tick("J’atteste")
    phone.press("Continuer")
    phone.press("Envoyer")
    phone.reads("n’est pas autorisée")

    clerk().submit(outcome="incomplete", missing="Indiquez aussi les rues.")
    phone.open_task("ada")
    phone.reads("Indiquez aussi les rues.")
    phone.press("Continuer")
    phone.fill({"Rues": "Place du Marché\nRue Haute"})
    phone.press("Continuer")
    phone.press("Envoyer")
    clerk().submit(outcome="complete")
    phone.open_task("police")
    phone.fill({"Prescriptions": "Fin de la musique à 23 h."})
    phone.press("Avis favorable")
    portal.answer("roads", "favourable")
    portal.sweep(days=20)
    assert mayor().post(outcome="grant").status == 422, "the fire service’s silence is not consent"
    mayor().submit(outcome="grant", override="Accord donné par téléphone.")

    permit = phone.download("Arrêté d’autorisation")
    assert "Rue Haute" in permit and "Fin de la musique à 23 h." in permit
    assert [len(portal.mail(name, "notice")[0].mail.attachments) for name in ("ada", "police", "fire")] == [1, 1, 1]
    phone.reads("Manifestation autorisée")
