import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crcdash.vectormath import exp2, log2, log_single


@given(st.floats(-500, 1000))
def test_exp2_matches_numpy(x):
    assert abs(exp2(x) / np.exp2(x) - 1) < 3e-12


def test_exp2_is_exact_at_zero_and_neither_underflows_nor_hides_nan():
    assert exp2(0.0) == 1
    assert exp2(-1e9) == 2.0**-500
    assert np.isnan(exp2(np.nan))


@given(st.floats(-300, 300))
def test_log2_matches_numpy(power):
    assert abs(log2(10.0**power) - np.log2(10.0**power)) < 1e-12


@given(st.floats(-30, 0))
def test_log_single_matches_numpy(power):
    x = np.float32(10.0**power)
    np.testing.assert_allclose(log_single(x), np.log(float(x)), rtol=4e-7)
