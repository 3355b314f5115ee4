"""Particles that start as exact draws of a tempered posterior must stay so, however they move."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

from crcdash.inference.moves import (
    Particles,
    difference_move,
    guided_move,
    independent_move,
    landmark_move,
)

COUNT = 2_000
each_move = pytest.mark.parametrize(
    "move",
    [partial(guided_move, time=0.7), difference_move, independent_move],
    ids=["guided", "difference", "independent"],
)


class Linear:
    """Two targets on three scores, so one direction is left to the prior."""

    slopes = np.array([[3.0, -2.0, 0.5], [0.5, 1.0, 1.0]])
    targets = np.array([2.0, -1.5])

    def residuals(self, scores):
        return scores @ self.slopes.T - self.targets

    def linearised(self, scores):
        slopes = np.tile(self.slopes, (len(scores), 1, 1))
        return self.residuals(scores), slopes, np.ones(len(scores), bool)

    def draws(self, count, beta, rng):
        covariance = np.linalg.inv(np.eye(3) + beta * self.slopes.T @ self.slopes)
        mean = beta * covariance @ self.slopes.T @ self.targets
        return rng.multivariate_normal(mean, covariance, count, method="cholesky")


class Curved:
    """A bent ridge whose width varies along it, so the proposal's determinant varies too."""

    def residuals(self, scores):
        a, b, c = scores.T
        return np.column_stack([2 * (np.exp(a) + b - 1.5), c - a * b])

    def slopes(self, scores):
        a, b, _ = scores.T
        one = np.ones_like(a)
        return np.array([[2 * np.exp(a), 2 * one, 0 * one], [-b, -a, one]]).transpose(2, 0, 1)

    def usable(self, scores):
        return np.ones(len(scores), bool)

    def linearised(self, scores):
        return self.residuals(scores), self.slopes(scores), self.usable(scores)

    def draws(self, count, beta, rng):
        """By rejection from the prior."""
        scores = rng.standard_normal((20 * count, 3))
        chances = np.exp(-0.5 * beta * (self.residuals(scores) ** 2).sum(axis=1))
        kept = scores[(rng.random(len(scores)) < chances) & self.usable(scores)]
        assert len(kept) >= count
        return kept[:count]


class Misjudged(Curved):
    """The slopes are wrong, as a surrogate's are beside an exact model's outputs."""

    def slopes(self, scores):
        return super().slopes(scores) * [1.4, 0.7, 1.0]


class Walled(Curved):
    """The model fails on part of the ridge, where residuals of 0 look like a perfect fit."""

    def usable(self, scores):
        return scores[:, 0] < 0.3

    def linearised(self, scores):
        residuals, slopes, usable = super().linearised(scores)
        return residuals * usable[:, None], slopes, usable


def features(density, scores):
    residuals = density.residuals(scores)
    squares = [(each**2).sum(axis=1) for each in (scores, residuals)]
    return np.column_stack([scores, residuals, *squares])


@each_move
@pytest.mark.parametrize(
    ("density", "beta"),
    [(Linear(), 0.3), (Curved(), 0.3), (Curved(), 1), (Misjudged(), 0.6), (Walled(), 0.6)],
    ids=["linear", "curved", "untempered", "misjudged", "walled"],
)
def test_moves_forget_the_start_and_keep_the_tempered_posterior(move, density, beta):
    rng = np.random.default_rng(1)
    start = density.draws(COUNT, beta, rng)
    particles = Particles.at(density, start)
    for _ in range(30):
        particles, _ = move(density, particles, beta, rng=rng)
    then, now = features(density, start), features(density, particles.scores)
    assert stats.pearsonr(then, now).statistic.max() < 0.4
    exact = features(density, density.draws(5 * COUNT, beta, rng))
    assert stats.ks_2samp(now, exact, method="asymp").pvalue.min() > 1e-4


def test_a_landmark_move_draws_a_linear_models_posterior_from_far_away():
    density, rng = Linear(), np.random.default_rng(2)
    particles = Particles.at(density, np.full((COUNT, 3), 5.0))
    landmarks = density.draws(6, 0.3, rng)
    for _ in range(40):
        particles, _ = landmark_move(density, particles, 0.3, landmarks, rng)
    now = features(density, particles.scores)
    exact = features(density, density.draws(5 * COUNT, 0.3, rng))
    assert stats.ks_2samp(now, exact, method="asymp").pvalue.min() > 1e-4


def test_a_long_guided_move_draws_a_linear_models_posterior_from_anywhere():
    density, rng = Linear(), np.random.default_rng(2)
    far = Particles.at(density, np.full((COUNT, 3), 5.0))
    particles, taken = guided_move(density, far, 0.3, 1_000, rng)
    assert taken == 1
    now = features(density, particles.scores)
    exact = features(density, density.draws(5 * COUNT, 0.3, rng))
    assert stats.ks_2samp(now, exact, method="asymp").pvalue.min() > 1e-4


@each_move
def test_a_move_reports_its_share_and_keeps_each_particles_figures_its_own(move):
    density, rng = Curved(), np.random.default_rng(3)
    start = density.draws(500, 0.6, rng)
    before = Particles.at(density, start.copy())
    after, taken = move(density, before, 0.6, rng=rng)
    assert np.array_equal(before.scores, start)
    assert 0.2 < taken < 0.95
    assert taken == pytest.approx((after.scores != start).any(axis=1).mean(), abs=0.01)
    for name, afresh in vars(Particles.at(density, after.scores)).items():
        np.testing.assert_allclose(getattr(after, name), afresh, atol=1e-12, err_msg=name)


@each_move
@pytest.mark.parametrize("beta", [1e-12, 1])
def test_an_unusable_point_is_never_taken(move, beta):
    refused = []

    class Watched(Walled):
        def linearised(self, scores):
            refused.append((~self.usable(scores)).sum())
            return super().linearised(scores)

    density, rng = Watched(), np.random.default_rng(4)
    particles = Particles.at(density, density.draws(300, beta, rng))
    for _ in range(10):
        particles, _ = move(density, particles, beta, rng=rng)
        assert density.usable(particles.scores).all()
    assert sum(refused) > 100
