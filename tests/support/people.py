"""Staff who sign in through the pages."""

from functools import cache

from sqlalchemy import text

from portal.services.identity.passwords import hash_new_password
from portal.store import staff
from portal.store.database import atomically, db
from tests.support.driver import address

PASSWORD = "violet kettle harbour"
REVIEW = """
title: {en: Room booking, fr: Réservation de salle}
start: ask
steps:
  ask:
    form: [{name: room}, {name: iban, required: false}, {name: days, type: integer, required: false}]
    next: [{to: urgent, when: ask.days == 1}, {to: soon, when: ask.days == 5}, {to: check, else: true}]
  check:
    title: {en: Check the request, fr: Vérifier la demande}
    assign: {role: clerk}
    show: [ask.room]
    form: [{name: note, required: false, label: {en: Note, fr: Remarque}}]
    outcomes: [approve, reject]
  urgent:
    title: {en: Answer today, fr: Répondre aujourd’hui}
    assign: {role: clerk}
    outcomes: [approve]
    timeouts: [{after: 1h, do: remind}, {after: 1d, do: escalate, to: {email: head@example.org}}]
  soon:
    title: {en: Sign the agreement, fr: Signer la convention}
    assign: {email: ada@example.org}
    outcomes: [approve]
    timeouts: [{after: 5d, do: resume, outcome: approve}]
"""


@cache
def _password_hash():
    return hash_new_password(PASSWORD, "nobody@example.org")


def give_password(portal, user_id):
    with portal.context():
        atomically(lambda: staff.update_user(user_id, password_hash=_password_hash()))
    return user_id


def member(portal, name, *roles, site=None):
    return give_password(portal, portal.add_staff(name, *roles, site=site))


def sign_in(portal, name, password=PASSWORD, client=None, at=""):
    """The answer to the sign-in form; its `client` is the browser."""
    return portal.open(f"{at}/sign-in", client).post(email=address(name), password=password)


def is_signed_in(client, at=""):
    return client.get(f"{at}/account").status_code == 200


def logged(portal, prefix="user."):
    with portal.context():
        kinds = db.session.scalars(text("SELECT type FROM site_events ORDER BY at"))
        return [kind for kind in kinds if kind.startswith(prefix)]
