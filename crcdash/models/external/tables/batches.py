"""Telling which results are of a batch that crcdash asked for. Only those can verify a set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crcdash.arrays import Floats, Ints

_ROUNDING = 6e-4
"""Results may repeat their parameters to only four digits. That is an error of up to 5e-4."""


@dataclass(frozen=True)
class Batch:
    """A row for each simulation that was asked for."""

    number: int
    sets: Floats
    run_ids: Floats
    run_before: Floats
    """Sets that had been simulated by then. Their values alone do not show a row to be new."""


def same_sets(sets: Floats, among: Floats) -> Ints:
    """For each set, a row of `among` that has its values but for rounding, or else -1."""
    from scipy.spatial import KDTree

    if not len(among):
        return np.full(len(sets), -1)
    scale = np.abs(among).max(axis=0) + 1e-300
    _, rows = KDTree(among / scale).query(sets / scale, p=np.inf, distance_upper_bound=_ROUNDING)
    nearest = among[np.minimum(rows, len(among) - 1)]
    slack = _ROUNDING * np.maximum(np.abs(nearest), 0.1 * scale)
    return np.where((np.abs(sets - nearest) <= slack).all(axis=1) & (rows < len(among)), rows, -1)


def recognised(sets: Floats, run_ids: Floats, batches: Sequence[Batch]) -> Ints:
    """Each row's batch number, or 0. A set gets no more rows than were asked for: the last ones,
    since results are added below those that are already there."""
    numbers = np.zeros(len(sets), np.int64)
    for batch in batches:
        distinct, asked = np.unique(batch.sets, axis=0, return_counts=True)
        which = same_sets(sets, distinct)
        is_new = same_sets(distinct, batch.run_before) < 0
        has_id = np.isin(run_ids, batch.run_ids)
        rows = np.flatnonzero((numbers == 0) & (which >= 0) & (has_id | is_new[which]))
        later = pd.Series(which[rows]).groupby(which[rows]).cumcount(ascending=False).to_numpy()
        numbers[rows[later < asked[which[rows]]]] = batch.number
    return numbers
