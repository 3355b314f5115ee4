import numpy as np
import pytest
from scipy import stats

from crcdash.inference.importance import Mixture, pareto_k, peaks_among, resampled


def test_a_mixture_has_scipys_density_and_draws_from_it():
    factor, rng = np.array([[0.5, 0], [0.3, 0.2]]), np.random.default_rng(0)
    mixture = Mixture(0.25, np.ones(1), np.array([[1.0, -1]]), factor[None])
    points = mixture.draw(40_000, rng)
    kernel = stats.multivariate_t([1, -1], factor @ factor.T, df=6).pdf(points)
    prior = stats.norm.pdf(points).prod(axis=1)
    np.testing.assert_allclose(np.exp(mixture.log_density(points)), 0.75 * kernel + 0.25 * prior)
    assert np.mean(prior / np.exp(mixture.log_density(points))) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("shape", [0.2, 0.9])
def test_pareto_k_finds_the_shape_of_a_tail(shape):
    weights = stats.genpareto(shape).rvs(100_000, random_state=1)
    assert pareto_k(np.log(weights)) == pytest.approx(shape, abs=0.12)


def test_resampling_follows_the_weights_and_skips_those_of_zero():
    rows = resampled(np.array([np.log(3), -np.inf, 0]), 400, np.random.default_rng(2))
    assert np.bincount(rows).tolist() == [300, 0, 100]


def test_a_poor_peak_far_away_is_kept_beside_a_ridge_of_good_ones():
    rng = np.random.default_rng(3)
    scores = rng.normal(size=(3_000, 2))
    hill = -3 - 20 * ((scores - [1.5, 0]) ** 2).sum(axis=1)
    values = np.maximum(-50 * (scores[:, 0] + 1) ** 2, hill)
    assert hill.argmax() in peaks_among(scores, values)
