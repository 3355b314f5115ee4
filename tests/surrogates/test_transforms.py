import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crcdash.analysis.rounding import is_between_steps, rounding_step
from crcdash.surrogates.fit import GPSpec, fit_process
from crcdash.surrogates.gaussian_process import GaussianProcess
from crcdash.surrogates.transforms import Warp
from crcdash.surrogates.tuning import best_transform

INPUTS = np.random.default_rng(0).random((90, 4))
SUM = INPUTS @ [3, -2, 2, 1]


@pytest.mark.parametrize(
    ("kind", "outputs"),
    [
        ("none", 1e-12 * (SUM - 2)),
        ("log", -1e9 * np.exp(2 * SUM)),
        ("asinh", np.sinh(2 * SUM - 4)),
        ("proportion", 1 / (1 + np.exp(2 - SUM))),
    ],
)
def test_validation_finds_the_scale_on_which_an_output_is_linear(kind, outputs):
    warp = best_transform(INPUTS, outputs, GPSpec(Warp("none", 1)))
    assert warp.kind == kind
    process = GaussianProcess.from_arrays(
        fit_process(INPUTS[:70], outputs[:70], GPSpec(warp)).to_arrays()
    )
    assert np.median(np.abs(process.predict(INPUTS[70:], INPUTS[:70]) / outputs[70:] - 1)) < 0.03


@given(st.integers(0, 99), st.integers(-20, 20), st.sampled_from([-1, 1]), st.booleans())
def test_every_candidate_is_undone_by_its_inverse(seed, power, sign, has_zeros):
    outputs = (
        sign
        * 10.0**power
        * np.random.default_rng(seed).random(20)
        * (np.arange(20) > 3 * has_zeros - 1)
    )
    for warp in Warp.candidates(outputs):
        np.testing.assert_allclose(
            warp.inverse(warp.forward(outputs)), outputs, atol=1e-9 * 10.0**power
        )


def test_a_constant_output_is_predicted_as_it_is():
    outputs = np.full(len(INPUTS), -7.5)
    process = fit_process(
        INPUTS, outputs, GPSpec(best_transform(INPUTS, outputs, GPSpec(Warp("none", 1))))
    )
    assert process.predict(INPUTS[:3] / 2, INPUTS) == pytest.approx(-7.5)


def test_rounding_is_found_even_where_the_smallest_values_kept_their_digits():
    values = np.random.default_rng(0).random(200) * 2e-4
    assert rounding_step(np.where(values < 1e-5, values, values.round(4))) == pytest.approx(1e-4)
    assert rounding_step(values) == 0
    low, high = np.array([3e-5, 3e-5, 3e-5]), np.array([7e-5, 1e-4, 7e-5])
    assert is_between_steps(low, high, np.array([1e-4, 1e-4, 0])).tolist() == [True, False, False]
