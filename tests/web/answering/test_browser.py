"""A long form in Chromium with its script on, at the width of a phone."""

from playwright.sync_api import expect

from tests.support.browser import assert_accessible

TRIP = """
title: Expense claim
start: ask
steps:
  ask:
    check_answers: true
    form:
      - type: page
        label: The trip
        fields:
          - {name: name}
          - name: town
            type: choice
            options: [Albi, Arles, Bayonne, Brest, Caen, Dijon, Évreux, Lille, Lyon, Metz, Nîmes]
          - {name: car, type: boolean}
          - {name: distance, type: integer, when: ask.car}
      - type: page
        label: Costs
        fields:
          - name: costs
            type: group
            row_label: Cost
            fields: [{name: amount, type: money}, {name: receipt, type: file, max_size: 1 kB}]
          - {name: total, type: computed, currency: EUR, value: sum(cost.amount for cost in ask.costs)}
"""


def pdf(name, size=10):
    return {"name": name, "mimeType": "application/pdf", "buffer": b"%PDF-" + b"0" * size}


def test_a_long_form_follows_what_is_typed_and_is_accessible_with_errors(portal, served, new_page):
    portal.publish(TRIP)
    page = new_page(width=360)

    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name).click()

    page.goto(f"{served}/f/test")
    press("Continue")
    expect(page.locator(".error-summary")).to_be_focused()
    assert_accessible(page)
    page.get_by_role("link", name="Name").click()
    page.keyboard.type("Ada")
    page.keyboard.press("Tab")
    page.keyboard.type("evr")
    expect(page.get_by_role("option")).to_have_text(["Évreux"])
    assert_accessible(page)
    page.keyboard.press("Enter")
    page.get_by_label("Yes").check()
    page.get_by_label("Distance").fill("120")

    page.get_by_role("link", name="Français").click()
    expect(page.locator("html")).to_have_attribute("lang", "fr")
    with page.expect_navigation():
        page.get_by_label("Distance").press("Enter")

    page.locator("[name='costs.0.receipt']").set_input_files(pdf("large.pdf", 2000))
    expect(page.get_by_role("alert")).to_contain_text("trop")
    page.locator("[name='costs.0.receipt']").set_input_files(pdf("train.pdf"))
    page.locator("[name='costs.0.amount']").fill("80")
    expect(page.locator("output")).to_contain_text("80,00")
    press("Ajouter")
    expect(page.locator("[name='costs.1.amount']")).to_be_focused()
    page.keyboard.type("15,50")
    expect(page.locator("output")).to_contain_text("95,50")
    press("Continuer")
    assert_accessible(page)
    page.locator("[name='costs.1.receipt']").set_input_files(pdf("taxi.pdf"))
    press("Continuer")
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="taxi.pdf").click()
    assert download.value.suggested_filename == "taxi.pdf"
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    press("Envoyer")

    answers = portal.case()["answers"]["ask"]
    assert (answers["name"], answers["town"], answers["distance"], answers["total"]) == ("Ada", "Évreux", 120, "95.50")
    assert [cost["receipt"]["name"] for cost in answers["costs"]] == ["train.pdf", "taxi.pdf"]
