from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crcdash.models.colorectal import exact
from crcdash.models.colorectal.exact import expected_shares
from crcdash.models.colorectal.parameters import DEFAULTS, PARAMETERS
from crcdash.models.colorectal.simulator import prevalence
from crcdash.models.colorectal.targets import OUTPUTS

REFERENCE = Path(__file__).parent / "reference"
SETS = pd.read_csv(REFERENCE / "parameter_sets.csv", index_col="set")
log_multiples = st.lists(st.floats(-1, 1), min_size=19, max_size=19).map(np.array)


def exact_prevalence(values, sex="male", first=55, last=79):
    return prevalence(expected_shares(np.atleast_2d(values), sex, first, last))[0]


def test_parameters_are_those_of_the_reference():
    assert [p.name for p in PARAMETERS] == list(SETS)
    assert DEFAULTS.tolist() == SETS.loc["default"].tolist()


def test_matches_a_separate_implementation():
    expected = pd.read_csv(REFERENCE / "expected_prevalence.csv")
    ours = [
        exact_prevalence(SETS.loc[r.set], r.sex, r.age_from, r.age_to)
        for r in expected.itertuples()
    ]
    assert len(ours) == 144
    np.testing.assert_allclose(ours, expected[list(OUTPUTS)], rtol=5e-4)


def test_defaults_are_near_the_full_cmost13_model():
    for row in pd.read_csv(REFERENCE / "cmost13_prevalence.csv").itertuples():
        ours = exact_prevalence(DEFAULTS, row.sex, row.age_from, row.age_to)
        np.testing.assert_allclose(ours, row[-3:], rtol=0.09 if row.sex == "male" else 0.15)


@pytest.mark.parametrize(("up", "down"), [([9], [13]), ([9], [3, 4, 5, 6]), ([16], [7, 8])])
def test_only_products_of_some_parameters_matter(up, down):
    moved = DEFAULTS.copy()
    moved[up] *= 1.7
    moved[down] /= 1.7
    np.testing.assert_allclose(exact_prevalence(moved), exact_prevalence(DEFAULTS), rtol=1e-9)


@given(log_multiples, st.sampled_from(["male", "female"]))
def test_shares_are_probabilities_of_a_shrinking_cohort(powers, sex):
    shares = expected_shares((DEFAULTS * 10**powers)[None], sex, 0, 99)[0]
    assert (shares >= 0).all()
    assert (np.diff(shares.sum(axis=1), prepend=1) < 0).all()


def test_an_age_does_not_depend_on_the_span_or_batch_asked_for(monkeypatch):
    whole = expected_shares(SETS.to_numpy(), "female", 0, 99)
    monkeypatch.setattr(exact, "_SETS_PER_BATCH", 5)
    np.testing.assert_allclose(
        expected_shares(SETS.to_numpy(), "female", 40, 44), whole[:, 40:45], rtol=1e-9
    )
