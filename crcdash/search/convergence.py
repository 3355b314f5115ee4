"""How a front changes from generation to generation, and when a search stops."""

import numpy as np

from crcdash.arrays import Floats

STALL_GENERATIONS = 100
STALL_TOLERANCE = 1e-4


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


def has_stalled(spreads: Floats) -> bool:
    """Whether the spread's mean relative change over the last 100 generations is below 1e-4."""
    if len(spreads) <= STALL_GENERATIONS:
        return False
    recent = spreads[-STALL_GENERATIONS - 1 :]
    changes = np.abs(np.diff(recent)) / np.maximum(recent[:-1], np.finfo(float).tiny)
    return bool(changes.mean() < STALL_TOLERANCE)
