"""The demo's appointments: some that were kept or missed, some to come, one moved and one cancelled."""

from collections.abc import Iterator
from datetime import date, timedelta

from portal import current
from portal.demo.player import Story
from portal.demo.stories import Applicant
from portal.services.appointments import changing
from portal.services.appointments.reading import availability
from portal.services.sites import Site

# How many days ago, in which language, who, for what, how many days from today, and what they do next.
_PEOPLE = [
    (16.3, "fr", "Gaëlle Roux", "passport", -14, "came"),
    (15.4, "en", "Daniel Osei", "identity_card", -13, "missed"),
    (6.2, "fr", "Bastien Meyer", "passport", 1, "wait"),
    (6.1, "fr", "Farida Haddad", "collection", 1, "wait"),
    (5.3, "en", "Ellen Brandt", "identity_card", 1, "wait"),
    (4.4, "fr", "Lucien Faure", "passport", 1, "move"),
    (3.3, "fr", "Chloé Vidal", "collection", 2, "cancel"),
    (2.2, "fr", "Samir Aït Ali", "identity_card", 1, "wait"),
]


def appointment_stories(site: Site) -> Iterator[tuple[float, Story]]:
    today = site.calendar.today(current.now())
    for number, (days_ago, language, name, purpose, ahead, then) in enumerate(_PEOPLE):
        yield (
            days_ago,
            _visit(Applicant(site, language, name=name), purpose, today + timedelta(days=ahead), number, then),
        )


def _free_slot(who: Applicant, first: date, place: int) -> str:
    offer = availability(who.site, "town_hall")
    days = offer.free_by_day([day for day in offer.days if day >= first])
    slots = next(filter(None, map(list, days.values())))
    return offer.key_of(slots[place * 5 % len(slots)])


def _visit(who: Applicant, purpose: str, day: date, place: int, then: str) -> Story:
    who.start("appointment", name=who.name, email=who.email, purpose=purpose, slot=_free_slot(who, day, place))
    assert who.case
    yield 1
    [appointment] = changing.appointments_of(who.site, who.case)
    if then == "move":
        changing.move_for_applicant(
            appointment, _free_slot(who, day + timedelta(days=2), place), appointment.row.revision
        )
    elif then == "cancel":
        changing.cancel_for_applicant(appointment, appointment.row.revision)
    elif then != "wait":
        while not who.tasks_at("visit"):
            yield 0.5
        who.answer("visit", outcome=then)
