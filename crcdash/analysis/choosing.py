"""Single sets picked from many, by objectives (sets, targets) that are all to be minimised."""

import numpy as np
from moocore import is_nondominated

from crcdash.arrays import Floats

_RANDOM_WEIGHTINGS = 300


def knee(objectives: Floats) -> int:
    """The undominated set nearest the ideal, with each objective scaled to its range among them."""
    rows = np.flatnonzero(is_nondominated(objectives))
    front = objectives[rows] - objectives[rows].min(axis=0)
    ranges = front.max(axis=0)
    return int(rows[np.linalg.norm(front / np.where(ranges > 0, ranges, 1), axis=1).argmin()])


def best_weighted(objectives: Floats, weights: Floats) -> int:
    return int((objectives @ weights).argmin())


def reach_of_weights(objectives: Floats) -> tuple[int, int]:
    """How many sets win under some one of 300 random weightings, and how many are undominated."""
    front = objectives[is_nondominated(objectives)]
    weights = 10 ** np.random.default_rng(0).uniform(-2, 2, (_RANDOM_WEIGHTINGS, front.shape[1]))
    return len({best_weighted(front, each) for each in weights}), len(front)
