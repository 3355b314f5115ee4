"""Geometry of fronts."""

from typing import TypeVar

import numpy as np
import pandas as pd

from crcdash.arrays import Floats, Ints

Rows = TypeVar("Rows", np.ndarray, pd.DataFrame)


def evenly_thinned(rows: Rows, most: int) -> Rows:
    """At most `most` rows, evenly spaced."""
    if len(rows) <= most:
        return rows
    return rows.take(np.linspace(0, len(rows) - 1, most).round().astype(int), axis=0)


def frontier(x: Floats, y: Floats) -> Ints:
    """The points that none beats on both of two objectives, from left to right."""
    # A plain sort is far quicker than one on two keys, and leaves few points for that.
    order = np.flatnonzero(~np.isnan(x + y))
    order = order[np.argsort(x[order])]
    order = order[y[order] <= np.minimum.accumulate(y[order])]
    order = order[np.lexsort((y[order], x[order]))]
    lowest_before = np.minimum.accumulate(np.append(np.inf, y[order]))[:-1]
    return order[y[order] < lowest_before]
