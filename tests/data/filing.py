"""Files cases with any answers, uploads included, without going through a page."""

import io
import secrets

from portal.delivery.storage import new_key, storage
from portal.engine.commands import Start
from portal.services.actors import Actor
from portal.services.commands import Origin, start_case
from portal.services.sites import site_by_slug
from portal.services.workflows import published
from portal.workflow.values import File


def file_case(portal, key="test", /, **answers):
    with portal.context():
        site, origin = site_by_slug(), Origin(secrets.token_hex(8), "en")
        return start_case(site, published(site, key).version, Start(answers), origin, Actor("form")).case


def stored_file(portal, name, content):
    with portal.context():
        storage().save(key := new_key(), io.BytesIO(content))
    return File(key, name, len(content))
