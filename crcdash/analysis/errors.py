"""How far parameter sets are from the targets."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Flags, Floats

CLOSE = 0.02


def relative_errors(outputs: Floats, targets: Floats) -> Floats:
    """Signed misses as shares of each target, or of 1 for a target of 0: (sets, targets)."""
    return (outputs - targets) / np.where(targets == 0, 1, np.abs(targets))


def worst_errors(outputs: Floats, targets: Floats, counted: Flags | bool = True) -> Floats:
    """Each set's largest relative miss: (sets,)."""
    return np.abs(relative_errors(outputs, targets)).max(axis=1, where=counted, initial=0)


@dataclass(frozen=True)
class Closeness:
    """How well a group of sets meets all the targets at once."""

    sets: int
    share_within_2_percent: float
    median_worst_miss: float
    best_worst_miss: float


def closeness(worst: Floats) -> Closeness:
    """From each set's worst miss. Sets that were not simulated, and so hold NaN, are left out."""
    worst = worst[~np.isnan(worst)]
    if not len(worst):
        return Closeness(0, np.nan, np.nan, np.nan)
    return Closeness(
        len(worst), float(np.mean(worst <= CLOSE)), float(np.median(worst)), float(worst.min())
    )
