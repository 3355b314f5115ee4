"""Whether two criteria lead to different parameter values, by Kolmogorov-Smirnov distances.

The points of one replication are relatives, so a test that treats them as independent draws finds
a difference between any two searches. Whole replications are independent, and are what is permuted.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from crcdash.arrays import Flags, Floats

_MAX_RELABELLINGS = 10_000

COLUMNS = ("between", "within", "permutation_p", "pooled_distance", "pooled_p", "control_p")


def distances(samples: Sequence[Floats]) -> Floats:
    """The Kolmogorov-Smirnov distance between each two samples: (samples, samples)."""
    ordered = [np.sort(sample) for sample in samples]
    # One distribution function is furthest above another at one of its own steps.
    above = np.array(
        [
            [
                np.max(own - np.searchsorted(other, sample, "right") / len(other))
                for other in ordered
            ]
            for sample in ordered
            for own in [np.searchsorted(sample, sample, "right") / len(sample)]
        ]
    )
    return np.maximum(above, above.T)


def relabellings(each: int) -> Flags:
    """Ways to halve 2 × `each` replications: all, or a seeded sample. The true one is first."""
    true = np.arange(2 * each) < each
    if math.comb(2 * each - 1, each - 1) > _MAX_RELABELLINGS:
        others = np.tile(true, (_MAX_RELABELLINGS - 1, 1))
        return np.vstack([true, np.random.default_rng(0).permuted(others, axis=1)])
    halves = combinations(range(1, 2 * each), each - 1)
    return np.array([np.isin(np.arange(2 * each), (0, *half)) for half in halves])


def smallest_p(each: int) -> float:
    """The least that `permutation_test` can give with so many replications of each criterion."""
    return 1 / min(math.comb(2 * each - 1, each - 1), _MAX_RELABELLINGS)


def permutation_test(matrix: Floats) -> tuple[float, float, float]:
    """Mean distances between and within the matrix's two halves, and how often a relabelling puts
    the halves at least as far apart."""
    each = len(matrix) // 2
    if each == 1:
        return float(matrix[0, 1]), np.nan, np.nan
    labels = relabellings(each)
    between = ((labels @ matrix) * ~labels).sum(axis=1)
    within = (matrix.sum() / 2 - between[0]) / (each * (each - 1))
    return between[0] / each**2, within, float(np.mean(between >= between[0] - 1e-12))


def pooled_test(one: Sequence[Floats], other: Sequence[Floats]) -> tuple[float, float]:
    """The paper's test, of all points against all points: its distance and large-sample p-value."""
    from scipy.special import kolmogorov

    if not (len(one) and len(other)):
        return np.nan, np.nan
    a, b = np.concatenate(one), np.concatenate(other)
    distance = float(distances([a, b])[0, 1])
    return distance, float(kolmogorov(distance * math.sqrt(len(a) * len(b) / (len(a) + len(b)))))


def compare(first: Sequence[Floats], second: Sequence[Floats]) -> Floats:
    """A row of `COLUMNS` for each parameter, after one for all together.

    Each criterion gives a front (points, parameters) for each replication. The control is the
    pooled test of one half of the first criterion's replications against the other half.
    """
    rows, matrices, half = [], [], len(first) // 2
    for column in range(first[0].shape[1]):
        ones, others = ([front[:, column] for front in fronts] for fronts in (first, second))
        matrices.append(distances([*ones, *others]))
        control = pooled_test(ones[:half], ones[half:])[1]
        rows.append([*permutation_test(matrices[-1]), *pooled_test(ones, others), control])
    return np.array([[*permutation_test(np.mean(matrices, axis=0)), *[np.nan] * 3], *rows])
