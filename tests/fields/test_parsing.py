import re
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portal.addresses import spellings, usable_address
from portal.durations import country_code
from portal.fields.date import read_date
from portal.fields.numbers import read_decimal, spell_number
from portal.fields.parsing import Mistake
from portal.markdown import escape_markdown
from tests.support.forms import Refused, answer


@pytest.mark.parametrize(
    ("language", "typed", "stored"),
    [
        ("fr", "1 234,56", "1234.56"),
        ("fr", "1\u202f234\u00a0567,5", "1234567.5"),
        ("fr", "1234.56", "1234.56"),
        ("fr", "1.234,56 €", "1234.56"),
        ("fr", "1,234", "1.234"),
        ("fr", "0.125", "0.125"),
        ("fr", "12€50", "12.50"),
        ("fr", "\u221215", "-15"),
        ("fr", "– 15,0", "-15.0"),
        ("fr", ",5", "0.5"),
        ("en", "12,50", "12.50"),
        ("en", "1,234", "1234"),
        ("en", "1.234", "1.234"),
        ("en", "£1,234,567.80", "1234567.80"),
        ("en", "1’234.50", "1234.50"),
        ("en", "\u200b１２.５", "12.5"),
        ("en", "-0", "0"),
    ],
)
def test_numbers_are_read_as_people_write_them(language, typed, stored):
    assert str(answer("type: decimal", typed, language)) == stored


@pytest.mark.parametrize(
    "typed",
    ["NaN", "sNaN", "Infinity", "1e9", "1_0", "1,2,3", "12 50", "1,23,456.5", "10²", "--1", ".", "€", "9" * 19, "5-"],
)
def test_what_is_no_number_is_refused(typed):
    assert isinstance(answer("type: decimal", typed), Refused)


def test_a_number_that_could_be_read_two_ways_gets_both_spellings_as_advice():
    assert "1234 ou 1,234" in answer("type: decimal", "1.234", "fr")


@pytest.mark.parametrize(("language", "typed"), [("fr", "1,000"), ("en", "1.000"), ("en", "2.5")])
def test_a_whole_number_is_never_rounded_or_divided_by_a_thousand(language, typed):
    assert isinstance(answer("type: integer", typed, language), Refused)


def test_advice_on_a_whole_number_gives_no_example_with_decimals():
    assert "whole number" in answer("type: integer", "1,200 people")


def test_money_has_its_currencys_decimals_and_no_other_currencys_sign():
    assert str(answer("type: money", "12,5 euros", "fr")) == "12.50"
    assert str(answer("type: money, currency: CAD", "$12")) == "12.00"
    assert answer("type: money", "$12") == "Enter the amount in EUR."
    assert "trop de décimales" in answer("type: money", "1,234", "fr")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(-(10**12), 10**12), st.integers(0, 5), st.sampled_from(["en", "fr"]))
def test_a_stored_number_drawn_in_an_input_reads_back_the_same(digits, places, language):
    number = Decimal(digits).scaleb(-places)
    assert str(read_decimal(spell_number(number, language), language)) == str(number)


@pytest.mark.parametrize(
    "typed",
    [
        *("03/04/2027", "3/4/2027", "3.4.2027", "3-4-2027", "03 04 2027", "03042027", "2027-04-03", "20270403"),
        *("3 avril 2027", "3 AVR. 2027", "3rd April 2027", "April 3, 2027", "3\u20114\u20112027"),
        *("samedi 3 avril 2027", "sam. 03/04/2027", "Saturday, April 3, 2027"),
    ],
)
def test_dates_are_day_first(typed):
    assert read_date(typed) == date(2027, 4, 3)


@pytest.mark.parametrize("typed", ["3/4/27", "31/02/2027", "04/13/2027", "3/4", "tomorrow", "1/1/0202", "1/1/20277"])
def test_a_date_is_never_guessed(typed):
    with pytest.raises(Mistake):
        read_date(typed)


def test_a_day_of_the_week_must_be_that_of_its_date():
    assert "another day of the week" in answer("type: date", "dimanche 3 avril 2027")


def test_times():
    typed = ["9h", "9 h 30", "9:05", "0930", "930", "17", "5 pm", "12am", "12.15 p.m."]
    stored = ["09:00", "09:30", "09:05", "09:30", "09:30", "17:00", "17:00", "00:00", "12:15"]
    assert [answer("type: time", each) for each in typed] == stored
    assert all(isinstance(answer("type: time", each), Refused) for each in ("24:00", "9:5", "13pm", "9:60"))


@pytest.mark.parametrize(
    ("field", "typed", "stored"),
    [
        ("type: text", "  Zoe\u0301 \t Lefe\u0300vre\x00\ufeff ", "Zoé Lefèvre"),
        ("type: text", "one\r\nline", "one line"),
        ("type: textarea, max: 3", "a\r\nb", "a\nb"),
        ("type: email", " Ada.King@Example.ORG\u00a0", "ada.king@example.org"),
        ("type: email", "Ada King <mailto:ada@example.org>", "ada@example.org"),
        ("type: email, domains: [example.org]", "ada@EXAMPLE.org", "ada@example.org"),
        ("type: url", "WWW.Example.org/Page", "https://www.example.org/Page"),
        ("type: iban", "fr14 2004 1010 0505 0001 3m02 606", "FR1420041010050500013M02606"),
        ("type: siret", "732 829 320 00074", "73282932000074"),
        ("type: phone", "0033 (0)6 12 34 56 78", "+33612345678"),
        ("type: phone", "06.12.34.56.78", "0612345678"),
        ("type: boolean", "no", False),
        ("type: boolean", "0", False),
        ("type: consent, required: false", "", False),
        ("type: rating", "4", 4),
        ("type: choice, options: [Café]", "Cafe\u0301", "Café"),
        ("type: integer", "0", 0),
        ("type: money, required: false", "  ", None),
    ],
)
def test_an_answer_is_stored_clean(field, typed, stored):
    read = answer(field, typed)
    assert (read, type(read)) == (stored, type(stored))


