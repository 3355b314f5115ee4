import math

import pytest

from crcdash import wording


@pytest.mark.parametrize(
    ("form", "value", "text"),
    [
        (wording.decimals, -1234.5, "−1,234.500"),
        (wording.decimals, -1e-9, "0.000"),
        (wording.decimals, math.inf, "∞"),
        (wording.decimals, math.nan, "–"),
        (wording.percent, 0.203, "20%"),
        (wording.percent, 0.0004, "0.04%"),
        (wording.rate, 0.203, "20.3%"),
        (wording.rate, math.nan, "–"),
        (wording.points, -0.021, "2.1 points"),
        (wording.signed_points, 0.0021, "+0.21"),
        (wording.quantity, 12345.6, "12,346"),
        (wording.p_is, 0.02, "p = 0.020"),
        (wording.p_is, 1e-5, "p < 0.001"),
        (wording.p_is, math.nan, "no p-value"),
    ],
)
def test_numbers_in_words(form, value, text):
    assert form(value) == text
