"""The demo's cases. Every person and place of work in them is made up."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from portal.demo.player import Player, Story
from portal.engine.commands import ReportUnreachable
from portal.engine.rescue import Cancel, Reassign, Resolve
from portal.i18n import Message
from portal.services.sites import Site
from portal.store.search_words import words_of
from portal.web.admin.demo import ADMIN

_PEOPLE = {
    "fr": (
        "Zoé Lefèvre",
        "Karim Benali",
        "Maëlle Le Goff",
        "Hugo Da Silva",
        "Inès Marchand",
        "Théo Nguyen",
        "Awa Diallo",
    ),
    "en": ("Priya Raman", "Owen Gallagher", "Hannah Okafor", "Tom Whitfield", "Mei Tanaka"),
}
_MANAGERS = ("claire.fontaine@example.org", "samuel.adler@example.org", "nadia.roussel@example.org")
_REVIEWERS = ("e.moretti@example.org", "j.lindqvist@example.org", "r.haddad@example.org")


def address_of(name: str) -> str:
    return ".".join(words_of(name)) + "@example.org"


@dataclass
class Applicant(Player):
    name: str = ""

    @property
    def email(self) -> str:
        return address_of(self.name)

    def says(self, english: str, french: str) -> str:
        return french if self.language == "fr" else english


def travel(who: Applicant, destination: str, amount: int, ending: str = "approve", pause: float = 1.3) -> Story:
    request = {"email": who.email, "manager": _MANAGERS[amount % 3], "destination": destination, "amount": amount}
    who.start("travel", **request)
    yield 0.7
    if amount > 500:
        who.answer("finance", outcome="checked")
    yield pause
    if ending == "revise":
        comment = who.says("Could you take the train instead?", "Pouvez-vous plutôt prendre le train ?")
        who.answer("manager", outcome="revise", comment=comment)
        yield 0.9
        who.answer("request", **{**request, "amount": amount - 260})
        yield 0.4
        who.answer("finance", outcome="checked")
        yield 2.1
        who.answer("manager", outcome="approve")
    elif ending == "reject":
        comment = who.says("This year’s travel budget is spent.", "Le budget de l’année est épuisé.")
        who.answer("manager", outcome="reject", comment=comment)
    elif ending == "cancel":
        who.step_in(ADMIN, Cancel(), who.says("The conference was called off.", "Le colloque est annulé."))
    elif ending == "approve":
        who.answer("manager", outcome="approve")


def mistyped_manager(who: Applicant, destination: str, ending: str | None = None) -> Story:
    wrong = "claire.fontiane@example.org"
    who.start("travel", email=who.email, manager=wrong, destination=destination, amount=340)
    yield 0.001
    [task] = who.tasks_at("manager")
    bounce = Message("The mail to %(address)s was not delivered. %(reason)s", address=wrong, reason="550 No such user")
    who.step_in(None, ReportUnreachable(task.number, bounce, task.generation))
    yield 0.8
    if ending == "fail":
        who.step_in(ADMIN, Resolve("fail"), who.says("The applicant has left.", "Le demandeur a quitté le service."))
    elif ending == "fix":
        reason = who.says("A slip in the address.", "Faute de frappe dans l’adresse.")
        who.step_in(ADMIN, Reassign(task.number, None, (_MANAGERS[0],)), reason)
        yield 0.3
        who.answer("manager", outcome="approve")


def mission(who: Applicant, places: str, zone: str, estimate: int, delay: float = 1.1) -> Story:
    who.start(
        "mission",
        name=who.name,
        email=who.email,
        head=_MANAGERS[estimate % 3],
        iban="FR7630006000011234567890189",
        purpose=who.says("Present our results at a conference.", "Présenter nos résultats à un colloque."),
        places=places,
        leaves=who.day(8),
        returns=who.day(11),
        zone=zone,
        transport=["train"] if zone == "home" else ["train", "plane"],
        funding="unit",
        estimate=estimate,
    )
    yield delay
    who.answer("cap", outcome="set", amount=estimate + 100)
    for step in ("abroad", "security", "signature"):
        if who.tasks_at(step):
            yield 1.4
            who.answer(step, outcome="sign" if step == "signature" else "allow")
    yield 12.2
    costs = {"transport": estimate * 3 // 5, "hotel": estimate // 3}
    row = {"day": who.day(-6)}
    rows = [{**row, "kind": kind, "amount": cost, "receipt": who.pdf(f"{kind}.pdf")} for kind, cost in costs.items()]
    who.answer("claim", expenses=rows)
    yield 2.6
    who.answer("audit", outcome="accept")


def permit(who: Applicant, event: str, places: str, attendance: int, ending: str = "grant") -> Story:
    application: dict[str, Any] = {
        "organiser": who.name,
        "email": who.email,
        "phone": "+33 1 99 00 12 34",
        "name": event,
    }
    application |= {"places": places, "starts": who.day(45), "ends": who.day(46), "attendance": attendance}
    application |= {"insured": True, **({"safety_plan": who.pdf("securite.pdf")} if attendance > 500 else {})}
    who.start("event-permit", **application)
    yield 1.2
    if ending == "unread":
        return
    if ending == "incomplete":
        missing = who.says("Say which streets are closed.", "Précisez les rues fermées à la circulation.")
        who.answer("intake", outcome="incomplete", missing=missing)
        yield 1.6
        who.answer("application", **{**application, "places": f"{places}, rue des Tilleuls"})
        yield 0.5
    who.answer("intake", outcome="complete")
    yield 2.3
    conditions = who.says("No amplified music after 22:00.", "Pas de musique amplifiée après 22 h.")
    who.answer("police", outcome="favourable", conditions=conditions)
    if attendance > 500:
        note = who.says("Phoned the fire service: they will visit.", "Appel aux pompiers : une visite est prévue.")
        who.note("clerk@example.org", note)
        yield 1.5
        who.answer("fire", outcome="favourable")
    yield 3.1
    works = who.says("The square is being resurfaced.", "La place sera en travaux à cette date.")
    who.answer(
        "roads", **({"outcome": "against", "conditions": works} if ending == "refuse" else {"outcome": "favourable"})
    )
    yield 1.7
    who.answer("decision", **({"outcome": "refuse", "reason": works} if ending == "refuse" else {"outcome": "grant"}))


def grant(who: Applicant, title: str, amount: int, ending: str = "fund") -> Story:
    budget = [
        {"purpose": who.says("Equipment", "Équipement"), "amount": amount * 3 // 4},
        {"purpose": who.says("Fieldwork", "Terrain"), "amount": amount // 4},
    ]
    summary = who.says("A one-year pilot study, with two partners.", "Une étude pilote d’un an, avec deux partenaires.")
    proposal = {"name": who.name, "email": who.email, "title": title, "summary": summary, "budget": budget}
    who.start("grant", **proposal, file=who.pdf("projet.pdf"))
    yield 1.8
    if ending == "ineligible":
        reason = who.says("The project is already funded.", "Ce projet est déjà financé.")
        who.answer("eligibility", outcome="ineligible", reason=reason)
        return
    who.answer("eligibility", outcome="eligible")
    yield 0.6
    who.answer("panel", reviewers=[{"email": address} for address in _REVIEWERS], due=who.day(21))
    for _ in _REVIEWERS:
        yield 0.4
        who.answer("invitation", outcome="accept")
    for score in (5, 4, 4) if ending == "fund" else (3, 2, 3):
        yield 3.3
        for_panel = who.says("A sound method and a tight schedule.", "Méthode solide, calendrier serré.")
        advice = who.says("Say how the data will be shared.", "Précisez comment les données seront partagées.")
        who.answer("review", outcome="send", score=score, for_panel=for_panel, for_applicant=advice)
    yield 4.2
    who.answer("decision", outcome=ending, **({"amount": amount} if ending == "fund" else {}))


# How many days ago each begins, and in which language. The recent ones are still under way.
_CASES: list[tuple[float, str, Any, tuple[Any, ...]]] = [
    (28.9, "fr", travel, ("Lyon", 180)),
    (27.1, "en", travel, ("Edinburgh", 940, "revise")),
    (25.0, "fr", travel, ("Marseille", 410, "approve", 2.4)),
    (24.9, "fr", mistyped_manager, ("Rennes", "fix")),
    (22.1, "en", travel, ("Lisbon", 1250, "reject")),
    (19.0, "fr", travel, ("Genève", 620, "silence")),
    (17.9, "fr", travel, ("Bordeaux", 265, "cancel")),
    (15.1, "en", mistyped_manager, ("Leeds", "fail")),
    (12.0, "fr", travel, ("Bruxelles", 530, "approve", 0.5)),
    (11.9, "en", travel, ("Dublin", 388)),
    (6.1, "fr", travel, ("Strasbourg", 305, "silence")),
    (4.0, "en", travel, ("Berlin", 880, "revise")),
    (2.1, "fr", mistyped_manager, ("Nantes",)),
    (1.0, "fr", travel, ("Montréal", 1460)),
    (0.3, "en", travel, ("Oslo", 790)),
    (29.0, "fr", mission, ("Toulouse", "home", 420)),
    (23.1, "en", mission, ("Vienna, Austria", "abroad", 1100)),
    (16.0, "fr", mission, ("Grenoble", "home", 380)),
    (8.9, "fr", mission, ("Turin, Italie", "abroad", 760)),
    (8.0, "en", mission, ("Porto, Portugal", "abroad", 905, 30)),
    (1.9, "fr", mission, ("Bogota, Colombie", "risky", 2300)),
    (26.0, "fr", permit, ("Fête des voisins", "Place du Marché", 150)),
    (21.1, "fr", permit, ("Foulées du canal", "Quai des Moulins", 1200, "incomplete")),
    (18.0, "en", permit, ("Open-air cinema", "Place de la Mairie", 300, "refuse")),
    (13.0, "fr", permit, ("Vide-greniers", "Cours Jean-Jaurès", 450)),
    (9.1, "fr", permit, ("Bal de quartier", "Square des Lilas", 200, "unread")),
    (7.0, "fr", permit, ("Marché de producteurs", "Halle aux grains", 350)),
    (4.1, "fr", permit, ("Concert des fanfares", "Parc des Sports", 2000)),
    (0.9, "en", permit, ("Charity fun run", "Avenue du Stade", 400)),
    (28.0, "fr", grant, ("Pollinisateurs en ville", 18000)),
    (24.0, "en", grant, ("Low-cost river sensors", 26000, "decline")),
    (20.0, "fr", grant, ("Archives sonores du littoral", 12000, "ineligible")),
    (14.9, "en", grant, ("Heat in school buildings", 22000)),
    (7.9, "fr", grant, ("Bétons de terre crue", 29000)),
    (1.1, "fr", grant, ("Lire à voix haute au collège", 8000)),
]


_ORGANISERS = {"Fête des voisins": "Comité des fêtes", "Concert des fanfares": "Fanfares réunies"}


def stories(site: Site) -> Iterator[tuple[float, Story]]:
    names = {language: cycle(people) for language, people in _PEOPLE.items()}
    for days_ago, language, story, details in _CASES:
        name = _ORGANISERS.get(details[0]) or next(names[language])
        yield days_ago, story(Applicant(site, language, name=name), *details)
