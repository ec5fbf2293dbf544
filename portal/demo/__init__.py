"""The scratch portal of `portal demo`: its town, its cases and its guide."""

from flask import Flask

from portal.app import create_app
from portal.demo import guide, town
from portal.demo.appointments import appointment_stories
from portal.demo.camp import camp_stories
from portal.demo.grants import grant_stories
from portal.demo.internships import internship_stories
from portal.demo.player import play
from portal.demo.stories import stories
from portal.demo.streets import street_stories
from portal.demo.works import works_stories
from portal.i18n import Message
from portal.services.operations.installation import initialise
from portal.services.sites import site_by_slug
from portal.settings import Settings

_TELLERS = (
    stories,
    camp_stories,
    grant_stories,
    appointment_stories,
    street_stories,
    internship_stories,
    works_stories,
)


def create_demo_app(settings: Settings) -> Flask:
    """Make the application with the guide. No other has it, since it signs anyone in."""
    app = create_app(settings)
    app.register_blueprint(guide.blueprint)
    return app


def seed() -> list[Message]:
    """Set the town up and play its cases. Give what this machine lacks to show them whole."""
    initialise()
    town.name_town(site_by_slug())
    site = site_by_slug()  # with its name
    town.add_accounts(site)
    notes = town.publish_examples(site)
    play(site, [story for tell in _TELLERS for story in tell(site)])
    town.draft_a_change(site)
    return notes
