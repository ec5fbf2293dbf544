"""A table of clubs, and the survey to which they are invited."""

from tests.support.tables import import_file

SURVEY = """
title: Survey
start: ask
applicant: ask.contact
confirm_email: true
tables: {clubs: {sample: [{key: a, label: Chess}]}}
steps:
  ask:
    drafts: true
    form:
      - {name: contact, type: email}
      - {name: club, type: lookup, table: clubs}
      - {name: members, type: integer}
      - {name: hall, type: choice, options: [big, small], required: false}
      - {name: agree, type: consent}
    next: done
  done: {status: Thanks}
"""
CLUBS = """\
key,label,courriel,members,hall,agree,note
a,Chess,Ann@example.org,12,big,yes,Owes money
b,Judo,bob@example.org,30,attic,yes,
c,Rugby,,5,,,
d,Darts,caretaker@example,7,,,
"""


def open_survey(portal):
    import_file(portal, CLUBS, "clubs")
    portal.publish(SURVEY)
    return portal.signed_in()


def preview(portal, staff, query=""):
    return portal.open(f"/admin/tables/clubs/invitations/new?workflow=test{query}", staff)


def invited(portal):
    """Who has been sent an invitation or a reminder, once for each."""
    portal.deliver()
    return [name for name in ("ann", "bob", "cat") for _ in portal.mail(name, "form_invitation")]
