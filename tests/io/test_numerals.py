import pytest
from hypothesis import given
from hypothesis import strategies as st

from crcdash.io.numerals import decimal_mark_of, parse_number


@pytest.mark.parametrize(
    ("text", "number"),
    [
        (" 17.88 ", 17.88),
        ("17,88", 17.88),
        ("0,125", 0.125),
        ("6.166", 6.166),
        ("1,5E-3", 0.0015),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("1,000,000", 1e6),
        ("\u22122", -2),
    ],
)
def test_numbers_as_people_type_them(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("abc", "not a number"),
        ("nan", "finite"),
        ("1e999", "finite"),
        ("6,166", "two ways"),
    ],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_number(text)


def test_other_numbers_settle_an_ambiguous_one():
    assert parse_number("6,166", decimal_mark_of(["6,166", "0,04"])) == 6.166
    assert parse_number("6,166", decimal_mark_of(["6,166", "0.04"])) == 6166
    with pytest.raises(ValueError, match="another decimal mark"):
        parse_number("0.5", ",")


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_float_comes_back_with_either_mark(number):
    assert parse_number(repr(number)) == number
    assert parse_number(repr(number).replace(".", ","), ",") == number
