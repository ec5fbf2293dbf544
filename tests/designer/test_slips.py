"""What an author forgets or presses by mistake: the designer says so, and nothing is lost."""

from portal.designer.editing.document import YamlDocument
from tests.designer.test_routes import LONG, ROOT, designer, drafted

__all__ = ["designer"]


def verdict(page):
    return page.soup.select_one("#verdict").get_text(strip=True)


def test_no_page_says_all_is_well_while_a_missing_table_stops_publishing(designer):
    table = "tables:\n  rooms:\n    columns: {seats: integer}\n"
    designer("/source").press("Save", source=drafted(designer).source + table)
    assert verdict(designer("/steps")) == "The site lacks something"
    assert "No flaw found" not in designer("/publish").text


def test_saving_is_confirmed_and_no_page_says_all_is_well_while_a_scenario_fails(designer):
    scenario = "scenarios:\n  - {name: Blank, moves: [{start: {}}, {expect: {state: completed}}]}\n"
    page = designer("/source").press("Save", source=drafted(designer).source + scenario)
    assert "The draft is saved." in page.text
    assert verdict(page) == "1 scenario fails"
    assert "No flaw found" not in designer("/publish").text
    assert "The draft is saved." in designer("/settings").press("Save").text


def test_a_role_that_a_case_fills_in_is_never_shown_as_its_template(designer):
    document = YamlDocument(drafted(designer).source)
    document.put(("steps", "boss", "assign"), {"role": "gardens_{{ request.days }}"})
    designer("/source").press("Save", source=document.text)
    assert "Nobody has the role “gardens_…”" in designer("/publish").text
    assert "Role: gardens_[Days]" in designer("/steps").text


def test_a_list_whose_options_were_never_typed_is_a_warning(designer):
    page = designer("").press("Add to the form", **{"new.label.en": "Reason", "new.type": "choice"})
    assert "“Reason” has no options of its own yet." in designer("/publish").text
    assert verdict(page.press("Save", **{"options.0.en": "Rest", "options.1.en": "Study"})) == "No flaw found"


def test_a_mail_can_quote_the_first_form_as_it_is_added(designer):
    assert "Days" in designer("/steps/request?add=message").soup.select_one("[name='notify.body.quote']").text


def test_the_refusal_to_delete_a_question_links_to_the_step_that_uses_it(designer):
    designer("/steps/boss").click("Only if…").press("Save", otherwise="refused", **LONG)
    refused = designer("").click("Days").press("Delete")
    assert [link["href"] for link in refused.soup.select("#refusal a")] == [f"{ROOT}/steps/boss_needed"]


def test_a_gate_follows_the_title_of_its_step_until_it_is_worded(designer):
    designer("/steps/boss").click("Only if…").press("Save", otherwise="refused", **LONG)
    designer("/steps/boss").press("Save", **{"title.en": "Mayor", "title.fr": "Maire"})
    title = drafted(designer).steps["boss_needed"].title
    assert title.render("en") == "Is “Mayor” needed?" and "Maire" in title.render("fr")
    designer("/steps/boss_needed").press("Save", **{"title.en": "A long leave?"})
    designer("/steps/boss").press("Save", **{"title.en": "Deputy"})
    assert drafted(designer).steps["boss_needed"].title.render("en") == "A long leave?"


def test_undo_asks_before_it_discards_a_colleagues_change_and_a_stale_one_stays_in_the_designer(portal, designer):
    portal.grant("clerk", "design", "leave")
    mine = designer("/steps/boss").press("Save", **{"title.en": "Mayor"})
    portal.open(f"{ROOT}/steps/boss", portal.signed_in("clerk")).press("Save", **{"title.en": "Deputy"})

    page = mine.press("Undo the last change")
    assert "Nothing was undone" in page.text and "Deputy" in page.text
    asked = page.press("Undo the last change")
    assert "The last change was made by clerk@" in asked.text and "Deputy" in asked.click("No, go back").text
    page = asked.press("Yes, make this change")
    assert drafted(designer).steps["boss"].title.render("en") == "Mayor"
    page.press("Undo the last change")
    assert drafted(designer).steps["boss"].title.render("en") == "Boss"
