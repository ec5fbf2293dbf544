"""What applicants and reviewers are told is true, reaches them once, and quotes only what is shared."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from portal import current
from portal.designer.simulator import Simulator
from portal.engine.rescue import Cancel, Withdraw
from portal.services.mail import mailing
from portal.services.mail.letter import kinds
from portal.services.outbox import queue
from portal.store import outbox
from portal.store.database import atomically
from portal.store.outbox import Job, Lane, Result
from portal.sweeps.outbox import drain
from portal.workflow.problems import InvalidWorkflow
from tests.support.api import Api
from tests.support.permits import pdf_text, status_page
from tests.support.smtp import SmtpServer

TRIP = """
    title: Trip
    start: request
    applicant: request.email
    withdrawable: true
    steps:
      request:
        show: [manager.comment]
        form: [{name: email, type: email}, {name: manager, type: email}, {name: town}]
        next: [manager, finance]
      manager:
        status: Under review
        assign: {email: "{{ request.manager }}"}
        form: [{name: comment, required: false}, {name: memo, required: false}]
        outcomes: [ok, back, refuse]
        next:
          - {to: request, when: manager.outcome == "back", withdraw: true}
          - {to: accepted, when: manager.outcome == "ok"}
          - {to: refused, else: true, withdraw: true}
      finance: {assign: {email: fay@example.org}, outcomes: [ok], next: accepted}
      accepted: {join: all, ending: granted}
      refused: {status: Not this year, ending: {result: refused, reason: "{{ manager.comment }}"}}
