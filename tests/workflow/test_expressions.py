from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portal.workflow import values
from portal.workflow.evaluation import Scope, evaluate
from portal.workflow.expressions import parse_expression
from portal.workflow.operations import FUNCTIONS, ExpressionError
from portal.workflow.problems import InvalidWorkflow
from portal.workflow.text import Text, format_value

ANSWERS = {
    "a": {
        "n": 3,
        "price": Decimal("0.10"),
        "blank": None,
        "from": "Nice",
        "day": date(2027, 3, 31),
        "option": "2",
        "file": values.File("key", "scan.pdf", 9),
        "rows": [{"x": 1}, {"x": None}, {"x": 4}],
        "wide": list(range(1000)),
    }
}


def value_of(text):
    return evaluate(parse_expression(text), Scope(date(2027, 3, 1), ANSWERS.get))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.price + 0.2 == 0.3", True),
        ("a.price * a.n", Decimal("0.30")),
        ("7 / 2", Decimal("3.5")),
        ("[-7 // 2, -7 % 2]", [-4, 1]),
        ("[round(2.5), round(1.005, 2), abs(-a.n)]", [3, Decimal("1.01"), 3]),
        ("[a.blank > 0, a.blank <= 0, a.blank == null, unanswered.x]", [False, False, True, None]),
        ("a.blank or 5", 5),
        ("a.from + '!' if 1 < a.n <= 3 else null", "Nice!"),
        ("[a.option == 2, a.option in [1, 2], 'ic' in a.from, 1 not in a.blank]", [True] * 4),
        ("[a.day - today(), a.day + 1, a.day.year, a.day > '2027-03-30']", [30, date(2027, 4, 1), 2027, True]),
        ("[sum(r.x for r in a.rows), min(r.x for r in a.rows), max([]), len(a.blank)]", [5, 1, None, 0]),
        ("[max(a.option, 1), min(a.day, '2027-01-31'), max('b', 'a')]", [2, date(2027, 1, 31), "b"]),
        ("[r.x for r in a.rows if r.x]", [1, 4]),
        ("[a.rows[-1].x, a.rows[9].x, a.file.name]", [4, None, "scan.pdf"]),
    ],
)
def test_an_expression_gives_an_exact_value(text, expected):
    assert value_of(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.blank + 1", "null is not a number"),
        ("1 / 0", "divides by zero"),
        ("a.from < 1", "cannot be compared"),
        ("a.from * 9", "not a number"),
        ("a.day + 99999999", "out of range"),
        ("a.file.key", "has no part"),
        ("a.from.__class__", "has no part"),
        ("[1 for x in a.wide for y in a.wide for z in a.wide]", "too much work"),
        ("[a.wide for x in a.wide]", "too much work"),
    ],
)
def test_an_expression_that_fails_says_why(text, cause):
    with pytest.raises(ExpressionError, match=cause):
        value_of(text)


@pytest.mark.parametrize(
    "text",
    ["9 ** 9", "open('f')", "a.from.upper()", "f'{a}'", "(x := 1)", "1e9", "0x1", "b'x'", "a[1:]", "max(*a)", "{}"],
)
def test_the_rest_of_python_is_refused(text):
    with pytest.raises(InvalidWorkflow):
        parse_expression(text)


ATOMS = [f"a.{name}" for name in ANSWERS["a"] if name != "wide"] + ["a", "0", "-1", "0.5", "9" * 38, "''", "true", "[]"]
SHAPES = [
    *(f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "/", "//", "%", "<", "==", "in", "or")),
    *(f"{name}({arguments})" for name in FUNCTIONS for arguments in ("{}", "{}, {}")),
    *("[{}, {}]", "({})[{}]", "({}).year", "-{}", "[{} for a in {}]"),
]
EXPRESSIONS = st.recursive(
    st.sampled_from(ATOMS), lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner), max_leaves=6
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(EXPRESSIONS | st.text() | st.text("a.n()[]'\"\\#,01 \n"))
def test_any_expression_gives_a_value_that_can_be_stored_and_shown_or_a_clear_error(text):
    try:
        value = value_of(text)
    except (InvalidWorkflow, ExpressionError) as error:
        assert error.message.in_language("fr")
    else:
        assert values.loads(values.dumps(value)) == value
        assert isinstance(format_value(value, "fr"), str)


@pytest.mark.parametrize(
    ("day", "language", "words"),
    [(1, "fr", "1er février 2027"), (11, "fr", "11 février 2027"), (1, "en", "1 February 2027")],
)
def test_a_date_is_spelt_as_its_language_writes_it(day, language, words):
    assert format_value(date(2027, 2, day), language) == words


@pytest.mark.parametrize(("written", "words"), [("fr", "31 mars 2027"), ("", "31 March 2027"), ("xx", "31 March 2027")])
def test_a_value_is_spelt_in_the_language_of_the_text_around_it(written, words):
    text, scope = Text({written: (parse_expression("a.day"),)}), Scope(date(2027, 3, 1), ANSWERS.get)
    assert text.render("en", scope) == text.render_strictly("en", scope) == words
