"""Pointwise summaries of many curves."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats


@dataclass(frozen=True)
class Band:
    """The median curve, and the edges that hold the middle 50% and 95% at each point."""

    low_95: Floats
    low_50: Floats
    median: Floats
    high_50: Floats
    high_95: Floats


def band_of(curves: Floats) -> Band:
    """The band of curves of shape (curves, points)."""
    # One vectorised sort is several times faster than np.quantile's ten partitions.
    ordered = np.sort(np.ascontiguousarray(curves.T), axis=1)
    position = np.array([0.025, 0.25, 0.5, 0.75, 0.975]) * (len(curves) - 1)
    below, above = (
        ordered[:, np.floor(position).astype(int)],
        ordered[:, np.ceil(position).astype(int)],
    )
    return Band(*(below + (above - below) * (position % 1)).T)
