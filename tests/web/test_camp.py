"""Tables, places, payments and numbers together: the camp example, and the smallest workflow of its kind."""

from datetime import timedelta

import pytest

from portal.assets import EXAMPLES
from portal.engine.rescue import Cancel
from portal.errors import Refusal
from tests.designer.test_in_browser import sign_in
from tests.support.browser import assert_accessible
from tests.support.camp import enrol, lists, open_camp, parked_on, set_sizes
from tests.support.payment_services import Stripe
from tests.support.permits import pdf_text
from tests.support.tables import import_file, rows_of

SMALL = """\
format: 1
key: camp
start: request
applicant: request.email
subject: "{{ request.child }}, {{ request.week }}"
tables:
  weeks:
    columns: {size: integer, price: decimal}
    sample: [{key: w27, label: 5 July, size: 2, price: 60}]     # for check, test and Try
steps:
  request:
    form:
      - {name: email, type: email}
      - {name: child}
      - {name: week, type: lookup, table: weeks, places: size, when_full: wait}
    next: seated
  seated: {place: request.week, next: pay}
  pay:
    payment: town
    amount: request.week.price
    currency: EUR
    timeouts: [{after: 7d, do: resume}]
    next: [{to: ticket, when: pay.outcome == "paid"}, {to: lapsed, else: true}]
  ticket: {number: tickets, next: enrolled}
  enrolled: {status: Enrolled, ending: granted}
  lapsed: {release: request.week, status: Not paid, ending: refused}
"""


@pytest.fixture
def publish(portal, tmp_path):
    def publish(source):
        (table := tmp_path / "weeks.csv").write_text("key,label,size,price\nw27,5 July,1,60\n")
        (file := tmp_path / "camp.yaml").write_text(source)
        portal.run("tables", "import", "weeks", table)
        portal.run("publish", file)

    return publish


def send(portal, name):
    return portal.start("camp", email=f"{name}@example.org", child=name, week="w27")


def test_a_family_waits_moves_up_pays_at_the_counter_and_gets_a_number(portal, publish):
    publish(SMALL)
    send(portal, "ada")
    assert "waiting list" in send(portal, "bo").follow().text and lists(portal) == {"w27": "ada bo?"}
    portal.sweep(days=8)
    portal.deliver()
    ada, bo = portal.cases("camp")
    assert (ada["status"], parked_on(portal, bo["reference"])) == ("Not paid", ["pay"])
    portal.open(f"/admin/cases/{bo['reference']}", portal.signed_in()).click("Record a payment").submit(method="cash")
    bo = portal.cases("camp")[1]
    assert (bo["ending"], bo["answers"]["ticket"], bo["subject"]) == ("granted", {"value": 1}, "bo, 5 July")
    assert lists(portal) == {"w27": "bo"}


def test_without_a_waiting_list_a_full_week_is_refused_online_and_on_paper(portal, publish):
    publish(SMALL.replace(", when_full: wait", ""))
    admin = portal.signed_in()
    first, second = (portal.open("/admin/new/camp", admin) for _ in range(2))
    assert "Record a payment" in first.submit(email="ada@example.org", child="Lou", week="w27").follow().text
    for page in (portal.open("/f/camp"), second):
        refused = page.post(email="bo@example.org", child="bo", week="w27")
        assert (refused.status, refused.values["child"]) == (422, "bo") and "not enough places" in refused.text
    assert lists(portal) == {"w27": "ada"}


def test_a_paper_request_takes_its_turn_on_the_waiting_list(portal, publish):
    publish(SMALL)
    send(portal, "ada")
    portal.open("/admin/new/camp", portal.signed_in()).submit(email="bo@example.org", child="Sam", week="w27")
    send(portal, "cy")
    portal.perform(Cancel(), portal.cases("camp")[0]["reference"])
    assert lists(portal) == {"w27": "bo cy?"}


def test_a_column_declared_as_money_is_shown_in_euros(portal, publish):
    publish(SMALL.replace("price: decimal", "price: money").replace("places: size", "show: [price], places: size"))
    assert "5 July – €60.00" in portal.open("/f/camp").text
    assert "Pay €60.00" in send(portal, "ada").follow().text


@pytest.mark.every_database
def test_a_row_can_be_removed_once_it_is_closed_and_its_cases_have_ended(portal):
    open_camp(portal, "  seated: {place: request.week, next: stay}\n  stay: {wait: 1d}\n")
    enrol(portal, "ada", "a")
    enrol(portal, "bo", "b")
    portal.sweep(days=2)
    enrol(portal, "cy", "b")
    set_sizes(portal, b=0)
    for still_open_or_running in "ab":
        with pytest.raises(Refusal, match="cannot be removed"):
            set_sizes(portal, [still_open_or_running])
    portal.sweep(days=2)
    set_sizes(portal, ["b"])
    assert lists(portal) == {"a": "ada"}


def test_a_file_with_no_rows_empties_a_table_only_on_a_yes(portal, publish, tmp_path):
    publish(SMALL)
    (file := tmp_path / "empty.csv").write_text("key,label,size,price\n")
    for typed in ("", "n\n"):
        assert "has no rows" in portal.run("tables", "import", "weeks", file, stdin=typed, exit=1).output
        assert rows_of(portal)
    portal.run("tables", "import", "weeks", file, "--yes")
    assert not rows_of(portal)


def test_a_header_may_be_in_french(portal):
    import_file(portal, "Tarifs;;\r\nClé;Libellé;Libellé EN\r\na;Été;Summer\r\n".encode("cp1252"))
    assert rows_of(portal) == {"a": {"label": "Été", "label_en": "Summer"}}
    import_file(portal, "key,Clé,Libellé\na,b,c\n")
    assert rows_of(portal) == {"a": {"cle": "b", "libelle": "c"}}


