"""A small procedure that uses everything on the applicant's pages: files, a correction, documents, withdrawal."""

from io import BytesIO

from pypdf import PdfReader

PLAN = b"%PDF-1.4 the plan"
PERMIT = """
    title: {en: Street party, fr: Fête de rue}
    description: {en: Close your street for a day., fr: Fermez votre rue pour une journée.}
    start: request
    applicant: request.email
    withdrawable: true
    steps:
      request:
        show: [review.reason]
        form:
          - {name: email, type: email}
          - {name: street, type: textarea}
          - {name: plan, type: file, required: false}
        confirmation: {en: "Do **not** close {{ request.street }} yet.", fr: Ne fermez pas encore la rue.}
        next: review
      review:
        title: {en: Check the request, fr: Vérifier la demande}
        status: {en: Under review, fr: En cours d’examen}
        assign: {email: bo@example.org}
        show: [request]
        form:
          - {name: reason, required: false}
          - {name: memo, type: file, required: false}
        outcomes: [ok, back]
        timeouts: [{after: 3d, do: remind}, {after: 40d, do: resume, outcome: ok}]
        next: [{to: request, when: review.outcome == "back"}, {to: minutes, else: true}]
      minutes:
        document: {title: Internal minutes, for_applicant: false, body: "{{ review.reason }}"}
        next: permit
      permit:
        document:
          title: {en: Permit, fr: Arrêté}
          body:
            - "Street: {{ request.street }}"
            - {when: request.plan != null, text: Follow the plan.}
        next: granted
      granted:
        status: {en: Granted, fr: Accordée}
        notify: {to: applicant, subject: "Permit for {{ request.street }}", body: "It is attached.", attach: permit}
"""


def apply(portal, language="en", **typed):
    """The confirmation page."""
    portal.publish(PERMIT)
    typed = {"email": "ada@example.org", "street": "Mill Lane", **typed}
    return portal.open(f"/f/test?lang={language}").submit(**typed).follow()


def upload(name="plan.pdf"):
    return BytesIO(PLAN), name


def status_page(portal, to="ada"):
    return portal.open(portal.links(to, "s")[-1])


def pdf_text(content):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(BytesIO(content)).pages).split())
