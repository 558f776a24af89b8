import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longturn.core.text.values import KINDS, standard_spellings, values_in

SAME = [
    ("number", ["3", "three", "3.0", "Three.", "third", "3rd", "03", "３"]),
    ("number", ["1,200", "1200", "1.2 thousand", "one thousand two hundred", "twelve hundred"]),
    ("number", ["-5", "−5", "minus five", "it was -5.0"]),
    ("number", ["121", "a hundred and twenty-one", "121st"]),
    ("number", ["0.5", ".50"]),
    (
        "money",
        ["$21.80", "21.8 dollars", "21.80", "USD 21.80", "21 dollars and 80 cents", "US$21.8"],
    ),
    ("money", ["$9", "The cab to 12 Elm Street cost $9 for 2 people on 7 June 2023."]),
    (
        "date",
        [
            *("7 June 2023", "June 7th, 2023", "7 Jun 2023", "2023-06-07", "Jun. 7, 2023"),
            *("the seventh of June, 2023", "07-Jun-2023", "2023-06-07T10:30:00", "7/6/2023"),
            *("6/7/2023", "7June 2023", "Session 2 June 7, 2023", "1:56 pm on 7 June, 2023"),
        ],
    ),
    ("date", ["13 June 2023", "13/6/2023", "6/13/23", "13.06.2023"]),
    (
        "phone",
        [
            *("415-555-0123", "(415) 555 0123", "+1 415.555.0123", "4155550123", "+14155550123"),
            *("1 (415) 555‑0123", "41 55 55 01 23", "+1 4 1 5 5 5 5 0 1 2 3", "1. 415-555-0123"),
            "On 2023-06-07 415-555-0123",
        ],
    ),
    ("phone", ["+44 20 7946 0958", "+44 207 946 0958", "+442079460958"]),
]


@pytest.mark.parametrize(("kind", "spellings"), SAME)
def test_each_spelling_of_a_value_is_the_same_value(kind, spellings):
    [first] = values_in(spellings[0], kind)
    for spelling in spellings:
        assert [value.matches(first) for value in values_in(spelling, kind)] == [True], spelling


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("number", "5", "-5"),
        ("number", "3.5", "5.3"),
        ("number", "3.5", "35"),
        ("number", "10", "1"),
        ("number", "1" * 40, "1" * 39 + "2"),
        ("money", "$21.80", "$21.08"),
        ("money", "$5", "-$5"),
        ("date", "7 June 2023", "7 May 2023"),
        ("date", "7 June 2023", "7 June"),
        ("date", "6 July 2023", "2023-06-07"),
        ("phone", "415-555-0123", "415-555-0132"),
        ("phone", "415-555-0123", "555-0123"),
    ],
)
def test_values_that_look_alike_are_different(kind, first, second):
    [one], [other] = values_in(first, kind), values_in(second, kind)
    assert not one.matches(other)


@pytest.mark.parametrize(
    ("kind", "text", "readings"),
    [
        ("phone", "415-555-0123 510-555-0145, or (415) 555-0123", ["4155550123", "5105550145"]),
        ("phone", "Unknown. It cost $1234567 on 2023-06-07 at 10:30.", []),
        ("number", "3-5, then 1,2 and\n- 7", ["3", "5", "1", "2", "7"]),
        ("number", "B12, a 5K, COVID-19, 10:30, 1/2, v1.2.3 and someone", []),
        ("money", "$21.80 or 15", ["21.8"]),
        ("date", "She may go in June.", []),
        ("date", "7 June 2023 8 June 2023", ["7 june 2023", "8 june 2023"]),
    ],
)
def test_a_text_gives_its_distinct_values_in_order(kind, text, readings):
    assert [value.readings[0] for value in values_in(text, kind)] == readings


def test_an_ambiguous_date_gives_a_text_two_spellings():
    spellings = [each.split() for each in standard_spellings("on 7/6/2023")]
    assert spellings == [["on", "7", "june", "2023"], ["on", "6", "july", "2023"]]


PIECES = [*"0179 -/.,:$()+T٣ſİ", "may", "Sept", "ſix", "fırſt", "hundred", "2023", " and ", "th"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_can_be_read(text):
    assert standard_spellings(text)
    assert all(value.readings[0] for kind in KINDS for value in values_in(text, kind))
