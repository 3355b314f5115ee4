"""Latin hypercube designs."""

import numpy as np

from crcdash.arrays import Floats


def latin_hypercube(points: int, dimensions: int, rng: np.random.Generator) -> Floats:
    """Points of the unit cube, with one in each of `points` equal slices of every axis."""
    # SciPy has one, but importing `scipy.stats` would add 0.6 s to every cached run.
    slices = rng.permuted(np.tile(np.arange(points), (dimensions, 1)), axis=1).T
    return (slices + rng.random((points, dimensions))) / points