@pytest.mark.parametrize(
    ("field", "typed", "advice"),
    [
        ("type: text", " \u200b ", "Answer this question"),
        ("type: text", "x" * 1001, "Shorten this to 1000"),
        ("pattern: '[0-9]{5}', message: Five digits.", "012345", "Five digits."),
        ("type: email", "a@example.org, b@example.org", "one email address"),
        ("type: email", "=?utf-8?q?a=40example.com=2c?=@example.org", "one email address"),
        ("type: email", "a%example.com@example.org", "one email address"),
        ("type: email, domains: [example.org]", "ada@notexample.org", "@example.org"),
        ("type: url", "javascript:alert(1)", "web address"),
        ("type: iban", "FR1520041010050500013M02606", "IBAN"),
        ("type: siret", "73282932000075", "SIRET"),
        ("type: phone", "+33 6 12", "whole phone number"),
        ("type: consent", "no", "Tick this box"),
        ("type: rating", "6", "options that are offered"),
        ("type: choice, options: [a, b]", ["a", "b"], "only one"),
        ("type: choices, options: [a, b], max: 1", ["a", "b"], "at most 1"),
        ("type: money, min: 10", "9.99", "€10.00 or more"),
        ("type: date, min: today() + 7", "31/03/2027", "1 April 2027 or later"),
        ("type: time, max: '17:00'", "17h01", "17:00 or earlier"),
    ],
)
def test_a_mistake_says_how_to_mend_it(field, typed, advice):
    refusal = answer(field, typed)
    assert isinstance(refusal, Refused) and advice in refusal


def test_a_national_phone_number_takes_the_sites_country():
    assert answer("type: phone", "06 12 34 56 78", country="FR-57") == "+33612345678"


@pytest.mark.parametrize(
    ("country", "typed", "stored"),
    [
        ("FR", "06 92 00 00 01", "+262692000001"),
        ("FR", "+33 6 92 00 00 01", "+262692000001"),
        ("FR", "05 90 27 12 34", "+590590271234"),
        ("FR", "06 39 98 12 34", "+33639981234"),
        ("FR-974", "06 92 00 00 01", "+262692000001"),
        ("FR-974", "01 99 00 12 34", "+33199001234"),
        ("FR-NC", "75 12 34", "+687751234"),
        ("AUT", "0664 1234567", "+436641234567"),
        ("FR", "06 12 34 56 7", None),
        ("FR", "06 39 98 12 3", None),
        ("FR", "06 12 34 56 789", None),
        ("BE", "0470 12 34 5", None),
        ("FR-NC", "06 12 34 56 78", None),
    ],
)
def test_a_phone_number_is_stored_as_it_can_be_called_or_else_refused(country, typed, stored):
    read = answer("type: phone", typed, country=country_code(country))
    assert (None if isinstance(read, Refused) else read) == stored


def test_an_iban_from_outside_the_registry_is_checked_by_its_length_and_its_key():
    assert answer("type: iban", "MA64 0115 1900 0001 2050 0053 4921") == "MA64011519000001205000534921"
    for wrong in ("MA65011519000001205000534921", "MA6401151900000120500053492", "ZZ64011519000001205000534921"):
        assert isinstance(answer("type: iban", wrong), Refused)


@pytest.mark.parametrize("field", ["type: money", "type: money, currency: JPY", "type: integer", "type: decimal"])
@pytest.mark.parametrize("typed", ["1.500", "12.345"])
def test_every_spelling_that_advice_offers_is_then_accepted(field, typed):
    offered = re.findall(r"[0-9][0-9,]*[0-9]", answer(field, typed, "fr"))
    assert offered and not [each for each in offered if isinstance(answer(field, each, "fr"), Refused)]


def test_a_form_stores_an_address_as_every_other_part_of_portal_spells_it():
    typed = "Zoe@École.example.org"
    assert answer("type: email", typed) == usable_address(typed) == "zoe@xn--cole-9oa.example.org"
    assert answer("type: email, domains: [école.example.org]", typed) == usable_address(typed)
    assert spellings(typed) == ["zoe@xn--cole-9oa.example.org", "zoe@école.example.org"]


def test_a_quoted_answer_stays_text_on_its_line_whatever_its_spaces():
    spaces = " " * 1_000_000
    assert escape_markdown(f" *a*{spaces}b \n\n    # c\n") == f"\\*a\\*{spaces}b\\\n\\# c"


def test_a_moment_bounds_a_date_by_its_day():
    field = """type: date, min: 'today() + "14:00"'"""
    assert str(answer(field, "25/03/2027")) == "2027-03-25"
    assert answer(field, "24/03/2027") == "Enter 25 March 2027 or later."
