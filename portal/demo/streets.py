"""The demo's street reports: 800 made-up streets in four districts, a question, a duplicate and a repair."""

import struct
import zlib
from collections.abc import Iterator
from decimal import Decimal
from io import BytesIO
from itertools import cycle, product

from portal.demo.player import Story
from portal.demo.stories import Applicant
from portal.services.actors import COMMAND_LINE, Actor
from portal.services.answering import uploads
from portal.services.cases import find_case
from portal.services.casework.case_file import CaseFile, open_file
from portal.services.correspondence import thread
from portal.services.correspondence.writing import Contribution
from portal.services.identity.rights import change_grant
from portal.services.shared.linking import link_cases
from portal.services.sites import Site
from portal.services.tables.changing import TableEdit, change_table
from portal.store.linked_cases import LinkKind
from portal.workflow.values import File

DISTRICTS = ("north", "east", "south", "west")
_KINDS = "Rue Avenue Boulevard Place Allée Impasse Chemin Passage Route Square Quai Cours Sentier Ruelle Clos Promenade"
_NAMES = """
    Acacias Alouettes Amandiers Aubépines Bateliers Bleuets Bouleaux Bruyères Capucines Cèdres Cerisiers Charmes
    Châtaigniers Chênes Cigognes Coquelicots Écluses Écoles Églantines Érables Fauvettes Fontaines Forges Fougères
    Frênes Genêts Glycines Hirondelles Iris Jardins Jonquilles Lavandières Lilas Marronniers Mésanges Moulins Noisetiers
    Ormes Peupliers Platanes Potiers Prés Remparts Roseaux Saules Sources Tanneurs Tilleuls Tisserands Vignes
"""
_TEAM = Actor("staff", "roads_north@example.org")


def streets() -> dict[str, dict[str, str]]:
    """Give the rows of the table, by key. The first four are the example's sample."""
    named = zip(product(_NAMES.split(), _KINDS.split()), cycle(DISTRICTS))
    return {
        f"s{number:03}": {"label": f"{kind} des {name}", "district": district}
        for number, ((name, kind), district) in enumerate(named, 1)
    }


def street_stories(site: Site) -> Iterator[tuple[float, Story]]:
    _set_up_districts(site)
    first = Applicant(site, "fr", name="Lucie Vasseur")
    yield 9.3, _repaired(first)
    yield 8.1, _duplicate(Applicant(site, "en", name="Martin Ashby"), first)
    yield 2.4, _waiting(Applicant(site, "fr", name="Idriss Kaboré"), "lamp", "s517", "46.5461", "2.4335")
    yield 3.6, _waiting(Applicant(site, "fr", name="Paul Lemaire"), "pothole", "s130", "46.5409", "2.4402")
    yield 1.8, _waiting(Applicant(site, "fr", name="Fatou Sarr"), "rubbish", "s245", "46.5472", "2.4241")
    yield 1.4, _waiting(Applicant(site, "fr", name="Odile Renard"), "rubbish", "s755", "46.5342", "2.4268")


def _set_up_districts(site: Site) -> None:
    change_table(site, "streets", TableEdit(streets(), is_whole=True), COMMAND_LINE)
    roles = [f"roads_{district}" for district in DISTRICTS]
    change_grant(site, "street-report", "operate_team", roles, COMMAND_LINE, is_held=True)


def _report(who: Applicant, problem: str, street: str, latitude: str, longitude: str, **more: File) -> None:
    place = {"latitude": Decimal(latitude), "longitude": Decimal(longitude)}
    who.start("street-report", problem=problem, street=street, place=place, email=who.email, **more)


def _waiting(who: Applicant, problem: str, street: str, latitude: str, longitude: str) -> Story:
    _report(who, problem, street, latitude, longitude)
    yield 0


def _repaired(who: Applicant) -> Story:
    _report(who, "pothole", "s001", "46.5448", "2.4287", photo=_road(who.site, "trou.png", 25))
    yield 0.3
    assert who.case
    thread.write_to_applicant(who.case, Contribution("Pouvez-vous envoyer une photo de plus près ?"), _TEAM, "ask", 0)
    yield 0.6
    reply = Contribution("La voici.", [_road(who.site, "de-pres.png", 25, radius=55)])
    thread.mark_read(who.case, "unread_by_applicant", _case_file(who).case.event_count)
    thread.write_to_staff(who.case, reply, Actor("link", who.email), "reply", 0)
    yield 0.8
    thread.mark_read(who.case, "unread_by_staff", _case_file(who).case.event_count)
    who.answer("inspect", outcome="plan")
    yield 3.2
    who.answer("repair", outcome="done", photo=_road(who.site, "apres.png", 105))


def _duplicate(who: Applicant, first: Applicant) -> Story:
    _report(who, "pothole", "s001", "46.5449", "2.4291")
    yield 0.4
    link_cases(_case_file(who), LinkKind.DUPLICATE, _case_file(first).case, lambda *_: None, _TEAM, who.language)


def _case_file(who: Applicant) -> CaseFile:
    assert who.case
    return open_file(who.site, find_case(who.site, who.case.reference))


def _road(site: Site, name: str, shade: int, radius: int = 30) -> File:
    """Store a drawing of a road with a patch of this shade. The PNG is written here, since Pillow is optional."""

    def grey(x: int, y: int) -> int:
        if (x - 120) ** 2 / 3 + (y - 95) ** 2 < radius**2:
            return shade
        return 235 if 14 < y < 22 and x % 60 < 36 else 125

    def chunk(content: bytes) -> bytes:
        return struct.pack("!I", len(content) - 4) + content + struct.pack("!I", zlib.crc32(content))

    rows = b"".join(bytes([0, *(grey(x, y) for x in range(240))]) for y in range(160))
    parts = (b"IHDR" + struct.pack("!IIBBBBB", 240, 160, 8, 0, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND")
    png = b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))
    return uploads.keep(site, "demo", BytesIO(png), name, len(png))
