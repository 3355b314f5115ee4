"""Choosing sets that differ from one another."""

import numpy as np

from crcdash.arrays import Floats, Ints

MIN_DIFFERENCE = 0.05


def farthest_first(genes: Floats, most: int, least_gap: float = 0.0) -> Ints:
    """Rows from the first on, each the farthest from those before it.

    It stops at `most`, or when none is farther than `least_gap`, as a root mean square by gene.
    """
    chosen: list[np.intp] = []
    gaps = np.full(len(genes), np.inf)
    while len(chosen) < most and gaps.max() > least_gap**2:
        chosen.append(gaps.argmax())
        gaps = np.minimum(gaps, ((genes - genes[chosen[-1]]) ** 2).mean(axis=1))
    return np.array(chosen, dtype=np.int64)


def distinct(traits: Floats) -> Ints:
    """The rows that differ from each earlier one kept by over 5% in some trait.

    Traits are logarithms, or shares of a range.
    """
    kept = np.zeros(len(traits), bool)
    for row in range(len(traits)):
        differences = np.abs(traits[kept] - traits[row]).max(axis=1)
        kept[row] = (differences > -np.log1p(-MIN_DIFFERENCE)).all()
    return np.flatnonzero(kept)
