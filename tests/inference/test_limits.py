import numpy as np
import pytest
from scipy import stats

from crcdash.inference.limits import RepeatedSets

LOW, HIGH = np.array([-1.0]), np.array([1.0])


def repeated(runs, predicted=None, variance=np.inf):
    """`runs` is (sets, runs)."""
    means = runs.mean(axis=1, keepdims=True)
    counts, variances = np.full(len(runs), runs.shape[1]), runs.var(axis=1, ddof=1, keepdims=True)
    predicted = means if predicted is None else predicted[:, None]
    return RepeatedSets(counts, means, variances, predicted, np.full_like(means, variance))


def test_with_no_prediction_the_chance_is_the_normal_one():
    runs = np.random.default_rng(0).normal(0.3, 2, (4_000, 16))
    sets = repeated(runs)
    means = runs.mean(axis=1)
    expected = stats.norm.sf(1, means, 0.5) + stats.norm.cdf(-1, means, 0.5)
    assert np.median(np.abs(sets.chances_outside(LOW, HIGH) - expected)) < 0.01


@pytest.mark.parametrize("error", [0.1, 0.6, 3])
def test_a_surrogate_that_is_too_sure_of_itself_verifies_few_wrongly(error):
    rng = np.random.default_rng(1)
    true = rng.normal(0, error, 5_000)
    runs = rng.normal(true[:, None], 1, (len(true), 12))
    verified = repeated(runs, np.zeros(len(true)), 0.01).verified(LOW, HIGH)
    assert verified.sum() > 300
    assert (np.abs(true[verified]) > 1).mean() < 0.025


def test_a_set_with_more_noise_than_the_others_is_judged_by_its_own():
    runs = np.random.default_rng(2).normal(0, 0.2, (40, 6))
    runs[0] = [-3, 3, -3, 3, -3, 3]
    assert repeated(runs).verified(LOW, HIGH).tolist() == [False] + [True] * 39
