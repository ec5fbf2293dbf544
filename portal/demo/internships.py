"""The demo's internships: one agreement that is sealed, and one that waits for the dean's signature."""

from collections.abc import Iterator

from portal.demo.player import Story
from portal.demo.stories import Applicant
from portal.loader.files import can_read_templates
from portal.services.sites import Site


def internship_stories(site: Site) -> Iterator[tuple[float, Story]]:
    if not can_read_templates():  # The example is then not published.
        return
    yield 9.3, _internship(Applicant(site, "fr", name="Inès Rocher"), "Laboratoires Verdier", is_finished=True)
    yield 4.4, _internship(Applicant(site, "fr", name="Owen Pritchard"), "Eaux du Val", is_finished=False)


def _internship(who: Applicant, company: str, is_finished: bool) -> Story:
    who.start(
        "internship",
        student=who.name,
        email=who.email,
        course=who.says("Chemistry, year 3", "Licence de chimie, 3e année"),
        company=company,
        tutor="Claire Aubert",
        tutor_email="claire.aubert@example.org",
        first_day=who.day(40).isoformat(),
        last_day=who.day(120).isoformat(),
    )
    yield 0.8
    duties = who.says("Taking and analysing water samples.", "Prélèvement et analyse d’échantillons d’eau.")
    who.answer("host", duties=duties, place="12 quai des Tanneurs, Valbrune", hours=35, allowance=660)
    yield 0.9
    who.answer("review", outcome="approve", supervisor="Paul Vasseur", credits=12)
    for step in ("student_signs", "tutor_signs", *["dean_signs"] * is_finished):
        yield 0.4
        who.answer(step, outcome="sign")
