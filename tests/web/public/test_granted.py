"""What an applicant reads once their request is granted."""

from tests.support.permits import status_page

PERMIT = """
    start: ask
    applicant: ask.email
    mails: {granted: {body: Good news.}}
    steps:
      ask: {form: [{name: email, type: email}, {name: spaces, type: integer, min: 1, max: 4}], next: minutes}
      minutes: {document: {title: Minutes, for_applicant: false, body: Internal.}, next: permit}
      permit: {document: {title: Parking permit, body: Granted.}, next: accepted}
      accepted: {status: request granted, ending: granted, next: report}
      report: {assign: {role: clerk}, outcomes: [ok]}
"""


def test_the_mail_names_the_permit_and_the_page_has_it_first_and_says_the_ending_once(portal):
    portal.publish(PERMIT)
    assert "such as 4." in portal.open("/f/test").post(email="ada@example.org", spaces="two").text
    portal.start(email="ada@example.org", spaces="2")
    paragraphs = portal.mail("ada", "ending")[-1].mail.paragraphs
    assert paragraphs == ("Good news.", "Ready to download, from the link below: Parking permit")
    page = status_page(portal)
    assert "Status request granted" in page.text
    assert page.response.text.index("Parking permit") < page.response.text.index('id="messages"')
