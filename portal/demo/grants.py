"""The demo's grants to associations: a committee's ranked list, two teams, and each way to talk about a case."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from stdnum import luhn

from portal import current
from portal.demo.player import Story
from portal.demo.stories import Applicant, address_of
from portal.demo.town import administrator
from portal.engine.changes import TransactionEffect
from portal.services import tasks
from portal.services.actors import COMMAND_LINE, Actor
from portal.services.answering.sending_back import send_back
from portal.services.casework import saved_views
from portal.services.casework.case_file import CaseFile, open_file
from portal.services.correspondence import opinions, thread
from portal.services.correspondence.excerpts import keys_named
from portal.services.correspondence.reading import opinions_of
from portal.services.correspondence.standard_replies import save_reply
from portal.services.correspondence.writing import Contribution
from portal.services.identity.rights import change_grant
from portal.services.invitations import campaigns, planning
from portal.services.invitations.invitees import effects_of_sending
from portal.services.sites import Site
from portal.services.tables.changing import TableEdit, change_table
from portal.services.tables.reading import find_table
from portal.services.workflows import published
from portal.store import invitations
from portal.store.cases import case_by_reference
from portal.web.admin.demo import ADMIN

KEY = "association-grant"
TEAMS = ("sport", "culture")

# The association, its area, its project, the amount, the score, and how far its story goes.
_FILES = [
    ("Judo Club des Halles", "sport", "Nouveaux tatamis", 6000, 18, "granted"),
    ("Atelier des Potiers", "culture", "Un four partagé", 3000, 17, "granted"),
    ("Chorale des Ponts", "culture", "Concerts en maison de retraite", 4500, 17, "ranked"),
    ("Nageurs du Canal", "sport", "Savoir nager à six ans", 12000, 19, "opinion"),
    ("Ciné sous les Tilleuls", "culture", "Séances en plein air", 9500, 15, "ranked"),
    ("Basket des Coteaux", "sport", "Équipe en fauteuil", 14000, 16, "ranked"),
    ("Fanfare du Marché", "culture", "Tournée d’été", 8000, 11, "ranked"),
    ("Boule du Vieux Port", "sport", "Éclairage du terrain", 7200, 8, "ranked"),
    ("Aviron des Écluses", "sport", "Un bateau pour les jeunes", 5400, 0, "message"),
    ("Escrime du Beffroi", "sport", "Stages de découverte", 1800, 0, "sent back"),
    ("Lire au Square", "culture", "Bibliothèque de rue", 2300, 0, "new"),
]
_SILENT = ("Jardins du Canal", "Échecs pour tous")  # invited, and yet to answer
_REPLY = {
    "en": "Your file is complete. We will write to you as soon as the committee has met.",
    "fr": "Votre dossier est complet. Nous vous écrirons dès que la commission se sera réunie.",
}


def grant_stories(site: Site) -> Iterator[tuple[float, Story]]:
    _set_up_the_office(site)
    _list_associations(site)
    yield 33.5, _invite_associations(site)
    for place, (name, area, project, amount, score, then) in enumerate(_FILES):
        request = {"association": _siret(place), "area": area, "project": project, "amount": amount}
        yield 33 - place / 4, _file(_Association(site, "fr", name=name, area=area), request, score, then)


def _siret(place: int) -> str:
    """Make a number that is well formed, and too low to be anyone's."""
    company = f"{place + 10:08}"
    office = f"{company}{luhn.calc_check_digit(company)}0001"
    return f"{office}{luhn.calc_check_digit(office)}"


def _list_associations(site: Site) -> None:
    rows = {
        _siret(place): {"label": name, "address": f"{place + 2} rue des Écoles", "email": address_of(name)}
        for place, name in enumerate([*(file[0] for file in _FILES), *_SILENT])
    }
    types = find_table(site, "associations").types | {"email": "text"}
    change_table(site, "associations", TableEdit(rows, types=types, is_whole=True), COMMAND_LINE)


