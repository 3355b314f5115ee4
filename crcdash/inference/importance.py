"""Adaptive multiple importance sampling (Cornuet et al., 2012), over normal scores.

It needs no surrogate, so jumps, separate modes and sets that the model rejects are all the same
to it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, logsumexp, ndtr

from crcdash.arrays import Floats, Ints

_CENTRES = 120
_PEAKS = 12
_MIN_SIZE_PER_SCORE = 15
_DEGREES_OF_FREEDOM = 6


@dataclass(frozen=True)
class Mixture:
    """The prior, and Student-t kernels, whose heavy tails keep the weights bounded."""

    prior_share: float
    shares: Floats
    centres: Floats
    factors: Floats
    """(kernels, scores, scores): the Cholesky factors of their scale matrices."""

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        kernels = rng.choice(len(self.shares), count, p=self.shares / self.shares.sum())
        noise = rng.standard_normal((count, self.centres.shape[1]))
        sizes = np.sqrt(_DEGREES_OF_FREEDOM / rng.chisquare(_DEGREES_OF_FREEDOM, (count, 1)))
        near = self.centres[kernels] + sizes * np.einsum("nij,nj->ni", self.factors[kernels], noise)
        return np.where(rng.random((count, 1)) < self.prior_share, noise, near)

    def log_density(self, scores: Floats) -> Floats:
        """A kernel that was put on a point is left out there. It would lighten the very points
        that stand for ground too seldom visited."""
        free, degrees = scores.shape[1], _DEGREES_OF_FREEDOM
        constant = gammaln((degrees + free) / 2) - gammaln(degrees / 2)
        constant -= free / 2 * np.log(degrees * np.pi)
        whitened = (scores - self.centres[:, None]) @ np.linalg.inv(self.factors).mT
        squares = (whitened**2).sum(axis=2)
        logs = np.where(squares > 0, -(degrees + free) / 2 * np.log1p(squares / degrees), -np.inf)
        sizes = np.log(np.diagonal(self.factors, axis1=1, axis2=2)).sum(axis=1)
        shares = np.log((1 - self.prior_share) * self.shares / self.shares.sum())
        kernels = logsumexp(logs + (shares + constant - sizes)[:, None], axis=0)
        return np.logaddexp(kernels, np.log(self.prior_share) + log_prior(scores))


def log_prior(scores: Floats) -> Floats:
    return -0.5 * ((scores**2).sum(axis=1) + scores.shape[1] * np.log(2 * np.pi))


def effective_size(log_weights: Floats) -> float:
    return float(np.exp(2 * logsumexp(log_weights) - logsumexp(2 * log_weights)))


def pareto_k(log_weights: Floats) -> float:
    """The shape of the weights' tail. Above 0.7 they cannot be trusted (Vehtari et al., 2024)."""
    from scipy.stats import genpareto

    size = int(min(len(log_weights) / 5, 3 * len(log_weights) ** 0.5))
    tail = np.exp(np.sort(log_weights)[-size - 1 :] - log_weights.max())
    excess = tail[1:] - tail[0]
    if not excess.any():
        return -1.0  # as for any tail that ends abruptly
    with np.errstate(all="ignore"):
        return float(genpareto.fit(excess / excess.mean(), floc=0)[0])


def resampled(log_weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Rows in proportion to their weights, by systematic resampling."""
    shares = np.cumsum(np.exp(log_weights - log_weights.max()))
    return np.searchsorted(shares / shares[-1], (rng.random() + np.arange(count)) / count, "right")


def _neighbours(points: Floats, among: Floats, count: int) -> Ints:
    from scipy.spatial import KDTree

    return KDTree(among).query(points, range(1, min(count, len(among)) + 1))[1]


def _local_factors(centres: Floats, among: Floats, count: int) -> Floats:
    """Each kernel takes the shape of the points round it."""
    offsets = among[_neighbours(centres, among, count)] - centres[:, None]
    scatter = offsets.mT @ offsets / offsets.shape[1]
    floor = 1e-4 * np.trace(scatter, axis1=1, axis2=2) + 1e-14
    return np.linalg.cholesky(scatter + floor[:, None, None] * np.eye(centres.shape[1]))


def _neighbourhood(scores: Floats) -> int:
    return 2 * scores.shape[1] + 3


def peaks_among(scores: Floats, values: Floats) -> Ints:
    """A few of the points that beat all their neighbours. A ridge has many good ones, so half are
    the best, and half those farthest from any better point (Preuss, 2010)."""
    is_peak = values >= values[_neighbours(scores, scores, _neighbourhood(scores))].max(axis=1)
    peaks, shares = np.flatnonzero(is_peak & np.isfinite(values)), ndtr(scores)
    best, others = np.split(peaks[np.argsort(-values[peaks], kind="stable")], [_PEAKS // 2])
    gaps = [
        np.linalg.norm(shares[values > values[row]] - shares[row], axis=1).min(initial=np.inf)
        for row in others
    ]
    return np.append(best, others[np.argsort(gaps, kind="stable")[::-1][: _PEAKS // 2]])


def _tight_factors(centres: Floats, scores: Floats) -> Floats:
    return 0.7 * _local_factors(centres, scores, _neighbourhood(scores))


def round_peaks(scores: Floats, values: Floats, prior_share: float) -> Mixture:
    """As simulations gather at a peak its kernel shrinks, so each is climbed, however poor it looks
    at first."""
    peaks = scores[peaks_among(scores, values)]
    return Mixture(prior_share, np.ones(len(peaks)), peaks, _tight_factors(peaks, scores))


def kernels_on(scores: Floats, count: int, rng: np.random.Generator) -> Mixture:
    """An estimate of the density that these were drawn from."""
    sample = np.unique(scores, axis=0)
    centres = rng.choice(scores, count)
    factors = _local_factors(centres, sample, 5 * scores.shape[1] + 2)
    return Mixture(0.02, np.ones(count), centres, factors)


def proposal_for(
    scores: Floats, log_weights: Floats, peaks: Mixture, peak_share: float, rng: np.random.Generator
) -> Mixture:
    """Kernels on a weighted sample, and on the peaks."""
    free, parts = scores.shape[1], [(peak_share, peaks.centres, peaks.factors)]
    least, share = _MIN_SIZE_PER_SCORE * free, 1 - peak_share
    if effective_size(log_weights) < least:
        # A few weights hold nearly all. Half of the kernels go to those, and for the rest the
        # weights are clipped, so that the sample still has a shape.
        heavy, share = scores[resampled(log_weights, _CENTRES // 4, rng)], share / 2
        parts.append((share, heavy, _tight_factors(heavy, scores)))
        finite = np.sort(log_weights[np.isfinite(log_weights)])
        log_weights = np.minimum(log_weights, finite[-min(least, len(finite))])
    sample = scores[np.unique(resampled(log_weights, 8 * _CENTRES, rng))]
    centres = scores[resampled(log_weights, _CENTRES, rng)]
    parts.append(
        (share, centres, _local_factors(centres, sample, max(6 * free, len(sample) // 10)))
    )
    arrays = [(np.full(len(c), total / len(c)), c, factors) for total, c, factors in parts]
    return Mixture(peaks.prior_share, *map(np.concatenate, zip(*arrays, strict=True)))
