"""How well independent runs of a sampler agree. Draws have shape (runs, draws, parameters)."""

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from crcdash.arrays import Floats


def _normal_scores(draws: Floats) -> Floats:
    pooled = draws.reshape(-1, draws.shape[2])
    return ndtri((rankdata(pooled, axis=0) - 0.5) / len(pooled)).reshape(draws.shape)


def effective_size(draws: Floats) -> float:
    """How many independent draws would give means as steady as the runs' are.

    A few runs say little about any one parameter, so the variances are pooled over them all.
    """
    scores, runs = _normal_scores(draws), len(draws)
    share = np.mean(
        scores.mean(axis=1).var(axis=0, ddof=1) / np.maximum(scores.var(axis=(0, 1)), 1e-300)
    )
    different = len(np.unique(draws.reshape(-1, draws.shape[2]), axis=0))
    return float(min(runs / max(share, 1e-300), different))


def r_hats(draws: Floats) -> Floats:
    """Rank-normalised, for location or for spread, whichever is worse (Vehtari et al., 2021)."""

    def ratio(values: Floats) -> Floats:
        scores = _normal_scores(values)
        within = np.maximum(scores.var(axis=1).mean(axis=0), 1e-12)
        return np.sqrt(1 + scores.mean(axis=1).var(axis=0, ddof=1) / within)

    return np.maximum(ratio(draws), ratio(np.abs(draws - np.median(draws, axis=(0, 1)))))
