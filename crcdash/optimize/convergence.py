"""How a front changes from generation to generation, and when a search stops."""

import numpy as np
from moocore import hv_approx, hypervolume

from crcdash.arrays import Floats

STALL_GENERATIONS = 40
STALL_GAIN = 0.002

# Misses are resolved from 0.01%, far below any surrogate's error, to a hundred times the target.
_FINEST_DECADE, _COARSEST_DECADE = -4, 2
_MAX_OBJECTIVES_EXACTLY = 4
_POINTS_TO_APPROXIMATE = 100


def extreme_points(front: Floats) -> Floats:
    """The front's best point on each objective: (objectives, objectives)."""
    return front[front.argmin(axis=0)]


def spread(crowding: Floats, extremes: Floats, previous_extremes: Floats) -> float:
    """(μ + σ) / (μ + Q d), from a front's Q crowding distances and its extremes' movement μ.

    d and σ are the mean and standard deviation of the finite distances.
    """
    movement = np.linalg.norm(extremes - previous_extremes, axis=1).sum()
    inner = crowding[np.isfinite(crowding)]
    mean, deviation = (inner.mean(), inner.std()) if len(inner) else (0.0, 0.0)
    denominator = movement + len(crowding) * mean
    return float((movement + deviation) / denominator) if denominator else 0.0


def error_hypervolume(misses: Floats) -> float:
    """The share of the box of log relative misses that a front dominates, from 0 to 1.

    It is 1 once a point is within 0.01% of every target, and means the same under any criterion.
    """
    decades = np.log10(np.clip(np.abs(misses), 10.0**_FINEST_DECADE, 10.0**_COARSEST_DECADE))
    points = (decades - _FINEST_DECADE) / (_COARSEST_DECADE - _FINEST_DECADE)
    corner = np.ones(misses.shape[1])
    if misses.shape[1] <= _MAX_OBJECTIVES_EXACTLY:
        return float(hypervolume(points, ref=corner))
    best = points[np.argsort(points.sum(axis=1))[:_POINTS_TO_APPROXIMATE]]
    return float(hv_approx(best, ref=corner, nsamples=256))


def has_stalled(hypervolumes: Floats) -> bool:
    """Whether hypervolume grew by under 0.2% in 40 generations, or has less than that to go."""
    best, earlier = hypervolumes.max(), hypervolumes[:-STALL_GENERATIONS].max(initial=0)
    return bool(best < (1 + STALL_GAIN) * earlier or (1 + STALL_GAIN) * best > 1)