def _invite_associations(site: Site) -> Story:
    table, form = find_table(site, "associations"), published(site, KEY)
    choices = planning.suggest_choices(site, table, form)
    choices = replace(choices, last_day=site.calendar.today(current.now()) + timedelta(days=60))
    shown = planning.plan_campaign(site, table, form, choices).digest
    campaigns.send_campaign(site, table.name, form, choices, shown, Actor("staff", ADMIN))
    yield 0


def _set_up_the_office(site: Site) -> None:
    change_grant(site, KEY, "operate_team", TEAMS, COMMAND_LINE, is_held=True)
    save_reply(site, None, "Dossier complet", _REPLY, Actor("staff", ADMIN))
    view = f"workflow={KEY}&step=committee&is.request.area=sport"
    saved_views.save_view(site, administrator(site), saved_views.ListPage.INBOX, "Commission sport", view)


@dataclass
class _Association(Applicant):
    area: str = ""

    @property
    def clerk(self) -> Actor:
        return Actor("staff", f"{self.area}@example.org")

    @property
    def file(self) -> CaseFile:
        case = case_by_reference(self.site.id, self._started.reference)
        assert case
        return open_file(self.site, case)

    def invitation(self) -> list[TransactionEffect]:
        """Give what marks their invitation as answered."""
        [campaign] = invitations.campaigns_where(self.site.id, table_name="associations")
        invitees = invitations.invitees_of(campaign.id, False, 0, len(_FILES) + len(_SILENT))
        return effects_of_sending(next(each.owner for each in invitees if each.email == self.email))

    def refuse_document(self, name: str, reason: str) -> None:
        [task] = self.tasks_at("review")
        send_back(tasks.open_token(self.site, self.file.case, task.number, self.clerk), {name: reason})

    def write(self, text: str) -> None:
        case = self.file.case
        thread.write_to_staff(case, Contribution(text), Actor("link", self.email), text, case.event_count)

    def get_reply(self, text: str) -> None:
        case = self.file.case
        thread.write_to_applicant(case, Contribution(text), self.clerk, text, case.event_count)

    def ask_expert(self, question: str) -> None:
        terms = opinions.Terms("expert@example.org", self.day(14), waits=False)
        shown = keys_named(self.file, ["request.project", "request.amount", "request.budget"])
        opinions.ask(self.file, terms, question, shown, self.language, self.clerk, question)

    def get_opinion(self, text: str) -> None:
        file = self.file
        [asked] = opinions_of(file.history)
        link = opinions.opinion_link(self.site, file.case, asked, asked.generation)
        opinions.give(file.case, link, "favourable", Contribution(text))


def _file(who: _Association, request: dict[str, Any], score: int, then: str) -> Story:
    request |= {"email": who.email, "statutes": who.pdf("statuts.pdf"), "budget": who.pdf("budget.pdf")}
    who.start(KEY, who.invitation(), **request)
    if then == "new":
        return
    yield 24
    if then in ("message", "sent back"):
        who.refuse_document("request.budget", "C’est le budget de l’an dernier.")
    if then == "message":
        yield 1
        who.answer("request", **request | {"budget": who.pdf("budget-corrigé.pdf")})
        who.get_reply("Merci, nous avons bien reçu votre nouveau budget.")
        who.ask_expert("Le prix de ce bateau vous paraît-il juste ?")
        yield 1
        who.write("Bonjour, savez-vous quand la commission se réunit ?")
    if then == "opinion":
        who.ask_expert("Ce budget suffit-il pour quarante enfants ?")
        yield 2
        who.get_opinion("Oui : il correspond aux tarifs des maîtres-nageurs.")
    if score:
        who.answer("review", outcome="eligible", score=score)
    if then == "granted":  # and left for the mayor, to sign in a batch
        yield 8
        who.answer("committee", outcome="grant", granted=request["amount"] - 1000)