"""
FOR_A_ROLE = TRIP.replace("{email: fay@example.org}", "{role: finance}")
GONE = "tasks_withdrawn"


def ask(portal, workflow=TRIP, language="en"):
    portal.publish(workflow)
    sent = portal.open(f"/f/test?lang={language}").submit(
        email="ada@example.org", manager="bo@example.org", town="Lyon"
    )
    return sent.follow()


def words(received):
    return " ".join((received.mail.subject, *received.mail.paragraphs))


def part(page, selector):
    return [" ".join(each.get_text().split()) for each in page.soup.select(selector)]


def standing(page):
    return part(page, ".standing")[0]


def timeline(page):
    return [each.div.contents[0].strip() for each in page.soup.select(".timeline li")]


def staff_move(portal, name, on=0, client=None, **typed):
    case = portal.stored()
    url = f"/admin/cases/{case.reference}/{name}?on={on}&seen={case.event_count}"
    return portal.open(url, client or portal.signed_in()).submit(**typed)


def token_on(portal, step):
    return next(token["number"] for token in reversed(portal.case()["tokens"]) if token["step"] == step)


@pytest.mark.every_database
def test_a_send_back_is_told_with_what_the_author_shares_and_nothing_else(portal):
    ask(portal)
    portal.answer("bo", "back", comment="Take the train.", memo="Third time this month")
    page, [mail] = status_page(portal), portal.mail("ada", "task")
    assert "Sent back to you Comment: Take the train." in standing(page) and "Under review" not in standing(page)
    assert timeline(page) == ["Request received", "Under review", "Sent back to you"]
    assert words(mail).startswith("Sent back to you: Trip") and "Comment: Take the train." in words(mail)
    assert not any(secret in told for secret in ("Third time", "fay@") for told in (page.text, words(mail)))
    [gone] = portal.mail("fay", GONE)
    assert "sent back to the applicant" in words(gone) and "train" not in words(gone)
    assert "sent back to the applicant" in portal.task("fay").text

    portal.answer("ada", None)
    page = status_page(portal)
    assert "Under review" in standing(page) and part(page, ".timeline .reason") == ["Comment: Take the train."]
    first, second = map(words, portal.mail("bo", "task"))
    assert "come back to this step" in second and "come back" not in first


@pytest.mark.parametrize("between", ["{form: [{name: more}], next: note}", "{wait: 1d, next: note}"])
def test_a_form_that_comes_round_again_by_itself_is_no_send_back(portal, between):
    portal.publish(f"""
        start: ask
        applicant: ask.email
        steps:
          ask: {{form: [{{name: email, type: email}}], next: note}}
          note: {{form: [], outcomes: [ok], next: read}}
          read: {{assign: {{email: bo@example.org}}, outcomes: [ok], next: between}}
          between: {between}
    """)
    portal.start(email="ada@example.org")
    portal.answer("ada")
    portal.answer("bo")
    portal.answer("ada", None, more="x") if "form" in between else portal.sweep(days=2)
    assert "We need something from you" in standing(status_page(portal))
    assert "Sent back" not in status_page(portal).text + words(portal.mail("ada")[-1])


@pytest.mark.every_database
def test_a_refusal_is_mailed_and_shown_with_its_shared_reason(portal):
    ask(portal, language="fr")
    portal.answer("bo", "refuse", comment="No budget left.", memo="Third time this month")
    [mail] = portal.mail("ada", "ending")
    assert words(mail).startswith("Demande refusée") and "No budget left." in words(mail)
    page = portal.open(mail.link)
    assert standing(page) == "Request refused Not this year Reason: No budget left." and "Third" not in page.text
    assert "A decision has been reached." in words(*portal.mail("fay", GONE))
    assert not portal.mail("bo", GONE)


def test_a_grant_with_no_status_of_its_own_replaces_the_last_one(portal):
    ask(portal, TRIP.replace("ending: granted}", "ending: granted, wait: 9d}"))
    portal.answer("bo")
    portal.answer("fay")
    assert standing(status_page(portal)) == "Status Request granted You have nothing to do for now."
    assert "has been granted" in words(*portal.mail("ada", "ending"))


@pytest.mark.every_database
def test_a_grant_that_is_taken_back_before_its_mail_leaves_is_not_announced(portal):
    ask(portal, TRIP.replace("ending: granted}", "ending: granted, wait: 9d}"))
    portal.answer("bo")
    portal.answer("fay")
    portal.perform(Cancel())
    assert [mail.letter for mail in portal.mail("ada")] == ["receipt", "case_stopped"]


@pytest.mark.parametrize("is_shared", [True, False])
@pytest.mark.every_database
def test_a_cancellation_reaches_everyone_once_and_its_reason_only_if_staff_share_it(portal, is_shared):
    ask(portal)
    task = portal.link("bo")
    staff_move(portal, "cancel", reason="The fair is off.", **({"share_reason": "1"} if is_shared else {}))
    portal.sweep(days=1)
    mails = [*portal.mail("ada", "case_stopped"), *portal.mail(letter=GONE)]
    assert [mail.to for mail in mails] == ["ada@example.org", "bo@example.org", "fay@example.org"]
    for told in (*map(words, mails), standing(status_page(portal)), portal.open(task).text):
        assert "cancelled" in told and ("The fair is off." in told) == is_shared and "admin@" not in told


def test_an_applicant_who_withdraws_gets_one_mail_and_reviewers_hear_why(portal):
    ask(portal)
    portal.open(f"{portal.link('ada', 's')}/withdraw").submit()
    assert [mail.letter for mail in portal.mail("ada")] == ["receipt", "withdrawal"]
    assert "The applicant has withdrawn the request." in words(*portal.mail("bo", GONE))


@pytest.mark.every_database
def test_a_task_that_staff_withdraw_is_told_to_its_holder_and_shown_without_names(portal):
    ask(portal)
    portal.deliver()
    staff_move(portal, "withdraw", token_on(portal, "finance"), reason="Under the threshold.", share_reason="1")
    [mail] = portal.mail(letter=GONE)
    assert mail.to == "fay@example.org" and "withdrawn this task. Reason: Under the threshold." in words(mail)
    page = status_page(portal)
    assert timeline(page)[-1] == "An answer from someone else is no longer awaited" and "threshold" not in page.text


@pytest.mark.every_database
def test_nobody_hears_of_the_end_of_a_task_that_they_were_never_told_of(portal):
    portal.add_staff("fay", "finance")
    ask(portal, FOR_A_ROLE)
    portal.perform(Cancel())
    assert {mail.to for mail in portal.mail()} == {"ada@example.org"}


@pytest.mark.every_database
def test_a_request_that_is_still_leaving_is_followed_by_its_withdrawal(portal):
    ask(portal)
    with portal.context():
        [due] = [job for job in outbox.jobs_where() if job.due_at and job.recipient == "bo@example.org"]
        held = atomically(lambda: outbox.claim(due, current.now(), current.now() + timedelta(hours=1)))
        assert mailing.deliver(mailing.context_of(held), None) is Result.KEPT
    portal.perform(Cancel())
    with portal.context():
        drain(Lane.WORK)
        atomically(lambda: outbox.settle(held, Result.KEPT, current.now()))
    portal.sweep(minutes=1)
    assert [mail.letter for mail in portal.mail("bo")] == ["task", GONE]


@pytest.mark.every_database
def test_someone_who_loses_two_tasks_at_once_gets_one_mail(portal):
    ask(portal, TRIP.replace("fay@", "bo@"))
    portal.deliver()
    portal.perform(Cancel())
    assert "Step: Manager Step: Finance" in words(*portal.mail("bo", GONE))


@pytest.mark.parametrize(("is_claimed", "told"), [(False, ["fay", "gus"]), (True, ["fay"])])
def test_a_roles_task_that_goes_is_told_to_its_holder_or_to_those_who_were_asked(portal, is_claimed, told):
    fay, _ = portal.signed_in("fay", "finance"), portal.add_staff("gus", "finance")
    ask(portal, FOR_A_ROLE)
    task = portal.open(portal.mail("fay")[0].link, fay)
    portal.add_staff("newcomer", "finance")
    if is_claimed:
        task.press("Claim")
    portal.perform(Withdraw(token_on(portal, "finance")))
    assert sorted(mail.to.partition("@")[0] for mail in portal.mail(letter=GONE)) == told


def test_a_form_that_a_colleague_has_claimed_names_them_and_keeps_what_was_typed(portal):
    fay, gus = portal.signed_in("fay", "finance"), portal.signed_in("gus", "finance")
    ask(portal, FOR_A_ROLE.replace("outcomes: [ok],", "form: [{name: code}], outcomes: [ok],"))
    url = portal.mail("fay")[0].link
    opened = portal.open(url, fay)
    portal.open(url, gus).press("Claim")
    refused = opened.post(outcome="ok", code="B-4471")
    assert refused.status == 410 and "It is now with gus@example.org" in refused.text and "B-4471" in refused.text
    assert "cancelled" not in refused.text


@pytest.mark.every_database
def test_each_sending_keeps_a_receipt_that_nothing_rewrites(portal):
    portal.clock.set(datetime(2031, 3, 3, 9, tzinfo=UTC))
    ask(portal)
    portal.answer("bo", "back")
    portal.clock.advance(days=2)
    confirmation = portal.answer("ada", None, town="Nantes").follow()
    staff_move(portal, "correct", token_on(portal, "request"), town="Brest", _reason="By telephone")
    portal.publish(TRIP.replace("{name: town}", "{name: town, label: Home town}"))
    portal.run("cases", "migrate", portal.stored().reference)

    page = status_page(portal)
    second, first = (link["href"] for link in page.soup.select(".file-list a"))
    assert first.endswith("/receipt") and confirmation.soup.select_one(f"a[href$='{second.rpartition('/')[2]}']")
    for url, day, town in ((first, "3 March 2031", "Lyon"), (second, "5 March 2031", "Nantes")):
        text = pdf_text(page.fetch(url).response.data)
        assert f"Received on {day}" in text and f"Town {town}" in text and "Brest" not in text
    assert "Brest" in page.text and "have corrected these answers" in page.text
    assert page.fetch(f"{page.url}/receipts/{token_on(portal, 'request') + 99}").status == 404


@pytest.mark.every_database
def test_a_reviewers_answer_has_no_receipt_on_the_status_page(portal):
    ask(portal)
    portal.answer("bo", memo="Third time this month")
    page = status_page(portal)
    assert page.fetch(f"{page.url}/receipts/{token_on(portal, 'manager')}").status == 404


def test_what_a_parent_gives_to_a_first_step_that_is_no_form_stays_off_the_status_page(portal):
    portal.publish("start: open\napplicant: open.to\nsteps: {open: {signal: go}}", key="child")
    child = "{workflow: child, with: {to: request.email, memo: manager.memo}}"
    ask(portal, TRIP.replace("{join: all, ending: granted}", child))
    portal.answer("bo", memo="Third time this month")
    page = status_page(portal)
    assert "Child" in page.text
    assert "Third" not in page.text + pdf_text(page.fetch(f"{page.url}/receipt").response.data)


def test_a_program_and_the_command_line_can_share_their_reason_too(portal):
    ask(portal)
    portal.run("cases", "cancel", portal.stored().reference, "--reason", "A duplicate.", "--share-reason")
    ask(portal)
    path, api = f"/cases/{portal.cases()[1]['reference']}/cancel", Api(portal, "office", "--write")
    api.post(path, 422, reason="No seats.", share_reason="no")
    api.post(path, reason="No seats.", share_reason=True)
    told = [mail.mail.paragraphs[-1] for mail in portal.mail("ada", "case_stopped")]
    assert told == ["Reason: A duplicate.", "Reason: No seats."]


def test_find_lists_a_saved_draft_while_it_can_be_sent(portal):
    portal.publish(TRIP.replace("show: [manager.comment]", "drafts: true"))
    portal.open("/f/test").press("Save", town="Lyon").press("link", _address="ada@example.org")
    portal.open("/find").submit(email="ada@example.org")
    [(label, url)] = portal.mail("ada", "own_cases")[0].mail.links
    assert label == "Saved, not sent yet: Trip" and portal.open(url).values["town"] == "Lyon"
    portal.clock.advance(days=40)
    portal.open("/find").submit(email="ada@example.org")
    assert len(portal.mail("ada", "own_cases")) == 1


WAITS = """
    start: ask
    applicant: ask.email
    steps:
      ask: {form: [{name: email, type: email}, {name: fee, type: integer}], next: pay}
      pay: {signal: paid, next: pause}
      pause: {wait: 2d, next: visit}
      visit: {outcomes: [ok], timeouts: [{after: 1d, do: remind}]}
