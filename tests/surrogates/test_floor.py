import numpy as np
import pytest

from crcdash.surrogates.fit import GPSpec, fit_process
from crcdash.surrogates.gaussian_process import GaussianProcess
from crcdash.surrogates.transforms import Warp

INPUTS, QUERIES = np.split(np.random.default_rng(0).random((1060, 2)), [60])
HINGE = np.maximum(INPUTS.sum(axis=1) - 1, 0)


def stored(outputs):
    return fit_process(INPUTS, outputs, GPSpec(Warp.candidates(outputs)[0])).to_arrays()


def lowest(arrays):
    return GaussianProcess.from_arrays(arrays).predict(QUERIES, INPUTS).min()


def test_an_output_that_is_never_negative_is_not_predicted_so():
    assert lowest(stored(np.where(INPUTS[:, 0] > 0.95, np.nan, HINGE))) == 0


def test_an_output_of_either_sign_has_no_floor():
    assert lowest(stored(HINGE - 0.5)) == pytest.approx(-0.5, abs=0.05)


def test_a_process_stored_without_a_floor_predicts_as_it_did():
    arrays = stored(HINGE)
    del arrays["floor"]
    assert lowest(arrays) < 0