class TestExample:
    @pytest.fixture
    def stripe(self):
        with Stripe() as service:
            yield service

    @pytest.fixture
    def more_settings(self, stripe):
        return stripe.settings()

    def test_a_family_enrols_waits_pays_and_is_refunded_on_a_phone(self, portal, stripe, served, new_page):
        day = (portal.clock.now() + timedelta(days=60)).date()
        import_file(portal, f"key,label,size,first_day\nforest,Forêt,1,{day}\ncircus,Cirque,5,{day}\n")
        import_file(portal, "key;ceiling;fee\na;600;32,50 €\nb;;85,00 €\n", "bands")
        portal.publish((EXAMPLES / "camp.yaml").read_text())
        page = new_page(360, "fr")
        page.route(f"{stripe.url}/pay/*", lambda route: route.fulfill(body="Stripe"))

        def press(name):
            with page.expect_navigation():
                page.get_by_role("button", name=name).click()

        def reads(words):
            assert words in " ".join(page.locator("main").inner_text().split())
            assert page.evaluate("document.documentElement.scrollWidth") <= 360

        page.goto(f"{served}/f/camp")
        page.get_by_label("nom du parent").fill("Ada Morel")
        page.get_by_label("Adresse électronique").fill("ada@example.org")
        page.get_by_label("Quotient").fill("600")
        for row, child in enumerate(("Lou", "Sam")):
            if row:
                page.get_by_role("button", name="Ajouter").click()
            page.get_by_label("Prénom de l’enfant").nth(row).fill(child)
            page.get_by_label("Forêt").nth(row).check()
        page.get_by_text("65,00").first.wait_for()
        assert_accessible(page)
        press("Envoyer")
        reads("position 1 sur la liste d’attente")
        status = page.get_by_role("link", name="Suivre").evaluate("link => link.href")

        import_file(portal, f"key,label,size,first_day\nforest,Forêt,2,{day}\ncircus,Cirque,5,{day}\n")
        page.goto(portal.mail("ada", "payment_request")[0].link)
        press("en ligne")
        stripe.pay(page.url)
        page.goto(stripe.session_at(page.url)["success_url"])
        reads("-001 confirmée")
        page.get_by_role("link", name="Retirer").click()
        page.wait_for_url("**/withdraw")
        reads("Vous avez payé 65,00 €")
        press("Oui")
        portal.deliver()
        page.goto(status)
        reads("Remboursement de 65,00 €")
        assert [cents for _, cents in stripe.ledger] == [6500, -6500] and not lists(portal)


def test_the_receipts_name_the_waiting_list_and_the_payer(portal, publish):
    publish(SMALL.replace("{name: child}", "{name: child, autocomplete: name}"))
    send(portal, "ada"), send(portal, "bo")
    said = {
        got.to: " ".join(got.mail.paragraphs) for got in portal.mail() if "We have your request" in got.mail.subject
    }
    assert "“5 July” is full: you are number 1 on its waiting list." in said["bo@example.org"]
    assert "waiting list" not in said["ada@example.org"]
    case = portal.open(f"/admin/cases/{portal.cases('camp')[0]['reference']}", portal.signed_in())
    receipt = case.click("Record a payment").submit(method="cash").follow().click("Receipt")
    assert "Issued to ada ada@example.org" in " ".join(pdf_text(receipt.response.data).split())


def test_places_are_never_negative_and_a_file_may_head_a_column_with_its_label(portal, publish):
    publish(SMALL.replace("size: integer", "size: {type: integer, label: {en: Size, fr: Effectif prévu}}"))
    row = portal.open("/admin/tables/weeks/row?key=w27", portal.signed_in())
    refused = row.press("Save", **{"cell.size": "-3"})
    assert refused.status == 422 and "cannot be negative" in refused.text
    with pytest.raises(Refusal, match=r"Row 2, column “size”.*cannot be negative"):
        import_file(portal, "Clé;Libellé;Effectif prévu;price\nw27;5 July;-1;60")
    import_file(portal, "Clé;Libellé;Effectif prévu;price\nw27;5 July;4;-60")
    assert rows_of(portal) == {"w27": {"label": "5 July", "size": "4", "price": "-60"}}


def test_publishing_names_all_that_each_file_lacks_and_the_doctor_the_roles_that_nobody_has(portal):
    import_file(portal, "key,district\na,north\nb,south", "streets")
    portal.signed_in("roads_north")
    files = [EXAMPLES / f"{name}.yaml" for name in ("camp", "street-report")]
    said = portal.run("publish", *files, exit=1)
    assert [line.startswith(f"{files[0]}:") for line in said.stderr.splitlines() if "no table" in line] == [True, True]
    assert "street-report: version 1 is published" in said.stdout
    for output in (said.stderr, portal.run("doctor", exit=None).stdout):
        assert "roles that nobody has: roads_south." in output
    assert "not set up the payment provider “town”" in portal.run("publish", "--create-missing", files[0]).stderr


def test_back_after_a_refused_refund_shows_what_is_left_and_sends_nothing_again(portal, publish, served, new_page):
    publish(SMALL)
    send(portal, "ada")
    case = f"/admin/cases/{portal.cases('camp')[0]['reference']}"
    paid = portal.open(case, portal.signed_in()).click("Record a payment").submit(method="cash").follow()
    sign_in(portal, served, page := new_page())
    page.goto(served + paid.soup.select_one("a[href$='/refund']")["href"])
    for amount in ("200", "20"):
        page.get_by_label("Amount").fill(amount)
        page.get_by_label("Cash").check()
        with page.expect_navigation():
            page.get_by_role("button", name="Make a refund").click()
    page.go_back()
    assert "At most €40.00" in page.locator("main").inner_text()
