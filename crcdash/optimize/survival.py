"""Which members of a population live on: controlled elitism (Deb and Goel, 2001)."""

import numpy as np
from moocore import is_nondominated, pareto_rank
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance

from crcdash.arrays import Floats, Ints
from crcdash.optimize.niches import best_by_niche

FIRST_FRONT_SHARE = 0.35
MAX_FOR_CROWDING = 3
"""With more objectives, fronts are cut by NSGA-III's niches instead."""


def front_quotas(front_sizes: Ints, places: int) -> Ints:
    """How many of each front survive.

    Each front is offered 0.35 of the places that the fronts before it left. Places still empty
    after the last front go back to the fronts that were cut, the first front last.
    """
    quotas = np.zeros_like(front_sizes)
    left = min(places, int(front_sizes.sum()))
    for rank, size in enumerate(front_sizes):
        quotas[rank] = min(size, max(int(FIRST_FRONT_SHARE * left), 1), left)
        left -= quotas[rank]
    for rank in [*range(1, len(front_sizes)), 0]:
        extra = min(front_sizes[rank] - quotas[rank], left)
        quotas[rank] += extra
        left -= extra
    return quotas


def survivors(objectives: Floats, places: int) -> tuple[Ints, Ints, Floats]:
    """Every row's rank, the rows that survive (best front first), and their crowding distances."""
    ranks = pareto_rank(objectives).astype(np.int64)
    if objectives.shape[1] > MAX_FOR_CROWDING:
        kept = best_by_niche(objectives, ranks, places)
        return ranks, kept, calc_crowding_distance(objectives[kept])
    sizes = np.bincount(ranks)
    fronts = np.split(np.argsort(ranks, kind="stable"), np.cumsum(sizes)[:-1])
    cuts = [
        _least_crowded(objectives, front, quota)
        for front, quota in zip(fronts, front_quotas(sizes, places), strict=True)
        if quota
    ]
    rows, crowding = zip(*cuts, strict=True)
    return ranks, np.concatenate(rows), np.concatenate(crowding)


def pareto_front(objectives: Floats, most: int) -> Ints:
    """The rows that no other dominates or repeats, cut to `most`."""
    front = np.flatnonzero(is_nondominated(objectives))
    if len(front) <= most:
        return front
    if objectives.shape[1] > MAX_FOR_CROWDING:
        return front[best_by_niche(objectives[front], np.zeros_like(front), most)]
    return _least_crowded(objectives, front, most)[0]


def _least_crowded(objectives: Floats, front: Ints, quota: int) -> tuple[Ints, Floats]:
    distances = calc_crowding_distance(objectives[front])
    loneliest = np.argsort(-distances, kind="stable")[:quota]
    return front[loneliest], distances[loneliest]