"""


def test_a_case_that_waits_for_a_signal_does_not_say_that_there_is_nothing_to_do(portal):
    portal.publish(WAITS)
    portal.start(email="ada@example.org", fee="12")
    assert "If we have asked you to do something" in standing(status_page(portal))
    portal.run("cases", "signal", portal.stored().reference, "paid")
    assert standing(status_page(portal)) == "Status In progress You have nothing to do for now."


def test_an_author_rewords_each_wait_and_a_reminder(portal):
    portal.publish(
        WAITS.replace("signal: paid", 'signal: paid, waiting: "Pay {{ ask.fee }} euros at the desk."')
        .replace("wait: 2d", "wait: 2d, waiting: Your card is being printed.")
        .replace(
            "outcomes:", "waiting: Come on Friday., reminder: {subject: Tomorrow, body: Bring a photo.}, outcomes:"
        )
    )
    portal.start(email="ada@example.org", fee="12")
    assert standing(status_page(portal)) == "Status In progress Pay 12 euros at the desk."
    portal.run("cases", "signal", portal.stored().reference, "paid")
    assert standing(status_page(portal)) == "Status In progress Your card is being printed."
    portal.sweep(days=2, minutes=1)
    portal.sweep(days=1, minutes=1)
    assert "Come on Friday." in standing(status_page(portal)) and "We need" not in status_page(portal).text
    assert words(portal.mail("ada")[-1]) == "Tomorrow Bring a photo."


@pytest.mark.parametrize(
    ("written", "problem"),
    [("signal: paid, waiting: '{{ ask.fees }}'", "has no field “fees”"), ("waiting: Soon", "never waits")],
)
def test_words_for_a_wait_that_nobody_could_read_are_refused(portal, written, problem):
    with pytest.raises(InvalidWorkflow) as refused:
        portal.publish(WAITS.replace("signal: paid", written))
    assert problem in str(refused.value.problems[0].message)


def test_a_handover_is_told_from_a_claim_in_the_trail(portal):
    fay, gus = portal.signed_in("fay", "finance"), portal.add_staff("gus", "finance")
    ask(portal, FOR_A_ROLE)
    portal.open(portal.mail("fay")[0].link, fay).press("Claim").press("Hand over", to=gus)
    trail = portal.open(f"/admin/cases/{portal.stored().reference}", portal.signed_in()).text
    assert "was taken on by fay@example.org" in trail and "was handed over to gus@example.org" in trail


def test_a_trial_in_the_designer_shows_the_mails_that_a_case_would_send(portal):
    workflow = portal.publish(TRIP).workflow
    moves = """moves:
      - start: {email: ada@example.org, manager: bo@example.org}
      - {answer: manager, outcome: back, with: {comment: Take the train.}}
      - answer: request
      - {answer: manager, outcome: refuse, with: {comment: No budget.}}
    """
    with portal.app.test_request_context():
        played = Simulator(workflow, portal.site.calendar, "en", moves).moves
    back, refusal = ({each.to.partition("@")[0]: words(each) for each in move.letters} for move in played[1::2])
    assert "Comment: Take the train." in back["ada"] and "sent back to the applicant" in back["fay"]
    assert "has been refused. Reason: No budget." in refusal["ada"] and "no longer needed" in refusal["fay"]


def test_every_kind_of_mail_has_a_label_and_a_writer():
    assert kinds().keys() == mailing.writers().keys()
    for kind in kinds().values():
        assert kind.__module__.endswith("_letters"), "or else “portal check” would not know it"
        assert kind.label and {*kind.names_people, *kind.quotes_answers} <= kind.__dataclass_fields__.keys()


def test_mail_that_the_last_release_queued_is_still_sent(portal):
    portal.add_staff("fay", "finance")
    ask(portal, FOR_A_ROLE)
    case, number, before = portal.stored(), token_on(portal, "finance"), len(portal.mail("fay"))
    mail = Job("role_task", case.tenant_id, {}, case.id, number, "fay@example.org")
    notice = {"subject": {"en": "Hello"}, "body": {"en": "A word."}, "documents": []}
    stored = [
        replace(mail, payload={"language": None, "generation": 1, "role": "finance", "is_reminder": True}),
        replace(mail, payload={"language": "en", "generation": 1, "handed_by": "Gus"}),
        Job("mail_role", case.tenant_id, {"role": "finance", "letter": "notice", "details": notice}, case.id, number),
    ]
    with portal.context():
        atomically(lambda: queue(stored))
    reminder, handed, message = map(words, portal.mail("fay")[before:])
    assert reminder.startswith("Reminder") and "Gus has handed" in handed and message == "Hello A word."


class Relay(SmtpServer):
    unknown = frozenset()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user"
        return await super().handle_RCPT(server, session, envelope, address, options)


class TestRefusedMail:
    @pytest.fixture
    def relay(self):
        with Relay() as server:
            yield server

    @pytest.fixture
    def more_settings(self, relay):
        return {"PORTAL_SMTP_URL": relay.url}

    def follow(self, portal):
        confirmation = ask(portal)
        portal.deliver()
        return confirmation.soup.select_one("a.primary")["href"]

    @pytest.mark.every_database
    def test_an_address_that_the_applicant_gave_is_named_to_them_once(self, portal, relay):
        relay.unknown = {"bo@example.org"}
        url, reference = self.follow(portal), portal.stored().reference
        page = portal.open(url)
        assert "Our mail to bo@example.org could not be delivered" in page.text and "nothing to do" not in page.text
        assert timeline(page)[-1] == "Mail to bo@example.org was not delivered"
        portal.run("cases", "retry", reference)
        portal.deliver()
        subjects = [each["Subject"] for each in relay.messages if each["To"] == "ada@example.org"]
        assert [subject.partition(":")[0] for subject in subjects[1:]] == ["Check an address that you gave"]
        relay.unknown = set()
        portal.run("cases", "retry", reference)
        portal.deliver()
        assert "could not be delivered" not in portal.open(url).text

    @pytest.mark.every_database
    def test_an_address_that_they_did_not_give_is_not_named(self, portal, relay):
        relay.unknown = {"fay@example.org"}
        page = portal.open(self.follow(portal))
        assert "We could not reach someone" in page.text and "fay" not in page.text and "nothing to do" not in page.text
        assert [each["To"] for each in relay.messages] == ["ada@example.org", "bo@example.org"]

    def test_the_refusal_of_their_own_address_is_shown_to_them(self, portal, relay):
        relay.unknown = {"ada@example.org"}
        assert "Our mail to ada@example.org could not be delivered" in portal.open(self.follow(portal)).text
