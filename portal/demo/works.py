"""The demo's notices of building works: five months of them, with a clock that runs, stops and runs out."""

from collections.abc import Iterator

from portal.demo.player import Story
from portal.demo.stories import Applicant
from portal.services.sites import Site

# How many days ago, who, what, where, its area, and what happens.
_NOTICES = [
    (128.2, "Henri Lacombe", "fence", "8 rue des Vignes", 24, "approve"),
    (101.3, "Sonia Weber", "front", "3 place des Halles", 60, "refuse"),
    (96.1, "Pascal Morin", "shed", "41 chemin des Prés", 9, "approve"),
    (70.4, "Agnès Carpentier", "shed", "17 allée des Saules", 14, "silence"),
    (66.2, "Mehdi Cherif", "fence", "5 impasse des Iris", 32, "completed"),
    (57.3, "Louise Bertin", "front", "22 quai des Bateliers", 45, "approve"),
    (38.1, "Victor Paquet", "fence", "2 clos des Ormes", 18, "silence"),
    (21.2, "Camille Joubert", "shed", "9 rue des Forges", 16, "incomplete"),
    (3.1, "Renée Delmas", "front", "14 rue des Remparts", 38, "paper"),
]


def works_stories(site: Site) -> Iterator[tuple[float, Story]]:
    for days_ago, name, works, address, area, then in _NOTICES:
        yield days_ago, _notice(Applicant(site, "fr", name=name), works, address, area, then)


def _notice(who: Applicant, works: str, address: str, area: int, then: str) -> Story:
    answers = {"name": who.name, "email": who.email, "site": address, "works": works, "area": area}
    if then == "paper":
        who.start_on_paper("tacit-approval", "planning@example.org", who.day(-8), **answers)
        return
    who.start("tacit-approval", **answers)
    if then == "silence":
        return
    yield 6 + area / 4
    if then in ("incomplete", "completed"):
        who.answer("review", outcome="incomplete", comment="Merci d’indiquer la hauteur prévue.")
    if then == "completed":
        yield 11
        who.answer("complete", details="La hauteur est de 1,80 m.")
        yield 9
    if then == "refuse":
        who.answer("review", outcome="refuse", comment="Cette teinte n’est pas admise dans le centre ancien.")
    elif then != "incomplete":
        who.answer("review", outcome="approve")
