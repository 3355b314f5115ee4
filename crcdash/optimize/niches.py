"""NSGA-III's survival (Deb and Jain, 2014): a front is cut evenly across reference directions."""

from functools import cache
from math import comb

import numpy as np
from pymoo.util.reference_direction import das_dennis

from crcdash.arrays import Floats, Ints

_MAX_DIRECTIONS = 600


@cache
def directions(objectives: int, places: int) -> Floats:
    """Unit vectors: the finest lattice that fits, and a coarser one inside it if there is room."""

    def lattice(most: int) -> Floats:
        parts = 1
        while comb(objectives + parts, parts + 1) <= most:
            parts += 1
        return das_dennis(parts, objectives)

    outer = lattice(most := min(places, _MAX_DIRECTIONS))
    # With many objectives the lattice lies wholly on the faces, far from any even compromise.
    inner = lattice(most - len(outer)) if most - len(outer) >= objectives else outer[:0]
    points = np.vstack([outer, (inner + 1 / objectives) / 2, np.ones(objectives)])
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def best_by_niche(objectives: Floats, ranks: Ints, places: int) -> Ints:
    """The rows that survive, best front first. The last front fills the emptiest niches."""
    by_rank = np.argsort(ranks, kind="stable")
    if len(ranks) <= places:
        return by_rank
    last = ranks[by_rank[places - 1]]
    rows = by_rank[ranks[by_rank] <= last]
    shifted = objectives[rows] - objectives[rows].min(axis=0)
    nadir = shifted[ranks[rows] == 0].max(axis=0)
    points = shifted / np.where(nadir > 0, nadir, np.maximum(shifted.max(axis=0), 1e-300))
    along = points @ directions(objectives.shape[1], places).T
    niches = along.argmax(axis=1)
    across = np.sqrt(np.maximum((points**2).sum(axis=1) - along.max(axis=1) ** 2, 0))
    # Zhang and Li's penalised distance: it favours the nearer to the ideal among near-equals.
    distances = along.max(axis=1) + 5 * across

    order = np.lexsort((distances, ranks[rows], niches))
    turns = np.empty(len(rows), np.int64)
    turns[order] = np.arange(len(rows)) - np.searchsorted(niches[order], niches[order])
    return rows[np.lexsort((distances, turns, ranks[rows]))[:places]]
